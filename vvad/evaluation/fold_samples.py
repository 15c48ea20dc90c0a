"""The samples that one method's folds train and test on, with the unlabelled ones that each fold may also use."""

from itertools import compress

import numpy as np

from vvad.evaluation.protocols import Fold, independence
from vvad.methods.method import Method, Sample
from vvad.samples import LabelledStretch, UnlabelledPool, groups_of, samples_of, with_features
from vvad.tasks import Executor


def samples_and_folds(
    method: Method,
    stretches: list[LabelledStretch],
    folds: list[Fold],
    pool: UnlabelledPool,
    executor: Executor,
) -> tuple[list[Sample], list[Fold]]:
    """Return the stretches' samples and the folds, both followed by unlabelled ones if the method learns from those.

    A fold gets none from a video or a speaker that it tests on. If the result is to be speaker-independent, it gets
    none from an unnamed face either, since that could be anyone.
    """
    sets, extra = method.feature_sets, []
    if method.uses_unlabelled:
        named_only = independence(stretches, folds) == "speaker-independent"
        extra = with_features(pool.draw(named_only=named_only), sets, executor)
    widened = []
    for fold in folds:
        barred = {
            key for s in compress(stretches, fold.test) for key in (s.video.fingerprint, s.speaker) if key
        }
        allowed = np.array([not {s.video.fingerprint, s.speaker} & barred for s in extra], bool)
        widened.append(Fold(np.append(fold.train, allowed), np.append(fold.test, np.zeros(len(extra), bool))))
    return [
        sample
        for part in (stretches, extra)
        for sample in samples_of(part, sets, groups_of(part), hears=method.hears)
    ], widened
