"""Rational approximation that can be trusted without checking it."""

from ._errors import ConvergenceWarning, InputError
from ._methods.aaa import aaa
from ._methods.bisection import bisection
from ._methods.constraints import Bounds, Interpolate
from ._methods.differential_correction import differential_correction
from ._methods.minimax import minimax
from ._result import Approximation
from ._status import Status, Step

__version__ = "0.1.0"

__all__ = [
    "Approximation",
    "Bounds",
    "ConvergenceWarning",
    "InputError",
    "Interpolate",
    "Status",
    "Step",
    "aaa",
    "bisection",
    "differential_correction",
    "minimax",
]
