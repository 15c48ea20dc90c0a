"""`vvad team`: its actions' arguments."""

from argparse import ArgumentParser, Namespace
from functools import partial

from dashboard.cli import option_values as values
from dashboard.cli import shared_options as shared
from dashboard.cli.opening import open_project
from dashboard.workflows.workers import Workers


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    action = partial(shared.command, actions)
    invite = action("invite", "print a new link for an annotator; any earlier one stops working")
    invite.add_argument("--suggestions", action="store_true", help="let them see suggestions")
    for named in (invite, action("revoke", "stop an annotator's link from working")):
        named.add_argument("name", metavar="NAME")
    add = action("assign", "give videos to annotators").add_argument
    add("names", nargs="+", metavar="NAME")
    add("--dataset", action="append", metavar="NAME", help="only from this dataset; repeatable")
    add("--match", default="", metavar="TEXT", help="only videos whose name or speaker has these words")
    add("--each", type=values.whole(1, 100), metavar="N", help="deal each video to only so many of them")
    add("--withdraw", action="store_true", help="take the videos away instead")
    action("progress", "count each annotator's videos")
    action("agreement", "measure how far the annotators agree")
    action("adopt", "copy the labels that no annotator disputes into the reference layer's gaps")


def run(options: Namespace, workers: Workers) -> list[str]:
    from dashboard.cli.team_actions import ACTIONS

    print(ACTIONS[options.action](open_project(options), options))
    return []
