"""The `vvad` command: its arguments. What each does is in `commands`, imported late so that help is instant."""

import argparse
import signal
import sys
from collections.abc import Callable, Sequence
from functools import partial
from io import TextIOWrapper
from pathlib import Path
from typing import Any

from dashboard import option_values as values
from vvad.evaluation.names import PROTOCOLS
from vvad.formats.registry import READABLE, WRITABLE
from vvad.methods.registry import DEFAULT_METHOD, DEFAULT_PRESET, METHODS, PRESETS


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, TextIOWrapper):  # On Windows, a file or a pipe takes only the local code page.
        sys.stdout.reconfigure(errors="backslashreplace")
    options = build_parser().parse_args(arguments)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that workers and drafts are cleared away.
    try:
        from dashboard.commands import run

        return run(options)
    except KeyboardInterrupt:
        print("Stopped. Run the same command to carry on.", file=sys.stderr)
        return 130


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="vvad", description="Label, detect and compare who is speaking in video."
    )
    where = "the project's folder (default: ./vvad-project)"
    parser.add_argument("--project", type=Path, default=Path("vvad-project"), metavar="DIR", help=where)
    database = "keep the project on PostgreSQL; the project remembers it, less any password"
    parser.add_argument("--database", metavar="URL", help=database)
    parser.set_defaults(layer=None, scheduler=None)
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, among: Any = commands) -> argparse.ArgumentParser:
        added: argparse.ArgumentParser = among.add_parser(
            name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}."
        )
        added.add_argument("--project", type=Path, default=argparse.SUPPRESS, metavar="DIR", help=where)
        added.add_argument("--database", default=argparse.SUPPRESS, metavar="URL", help=database)
        return added

    serve = command("serve", "open the dashboard")
    serve.add_argument(
        "folder", nargs="?", type=Path, metavar="FOLDER", help="videos to add in the background"
    )
    demo = command("demo", "open the dashboard on a small synthetic dataset")
    for server in (serve, demo):
        server.add_argument(
            "--port", type=values.whole(1, 65535), metavar="N", help="default: 8501, or the next that is free"
        )
        server.add_argument("--no-browser", action="store_true", help="do not open a browser")
        server.add_argument(
            "--host", metavar="ADDRESS", help="listen here, such as 0.0.0.0; everyone then needs a link"
        )
        server.add_argument(
            "--public-url", type=values.origin, metavar="URL", help="a reverse proxy's address; likewise"
        )

    add = command("add", "add and prepare videos, with the labels that lie beside them")
    detect = command("detect", "score every face in files or folders")
    for reader in (add, detect):
        reader.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="video files or folders")
    method: dict[str, Any] = {"type": str.lower, "choices": METHODS, "metavar": "NAME"}
    methods = f"one of {', '.join(METHODS)}"
    detector = detect.add_mutually_exclusive_group()
    learning = "one that learns is trained on the project's labels"
    detector.add_argument(
        "--method",
        **method,
        default=DEFAULT_METHOD,
        help=f"{methods} (default: {DEFAULT_METHOD}); {learning}",
    )
    detector.add_argument("--model", type=Path, metavar="FILE", help="a model written by “vvad train”")
    detect.add_argument("--out", type=Path, metavar="FILE.csv", help="the score table to write")
    detect.add_argument(
        "--render",
        type=Path,
        metavar="OUT.mp4",
        help="write the video with boxes, speaking state and sound; for several videos, a folder",
    )

    remove = command("remove", "take videos out of the project; their files stay")
    chosen = remove.add_argument_group("which videos, by at least one of")
    chosen.add_argument("--dataset", metavar="NAME", help="those of this dataset")
    chosen.add_argument(
        "--match", default="", metavar="TEXT", help="those whose name or speaker has these words"
    )
    remove.add_argument(
        "--with-labels", action="store_true", help="also if they have labels, which are deleted"
    )

    pretrain = command("pretrain", "train the encoders of lips afresh; needs PyTorch")
    pretrain.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="videos, some with labels beside them"
    )
    pretrain.add_argument(
        "--teacher", type=Path, metavar="FILE.csv", help="a score table, for videos without labels"
    )
    pretrain.add_argument(
        "--batches",
        type=values.whole(10, 10**6),
        default=5000,
        metavar="N",
        help="for each encoder (default: 5000)",
    )
    pretrain.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="a folder for VVAD_LIPS_MODEL"
    )

    describe = command(
        "describe", "write local descriptors of a video's whole frames, with the published parameters"
    )
    describe.add_argument("video", type=Path, metavar="VIDEO")
    describe.add_argument(
        "--kind", type=str.lower, choices=("dt", "stip"), required=True, help="dense trajectories or STIP"
    )
    describe.add_argument(
        "--flow",
        choices=("fast", "farneback"),
        default="fast",
        help="for dt; farneback matches the reference program",
    )
    describe.add_argument("--out", type=Path, required=True, metavar="FILE.npz")

    train = command("train", "fit a method on the project's labels, and write the model")
    train.add_argument("--method", **method, required=True, help=methods)
    train.add_argument("--out", type=Path, required=True, metavar="FILE")

    evaluate = command("evaluate", "cross-validate methods on the project's labels, and store the run")
    evaluate.add_argument(
        "--method",
        type=str.lower,
        action="append",
        required=True,
        metavar="NAME",
        help=f"{methods}, or an imported score table; repeatable",
    )
    evaluate.add_argument("--protocol", choices=PROTOCOLS, help="how the data is divided (default: folds)")
    evaluate.add_argument(
        "--test-dataset",
        action="append",
        default=[],
        metavar="NAME",
        help="test on this and train on the rest; repeatable",
    )
    evaluate.add_argument(
        "--collar",
        type=values.collar,
        default=0,
        metavar="SECONDS",
        help="leave this much around each boundary unscored",
    )
    evaluate.add_argument(
        "--report", type=Path, metavar="FILE.html", help="also write a self-contained report"
    )

    curve = command("curve", "measure how accuracy grows with the number of labelled segments")
    curve.add_argument("--method", **method, action="append", required=True, help=f"{methods}; repeatable")
    curve.add_argument(
        "--sizes",
        type=values.sizes,
        default=(),
        metavar="N,N,…",
        help="segments a class (default: 1, 5, 10, …)",
    )
    curve.add_argument(
        "--draws", type=values.whole(1, 1000), default=10, metavar="N", help="at each size (default: 10)"
    )
    for counter in (evaluate, curve):
        counter.add_argument(
            "--level", choices=("frame", "clip"), default="frame", help="what is counted (default: frame)"
        )
        counter.add_argument("--json", type=Path, metavar="FILE", help="also write the figures here")

    for learner in (detect, train, evaluate):
        learner.add_argument(
            "--preset", choices=PRESETS, default=DEFAULT_PRESET, help="thesis takes the published parameters"
        )

    importer = command("import", "read labels, boxes or scores from files")
    _import_arguments(importer)
    actions = command("team", "invite annotators, assign videos and measure agreement").add_subparsers(
        dest="action", required=True, metavar="ACTION"
    )
    _team_actions(partial(command, among=actions))
    export = command("export", "write the dataset")
    _export_arguments(export)
    for user in (detect, pretrain, train, evaluate, curve, export):
        user.add_argument(
            "--seed",
            type=values.whole(0, 2**31 - 2000),
            default=0,
            metavar="N",
            help="for all that is random (default: 0)",
        )
    for heavy in (add, detect, train, evaluate, curve):
        heavy.add_argument(
            "--scheduler", metavar="ADDRESS", help="run on the Dask cluster with this scheduler"
        )
    for user in (train, evaluate, curve, export, importer):
        user.add_argument(
            "--layer", metavar="NAME", help="an annotator's labels (default: the reference layer)"
        )
    for user in (train, evaluate, curve, export):
        user.add_argument(
            "--dataset",
            action="append",
            metavar="NAME",
            help="repeatable (default: all, less the demo once real video has labels)",
        )
    return parser


