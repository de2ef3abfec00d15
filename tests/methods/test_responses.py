"""Stable and passive models of frequency responses."""

from pathlib import Path

import control
import numpy as np
import pytest
import skrf
from scipy import signal

import ratapprox
from ratapprox import InputError, Status, least_squares

S = 1j * np.geomspace(0.1, 10, 80)


def network(name):
    return skrf.Network(str(Path(skrf.data.__file__).with_name(name)))


def everywhere(r):
    """The fit's matrices on a grid that has far more points than the library's own."""
    poles = r.poles()
    beside = np.abs(poles.imag + np.outer(np.linspace(-5, 5, 201), poles.real))
    values = r(1j * np.append(beside, np.abs(poles).max() * np.geomspace(1e-8, 1e6, 5000)))
    return values.reshape(len(values), *(values.shape[1:] or (1, 1)))


def gain(r):
    return np.linalg.norm(everywhere(r), 2, axis=(1, 2)).max()


@pytest.mark.parametrize("damping", [0.3, 1e-2, 1e-5])
def test_the_peak_gain_of_a_resonance(damping):
    r = least_squares(1 / (S * S + 2 * damping * S + 1), S, deg=(0, 2), stable=True)
    assert r.peak_gain() == pytest.approx(1 / (2 * damping * np.sqrt(1 - damping**2)), rel=1e-6)
    assert "peak gain" in str(r)


def test_the_peak_gain_may_be_at_infinity():
    assert least_squares((3 * S + 1) / (S + 9), S, deg=1, stable=True).peak_gain() == pytest.approx(
        3
    )


def test_the_hamiltonian_finds_a_peak_that_the_grid_misses(monkeypatch):
    r = least_squares(1 / (S * S + 0.02 * S + 1), S, deg=2, stable=True)
    monkeypatch.setattr(type(r._response.axis), "grid", lambda *_: np.array([0.0, 5.0, 50.0]))
    assert r.peak_gain() == pytest.approx(1 / (0.02 * np.sqrt(1 - 1e-4)), rel=1e-6)


@pytest.mark.parametrize(("name", "deg"), [("ring slot.s2p", 7), ("ro,1.s1p", 5), ("ro,3.s1p", 9)])
def test_passivity_costs_little_on_a_narrow_band(name, deg):
    data = network(name)
    stable, passive = (
        least_squares(data.s, 2j * np.pi * data.f, deg=deg, **option)
        for option in ({"stable": True}, {"passive": "scattering"})
    )
    assert gain(passive) <= 1 < gain(stable)
    assert passive.rms <= 1.25 * stable.rms


def test_the_measured_four_port_becomes_passive(reference_data):
    data = skrf.Network(str(reference_data / "Agilent_E5071B.s4p"))
    r = least_squares(data.s, 2j * np.pi * data.f, deg=57, passive="scattering")
    assert r.rms <= 1.35e-3
    assert gain(r) <= 1


def test_an_impedance_has_no_negative_resistance(rng):
    values = np.multiply.outer(S / (S * S + S / 10 + 1), [[4, 2], [2, 1]])
    values += rng.normal(0, 0.01, values.shape)
    stable = least_squares(values, S, deg=4, stable=True)
    passive = least_squares(values, S, deg=4, passive="impedance")
    least = [
        np.linalg.eigvalsh((z := everywhere(r)) + z.conj().mT).min() for r in (stable, passive)
    ]
    assert least[0] < 0 <= least[1]
    assert passive.rms < 0.011


@pytest.mark.parametrize("noise", [0, 1e-3])
@pytest.mark.parametrize("values", [1 + 1 / S, 1 + S, 1 + S + 1 / S], ids=["RC", "RL", "RLC"])
def test_a_capacitor_or_an_inductor_in_series(values, noise, rng):
    r = least_squares(values + rng.normal(0, noise, 80), S, passive="impedance")
    assert np.abs(r(S) - values).max() < 3 * noise + 1e-6
    assert everywhere(r).real.min() >= 0


def test_too_few_samples_leave_a_passive_fit_bounded():
    r = least_squares(np.cos(np.arange(6.0)) / 2 + 0j, S[::14], deg=12, passive="scattering")
    assert abs(r(1e30j)) <= 1


def test_the_other_sign_convention_gets_a_warning():
    with pytest.warns(UserWarning, match="conjugates"):
        least_squares(1 / (1 - S), S, stable=True)


def test_active_samples_get_a_warning_and_a_passive_fit():
    with pytest.warns(UserWarning, match="not passive"):
        assert gain(least_squares(5 / (S + 1), S, deg=1, passive="scattering")) <= 1


