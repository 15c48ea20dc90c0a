"""`vvad detect`: scoring every face in files or folders."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dashboard.cli import shared_options as shared
from dashboard.cli.opening_projects import trained_method
from dashboard.output_files import SCORE_TABLE, TURNS, check_output
from dashboard.terminal import complain, terminal_work
from dashboard.workflows.workers import Workers
from vvad.errors import WorkbenchError
from vvad.methods.registry import DEFAULT_METHOD
from vvad.wording import many


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the arguments of `vvad detect`."""
    add = parser.add_argument
    shared.video_paths(parser)
    detector = parser.add_mutually_exclusive_group()
    learning = "one that learns is trained on the project's labels"
    detector.add_argument(
        "--method",
        **shared.METHOD,
        default=DEFAULT_METHOD,
        help=f"{shared.METHOD_NAMES} (default: {DEFAULT_METHOD}); {learning}",
    )
    detector.add_argument("--model", type=Path, metavar="FILE", help="a model written by “vvad train”")
    add(
        "--out",
        type=Path,
        metavar="FILE",
        help="the score table to write; or, for a name that ends in .rttm, who speaks when",
    )
    add(
        "--render",
        type=Path,
        metavar="OUT.mp4",
        help="write the video with boxes, speaking state and sound; for several videos, a folder",
    )
    shared.sound_track(parser)
    shared.preset(parser)
    shared.seed(parser)
    shared.scheduler(parser)


def run(options: Namespace, workers: Workers) -> list[str]:
    """Score the videos, write the results or the rendering, and return the problems that were met."""
    from dashboard.workflows.detect import detect, is_rttm

    if not (options.out or options.render):
        raise WorkbenchError("Say what to write: --out FILE.csv or FILE.rttm, --render OUT.mp4, or both.")
    if options.out:
        check_output(options.out, TURNS if is_rttm(options.out) else SCORE_TABLE)
    if options.model:
        from vvad.methods.model_file import load_model

        method, problems = load_model(options.model), list[str]()
    else:
        method, problems = trained_method(options, workers)
    with terminal_work(workers) as work:
        faces = detect(
            work, options.paths, method, options.out, options.render, sound_track=options.sound_track
        )
    for name in (name for name, count in faces.items() if not count):
        complain(f"{name}: no face found")
    if faces:
        written = " and ".join(str(path) for path in (options.out, options.render) if path)
        print(f"{many(sum(faces.values()), 'face')} in {many(len(faces), 'video')} scored in {written}")
    return problems + work.problems
