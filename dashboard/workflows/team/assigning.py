"""Giving annotators videos, and taking them away."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import pandas as pd

from dashboard.workflows.project import Project
from db.models import Layer
from db.queries import team
from db.queries.catalogue import chosen_datasets
from db.queries.filters import Filter, in_datasets
from db.queries.search import VideoSearch, matching
from db.store import Session
from vvad.errors import WorkbenchError
from vvad.wording import many


@dataclass(frozen=True)
class Holders:
    """The annotators who are assigned a video or have marked it done, by how far they are."""

    video: str
    to_do: list[str]
    begun: list[str]
    done: list[str]


def assign(
    project: Project,
    names: Sequence[str],
    datasets: list[str] | None = None,
    text: str = "",
    *,
    each: int | None = None,
) -> str:
    """Give the videos that match `text` to all of these people, or deal them out until each has `each` annotators.

    Whoever has a video already, or has marked it done, counts towards that, so assigning twice changes nothing.
    """
    with project.store.write() as session:
        people, chosen = _people(session, names), _chosen(project, session, datasets, text)
        videos = team.usable_videos(session, chosen)
        if not videos:
            raise WorkbenchError("No video matches.")
        holders = {video: set[int]() for video in videos}
        for holding in team.holdings(session, chosen):
            holders.get(holding.video, set()).add(holding.layer)
        layers = [person.id for person in people]
        shares = deal(holders, layers, each) if each else {layer: set(videos) for layer in layers}
        gained = {person.name: team.assign(session, person.id, shares[person.id]) for person in people}
        sentences = [
            f"Assigned {_counts(gained)}."
            if any(gained.values())
            else f"Nothing changed: the {many(len(videos), 'video')} had been assigned already."
        ]
        if each and (short := sum(len(layers) < each for layers in holders.values())):
            sentences.append(f"Choose more people to give {many(short, 'video')} {each} annotators.")
        return " ".join(sentences + _offered_all(session, people))


def withdraw(
    project: Project, names: Sequence[str], datasets: list[str] | None = None, text: str = ""
) -> str:
    """Take the videos that match `text` away from these people. Their labels stay."""
    with project.store.write() as session:
        people, chosen = _people(session, names), _chosen(project, session, datasets, text)
        taken = {person.name: team.withdraw(session, person.id, chosen) for person in people}
        if not any(taken.values()):
            return "Nothing changed: they are assigned no video that matches."
        return " ".join([f"Withdrew {_counts(taken, 'from')}.", *_offered_all(session, people)])


def deal(holders: dict[int, set[int]], layers: list[int], each: int) -> dict[int, set[int]]:
    """Add layers to each video's holders until it has `each`. Returns the videos that each layer has gained.

    Whoever has the fewest goes first, and then whoever shares the fewest with the video's other holders, so that
    every pair's agreement can be measured.
    """
    load = Counter(layer for held in holders.values() for layer in held)
    together = Counter(pair for held in holders.values() for pair in permutations(held, 2))
    shares = {layer: set[int]() for layer in layers}
    for video, held in holders.items():
        while len(held) < each and (free := [layer for layer in layers if layer not in held]):
            *_, taker = min((load[a], sum(together[a, b] for b in held), a) for a in free)
            together.update(pair for other in held for pair in ((taker, other), (other, taker)))
            load[taker] += 1
            held.add(taker)
            shares[taker].add(video)
    return shares


def who_has_what(project: Project, datasets: list[str] | None = None, text: str = "") -> list[Holders]:
    """Return a row for each video that matches `text`, in order of name, even if nobody has it."""
    with project.store.read() as session:
        chosen = _chosen(project, session, datasets, text)
        names = {layer.id: layer.name for layer in team.annotators(session)}
        rows = {
            video: Holders(name, [], [], []) for video, name in team.usable_videos(session, chosen).items()
        }
        for holding in sorted(team.holdings(session, chosen), key=lambda holding: names[holding.layer]):
            if row := rows.get(holding.video):
                column = row.done if holding.done else row.begun if holding.begun else row.to_do
                column.append(names[holding.layer])
    return list(rows.values())


def holders_table(rows: Sequence[Holders]) -> pd.DataFrame:
    """Return the rows as people read them."""
    cells = (
        (row.video, *(", ".join(names) or "–" for names in (row.to_do, row.begun, row.done))) for row in rows
    )
    return pd.DataFrame(cells, columns=["Video", "To do", "Begun", "Done"])


def _people(session: Session, names: Sequence[str]) -> list[Layer]:
    return list(dict.fromkeys(team.annotator_named(session, name) for name in names))


def _chosen(project: Project, session: Session, datasets: list[str] | None, text: str) -> Filter:
    return matching(VideoSearch(text=text)) & in_datasets(
        chosen_datasets(session, datasets, layer=project.layer)
    )


def _counts(by_name: dict[str, int], word: str = "to") -> str:
    return ", ".join(f"{many(count, 'video')} {word} {name}" for name, count in by_name.items())


def _offered_all(session: Session, people: list[Layer]) -> list[str]:
    return [
        f"With none assigned, {person.name} is offered every video."
        for person in people
        if not team.has_assignments(session, person.id)
    ]
