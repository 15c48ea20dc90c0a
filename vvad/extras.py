"""What only an optional install can do."""

from importlib.util import find_spec

from vvad.errors import WorkbenchError


def require_torch(purpose: str) -> None:
    require(purpose, "PyTorch", "torch", "torch", "onnx")


def require(purpose: str, title: str, extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise WorkbenchError(
            f"{purpose} needs {title}. In the clone, install it with: pip install '.[{extra}]'"
        )
