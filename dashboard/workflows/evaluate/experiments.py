"""What a comparison was asked to do, so that a form can show it and a job can do it again."""

from dashboard.workflows.job_requests import Experiment
from db.models import Run
from db.queries import imported_scores
from db.queries.filters import in_datasets
from db.store import Session
from vvad.methods import registry
from vvad.methods.method import parameters_of


def experiment_of(runs: list[Run]) -> Experiment:
    """Return the experiment behind runs that were made together. The controls always join, so they are not listed."""
    asked = runs[0].protocol
    return Experiment(
        methods=[run.method for run in runs if run.method not in registry.CONTROLS],
        protocol=asked["name"],
        seed=runs[0].seed,
        datasets=asked["datasets"],
        layer=asked["layer"],
        test_datasets=asked["test_datasets"],
        preset=asked["preset"],
        collar=asked["collar"],
    )


def changed_scores(session: Session, run: Run) -> list[str]:
    """Return the imported methods of this run's comparison whose scores have been replaced or taken back since."""

    def changed(name: str) -> bool:
        in_use = imported_scores.imports_in_use(session, name, in_datasets(run.protocol["datasets"]))
        if "score_imports" not in run.protocol:  # Version 0.1 did not record them.
            return not in_use or in_use[-1].made > run.made
        return [record.id for record in in_use] != run.protocol["score_imports"][name]

    return list(filter(changed, run.protocol.get("frames_without_scores", ())))


def unrepeatable(runs: list[Run], imported: list[str]) -> list[str]:
    """Return the methods that their names no longer stand for: they are gone, or had a script's own parameters."""

    def repeatable(run: Run) -> bool:
        if run.method in run.protocol.get("frames_without_scores", ()):
            return run.method in imported
        return run.method in registry.METHODS and run.parameters == parameters_of(
            registry.create(run.method, run.protocol["preset"])
        )

    return [run.method for run in runs if not repeatable(run)]
