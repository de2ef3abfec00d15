"""The methods that can be compared, each as a function from a task to a model."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from itertools import count, product
from typing import Any, NamedTuple

import numpy as np

from .._base.errors import InputError
from .._base.progress import hurried
from .._base.types import Array, Degree
from .._input.arguments import read_degree
from .._input.limits import MAX_AAA_DEGREE
from .._methods.aaa import aaa
from .._methods.bisection import bisection
from .._methods.differential_correction import differential_correction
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
    """Run a fit as the user would if they gave `deg`, and otherwise at the task's size."""
    if method is aaa and len(task.box) > 1:
        raise InputError("AAA fits one variable.")
    fit = partial(method, task.samples.values, task.samples.points, domain=task.box)
    if "deg" in task.options:
        return _described(fit(**task.options), read_degree(task.options["deg"], MAX_AAA_DEGREE))
    degree = _degree(task, equal=method is aaa)
    with hurried(SEARCH_SHARE):
        return _described(fit(deg=degree[0] if method is aaa else degree, **task.options), degree)


def _size(variables: int, degree: Degree) -> int:
    return sum(math.comb(k + variables, k) for k in degree) - 1


def _degree(task: Task, *, equal: bool) -> Degree:
    """Return the type (m, n) of the right size whose two degrees are nearest to each other."""
    size = partial(_size, len(task.box))
    top = next(k for k in count(1) if size((k, k)) >= task.parameters) + 1
    degrees = product(range(max(top - 4, 0), top + 3), range(max(top - 4, 1), top + 1))
    ranked = sorted(
        (d for d in degrees if d[0] == d[1] or not equal),
        key=lambda d: (abs(d[0] - d[1]), abs(size(d) - task.parameters), size(d), d[1]),
    )
    return task.sized(ranked, size)


def _described(r: Approximation, allowed: Degree | None = None) -> Fitted:
    degree = allowed or r.degree
    note = f"type {r.degree}" + f" of {degree}" * (r.degree != degree)
    return Fitted(r, _size(r.variables, degree), note + f", {r.status.name}" * (not r.converged))


def network(kind: str, task: Task) -> Fitted:
    """Train a float64 network: by default of one hidden layer, and by Levenberg-Marquardt."""
    from .. import nn  # which says so if torch is missing
    from ..nn._sized import predict, seeded_network

    options = {"loss": task.loss, "optimizer": "lm", "seed": task.seed, **task.options}
    width, depth = options.pop("width", None), options.pop("depth", 1)
    build = partial(seeded_network, kind, task.box, options["seed"], depth)
    if width is None:
        width = nn.matching_width(build, task.parameters)
        task.sized([build(width)], nn.count_parameters)
    if options["optimizer"] == "lm" or task.warm_up:
        options.setdefault("epochs", task.steps(EPOCHS))
    history = nn.train(module := build(width), task.samples.points, task.samples.values, **options)
    shape = f"width {width}" + f", depth {depth}" * (depth > 1)
    steps = "LM steps" if history.optimizer == "lm" else f"epochs of {history.optimizer}"
    model = Model(partial(predict, module), len(task.box), module, history)
    return Fitted(model, nn.count_parameters(module), f"{shape}, {len(history.losses)} {steps}")


def users_own(fit: Callable[..., Any], task: Task) -> Fitted:
    """Call the user's function. Only of an `Approximation` can we count the parameters."""
    model = fit(task.samples.values.copy(), task.samples.points.copy(), **task.options)
    if isinstance(model, Approximation):
        return _described(model)
    if not callable(model):
        raise InputError(f"It must return a function, and returned {type(model).__name__}.")
    return Fitted(Model(partial(_one_value_each, model), len(task.box)), None, "your own")


def _one_value_each(model: Callable[[Array], Any], points: Array) -> Array:
    if (values := np.asarray(model(points), float)).size != len(points):
        raise InputError(f"Its model gave {values.size} value(s) for {len(points)} points.")
    return values.ravel()


USUAL: dict[str, Callable[[Task], Fitted]] = {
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
CONTENDERS = USUAL | {
    "differential correction": partial(rational, differential_correction),
    "bisection": partial(rational, bisection),
    "fixed rational": partial(network, "rational-relu"),
    "GELU": partial(network, "gelu"),
    "PAU": partial(network, "pau"),
    "sine": partial(network, "sine"),
    "learnt cubic": partial(network, "polynomial"),
}


class Entry(NamedTuple):
    """One row to run. Only our own methods are run twice, to warm up."""

    label: str
    contender: Callable[[Task], Fitted]
    options: Mapping[str, Any]
    warms_up: bool = True


def read_methods(methods: object, loss: str, variables: int) -> list[Entry]:
    """Return the methods that were given, or else the usual ones that suit the task."""
    if methods is None:
        unsuited = {"minimax" if loss == "mse" else "least squares", "AAA" * (variables > 1)}
        methods = [name for name in USUAL if name not in unsuited]
    entries = [
        *map(_entry, methods if isinstance(methods, list | tuple) and methods else [methods])
    ]
    labels = [entry.label for entry in entries]
    if twice := [label for label in labels if labels.count(label) > 1]:
        raise InputError(f'methods has {twice[0]!r} twice. Leave one out, or give it a "label".')
    return entries


def _entry(given: Any) -> Entry:
    options = dict(given) if isinstance(given, Mapping) else {"method": given}
    method, label = options.pop("method", None), options.pop("label", None)
    if callable(method):
        label = label or getattr(method, "__name__", "own")
        return Entry(str(label), partial(users_own, method), options, warms_up=False)
    spelt = str(method).lower().replace("_", " ").replace("-", " ")
    if not (name := next((name for name in CONTENDERS if name.lower() == spelt), None)):
        raise InputError(f"methods must be some of {', '.join(CONTENDERS)}, not {given!r}.")
    if options and name in ("polynomial", "spline"):
        raise InputError(f"{name} takes its size from parameters, and no options: {options!r}.")
    return Entry(str(label or name), CONTENDERS[name], options)
