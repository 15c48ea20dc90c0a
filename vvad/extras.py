"""What only an optional install can do."""

from importlib.util import find_spec

from vvad.errors import WorkbenchError


def require_torch(purpose: str) -> None:
    """Raise an error that says how to install PyTorch, if it is missing. `purpose` opens the message."""
    require(purpose, "PyTorch", "torch", "torch", "onnx")


def require(purpose: str, title: str, extra: str, *modules: str) -> None:
    """Raise an error unless all the modules are installed. It says that `purpose` needs `title`, from this `extra`."""
    if not all(map(find_spec, modules)):
        raise WorkbenchError(
            f"{purpose} needs {title}. In the clone, install it with: pip install '.[{extra}]'"
        )
