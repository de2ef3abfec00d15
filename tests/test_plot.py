import io

import numpy as np
import pytest
from matplotlib.figure import Figure

import ratapprox
from cases import fits_of_every_kind
from ratapprox import plot


def line(ax, label):
    return next(line for line in ax.lines if line.get_label() == label)


def test_the_error_curve_marks_the_alternation_points():
    ax = Figure().subplots()
    assert plot.error(ratapprox.minimax(np.exp, (-1, 1), deg=2), ax, f=np.exp) is ax
    np.testing.assert_allclose(
        np.abs(line(ax, "alternation points").get_ydata()), [8.68999e-5] * 6, rtol=1e-3
    )


def test_poles_and_zeros_are_where_they_belong():
    ax = plot.poles(
        ratapprox.aaa(lambda x: (x - 3) / (x + 2), np.linspace(0, 1, 9)), Figure().subplots()
    )
    np.testing.assert_allclose(
        [line(ax, name).get_xydata()[0] for name in ("poles", "zeros")],
        [[-2, 0], [3, 0]],
        atol=1e-10,
    )


@pytest.mark.parametrize(("name", "r"), fits_of_every_kind().items())
def test_every_kind_of_fit_draws(name, r):
    figure = plot.summary(r)
    figure.savefig(io.BytesIO(), dpi=30)
    assert all(ax.has_data() for ax in figure.axes[:2])
