"""The demo dataset: drawn people, laid out as GRID is, some with alignments and some left to label."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np

from vvad.atomic import replacing
from vvad.synthetic.portrait import Person, Pose, draw_person
from vvad.synthetic.speech import Syllable, mouth_at, syllables, voice
from vvad.video.pictures import Image

RATE = 25
_SOUND_RATE = 16_000

PEOPLE = (
    Person("s1", (150, 178, 226), (34, 44, 66), (140, 92, 44), (120, 90, 50), long_hair=False, pitch=115),
    Person("s2", (104, 140, 192), (24, 22, 28), (70, 64, 170), (30, 44, 70), long_hair=True, pitch=205),
    Person("s3", (76, 104, 150), (20, 20, 22), (70, 170, 214), (24, 32, 50), long_hair=False, pitch=98),
    Person("s4", (168, 190, 234), (44, 82, 140), (96, 128, 52), (70, 110, 70), long_hair=True, pitch=225),
)


@dataclass(frozen=True)
class Role:
    """One drawn person's part in a clip."""

    person: Person
    turns: list[tuple[float, float]]
    """When they speak, in seconds."""


@dataclass(frozen=True)
class Script:
    """What happens in one clip of the demo, and whether it comes with an alignment."""

    name: str
    seconds: float
    roles: list[Role]
    labelled: bool
    seed: int


def demo_scripts() -> list[Script]:
    """Return the demo's clips: a conversation, two labelled clips of each person, and two unlabelled ones."""
    first, second, third, fourth = PEOPLE
    talk = [Role(third, [(0.6, 2.8), (6.4, 7.6), (10.4, 11.4)]), Role(fourth, [(3.2, 6.0), (8.0, 10.0)])]
    solos = {
        "s1/clip-1": (first, [(0.4, 2.0)]),
        "s1/clip-2": (first, [(0.0, 0.8), (2.4, 4.0)]),
        "s2/clip-1": (second, [(1.8, 3.6)]),
        "s2/clip-2": (second, [(0.2, 1.4), (2.8, 3.6)]),
        "s3/clip-1": (third, [(0.0, 1.6), (3.2, 4.0)]),
        "s3/clip-2": (third, [(1.2, 3.0)]),
        "s4/clip-1": (fourth, [(2.0, 4.0)]),
        "s4/clip-2": (fourth, [(0.6, 2.4)]),
        "s1/unlabelled": (first, [(0.8, 1.8), (2.6, 3.6)]),
        "s2/unlabelled": (second, [(1.0, 3.0)]),
    }
    return [Script("conversation", 12, talk, labelled=False, seed=0)] + [
        Script(name, 4, [Role(*role)], labelled="unlabelled" not in name, seed=seed)
        for seed, (name, role) in enumerate(solos.items(), 1)
    ]


def film(script: Script, folder: Path) -> Path:
    """Write the clip, and its alignment if it has one. A clip that is already there is kept."""
    path = folder / f"{script.name}.mp4"
    if path.exists():
        return path
    if script.labelled:
        with replacing(path.with_suffix(".align")) as draft:
            draft.write_text(_alignment(script), encoding="ascii")
    random = np.random.default_rng(script.seed)
    speech = [syllables(role.turns, random) for role in script.roles]
    sound = sum(
        voice(said, role.person.pitch, script.seconds, _SOUND_RATE)
        for role, said in zip(script.roles, speech, strict=True)
    )
    samples = np.clip(sound + random.normal(0, 0.002, round(script.seconds * _SOUND_RATE)), -1, 1)
    with replacing(path) as draft, draft.open("wb") as file, av.open(file, "w", format="mp4") as container:
        container.metadata["comment"] = "Synthetic video, drawn by VVAD Workbench"
        pictures = container.add_stream("libx264", rate=RATE, options={"preset": "veryfast", "crf": "20"})
        pictures.cctx.width, pictures.cctx.height = _size(script)
        pictures.cctx.thread_count = 1
        track = container.add_stream("aac", rate=_SOUND_RATE, layout="mono")
        for image in _frames(script, speech, random):
            container.mux(pictures.encode(av.VideoFrame.from_ndarray(image, format="bgr24")))
        block = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), format="fltp", layout="mono")
        block.sample_rate, block.pts = _SOUND_RATE, 0
        container.mux([*pictures.encode(), *track.encode(block), *track.encode()])
    return path


def backdrop(width: int, height: int, seed: int) -> Image:
    """Draw a softly lit wall, as a BGR picture."""
    patches = np.random.default_rng(seed).normal(0, 9, (3, 4, 1)) + np.array([176, 160, 140])
    wall = cv2.resize(patches, (width, height), interpolation=cv2.INTER_CUBIC)
    return np.clip(wall * np.linspace(1.1, 0.75, height)[:, None, None], 0, 255).astype(np.uint8)


def _size(script: Script) -> tuple[int, int]:
    return (640, 360) if len(script.roles) > 1 else (360, 288)


def _frames(script: Script, speech: list[list[Syllable]], random: np.random.Generator) -> Iterator[Image]:
    width, height = _size(script)
    wall = backdrop(width, height, script.seed)
    phases = random.uniform(0, 2 * np.pi, (len(script.roles), 4))
    for frame in range(round(script.seconds * RATE)):
        time = (frame + 0.5) / RATE
        scene = wall.copy()
        for place, (role, said, phase) in enumerate(zip(script.roles, speech, phases, strict=True)):
            sway = np.sin(np.array([0.9, 1.7, 1.2]) * time + phase[:3])
            x, y = width * (place + 0.5) / len(script.roles) + 6 * sway[0], 0.44 * height + 3 * sway[1]
            pose = Pose(
                x, y, 0.44 * height, 2 * sway[2], *mouth_at(said, time), blink=(time + phase[3]) % 3.1 < 0.12
            )
            draw_person(scene, role.person, pose)
        cv2.putText(
            scene, "SYNTHETIC", (8, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (250, 250, 250), 1, cv2.LINE_AA
        )
        yield scene


def _alignment(script: Script) -> str:
    edges = [
        0,
        *(round(edge * 25_000) for turn in script.roles[0].turns for edge in turn),
        round(script.seconds * 25_000),
    ]
    words = [(edges[i], edges[i + 1], "speech" if i % 2 else "sil") for i in range(len(edges) - 1)]
    return "".join(f"{start} {end} {word}\n" for start, end, word in words if start < end)
