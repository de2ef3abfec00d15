"""Differential correction for complex values, in which each step is a cone program."""

from collections.abc import Iterator

import numpy as np

from ..._base.linalg import orthonormalising
from ..._base.types import Array, Degree
from ..._forms.barycentric import Barycentric
from ..._forms.linearised import Linearised
from ..._lp.cone import least_excess
from ..._samples import Samples

# The support is chosen anew once a cardinal function is this large: each choice costs digits.
LOPSIDED = 30


def corrections(
    form: Barycentric, samples: Samples, degree: Degree, accuracy: float
) -> Iterator[tuple[Barycentric, Array]]:
    """Yield fits of this type with falling errors, and the multipliers of each step's samples.

    From p0/q0 with error t, a step minimises d subject to |weight (f q - p) / q0| <= t Re(q / q0)
    + t d. That is convex, and as Re(q / q0) stays positive, no pole crosses the samples' curve.
    The steps end once d promises a gain below the relative `accuracy`.
    """
    space = Linearised(form, samples, degree)
    while True:
        if len(form.support) <= max(degree) or np.abs(space.cardinal).max() > LOPSIDED:
            space = Linearised.around(form, samples, degree)
        residual, (p, q) = samples.residual(space.form), space.bases
        level, count = np.abs(residual).max(), len(samples)
        # The changes in q keep its mean, which fixes the common factor of p and q.
        mean_free = np.linalg.svd(q.mean(axis=0)[None])[2][1:].conj().T
        q = q @ mean_free
        change = samples.weighted(np.hstack([-p, samples.values[:, None] * q])) / level
        rows = np.vstack([change, np.hstack([0 * p, q])])
        if (unit := orthonormalising(rows, np.sqrt(count))) is None:
            return
        forms, room = np.split(rows @ unit, 2)
        c, excess, multipliers = least_excess(residual / level, forms, room, accuracy)
        dp, dq = np.split(unit @ (c if np.iscomplexobj(unit) else c.real), [p.shape[1]])
        form = space.fit(
            space.form.values + space.at_support[0] @ dp, 1 + space.at_support[1] @ mean_free @ dq
        )
        yield form, multipliers
        if excess > -2 * accuracy:
            return
        space = Linearised(form, samples, degree)
