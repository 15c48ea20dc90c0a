"""Holding workers and jobs still, for tests that need work to be unfinished. It acts on forks alone: see `forks`."""

import time
from contextlib import contextmanager, suppress
from functools import partial

from vvad.video import decoding


@contextmanager
def held(video, from_chunk=0):
    """Within this, whoever comes to decode that part of the video waits. The file need not exist yet."""
    video.parent.mkdir(parents=True, exist_ok=True)
    _gate(video).write_text(str(from_chunk))
    try:
        yield
    finally:
        _gate(video).unlink()


@contextmanager
def jobs_held(project):
    """Within this, the jobs of the server on that folder start, but do nothing until they are cancelled."""
    _gate(project).touch()
    try:
        yield
    finally:
        _gate(project).unlink()


def install():
    """Call it before other modules import the decoder."""
    _gate_decoding()
    _gate_jobs()


def _gate_decoding():
    decode = decoding.decode_framings

    def decode_framings(source, chunk):
        with suppress(OSError):
            while chunk >= int(_gate(source.path).read_text()):
                time.sleep(0.05)
        return decode(source, chunk)

    decoding.decode_framings = decode_framings


def _gate_jobs():
    from dashboard.workflows import jobs

    load = jobs.load

    def run(workflow, project, work, **arguments):
        while _gate(project.root).exists():
            time.sleep(0.05)
            work.check()
        return load(workflow)(project, work, **arguments)

    jobs.load = lambda workflow: partial(run, workflow)


def _gate(path):
    return path.with_name(f".{path.name}.gate")
