"""Visual voice activity detection: the science, with no dashboard and no database.

The everyday names are here, and each is loaded when it is first used.
"""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from vvad.describing import describe as describe
    from vvad.detection import Detection as Detection
    from vvad.detection import detect as detect
    from vvad.errors import WorkbenchError as WorkbenchError
    from vvad.features.feature_set import FeatureSet as FeatureSet
    from vvad.methods.method import Method as Method
    from vvad.methods.model_file import load_model as load_model
    from vvad.methods.model_file import save_model as save_model
    from vvad.tracked import TrackedVideo as TrackedVideo
    from vvad.training import train as train

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submodules=["errors", "evaluation"],
    submod_attrs={
        "describing": ["describe"],
        "detection": ["Detection", "detect"],
        "errors": ["WorkbenchError"],
        "features.feature_set": ["FeatureSet"],
        "methods.method": ["Method"],
        "methods.model_file": ["load_model", "save_model"],
        "tracked": ["TrackedVideo"],
        "training": ["train"],
    },
)
