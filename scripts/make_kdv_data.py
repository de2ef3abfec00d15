"""Solve the KdV equation and write data/kdv.npz.

u_t = -u u_x - u_xxx with u(x, 0) = -sin(pi x / 20), periodic on [-20, 20), for t up to 40. The
scheme is ETDRK4 on Fourier modes: Kassam and Trefethen, "Fourth-order time-stepping for stiff
PDEs" (2005).
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
TARGET = Path(__file__).resolve().parents[1] / "data" / "kdv.npz"


def solve(points: int = 512, frames: int = 201, substeps: int = 40) -> tuple[Array, Array, Array]:
    """Return x, t and u, which has shape (len(x), len(t))."""
    x, t = np.linspace(-20, 20, points, endpoint=False), np.linspace(0, 40, frames)
    step, k = (t[1] - t[0]) / substeps, 2 * np.pi * np.fft.rfftfreq(points, x[1] - x[0])
    linear = step * 1j * k**3
    # The scheme's weights cancel near zero, so each is taken as its mean over a circle.
    z = linear[:, None] + np.exp(2j * np.pi * (np.arange(64) + 0.5) / 64)
    half_weight, first, middle, last = step * np.mean(
        [
            (np.exp(z / 2) - 1) / z,
            (np.exp(z) * (4 - 3 * z + z**2) - 4 - z) / z**3,
            (np.exp(z) * (z - 2) + 2 + z) / z**3,
            (np.exp(z) * (4 - z) - 4 - 3 * z - z**2) / z**3,
        ],
        axis=2,
    )
    half, whole = np.exp(linear / 2), np.exp(linear)

    def advection(modes: Array) -> Array:
        result: Array = -0.5j * k * np.fft.rfft(np.fft.irfft(modes) ** 2)
        return result

    u = [-np.sin(np.pi * x / 20)]
    v = np.fft.rfft(u[0])
    for count in range(1, (frames - 1) * substeps + 1):
        at_start = advection(v)
        a = half * v + half_weight * at_start
        at_a = advection(a)
        at_b = advection(half * v + half_weight * at_a)
        at_end = advection(half * a + half_weight * (2 * at_b - at_start))
        v = whole * v + first * at_start + 2 * middle * (at_a + at_b) + last * at_end
        if count % substeps == 0:
            u.append(np.fft.irfft(v))
    return x, t, np.column_stack(u)


if __name__ == "__main__":
    x, t, u = solve()
    TARGET.parent.mkdir(exist_ok=True)
    np.savez_compressed(TARGET, x=x, t=t, u=u)
    print(f"Wrote {TARGET}")
