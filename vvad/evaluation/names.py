"""Protocols and figures by name, with their titles. Light to import, for the command line's help."""

from vvad.results import Figure, Level

LEVELS: tuple[Level, ...] = ("frame", "clip")

PROTOCOLS = {
    "folds": "Folds of speakers",
    "leave-one-out": "Leave one speaker out",
    "speaker-dependent": "Speaker-dependent",
    "split": "Fixed split (train/ and test/ folders)",
    "cross-dataset": "Train on one dataset, test on another",
    "untrained": "No training: test on everything",
}

FIGURES: dict[Figure, str] = {
    "roc_auc": "ROC AUC",
    "balanced_accuracy": "Balanced accuracy",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "miss_rate": "Miss rate",
    "false_alarm_rate": "False-alarm rate",
    "average_precision": "Average precision",
    "equal_error_rate": "Equal error rate",
    "boundary_f1": "Boundary F1",
    "onset_error": "Onset error (s)",
    "offset_error": "Offset error (s)",
    "frames_per_second": "Frames a second",
}
