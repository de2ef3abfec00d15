"""The choice of solver."""

from .highs import solve_highs
from .program import Program, Solution

SOLVERS = ("auto", "highs")


def solve(program: Program, solver: str) -> Solution:
    return solve_highs(program)
