"""Dividing videos into train, validation and test so that no speaker is in two of them."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from vvad.formats.records import VideoRecord
from vvad.groups import group_numbers
from vvad.timeline import length

SHARES = {"train": 0.8, "validation": 0.1, "test": 0.1}


def split_videos(videos: Sequence[VideoRecord], seed: int) -> dict[str, str]:
    """Return each video's split, by name.

    One that it came with is kept, unless its speaker is in a more held-out one.
    """
    faces = [(video, face) for video in videos for face in video.faces if face.segments]
    if not faces:
        return {}
    numbers = group_numbers([video.fingerprint for video, _ in faces], [face.speaker for _, face in faces])
    sizes, members = np.bincount(numbers, [length(face.segments) for _, face in faces]), defaultdict(list)
    for number, (video, _) in zip(numbers.tolist(), faces, strict=True):
        members[number].append(video)
    chosen = {
        group: max(stated, key=list(SHARES).index)
        for group, in_group in members.items()
        if (stated := {video.split for video in in_group if video.split})
    }
    held = {split: sum(sizes[group] for group in chosen if chosen[group] == split) for split in SHARES}
    order = np.random.default_rng(seed).permutation(len(sizes))
    # A group that would swamp a small split goes first, while train has most room for it.
    free = [
        g
        for g in sorted(order.tolist(), key=lambda g: -np.maximum(sizes[g], sizes.sum() / 10))
        if g not in chosen
    ]
    for index, group in enumerate(free):
        empty = [split for split in ("train", "test", "validation") if not held[split]]
        wanting = max(SHARES, key=lambda split: SHARES[split] * sizes.sum() - held[split])
        chosen[group] = empty[0] if len(free) - index <= len(empty) else wanting
        held[chosen[group]] += sizes[group]
    return {video.name: chosen[group] for group, in_group in members.items() for video in in_group}
