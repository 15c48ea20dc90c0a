"""Timings and accuracy figures. Run one as `python -m benchmarks.NAME`; docs/benchmarks.md has the results."""

import os

# Or the figures would depend on whether the hub can be reached.
os.environ["VVAD_FACE_MODEL"] = "cascades"
os.environ["VVAD_PERSON_MODEL"] = "colours"
