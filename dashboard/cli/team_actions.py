"""What each action of `vvad team` does, and says."""

from argparse import Namespace
from dataclasses import asdict

import pandas as pd

from dashboard.workflows import agreement as agreeing
from dashboard.workflows import assigning
from dashboard.workflows.credentials import invitation
from dashboard.workflows.project import Project
from db import team


def invite(project: Project, options: Namespace) -> str:
    return invitation(project, options.name, blind=not options.suggestions)


def revoke(project: Project, options: Namespace) -> str:
    return assigning.revoke(project, [options.name])


def assign(project: Project, options: Namespace) -> str:
    return assigning.assign(
        project, options.names, options.dataset, options.match, each=options.each, withdraw=options.withdraw
    )


def progress(project: Project, options: Namespace) -> str:
    with project.store.read() as session:
        people = team.progress(session)
    return pd.DataFrame(map(asdict, people)).to_string(index=False) if people else "Nobody has been invited."


def agreement(project: Project, options: Namespace) -> str:
    figures = agreeing.agreement(project)
    table = agreeing.pairs_table(figures).to_string(index=False) if figures["pairs"] else ""
    return f"{agreeing.describe_agreement(figures)}\n\n{table}".strip()


def adopt(project: Project, options: Namespace) -> str:
    return agreeing.adopt_undisputed(project)


ACTIONS = {action.__name__: action for action in (invite, revoke, assign, progress, agreement, adopt)}
