"""The methods that can be compared, each as a function from a task to a model."""

import math
from collections.abc import Callable
from functools import partial
from itertools import count, product

from .._base.errors import InputError
from .._base.progress import hurried
from .._base.types import Degree
from .._methods.aaa import aaa
from .._methods.least_squares import least_squares
from .._methods.minimax import minimax
from .._result import Approximation
from .plain import polynomial, spline
from .task import Fitted, Model, Task

# Levenberg-Marquardt steps for each network. On 1,000 points they take about a second.
EPOCHS = 300
# On noisy values, `minimax` would search for a minute. This share of its budget is a few seconds.
SEARCH_SHARE = 0.1


def rational(method: Callable[..., Approximation], task: Task) -> Fitted:
    """Fit the type (m, n) of the right size whose two degrees are nearest to each other."""
    samples, variables = task.samples, len(task.box)

    def size(degree: Degree) -> int:
        return sum(math.comb(k + variables, k) for k in degree) - 1

    if method is aaa and variables > 1:
        raise InputError("AAA fits one variable.")
    top = next(k for k in count(1) if size((k, k)) >= task.parameters) + 1
    degrees = product(range(max(top - 4, 0), top + 3), range(max(top - 4, 1), top + 1))
    ranked = sorted(
        (d for d in degrees if method is not aaa or d[0] == d[1]),
        key=lambda d: (abs(d[0] - d[1]), abs(size(d) - task.parameters), size(d), d[1]),
    )
    degree = task.sized(ranked, size)
    deg = degree[0] if method is aaa else degree
    with hurried(SEARCH_SHARE):
        r = method(samples.values, samples.points, deg=deg, domain=task.box)
    note = f"type {r.degree}" + f" of {degree}" * (r.degree != degree)
    return Fitted(r, size(degree), note + f", {r.status.name}" * (not r.converged))


def network(kind: str, task: Task) -> Fitted:
    """Train a network of one hidden layer, in float64, by Levenberg-Marquardt."""
    from .. import nn  # which says so if torch is missing
    from ..nn._sized import predict, seeded_network

    build = partial(seeded_network, kind, task.box, task.seed)
    width = nn.matching_width(build, task.parameters)
    module = task.sized([build(width)], nn.count_parameters)
    x, y, epochs = task.samples.points, task.samples.values, task.steps(EPOCHS)
    history = nn.train(module, x, y, loss=task.loss, optimizer="lm", epochs=epochs, seed=task.seed)
    model = Model(partial(predict, module), len(task.box), module)
    note = f"width {width}, {len(history.losses)} LM steps"
    return Fitted(model, nn.count_parameters(module), note)


CONTENDERS: dict[str, Callable[[Task], Fitted]] = {
    "minimax": partial(rational, minimax),
    "least squares": partial(rational, least_squares),
    "AAA": partial(rational, aaa),
    "polynomial": polynomial,
    "spline": spline,
    "ReLU": partial(network, "relu"),
    "tanh": partial(network, "tanh"),
    "learnt rational": partial(network, "rational"),
    "XNet": partial(network, "XNet"),
    "CauchyNet": partial(network, "CauchyNet"),
}


def read_methods(methods: object, loss: str, variables: int) -> list[str]:
    """Return the names that were given, or else of all methods that suit the task."""
    if methods is None:
        unsuited = {"minimax" if loss == "mse" else "least squares", "AAA" * (variables > 1)}
        return [name for name in CONTENDERS if name not in unsuited]
    known = {name.lower(): name for name in CONTENDERS}
    given = methods if isinstance(methods, list | tuple) else [methods]
    names = [known.get(str(name).lower().replace("_", " ").replace("-", " ")) for name in given]
    if not names or None in names:
        raise InputError(f"methods must be some of {', '.join(CONTENDERS)}, not {methods!r}.")
    return [name for name in dict.fromkeys(names) if name]
