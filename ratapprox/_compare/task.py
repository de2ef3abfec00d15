"""What every method in a comparison is given, and what it gives back."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from numpy.typing import ArrayLike

from .._base.errors import InputError
from .._base.types import Array, Ranges
from .._input.points import at_arguments
from .._samples import Samples

T = TypeVar("T")

# The share by which a method's number of parameters may differ from the one that was asked for.
TOLERANCE = 0.1


@dataclass(frozen=True, eq=False)
class Task:
    """Fit these samples, for use in the box, with the user's `options` for this method.

    A `warm_up` only loads what a method needs.
    """

    samples: Samples
    box: Ranges
    parameters: int
    loss: str
    seed: int
    options: Mapping[str, Any] = field(default_factory=dict)
    warm_up: bool = False

    def sized(self, shapes: Iterable[T], count: Callable[[T], int]) -> T:
        """Return the first of these shapes that has the right number of parameters."""
        misses = [(abs(count(shape) - self.parameters), shape) for shape in shapes]
        for miss, shape in misses:
            if miss <= TOLERANCE * self.parameters or self.warm_up:
                return shape
        nearest = count(min(misses, key=lambda pair: pair[0])[1])
        raise InputError(
            f"Its nearest size, {nearest}, is not within 10% of {self.parameters}. "
            "Try another number of parameters."
        )

    def steps(self, most: int) -> int:
        """Return the steps of an iteration that each cost a least-squares solve."""
        work = len(self.samples) * self.parameters * (self.parameters + 200)
        return 2 if self.warm_up else min(max(int(3e10 / work), most // 10), most)


@dataclass(frozen=True, eq=False)
class Model:
    """A model that takes one argument for each variable, as a fit does.

    A network has its torch `module`, and the `history` of its training.
    """

    evaluate: Callable[[Array], Array]
    variables: int
    module: Any = None
    history: Any = None

    def __call__(self, *x: ArrayLike) -> Any:
        return at_arguments(self.evaluate, x, self.variables)


class Fitted(NamedTuple):
    """A model, the parameters that it was allowed if they are known, and its shape in words."""

    model: Callable[..., Any]
    parameters: int | None
    note: str
