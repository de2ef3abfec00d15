"""A linear system's frequencies: the imaginary axis, or in discrete time the unit circle."""

from dataclasses import dataclass

import numpy as np

from .._base.errors import InputError
from .._base.types import EPS, Array

# The frequency that stands for infinity, as a multiple of all others.
INFINITE = 1e7
# As a share of its frequency, the least damping of a pole.
LEAST_DAMPING = 1e-9


def on_unit_circle(x: Array) -> bool:
    return bool(x.ndim == 1 and np.abs(np.abs(x) - 1).max() < 1e-5 and np.abs(x.real).max() > 1e-6)


@dataclass(frozen=True)
class Axis:
    """s = (z - 1) / (z + 1) takes the circle to the axis, and stable poles to stable ones.

    So all that concerns frequencies is worked out in s, where a frequency is the imaginary part.
    """

    discrete: bool

    @classmethod
    def of(cls, x: Array) -> "Axis":
        """Return the axis that these points are samples of."""
        if on_unit_circle(x):
            return cls(discrete=True)
        elsewhere = {
            "in several variables": x.ndim > 1,
            "real": x.dtype.kind == "f",
            "in the left half-plane": (x.real < -1e-6 * np.abs(x)).any(),
        }
        for place in filter(elsewhere.get, elsewhere):
            raise InputError(
                "A stable fit needs points such as 1j * omega, or np.exp(1j * omega * dt) in "
                f"discrete time, and these are {place}."
            )
        return cls(discrete=False)

    def s(self, z: Array) -> Array:
        return (z - 1) / np.where(z == -1, EPS * 1j, z + 1) if self.discrete else z

    def z(self, s: Array) -> Array:
        return (1 + s) / np.where(s == 1, EPS, 1 - s) if self.discrete else s

    def frequencies(self, points: Array) -> Array:
        return np.asarray(np.abs(self.s(points).imag))

    def points(self, frequencies: Array) -> Array:
        return self.z(1j * frequencies)

    def stable(self, poles: Array, lowest: float) -> Array:
        """Reflect the unstable poles, which keeps the shape of |q| on the axis.

        The samples reach from the frequency `lowest` up to one. A capacitor or an inductor asks for
        a pole at 0 or at infinity, which partial fractions cannot hold. It stays where it is as
        good to about eight digits.
        """
        if self.discrete:
            size = np.abs(poles).clip(1e-300)
            return np.asarray(
                poles / size * np.minimum(np.minimum(size, 1 / size), 1 - LEAST_DAMPING)
            )
        size = np.abs(poles)
        if len(far := np.flatnonzero(size > 1e3)):
            # Their terms cancel by the product of their sizes. Clipping would make two alike.
            reach = 1e7 ** (2 / (len(far) + 1))
            poles = poles * np.minimum(reach / size.clip(1), 1) ** 0.95
        damping = np.maximum(np.abs(poles.real), LEAST_DAMPING * np.maximum(np.abs(poles), lowest))
        return np.asarray(1j * poles.imag - damping)

    def grid(self, poles: Array) -> Array:
        """Return frequencies from 0 to infinity that resolve any response with these poles."""
        s = self.s(poles)
        s = s[s.imag >= 0] if len(s) else np.array([-1 + 0j])
        sizes, offsets = np.abs(s).clip(1e-300), np.tan(np.linspace(-1.3, 1.3, 9))
        low, high = np.log10([sizes.min() / 100, sizes.max() * 100])
        across = np.logspace(low, high, int(min(10 * (high - low), 300)))
        beside = np.abs(s.imag + np.outer(offsets, s.real))
        return np.unique(np.concatenate([[0, INFINITE * sizes.max()], across, beside.ravel()]))
