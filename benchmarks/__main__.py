"""The named benchmarks in turn, or else all of them, each in a process of its own. A name may have arguments."""

import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.measuring import seconds

# These make the bundled networks, and measure nothing.
MAKERS = {"face_mesh", "label_landmarks", "fit_landmarks", "fit_voice"}

modules = sorted(path for path in Path(__file__).parent.glob("[a-z]*.py") if path.stem not in MAKERS)
known = [path.stem for path in modules if '__name__ == "__main__"' in path.read_text(encoding="utf-8")]
known += ["accuracy yunet", "accuracy thesis"]
if {name.split()[0] for name in sys.argv[1:]} - set(known):
    sys.exit(f"The benchmarks are {', '.join(known)}.")
failed = []
for name in sys.argv[1:] or known:
    print(f"\n## {name}\n", flush=True)
    try:
        took = seconds(
            partial(subprocess.run, [sys.executable, "-m", *f"benchmarks.{name}".split()], check=True)
        )
        print(f"\nIt took {took / 60:.1f} min.", flush=True)
    except subprocess.CalledProcessError:
        failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}." if failed else 0)
