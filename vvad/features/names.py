"""Local descriptors and optical flows by name. Light to import, for the command line's help."""

from typing import Literal

DESCRIPTOR_KINDS = {"dt": "dense trajectories", "stip": "STIP"}

FlowKind = Literal["fast", "farneback"]
