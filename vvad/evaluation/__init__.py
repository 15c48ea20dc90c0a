"""Judging methods against labels: protocols, figures, intervals and learning curves."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from vvad.evaluation.cross_validation import cross_validate as cross_validate

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, submod_attrs={"cross_validation": ["cross_validate"]}
)
