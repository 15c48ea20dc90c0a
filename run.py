"""Run VVAD Workbench from a clone, in a virtual environment that this script keeps in `.venv`.

python run.py                 the dashboard
python run.py demo            any `vvad` command
python run.py test [ARGS]     the tests
python run.py benchmarks      all of them, or those named after it
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def install(extras: str) -> None:
    """Install once for each state of pyproject.toml and each place of the clone."""
    state = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    stamp = ENVIRONMENT / f"installed{extras}"
    if stamp.exists() and stamp.read_text() == state:
        return
    print(f"Installing into {ENVIRONMENT}. The first time takes a minute or two.", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = [str(PROGRAMS / "python"), "-m", "pip", "install", "--quiet", "--editable", f".{extras}"]
    if subprocess.run(pip, cwd=ROOT, stdout=sys.stderr).returncode:
        sys.exit("The installation failed; pip's message is above.")
    stamp.write_text(state)


def main(arguments: "list[str]") -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - This script is what an older Python meets first.
        sys.exit("VVAD Workbench needs Python 3.11 or newer.")
    if arguments[:1] == ["test"]:
        install("[test]")
        os.chdir(ROOT)
        command = [str(PROGRAMS / "python"), "-m", "pytest", "--numprocesses=2", *arguments[1:]]
    elif arguments[:1] == ["benchmarks"]:
        install("[test,torch]")
        os.chdir(ROOT)
        command = [str(PROGRAMS / "python"), "-m", *arguments]
    else:
        install("")
        command = [str(PROGRAMS / "vvad"), *(arguments or ["serve"])]
    if os.name == "nt":  # Windows cannot replace a process, so wait, and leave Ctrl+C to the child.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.run(command).returncode)
    os.execv(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1:])
