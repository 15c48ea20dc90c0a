"""The shapes of what an evaluation finds. They are plain JSON, since a project stores them and `--json` writes them.

A figure is None where it is undefined, as precision is when a method never calls anything speaking.
"""

from typing import Literal, NotRequired, TypedDict

type JsonValue = str | int | float | bool | list[JsonValue] | dict[str, JsonValue] | None

Level = Literal["frame", "clip"]
"""What is counted: single frames, or whole clips and segments."""

Measure = Literal[
    "accuracy", "balanced_accuracy", "precision", "recall", "f1", "miss_rate", "false_alarm_rate", "roc_auc",
    "average_precision", "equal_error_rate",
]  # fmt: skip
Figure = Measure | Literal["boundary_f1", "segment_f1", "onset_error", "offset_error", "frames_per_second"]

Matrix = list[list[int]]
"""A confusion matrix: [[true silent, false alarms], [misses, true speaking]]."""
Interval = list[float] | None
"""The two ends of a 95% interval, or None if there are too few speakers for one."""


class Measures(TypedDict):
    """The figures that need only a truth and a score for each case."""

    accuracy: float | None
    balanced_accuracy: float | None
    precision: float | None
    recall: float | None
    f1: float | None
    miss_rate: float | None
    false_alarm_rate: float | None
    roc_auc: float | None
    average_precision: float | None
    equal_error_rate: float | None
    confusion: Matrix


class SubsetMeasures(Measures):
    """The measures on some of the tested videos, with the number of those."""

    videos: int


class SegmentFigures(TypedDict):
    """How well whole speaking segments are found. The errors are in seconds."""

    segment_f1: float | None
    onset_error: float | None
    offset_error: float | None


class Figures(Measures, SegmentFigures):
    """All figures of one method at one level."""

    boundary_f1: NotRequired[float | None]
    """Runs stored by version 0.1 lack it."""
    frames_per_second: float | None
    speakers: dict[str, SubsetMeasures]
    assistance: dict[str, SubsetMeasures]
    pretraining: dict[str, SubsetMeasures]
    intervals: dict[Measure, Interval]
    gaps: dict[str, dict[Measure, Interval]]
    """By the name of each other method, the paired interval of this one's lead."""


class OperatingPoints(TypedDict):
    """Confusion matrices over all thresholds, for curves, and at each hundredth, for a threshold's control."""

    sweep: list[Matrix]
    hundredths: list[Matrix]


class Pruning(TypedDict):
    """Held-out accuracy at each number of hidden units, and how many units each head kept."""

    units: list[int]
    accuracy: list[float]
    kept: list[int]


class Generation(TypedDict):
    """One round of generated training samples, along the originals' first three principal components."""

    number: int
    offset: float
    rejected: int
    rolled_back: bool
    points: list[list[float]]
    labels: list[int]
    confusion: Matrix
    paths: list[list[list[list[list[float]]]]]
    """For each class, a few samples, each shaped (steps, points, axes)."""


class Insight(TypedDict, total=False):
    """What a fitted method has to show of itself. The pages draw whichever of these it gives."""

    pruning: Pruning
    generations: list[Generation]


MethodResults = TypedDict(
    "MethodResults",
    {
        "frame": Figures,
        "clip": Figures,
        "frame points": OperatingPoints | None,
        "clip points": OperatingPoints | None,
        "insight": list[Insight],
    },
)
"""Everything that is kept of one method. `insight` has an entry for each of the first folds."""


class ProtocolRecord(TypedDict):
    """Which data an evaluation used, and how it was divided. Runs stored by version 0.1 lack the optional keys."""

    name: str
    datasets: list[str]
    test_datasets: list[str]
    tested_on: NotRequired[list[str]]
    trained_on: NotRequired[list[str]]
    independence: str
    preset: str
    collar: float
    folds: int
    videos: int
    speakers: int
    frames: int
    frames_left_out: int
    videos_without_scores: NotRequired[int]
    frames_without_scores: NotRequired[dict[str, int]]
    videos_without_sound: NotRequired[int]
    inaudible_is_silent_for: NotRequired[list[str]]
    videos_at_low_rates: NotRequired[int]
    layer: NotRequired[str]
    """This key and the next two are given only by a project."""
    score_imports: NotRequired[dict[str, list[int]]]
    splits: NotRequired[str | None]


CurveFigure = Literal["roc_auc", "average_precision", "balanced_accuracy"]
Band = list[float | None] | None
"""A mean and the ends of its interval. The ends are None with one fold, and all of it with one class."""


class MethodCurves(TypedDict):
    """One method's learning curves, with a band for each number of labelled segments."""

    roc_auc: list[Band]
    average_precision: list[Band]
    balanced_accuracy: list[Band]
    outlook: str


class LearningCurves(TypedDict):
    """How the methods' figures grow with the labels."""

    sizes: list[int]
    draws: int
    folds: int
    level: Level
    seed: int
    tested_on: list[str]
    independence: str
    methods: dict[str, MethodCurves]
