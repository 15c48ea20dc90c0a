"""Where a video lies on a file's timeline."""

from fractions import Fraction

from dashboard.workflows.imports.choices import Questionnaire, origin_key
from dashboard.workflows.project import indexed_of
from db.models import Video
from vvad.errors import printable
from vvad.formats.parsing.incoming import Canvas, Link, Recording
from vvad.formats.read_options import MASTER_OFFSET


def canvas_for(recording: Recording, video: Video, links: list[Link], asking: Questionnaire) -> Canvas | None:
    """Return the video as the recording sees it, or None while a question is open.

    `links` are those of the recording's that may be this video.
    """
    origin, added = _origin(recording, video, links, asking), _added_offset(recording, asking)
    if origin is None or added is None:
        return None
    indexed = indexed_of(video, video.path)
    return Canvas(
        recording.path,
        video.name,
        indexed.clock,
        indexed.source.width,
        indexed.source.height,
        Fraction(str(asking.choices.offset)),
        lead=indexed.first_frame_after(recording.zero) + added - origin,
        one_of_several=len(recording.links) > 1,
    )


def _origin(recording: Recording, video: Video, links: list[Link], asking: Questionnaire) -> Fraction | None:
    """Return the video's own time at the start of the file's timeline."""
    if len({link.origin for link in links}) < 2:
        return links[0].origin if links else Fraction(0)
    by_name = {link.name: link.origin for link in links}
    answer = asking.ask(
        origin_key(recording),
        f"{printable(recording.path.name)} links {len(links)} videos that start at different times. "
        f"Which of them is {video.name}?",
        {name: printable(name) for name in by_name},
        "Give the video the name that it has in ELAN, or answer on the Library's import page.",
    )
    return None if answer is None else by_name[answer]


def _added_offset(recording: Recording, asking: Questionnaire) -> Fraction | None:
    if not recording.doubtful_offset:
        return Fraction(0)
    answer = asking.choices.master_offset or asking.ask(
        "master offset",
        f"{printable(recording.path.name)}: its first media file has an offset of "
        f"{float(recording.doubtful_offset):g} s in ELAN. {MASTER_OFFSET.title}",
        MASTER_OFFSET.answers,
        "Pass --master-offset added if “Add master media time offset” was ticked, and otherwise "
        "--master-offset not-added; or import the .eaf file.",
    )
    return None if answer is None else recording.doubtful_offset * (answer == "added")
