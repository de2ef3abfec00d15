"""The data and the solutions that the studies compare with."""

import numpy as np
import pytest
import torch
from scipy.io import loadmat

import flow
import kdv
import kovasznay
import make_kdv_data
import nls
from ratapprox.nn import count_parameters


def test_the_kdv_solution_conserves_mass_momentum_and_energy():
    x, _, u = kdv.solution()
    k = 2 * np.pi * np.fft.rfftfreq(len(x), x[1] - x[0])
    slope = np.fft.irfft(1j * k[:, None] * np.fft.rfft(u, axis=0), axis=0)
    # The means of 1, sin^2 and cos^2 at t = 0.
    for density, mean in [(u, 0), (u**2, 0.5), (slope**2 - u**3 / 3, (np.pi / 20) ** 2 / 2)]:
        np.testing.assert_allclose(density.mean(axis=0), mean, atol=1e-8)


def test_the_script_writes_the_committed_data():
    for made, kept in zip(make_kdv_data.solve(), kdv.solution(), strict=True):
        np.testing.assert_allclose(made, kept, atol=1e-11)


def test_kdv_agrees_with_the_public_file(reference_data):
    np.testing.assert_allclose(
        kdv.solution()[2], loadmat(reference_data / "KdV_sine.mat")["usol"], atol=1e-7, rtol=0
    )


def test_nls_agrees_with_the_public_file(reference_data):
    np.testing.assert_allclose(
        nls.REFERENCE[2], loadmat(reference_data / "NLS.mat")["uu"], atol=1e-4, rtol=0
    )


def test_kovasznays_flow_solves_its_equations():
    class Exact(torch.nn.Module):
        def forward(self, x):
            pressure = (1 - torch.exp(2 * kovasznay.DECAY * x[:, :1])) / 2
            return torch.cat([kovasznay.velocity(x), pressure], dim=1)

    assert max(kovasznay.evaluate(Exact()).values()) < 1e-13


@pytest.mark.parametrize("blocks", [3, 4])
def test_the_flow_inverts_and_its_density_integrates_to_one(blocks):
    model, axis = flow.cauchy_flow(blocks, 2, 8, 4).double(), torch.linspace(-12, 12, 500).double()
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.05 * torch.randn_like(parameter)
        x = torch.cartesian_prod(axis, axis)
        z, log_density = model(x)
        assert (z - x).abs().max() > 0.1
        torch.testing.assert_close(model.inverse(z), x)
    assert log_density.exp().sum() * (axis[1] - axis[0]) ** 2 == pytest.approx(1, abs=1e-3)


def test_the_flows_have_the_papers_sizes():
    counts = [
        sum(p.numel() for p in flow.cauchy_flow(*shape).parameters()) for shape in flow.CAUCHY
    ]
    assert counts == [pytest.approx(199_000, rel=0.02), 150_544, 200_208]


@pytest.mark.parametrize("shape", [flow.DEEP, flow.CAUCHY[0]])
def test_a_baseline_has_the_depth_and_size_of_its_cauchy_flow(shape):
    ours, theirs = flow.cauchy_flow(*shape), flow.baseline_flow("tanh", shape)
    assert len(theirs.networks) == len(ours.networks)
    assert len(theirs.networks[0].hidden) == shape[1]
    assert count_parameters(theirs) == pytest.approx(count_parameters(ours), rel=0.005)
