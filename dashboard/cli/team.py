"""`vvad team`: its actions' arguments."""

from argparse import ArgumentParser, Namespace
from functools import partial

from dashboard.cli import option_values as values
from dashboard.cli import shared_options as shared
from dashboard.cli.opening_projects import open_project
from dashboard.workflows.workers import Workers


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the actions of `vvad team`, each with its arguments."""
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    action = partial(shared.command, actions)
    invite = action("invite", "add an annotator, and print their link")
    invite.add_argument("--suggestions", action="store_true", help="let them see suggestions")
    renew = action("renew", "print a new link for an annotator; their earlier one stops working")
    revoke = action("revoke", "stop an annotator's link from working")
    suggestions = action("suggestions", "show or hide an annotator's suggestions")
    for named in (invite, renew, revoke, suggestions):
        named.add_argument("name", metavar="NAME")
    suggestions.add_argument("setting", choices=["show", "hide"])
    assign = action("assign", "give videos to annotators")
    assign.add_argument("names", nargs="+", metavar="NAME")
    for add in (assign.add_argument, action("videos", "list who has which video").add_argument):
        add("--dataset", action="append", metavar="NAME", help="only from this dataset; repeatable")
        add("--match", default="", metavar="TEXT", help="only videos whose name or speaker has these words")
    add = assign.add_argument
    add("--each", type=values.whole(1, 100), metavar="N", help="deal until each video has so many annotators")
    add("--withdraw", action="store_true", help="take the videos away instead")
    action("progress", "count each annotator's videos")
    action("agreement", "measure how far the annotators agree")
    adopt = action("adopt", "copy the labels that no annotator disputes into the reference layer's gaps")
    adopt.add_argument("--undo", action="store_true", help="remove every copy instead")


def run(options: Namespace, workers: Workers) -> list[str]:
    """Do the chosen action and print what it says. Any fault is raised, so the list of problems is empty."""
    from dashboard.cli.team_actions import ACTIONS

    print(ACTIONS[options.action](open_project(options), options))
    return []
