"""`vvad pretrain`: training the encoders of `lips`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dashboard.cli import option_values as values
from dashboard.cli import shared_options as shared
from dashboard.output_files import ENCODERS, check_output
from dashboard.terminal import terminal_work
from dashboard.workflows.workers import Workers
from vvad.errors import BadFileError
from vvad.wording import many

_SHIPPED = "shipped"
_BATCHES_AFRESH, _BATCHES_ADAPTING = 8000, 600


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the arguments of `vvad pretrain`."""
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="videos with sound, or with labels beside them")
    add(
        "--from",
        dest="start",
        metavar="DIR",
        help=f"adapt the encoders in this folder, or the “{_SHIPPED}” ones (default: train afresh)",
    )
    add(
        "--teacher",
        type=Path,
        metavar="FILE.csv",
        help="a score table, for what labels and sound do not tell",
    )
    add(
        "--batches",
        type=values.whole(10, 10**6),
        metavar="N",
        help=f"for each encoder (default: {_BATCHES_AFRESH}, or {_BATCHES_ADAPTING} with --from)",
    )
    add("--out", type=Path, required=True, metavar="DIR", help="a folder for VVAD_LIPS_MODEL")
    shared.seed(parser)


def run(options: Namespace, workers: Workers) -> list[str]:
    """Train the encoders, say how to use them, and return the problems that were met."""
    from dashboard.workflows.pretrain import pretrain
    from vvad.networks.encoders import SHIPPED, Encoders

    listing = options.out / "folds.json"
    check_output(listing, ENCODERS)
    if not listing.exists() and (stranger := next(options.out.glob("fold-*.onnx"), None)):
        raise BadFileError(
            stranger,
            "refusing to write over networks that “vvad pretrain” has not listed; choose another folder",
        )
    start = None
    if options.start:
        start = Encoders.read(
            SHIPPED if options.start.lower() == _SHIPPED else Path(options.start).expanduser()
        )
    batches = options.batches or (_BATCHES_ADAPTING if start else _BATCHES_AFRESH)
    with terminal_work(workers) as work:
        videos = pretrain(
            work, options.paths, options.teacher, options.out, batches=batches, seed=options.seed, start=start
        )
    print(f"Trained on {many(videos, 'video')}. To use the encoders, set VVAD_LIPS_MODEL={options.out}")
    return work.problems
