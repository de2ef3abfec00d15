"""A certificate proves a true bound, and a false one proves nothing."""

import logging
from dataclasses import replace

import numpy as np
import pytest

from ratapprox import aaa
from ratapprox._base.progress import searching
from ratapprox._certify.alternation import Alternation
from ratapprox._certify.candidate import Candidate
from ratapprox._certify.claims import Unchecked, proved_bound
from ratapprox._certify.positivity import has_no_pole
from ratapprox._domains import Interval
from ratapprox._forms.barycentric import Barycentric
from ratapprox._input.samples import read_samples
from ratapprox._methods.feasibility import FeasibilityLP
from ratapprox._problem import read_problem
from ratapprox._samples import Samples

X = np.linspace(-1, 1, 101)
# The best line to x^2 is 1/2, with the error 1/2 at -1, 0 and 1.
SQUARE = Candidate(Barycentric.constant(0.0, 0.5), Samples(X, X**2), Interval(-1, 1))


def test_alternation_proves_only_the_types_that_it_has_points_for():
    proof = Alternation.of(SQUARE, (1, 0))
    assert 0.5 - 1e-14 < proof.bound <= 0.5
    assert replace(proof, degree=(2, 0)).bound == 0
    assert replace(proof, reference=SQUARE.samples[[0, 5, 100]]).bound == 0


def test_a_witness_with_a_pole_among_its_points_proves_nothing():
    # f = 0 is met exactly, yet the error of 1/x alternates.
    witness = Barycentric(np.array([-1.0, 1.0]), np.array([-1.0, 1.0]), np.ones(2), (0, 1))
    assert Alternation(witness, Samples(np.array([-0.5, 0.5]), np.zeros(2)), (-1, 0)).bound == 0


def test_a_bound_above_the_error_is_dropped_and_not_clamped(caplog):
    with caplog.at_level(logging.INFO, "ratapprox"):
        assert proved_bound(SQUARE, Unchecked(0.6)) == 0
    assert "Dropped" in caplog.text


@pytest.mark.parametrize("bound", [None, 10])
@pytest.mark.parametrize("points", [X, (X[::10], X[::20])])
def test_dual_weights_hold_below_the_optimum_and_not_above(points, bound):
    problem = read_problem(
        read_samples(lambda x, *_: x**2, points), (1, 0), bound, None, (), "auto"
    )
    with searching("test") as history:
        lp = FeasibilityLP(problem, history)
        proof = [lp.at(0.49, lp.first_fit()).certificate for _ in range(3)][-1]
        assert 0.489 < proof.bound <= 0.49
        assert replace(proof, level=0.51).bound == 0
        assert replace(proof, problem=problem.of_type((2, 0))).bound == 0


def test_the_proof_finds_a_pole_and_a_denominator_that_rounding_decides():
    assert has_no_pole(aaa(1 / (X - 1.001), X)._form, Interval(-1, 1))
    assert not has_no_pole(aaa(1 / (X - 1.001), X)._form, Interval(-1, 1.002))
    # These weights are a polynomial's, whose q is 1. On even points its terms reach 1e27.
    x, k = np.linspace(-1, 1, 101), np.arange(1, 101)
    weights = np.cumprod(np.append(1.0, (k - 101) / k))
    assert not has_no_pole(Barycentric(x, x, weights, (100, 0)), Interval(-1, 1))
