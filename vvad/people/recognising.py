"""Knowing a named speaker again, by embeddings. No distance is fixed: a match is judged against its rivals."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from vvad.faces.portrayal import Portrayal
from vvad.people.distances import UNRELATED_EMBEDDINGS

Likeness = NDArray[np.float32]
"""The direction of a person's summed embeddings. One less the product of two is their cosine distance."""

# A match must be nearer than these shares of the usual rival's distance, and of the nearest one's.
_OF_USUAL_RIVAL = 0.45
_OF_NEAREST_RIVAL = 2 / 3
_MAY_RECUR = 0.55


def likeness_of(portrayals: Iterable[Portrayal | None]) -> Likeness | None:
    """Return the likeness of the person with these tracks, or None if none of them has a portrayal."""
    known = [portrayal for portrayal in portrayals if portrayal]
    if not known:
        return None
    total = np.sum([portrayal.embedding for portrayal in known], axis=0)
    # With less than one clear portrait in all, it is made short, and so is far from everybody's.
    length = min(sum(portrayal.clarity for portrayal in known), 1)
    return np.asarray(total * length / max(float(np.linalg.norm(total)), 1e-9), np.float32)


def who_may_recur(likenesses: NDArray[np.float32]) -> NDArray[np.int32]:
    """Give one number to the likenesses that may be one person's, in a chain. It errs towards joining strangers."""
    from scipy.sparse import csgraph  # Slow to import, and the server starts without it.

    alike = 1 - likenesses @ likenesses.T < _MAY_RECUR * UNRELATED_EMBEDDINGS
    return csgraph.connected_components(alike, directed=False)[1]


def recognise(
    people: Mapping[int, Likeness],
    company: Mapping[int, Iterable[int]],
    speakers: NDArray[np.int64],
    likenesses: NDArray[np.float32],
) -> dict[int, int]:
    """Return the speaker of each person who is plainly one of them.

    Parameters
    ----------
    people : dict from person to Likeness
        The people of one video.
    company : dict from person to people
        For each person who is to be recognised, the others who are in view with them.
    speakers, likenesses : arrays
        A row for each time that a speaker was seen: who it was, and their likeness by the same embedder.
    """
    if not len(speakers):
        return {}
    order = np.argsort(speakers, kind="stable")
    known, firsts = np.unique(speakers[order], return_index=True)
    found = {}
    for person in company.keys() & people.keys():
        distances = 1 - likenesses @ people[person]
        by_speaker = np.minimum.reduceat(distances[order], firsts)
        best, seen = int(by_speaker.argmin()), likenesses[distances.argmin()]
        # The rivals of a match are the other speakers, and the people who cannot be this person.
        others = [1 - seen @ people[other] for other in company[person] if other in people]
        rivals = np.minimum(np.concatenate([np.delete(by_speaker, best), others]), UNRELATED_EMBEDDINGS)
        usual, nearest = (np.median(rivals), rivals.min()) if len(rivals) else (UNRELATED_EMBEDDINGS,) * 2
        if max(by_speaker[best], 0) < min(_OF_USUAL_RIVAL * usual, _OF_NEAREST_RIVAL * nearest):
            found[person] = int(known[best])
    return found
