"""Closed forms against plain autograd."""

import pytest
import torch

from ratapprox import nn
from ratapprox.nn._objectives import AnyResiduals, DataFit
from ratapprox.nn._pointwise import PointwiseSet

BOX = [(0, 1), (-3, 2)]
MODELS = {
    "XNet": lambda: nn.XNet(2, 3, 2, domain=BOX),
    "CauchyNet": lambda: nn.CauchyNet(2, 4, 2, domain=BOX),
    "complex CauchyNet": lambda: nn.CauchyNet(2, 4, 2, domain=BOX, complex_output=True),
    **{
        name: lambda name=name: nn.MLP([2, 3, 2, 2], name, domain=BOX)
        for name in ("tanh", "gelu", "rational", "cauchy", "pau", "sine")
    },
    "foreign and complex": lambda: torch.nn.Sequential(nn.CauchyNet(2, 3, 2, complex_output=True)),
    "foreign": lambda: torch.nn.Sequential(
        torch.nn.Linear(2, 3), torch.nn.Softplus(), torch.nn.Linear(3, 2)
    ),
}
ORDERS = [(0, 0), (1, 0), (0, 2), (2, 1)]


@pytest.fixture(params=MODELS)
def model(request):
    return MODELS[request.param]().double()


def by_autograd(model, x, order):
    def differentiate(u):
        for axis in [j for j, count in enumerate(order) for _ in range(count)]:
            u = torch.autograd.grad(u.sum(), x, create_graph=True)[0][:, axis]
        return u

    columns = model(x).unbind(1)
    if columns[0].is_complex():
        return torch.stack(
            [torch.complex(differentiate(u.real), differentiate(u.imag)) for u in columns], 1
        )
    return torch.stack([differentiate(u) for u in columns], 1)


def by_rows(objective, model):
    rows = [
        torch.autograd.grad(r, [*model.parameters()], retain_graph=True, materialize_grads=True)
        for r in objective.residuals()
    ]
    return torch.stack([torch.cat([part.flatten() for part in row]) for row in rows])


def test_derivatives_in_the_inputs(model):
    x = torch.rand(5, 2, dtype=torch.float64, requires_grad=True)
    for order, found in zip(ORDERS, nn.derivatives(model, x, ORDERS), strict=True):
        torch.testing.assert_close(found, by_autograd(model, x, order))


def test_every_objectives_jacobian(model):
    x = torch.rand(4, 2, dtype=torch.float64)
    equation = nn.Pointwise(
        x, lambda x, u, a, b, c: (u * u.conj() * a + b, c[:, 0] * x[:, 0]), ORDERS, weight=2
    )
    periodic = nn.Pointwise(x.view(2, 2, 2), lambda x, u: u[:, 0] - u[:, 1] ** 2)
    free = x.clone().requires_grad_()
    for objective in [
        DataFit(model, x, 0 * model(x).detach(), None, torch.Generator()),
        PointwiseSet(model, [(term, term.points) for term in (equation, periodic)]),
        AnyResiduals(model, lambda: by_autograd(model, free, (1, 1))),
    ]:
        torch.testing.assert_close(torch.cat([*objective.jacobian()]), by_rows(objective, model))
