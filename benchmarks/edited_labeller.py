"""The labeller on an hour with 1,500 shots, once the confident suggestions are accepted.

Give the project that `benchmarks.hour FOLDER 60` left, to save making it.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import hour, labeller
from benchmarks.measuring import print_table
from tests.support.running import vvad_process

if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        project = Path(sys.argv[1]).resolve() if sys.argv[1:] else Path(scratch, "60")
        if not project.exists():
            list(hour.rows(project.parent, [60]))
        vvad_process("accept", "--project", project, timeout=3600).check_returncode()
        print_table(
            ["what", "result (times: 95th percentile)", ""], labeller.measure(project, "60-minutes.mp4")
        )
