"""Projects, with the dashboard and the command line that work on them. `Project` is loaded when it is first used."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from dashboard.python_api import Project as Project

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs={"python_api": ["Project"]})
