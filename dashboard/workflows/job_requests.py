"""What can be asked of a background job, with a class for each kind.

A request only names its workflow, so a page can make one without importing that workflow's libraries. Its fields are
stored with the job and may be read by a later version, so a new field needs a default.
"""

from dataclasses import dataclass, field
from functools import cache
from typing import ClassVar, Literal

from pydantic import TypeAdapter

from dashboard.workflows.imports.choices import Choices
from dashboard.workflows.selection import Selection
from db.queries.search import Status
from vvad.formats.records import WriteOptions
from vvad.methods.registry import DEFAULT_CONFIDENCE, DEFAULT_METHOD, DEFAULT_PRESET
from vvad.results import Level
from vvad.wording import REFERENCE

JobKind = Literal[
    "add", "demo", "prepare", "open", "sound", "evaluate", "components", "measure", "suggest", "curve", "review",
    "import", "export", "preview", "follow", "accept", "unaccept", "group", "match", "sync",
]  # fmt: skip


@dataclass(frozen=True)
class JobRequest:
    """A job's arguments. A field called `layer` chooses the labels, and the others are passed on by name."""

    kind: ClassVar[JobKind]
    workflow: ClassVar[str]
    """As `module:function` within this package. The function takes the project and a `Work` first."""

    def to_json(self) -> dict[str, object]:
        """Return the fields in the form in which they are stored."""
        return _adapter(self.kind).dump_python(self, mode="json", warnings=False)


@dataclass(frozen=True)
class Add(JobRequest):
    """Add the videos in these files and folders."""

    kind, workflow = "add", "add:add"
    paths: list[str]


@dataclass(frozen=True)
class AddDemo(JobRequest):
    """Draw the demo's videos, and add them."""

    kind, workflow = "demo", "add:add_demo"


@dataclass(frozen=True)
class Prepare(JobRequest):
    """Finish preparing every video that is unfinished."""

    kind, workflow = "prepare", "add:prepare_videos"


@dataclass(frozen=True)
class Open(JobRequest):
    """Make these videos playable ahead of all others, since somebody is looking at them."""

    kind, workflow = "open", "add:open_videos"
    videos: list[int]


@dataclass(frozen=True)
class ChooseSoundTrack(JobRequest):
    """Make a video use the sound track with this number."""

    kind, workflow = "sound", "add.sound_tracks:choose_sound_track"
    video_id: int
    number: int


@dataclass(frozen=True)
class CheckSound(JobRequest):
    """Find whether the sound is in step with the lips, in the videos that this search finds."""

    kind, workflow = "sync", "project.checked_sound:check_sound"
    text: str
    dataset: str | None
    status: Status | None


@dataclass(frozen=True)
class GroupPeople(JobRequest):
    """Group a video's tracks into people again."""

    kind, workflow = "group", "add.grouping:group_again"
    video: int


@dataclass(frozen=True)
class Experiment(JobRequest):
    """Cross-validate these methods, and store the runs."""

    kind, workflow = "evaluate", "evaluate:evaluate"
    methods: list[str]
    datasets: list[str] = field(default_factory=list)
    layer: str = REFERENCE
    protocol: str = "folds"
    test_datasets: list[str] = field(default_factory=list)
    preset: str = DEFAULT_PRESET
    collar: float = 0
    seed: int = 0


@dataclass(frozen=True)
class FindComponents(JobRequest):
    """Find the principal components of a method's features."""

    kind, workflow = "components", "evaluate.projection:project_features"
    method: str
    datasets: list[str]
    unlabelled: bool


@dataclass(frozen=True)
class MeasureStretch(JobRequest):
    """Measure a method's features on one stretch of one track."""

    kind, workflow = "measure", "evaluate.inspection:measure_stretch"
    video: int
    track: int
    start: int
    method: str
    preset: str


@dataclass(frozen=True)
class Suggest(JobRequest):
    """Score a video's faces for the labeller."""

    kind, workflow = "suggest", "label.suggestions:suggest"
    video_id: int
    source: str


@dataclass(frozen=True)
class Accept(JobRequest):
    """Accept the suggestions that reach a confidence, in the videos with these ids, or else in these datasets.

    The client makes up `key`. A second request with the same one changes nothing more.
    """

    kind, workflow = "accept", "label.accepting:accept_as_job"
    key: str
    videos: list[int] = field(default_factory=list)
    datasets: list[str] = field(default_factory=list)
    source: str = DEFAULT_METHOD
    confidence: float = DEFAULT_CONFIDENCE


@dataclass(frozen=True)
class UndoAccepting(JobRequest):
    """Take back this batch of accepted suggestions, if it is the latest."""

    kind, workflow = "unaccept", "label.unaccepting:undo_accepting"
    batch: str


@dataclass(frozen=True)
class DrawCurves(JobRequest):
    """Measure these methods' learning curves."""

    kind, workflow = "curve", "evaluate.learning_curve:learning_curve"
    methods: list[str]
    datasets: list[str]
    layer: str
    draws: int
    level: Level
    seed: int = 0
    preset: str = DEFAULT_PRESET
    comparison: str | None = None


@dataclass(frozen=True)
class BuildQueue(JobRequest):
    """Order the review queue by these methods' scores, for the videos with these ids, or else for these datasets."""

    kind, workflow = "review", "label.review_queue:build_queue"
    methods: list[str]
    datasets: list[str]
    videos: list[int] = field(default_factory=list)
    scored_only: bool = False


@dataclass(frozen=True)
class ImportFiles(JobRequest):
    """Import labels, boxes or scores."""

    kind, workflow = "import", "importing:import_files"
    paths: list[str]
    choices: Choices


@dataclass(frozen=True)
class ScoreLips(JobRequest):
    """Score the lips in these videos, so that an import can match its voices to people."""

    kind, workflow = "match", "importing:score_lips"
    videos: list[int]


@dataclass(frozen=True)
class Export(JobRequest):
    """Write the format `name` as one file, to be downloaded under `key`."""

    kind, workflow = "export", "export:export_for_download"
    key: str
    name: str
    selection: Selection
    options: WriteOptions
    layer: str


@dataclass(frozen=True)
class PreviewClips(JobRequest):
    """Count the clips that an export would hold, cut a few, and keep the result under `key`."""

    kind, workflow = "preview", "export.preview:make_preview"
    key: str
    selection: Selection
    options: WriteOptions
    layer: str


@dataclass(frozen=True)
class FollowBox(JobRequest):
    """Make a new face by following a box that a person drew."""

    kind, workflow = "follow", "label.drawn_faces:follow"
    key: str
    video_id: int
    box: list[float]
    start: int
    stop: int


REQUESTS: dict[str, type[JobRequest]] = {request.kind: request for request in JobRequest.__subclasses__()}


def stored_request(kind: str, arguments: dict[str, object]) -> JobRequest:
    """Rebuild the request of a job that this version or an earlier one stored."""
    return _adapter(kind).validate_python(arguments)


@cache
def _adapter(kind: str) -> TypeAdapter[JobRequest]:
    return TypeAdapter(REQUESTS[kind])