def _import_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="FILE", help="files, or folders of them")
    add(
        "--format",
        type=str.lower,
        choices=READABLE,
        metavar="NAME",
        help=f"recognised unless given: {', '.join(READABLE)}",
    )
    add("--video", metavar="NAME", help="the video that the files are about")
    add("--skip-missing", action="store_true", help="leave out videos that the project does not have")
    add(
        "--face",
        type=values.face,
        metavar="FACE",
        help="the face that the labels are about: a number, or off-screen",
    )
    add(
        "--tier",
        type=values.tier,
        action="append",
        default=[],
        metavar="NAME[=FACE]",
        help="take this tier; repeatable",
    )
    add("--speech-text", action="store_true", help="any text means speaking, as in a transcript")
    add(
        "--map",
        type=values.word_and_label,
        action="append",
        default=[],
        metavar="WORD=LABEL",
        help="a word's label; repeatable",
    )
    add(
        "--gaps-silent",
        action="store_true",
        help="time that the file does not mark is silent, not unlabelled",
    )
    add(
        "--offset",
        type=values.seconds,
        default=0,
        metavar="TIME",
        help="the file's time at the video's first frame",
    )
    add(
        "--frame-rate",
        type=values.positive,
        metavar="N",
        help="the rate that Label Studio was configured with",
    )
    add("--name", help="of the method that a score table becomes (default: the file's)")
    add("--score-column", default="score", metavar="NAME", help="the column that holds the scores")
    add("--logits", action="store_true", help="the scores are logits, not from 0 to 1")
    existing = parser.add_mutually_exclusive_group()
    for flag, how in (("--replace", "replace"), ("--keep-existing", "keep")):
        existing.add_argument(
            flag, dest="existing", action="store_const", const=how, help=f"{how} labels that differ"
        )
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--dry-run", action="store_true", help="show what would change, and change nothing")
    instead.add_argument("--undo", action="store_true", help="take back the latest import")


