"""Fitting a method on labelled videos."""

from collections.abc import Iterable

from vvad.methods import registry
from vvad.methods.method import Method, fitted_copy, require_both_classes
from vvad.samples import UnlabelledPool, VideoTracks, groups_of, labelled_stretches, samples_of, with_features
from vvad.tasks import Executor
from vvad.tracked import temporary_caches


def train(method: str | Method, videos: Iterable[VideoTracks], *, seed: int = 0) -> Method:
    """Fit a method on the videos' labels.

    Parameters
    ----------
    method : str or Method
        A method's name, such as "lips-kelm", or a method of your own. The one that you pass is left as it is.
    videos : iterable of TrackedVideo
        Videos from `TrackedVideo.open(path).with_labels(...)`. Some methods also learn from those without labels.
    seed : int, default 0
        The seed of everything that is random.

    Returns
    -------
    Method
        A fitted copy, which `vvad.detect` and `vvad.save_model` take.
    """
    with temporary_caches(videos) as cached:
        return fitted(registry.resolve(method), cached, UnlabelledPool.of(cached), Executor(), seed)


def fitted(
    method: Method, videos: Iterable[VideoTracks], pool: UnlabelledPool, executor: Executor, seed: int
) -> Method:
    """Return a copy of the method that the executor has fitted on the videos, and on the pool if it wants that."""
    stretches = labelled_stretches(videos)
    stretches += pool.draw() if stretches and method.uses_unlabelled else []
    stretches = with_features(stretches, method.feature_sets, executor)
    samples = samples_of(stretches, method.feature_sets, groups_of(stretches), hears=method.hears)
    require_both_classes(samples)
    executor.begin("Training")
    return executor.run(fitted_copy, method, samples, seed)