@pytest.mark.parametrize(
    ("name", "most", "rms"), [("ring slot.s2p", 8, 6e-7), ("ro,1.s1p", 8, 2e-3)]
)
def test_the_chosen_model_is_small_and_tame(name, most, rms):
    data = network(name)
    r = least_squares(data.s, 2j * np.pi * data.f, stable=True)
    assert r.degree[1] <= most
    assert r.rms < rms
    assert gain(r) < 1.5


@pytest.mark.parametrize("noise", [0, 1e-3])
def test_the_chosen_degree_is_the_true_one(noise, rng):
    s, poles = 1j * np.linspace(0, 12, 400), -0.1 + 1j * np.arange(1, 11)
    values = (0.1 / (s[:, None] - poles) + 0.1 / (s[:, None] - poles.conj())).sum(axis=1)
    assert least_squares(values + rng.normal(0, noise, 400), s, stable=True).degree[1] == 20


def test_a_tolerance_gives_the_lowest_degree():
    delay = np.exp(-S / 2)
    r = least_squares(delay, S, atol=1e-5, stable=True)
    assert r.status is Status.TOLERANCE_REACHED
    assert r.rms <= 1e-5 < least_squares(delay, S, deg=r.degree[1] - 1, stable=True).rms


@pytest.mark.parametrize("shape", [(), (3,), (2, 3)])
def test_the_state_space_is_the_same_function(shape, rng):
    parts = [1 / (S + 2), 1 / (S * S + S / 5 + 3), S / (S * S + S / 5 + 3), 1 + 0 * S]
    values = np.tensordot(parts, rng.normal(size=(4, *shape)), (0, 0))
    matrices = least_squares(values, S, deg=3, stable=True).state_space()
    assert all(matrix.dtype == float for matrix in matrices)
    assert signal.StateSpace(*matrices).outputs == (*shape, 1)[0]
    found = np.moveaxis(control.ss(*matrices)(S, squeeze=False), -1, 0)
    np.testing.assert_allclose(found.reshape(values.shape), values, atol=1e-10)


def test_discrete_time_gives_back_the_filter(rng):
    b, a = signal.cheby1(4, 1, 0.3)
    angles, response = signal.freqz(b, a, 100)
    r = least_squares(response, np.exp(1j * angles), stable=True)
    impulses = (signal.dimpulse((*system, 1), n=30)[1][0] for system in (r.state_space(), (b, a)))
    np.testing.assert_allclose(*impulses, atol=1e-10)
    assert r.peak_gain() == pytest.approx(1)
    noisy = response + rng.normal(0, 0.01, 100)
    r = least_squares(noisy, np.exp(1j * angles), deg=6, passive="scattering")
    assert np.abs(r(np.exp(1j * np.linspace(0, np.pi, 10**5)))).max() <= 1 > np.abs(r.poles()).max()


@pytest.mark.parametrize("asked", [{"stable": True}, {"passive": "scattering"}])
@pytest.mark.parametrize(
    ("b", "a"),
    [([0] * 10 + [1], [1]), ([1 / 8] * 8, [1]), ([0, 0, 0, 0, 0.01], np.poly([0.6] * 4))],
)
def test_repeated_poles_are_held(b, a, asked):
    angles, response = signal.freqz(b, a, 100)
    r, (between, true) = (
        least_squares(response, np.exp(1j * angles), **asked),
        signal.freqz(b, a, 777),
    )
    np.testing.assert_allclose(r(np.exp(1j * between)), true, atol=2e-6)


def test_a_saved_model_is_still_passive(tmp_path):
    r = least_squares(np.exp(-S / 5), S, deg=3, passive="scattering")
    ratapprox.save(r, tmp_path / "model.json")
    assert "passive" in str(r) == str(ratapprox.load(tmp_path / "model.json"))


def test_a_bode_plot_has_decibels_and_degrees():
    r = least_squares(1 / (S / (2 * np.pi) + 1), S, deg=1, stable=True)
    at_corner = [np.interp(1, *ax.lines[1].get_data()) for ax in ratapprox.plot.bode(r).axes]
    assert at_corner == pytest.approx([-3.0103, -45], abs=1e-3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: least_squares(S, S, deg=(2, 1), passive="impedance"), "bounded"),
        (lambda: least_squares(np.ones((80, 2)), S, deg=1, passive="impedance"), "square"),
        (lambda: least_squares(S, S, passive=True), "scattering"),
        (lambda: least_squares(S, S.imag, passive="scattering"), "1j"),
        (lambda: ratapprox.aaa(np.exp, S).peak_gain(), "stable=True"),
        (lambda: ratapprox.aaa(1j / (S + 1), S).state_space(), "real coefficients"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()