def _export_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--format",
        type=str.lower,
        choices=WRITABLE,
        required=True,
        metavar="NAME",
        help=f"one of {', '.join(WRITABLE)}",
    )
    add("--out", type=Path, required=True, metavar="DIR", help="the folder to write into")
    add("--overwrite", action="store_true", help="replace an earlier export")
    for name in ("speaker", "annotator", "origin", "label"):
        add(f"--{name}", action="append", default=[], metavar="NAME", help=f"only this {name}; repeatable")
    add("--parquet", action="store_true", help="frames: Parquet in place of CSV")
    add(
        "--crops",
        action="store_true",
        help="ava: also the crops and WAV files that TalkNet and LR-ASD train on",
    )
    add("--scores", type=str.lower, metavar="METHOD", help="ava: also this method's predictions")
    add("--region", choices=("face", "mouth"), help="clips: what is cut out (default: face)")
    add(
        "--size",
        type=values.size,
        metavar="WxH",
        help="clips: default 195x315 for the face, 128x96 for the mouth",
    )
    add(
        "--window",
        type=values.positive,
        metavar="SECONDS",
        help="clips: of this length, instead of whole segments",
    )


def _team_actions(action: Callable[[str, str], argparse.ArgumentParser]) -> None:
    invite = action("invite", "print a new link for an annotator; any earlier one stops working")
    invite.add_argument("--suggestions", action="store_true", help="let them see suggestions")
    for parser in (invite, action("revoke", "stop an annotator's link from working")):
        parser.add_argument("name", metavar="NAME")
    add = action("assign", "give videos to annotators").add_argument
    add("names", nargs="+", metavar="NAME")
    add("--dataset", action="append", metavar="NAME", help="only from this dataset; repeatable")
    add("--match", default="", metavar="TEXT", help="only videos whose name or speaker has these words")
    add("--each", type=values.whole(1, 100), metavar="N", help="deal each video to only so many of them")
    add("--withdraw", action="store_true", help="take the videos away instead")
    action("progress", "count each annotator's videos")
    action("agreement", "measure how far the annotators agree")
    action("adopt", "copy the labels that no annotator disputes into the reference layer's gaps")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"vvad {version('vvad-workbench')}")
        parser.exit()
