"""Giving annotators videos, and taking their access away."""

from collections.abc import Sequence

from dashboard.workflows.project import Project
from db import catalogue, team
from vvad.errors import WorkbenchError
from vvad.wording import many


def assign(
    project: Project,
    names: Sequence[str],
    datasets: list[str] | None = None,
    text: str = "",
    *,
    each: int | None = None,
    withdraw: bool = False,
) -> str:
    """The videos that match `text` go to all of these people, or each to so many of them, dealt in turn."""
    with project.store.write() as session:
        layers = list(dict.fromkeys(team.annotator_named(session, name).id for name in names))
        chosen = catalogue.in_datasets(catalogue.chosen_datasets(session, datasets))
        videos = session.scalars(catalogue.matching(text=text).where(chosen)).all()
        if not videos:
            raise WorkbenchError("No video matches.")
        share = len(layers) if withdraw else min(each or len(layers), len(layers))
        for place, layer in enumerate(layers):
            own = {video for n, video in enumerate(videos) if (place - n) % len(layers) < share}
            team.assign(session, layer, own, assigned=not withdraw)
    return f"{many(len(videos), 'video')} {'withdrawn' if withdraw else f'assigned, each to {share} of {len(layers)}'}."


def revoke(project: Project, names: Sequence[str]) -> str:
    with project.store.write() as session:
        for name in names:
            team.revoke(session, name)
    return f"The link of {' and '.join(names)} no longer works. Their labels stay."
