"""Run VVAD Workbench from a clone, in a virtual environment that this script keeps in `.venv`.

python run.py                 the dashboard
python run.py demo            any `vvad` command
python run.py test [ARGS]     the tests
python run.py benchmarks      all of them, or those named after it
"""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = (ROOT / ".python-version").read_text(encoding="ascii").strip()
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def interpreter() -> str:
    """Return the Python that every library has a build for, if it is installed, or else this one."""
    named = shutil.which(f"python{PYTHON}")
    if named and subprocess.run([named, "-V"], capture_output=True, cwd=ROOT).returncode == 0:
        return named
    if sys.version_info < tuple(map(int, PYTHON.split("."))):
        sys.exit(f"VVAD Workbench needs Python {PYTHON} or newer.")
    return sys.executable


def wanted_state() -> str:
    """Return what an installation depends on: pyproject.toml, and the place of the clone."""
    return hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()


def note_installed(extras: str) -> None:
    """Record that the environment has the project with these extras, however they were installed."""
    (ENVIRONMENT / f"installed{extras}").write_text(wanted_state())


def install(extras: str) -> None:
    """Install the project with these extras, unless that has been done."""
    stamp = ENVIRONMENT / f"installed{extras}"
    if stamp.exists() and stamp.read_text() == wanted_state():
        return
    python = interpreter()
    print(f"Installing into {ENVIRONMENT}. The first time takes a minute or two.", file=sys.stderr)
    # An environment that an older Python made would keep that one's programs.
    made_by = ENVIRONMENT / "pyvenv.cfg"
    version = subprocess.check_output([python, "-V"], text=True, cwd=ROOT).split()[1]
    fresh = [] if made_by.exists() and f"= {version}\n" in made_by.read_text() else ["--clear"]
    pip = [str(PROGRAMS / "python"), "-m", "pip", "install", "--quiet", "--editable", f".{extras}"]
    for command in ([python, "-m", "venv", *fresh, str(ENVIRONMENT)], pip):
        if subprocess.run(command, cwd=ROOT, stdout=sys.stderr).returncode:
            sys.exit(
                f"The installation failed; its message is above. With Python {PYTHON}, it needs no compiler."
            )
    note_installed(extras)


def main(arguments: list[str]) -> None:
    """Run what the arguments name, after installing what it needs."""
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
