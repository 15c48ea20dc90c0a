"""Every benchmark in turn, each in a process of its own. It takes about an hour and a half on two cores."""

import subprocess
import sys
from pathlib import Path

failed = False
for path in sorted(Path(__file__).parent.glob("[a-z]*.py")):
    if '__name__ == "__main__"' in path.read_text(encoding="utf-8"):
        print(f"\n## {path.stem}\n", flush=True)
        failed |= bool(subprocess.run([sys.executable, "-m", f"benchmarks.{path.stem}"]).returncode)
sys.exit(failed)
