"""Rational approximation that can be trusted without checking it."""

from importlib import import_module
from typing import Any

from ._base.errors import ConvergenceWarning, InputError
from ._compare import compare
from ._compare.comparison import Comparison
from ._domains.circle import Circle, Disc
from ._domains.periodic import Periodic
from ._domains.polygon import Polygon
from ._domains.union import Union
from ._input.constraints import Bounds, Interpolate, Monotone
from ._methods.aaa import aaa
from ._methods.bisection import bisection
from ._methods.differential_correction import differential_correction
from ._methods.least_squares import least_squares
from ._methods.minimax import minimax
from ._methods.pade import pade
from ._result import Approximation
from ._status import Status, Step
from ._use.apply import apply
from ._use.export import Exported, export
from ._use.jit import jit
from ._use.storage import load, save

__version__ = "0.1.0"

__all__ = [
    "Approximation",
    "Bounds",
    "Circle",
    "Comparison",
    "ConvergenceWarning",
    "Disc",
    "Exported",
    "InputError",
    "Interpolate",
    "Monotone",
    "Periodic",
    "Polygon",
    "Status",
    "Step",
    "Union",
    "aaa",
    "apply",
    "bisection",
    "compare",
    "differential_correction",
    "export",
    "jit",
    "least_squares",
    "load",
    "minimax",
    "pade",
    "save",
]


def __getattr__(name: str) -> Any:
    """Import what needs torch, matplotlib or scikit-learn on first use: they load slowly."""
    if name == "RationalRegressor":
        return import_module(f"{__name__}._use.regressor").RationalRegressor
    if name not in ("nn", "plot"):
        raise AttributeError(f"module 'ratapprox' has no attribute {name!r}")
    return import_module(f"{__name__}.{name}")
