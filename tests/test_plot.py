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


def test_samples_on_a_curve_are_drawn_along_it():
    z = np.random.default_rng(0).permutation(np.exp(2j * np.pi * np.arange(100) / 100))
    for domain in (None, ratapprox.Disc()):
        ax = plot.fit(ratapprox.aaa(z, z, domain=domain), Figure().subplots())
        assert np.abs(np.diff(ax.lines[0].get_ydata())).max() < 0.07


def test_lines_break_in_the_gap_of_a_union():
    r = ratapprox.minimax(np.sign, ratapprox.Union((-2, -1), (1, 2)), deg=3)
    x = line(plot.fit(r, Figure().subplots()), "r").get_xdata()
    assert np.isnan(x).any()
    assert np.nanmin(np.abs(x)) == 1


def test_one_far_zero_does_not_flatten_the_view():
    r = ratapprox.aaa(lambda x: (x - 1e4) * (x - 3) / (x + 2), np.linspace(-1, 1, 9))
    ax = plot.poles(r, Figure().subplots())
    assert ax.get_aspect() == 1
    assert ax.get_xlim()[0] < -2
    assert 3 < ax.get_xlim()[1] < 10
    assert ax.get_legend().get_title().get_text().endswith("out of view")


def test_the_phase_portrait_and_the_error_curve():
    r = ratapprox.aaa(lambda z: z, ratapprox.Disc())
    angles = plot.phase(r, Figure().subplots(), limits=((1, 2), (1, 2))).images[0].get_array()
    assert (angles[0, 0], angles[-1, 0]) == pytest.approx((np.pi / 4, np.arctan(2)))
    ax = plot.error_curve(ratapprox.minimax(np.exp, ratapprox.Disc(), deg=3), Figure().subplots())
    np.testing.assert_allclose(np.hypot(*ax.lines[0].get_data()), 9.9318e-6, rtol=1e-2)


@pytest.mark.parametrize(
    ("points", "scale"),
    [
        (np.logspace(-3, 3, 99), "log"),
        (1j * np.logspace(0, 4, 99), "log"),
        (np.arange(1.0, 999), "linear"),
    ],
)
def test_axes_are_logarithmic_where_the_points_span_decades(points, scale):
    r = ratapprox.aaa(lambda x: 1 / (x + 30), points)
    assert plot.error(r, Figure().subplots()).get_xscale() == scale
