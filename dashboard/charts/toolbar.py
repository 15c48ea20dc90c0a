"""Plotly's toolbar. Its camera saves a drawing that a paper can scale."""

from typing import Any

FULL: dict[str, Any] = {"displaylogo": False, "toImageButtonOptions": {"format": "svg", "filename": "figure"}}
SAVING_ONLY = FULL | {"modeBarButtons": [["toImage"]]}
