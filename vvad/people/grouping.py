"""Which tracks of a video show one person, by average-linkage clustering around what is known already."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched, chain, pairwise

import numpy as np
from numpy.typing import NDArray

from vvad.errors import BadArgumentError
from vvad.faces.portrayal import Portrayal
from vvad.people.distances import Vectors, Yardstick
from vvad.tracks import Span

Pair = tuple[int, int]
Group = list[int]

_BATCH = 400
"""This many tracks at a time meet the people found so far, so the work grows with tracks times people."""
_NEVER = 1e12
"""A distance that no average with others brings down to 1."""


@dataclass(frozen=True)
class Grouping:
    """The people of one video. Both mappings are by track."""

    people: dict[int, int]
    """Each track's person, numbered from 1 in the order of their first tracks."""
    confidence: dict[int, float]
    """From 0, if the track fits somebody else as well, to 1. It ranks tracks for review, and is no probability."""


def group_tracks(
    tracks: Mapping[int, Sequence[Span | range]],
    portrayals: Mapping[int, Portrayal],
    *,
    together: Iterable[Collection[int]] = (),
    apart: Iterable[Pair] = (),
) -> Grouping:
    """Group a video's tracks into people. Where it is in doubt, it leaves one person in two parts.

    Parameters
    ----------
    tracks : dict from track to list of Span, or of ranges of frames
        Where each face is. Tracks that are in view at once are two people, unless `together` says otherwise.
    portrayals : dict from track to Portrayal
        How each face looks, all by one embedder or by none. A track without one is joined only by `together`.
    together : sets of tracks, optional
        Each set is one person, whom further tracks may join.
    apart : pairs of tracks, optional
        Each pair is two people.
    """
    apart = list(apart)
    groups = _decided_groups(tracks, together, apart)
    confidence = {track: float(len(group) > 1) for group in groups for track in group}
    portrayed = [group for group in groups if any(track in portrayals for track in group)]
    if portrayed:
        groups = [group for group in groups if not any(track in portrayals for track in group)]
        clustering = _Clustering(portrayed, portrayals, [*pairs_in_view(tracks), *apart])
        people: list[Group] = []
        for batch in batched(portrayed, _BATCH, strict=False):
            people = clustering.merge([*people, *batch])
        for track, margin in clustering.margins(people):
            confidence[track] = max(confidence[track], margin)
        groups += people
    numbers = {track: number for number, group in enumerate(sorted(groups, key=min), 1) for track in group}
    return Grouping({t: numbers[t] for t in tracks}, {t: confidence[t] for t in tracks})


def _decided_groups(
    tracks: Collection[int], together: Iterable[Collection[int]], apart: list[Pair]
) -> list[Group]:
    """Return the groups that the decisions alone make, in order of their first tracks."""
    together, groups = list(together), {track: [track] for track in tracks}
    for track in chain(*together, *apart):
        if track not in tracks:
            raise BadArgumentError(f"There is no track {track}.")
    for a, b in chain.from_iterable(map(pairwise, together)):
        smaller, larger = sorted([groups[a], groups[b]], key=len)
        if smaller is not larger:
            larger += smaller
            groups |= dict.fromkeys(smaller, larger)
    for a, b in apart:
        if groups[a] is groups[b]:
            raise BadArgumentError(f"Tracks {a} and {b} cannot be both one person and two.")
    return [sorted(group) for group in {id(group): group for group in groups.values()}.values()]


def pairs_in_view(tracks: Mapping[int, Sequence[Span | range]]) -> set[Pair]:
    """Return the pairs of tracks that share a frame."""
    pairs: set[Pair] = set()
    in_view: list[tuple[int, int]] = []
    for start, stop, track in sorted((s.start, s.stop, t) for t, spans in tracks.items() for s in spans):
        in_view = [(until, other) for until, other in in_view if until > start]
        pairs.update((min(other, track), max(other, track)) for _, other in in_view)
        in_view.append((stop, track))
    return pairs


class _Clustering:
    """Groups of tracks, each with at least one portrayal, compared by their mean vectors."""

    def __init__(self, groups: list[Group], portrayals: Mapping[int, Portrayal], rivals: list[Pair]) -> None:
        """No pair of `rivals` is ever joined."""
        portrayed = [track for group in groups for track in group if track in portrayals]
        self._rows = rows = {track: row for row, track in enumerate(portrayed)}
        self._rivals = rivals
        strangers = [(rows[a], rows[b]) for a, b in self._between(groups).values() if a in rows and b in rows]
        self._yardstick = Yardstick([portrayals[track] for track in portrayed], strangers)

    def merge(self, groups: list[Group]) -> list[Group]:
        """Join groups until none are left to join. Joined ones are seen more clearly, and may draw in more."""
        while len(merged := self._merge_once(groups)) < len(groups):
            groups = merged
        return groups

    def _merge_once(self, groups: list[Group]) -> list[Group]:
        """Join the groups whose average distance is under 1, nearest first."""
        if len(groups) == 1:
            return groups
        from scipy.cluster.hierarchy import fcluster, linkage  # Slow to import, and one face needs none.
        from scipy.spatial.distance import squareform

        means = self._means(groups)
        distances = self._yardstick.distances(means, means)
        for a, b in self._between(groups):
            distances[a, b] = distances[b, a] = _NEVER
        tree = linkage(squareform(distances, checks=False), "average")
        merged: dict[int, Group] = defaultdict(list)
        for cluster, group in zip(fcluster(tree, 1, "distance"), groups, strict=True):
            merged[cluster] += group
        return list(merged.values())

    def margins(self, people: list[Group]) -> Iterator[tuple[int, float]]:
        """Yield each track with its silhouette: how much nearer it is to the rest of its person than to any other."""
        means, person_of = self._means(people), _positions(people)
        barred = defaultdict(list)
        for a, b in self._rivals:
            if a in person_of and b in person_of:
                barred[a].append(person_of[b])
                barred[b].append(person_of[a])
        sizes = np.bincount([person_of[track] for track in self._rows])
        for batch in batched(self._rows, _BATCH, strict=False):
            vectors = self._vectors(batch)
            for track, vector, others in zip(
                batch, vectors, self._yardstick.distances(vectors, means), strict=True
            ):
                person = person_of[track]
                others[[person, *barred[track]]] = _NEVER
                # A track on its own is as far from its person as the limit for joining.
                rest = (sizes[person] * means[person] - vector) / max(sizes[person] - 1, 1)
                near = self._yardstick.distances(vector[None], rest[None]).item() if sizes[person] > 1 else 1
                yield track, max(1 - near / max(float(others.min()), 1e-6), 0)

    def _vectors(self, tracks: Iterable[int]) -> Vectors:
        return self._yardstick.vectors[[self._rows[track] for track in tracks if track in self._rows]]

    def _means(self, groups: list[Group]) -> NDArray[np.float32]:
        return np.array([self._vectors(group).mean(axis=0) for group in groups])

    def _between(self, groups: list[Group]) -> dict[Pair, Pair]:
        """Return a pair of rivals for each two positions in `groups` that have one."""
        at = _positions(groups)
        return {(at[a], at[b]): (a, b) for a, b in self._rivals if a in at and b in at and at[a] != at[b]}


def _positions(groups: list[Group]) -> dict[int, int]:
    return {track: position for position, group in enumerate(groups) for track in group}
