"""What each action of `vvad team` does, and says."""

from argparse import Namespace
from dataclasses import asdict

import pandas as pd

from dashboard.server import credentials
from dashboard.workflows.project import Project
from dashboard.workflows.team import adopting, assigning
from dashboard.workflows.team import agreement as agreeing
from db.queries import team


def invite(project: Project, options: Namespace) -> str:
    """Add an annotator, and return their link."""
    return credentials.invitation(project, options.name, blind=not options.suggestions)


def renew(project: Project, options: Namespace) -> str:
    """Return a new link for an annotator, whose earlier one stops working."""
    return credentials.renewal(project, options.name)


def revoke(project: Project, options: Namespace) -> str:
    """Stop an annotator's link from working, and say what they leave behind."""
    return credentials.revoke(project, options.name)


def suggestions(project: Project, options: Namespace) -> str:
    """Show or hide an annotator's suggestions, and say which."""
    return credentials.show_suggestions(project, options.name, shown=options.setting == "show")


def assign(project: Project, options: Namespace) -> str:
    """Give the matching videos to the annotators, or withdraw them, and say what changed."""
    if options.withdraw:
        return assigning.withdraw(project, options.names, options.dataset, options.match)
    return assigning.assign(project, options.names, options.dataset, options.match, each=options.each)


def videos(project: Project, options: Namespace) -> str:
    """Return a table of who has each matching video."""
    rows = assigning.who_has_what(project, options.dataset, options.match)
    return assigning.holders_table(rows).to_string(index=False) if rows else "No video matches."


def progress(project: Project, options: Namespace) -> str:
    """Return a table with each annotator's settings and counts of videos."""
    with project.store.read() as session:
        people = team.progress(session)
    return pd.DataFrame(map(asdict, people)).to_string(index=False) if people else "Nobody has been invited."


def agreement(project: Project, options: Namespace) -> str:
    """Return the figures of agreement, and what copying labels to the reference would do."""
    findings = agreeing.agreement(project)
    table = [agreeing.pairs_table(findings).to_string(index=False)] if findings.pairs else []
    copies = f"{findings.copies.prospect()} {findings.copies.waiting()}".strip()
    return "\n\n".join([agreeing.describe_agreement(findings), *table, copies])


def adopt(project: Project, options: Namespace) -> str:
    """Copy the undisputed labels to the reference, or remove the copies, and say what changed."""
    return adopting.remove_copies(project) if options.undo else adopting.adopt_undisputed(project)


ACTIONS = {
    action.__name__: action
    for action in (invite, renew, revoke, suggestions, assign, videos, progress, agreement, adopt)
}
