"""What the template in `forks` loads, so that no fork of it has to."""

import gc
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from pkgutil import walk_packages

import numpy as np
import plotly.io
from filelock import FileLock
from sqlalchemy.orm import configure_mappers

from dashboard.workflows.workers.worker_process import _use_one_thread
from tests.support import gates, streamlit_costs
from vvad.methods.registry import create

MODULES = [
    "alembic.command",
    "dashboard.cli",
    "jinja2",
    "sqlalchemy.dialects.sqlite",
    "streamlit.emojis",
    "streamlit.web.server.starlette.starlette_app",
    "uvicorn",
]
# The pages are left out: they register their components with a server that is running.
PACKAGES = ["vvad", "db", "dashboard.workflows", "dashboard.charts"]

gates.install()
_use_one_thread()
streamlit_costs.pay_once()
for name in MODULES:
    import_module(name)
for name in PACKAGES:
    for module in walk_packages(import_module(name).__path__, f"{name}."):
        # PyTorch would make every fork dearer, and few need it.
        if "import torch" not in Path(find_spec(module.name).origin).read_text(encoding="utf-8"):
            import_module(module.name)
configure_mappers()
import_module("vvad.faces.detector_loading").load_detector(None)
plotly.io.templates["plotly"]

# With an empty cache, each process that met a Numba kernel at the same time would compile it too.
(cache := Path(__file__).parent / "__pycache__").mkdir(exist_ok=True)
with FileLock(cache / "kernels.lock"):
    for method in ("lips", "stip+dt-kelm", "multiscale-hmm", "luminance"):
        for kind in create(method).feature_sets:
            kind.extract(np.random.default_rng(0).integers(0, 256, (4, *kind.size[::-1]), np.uint8))

gc.freeze()  # Or the first collection in each fork would copy every page.
