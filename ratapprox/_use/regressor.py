"""`least_squares` as an estimator for scikit-learn."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._base.errors import require
from .._base.types import Array, Degree
from .._input.constraints import Constraint
from .._methods.least_squares import least_squares

require("sklearn", "sklearn")

from sklearn.base import BaseEstimator, RegressorMixin  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402


class RationalRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A rational function of a few features, fitted by `least_squares`.

    It needs the extra ``ratapprox[sklearn]``. The parameters are those of `least_squares`. The fit
    has no pole in `domain`, which by default is the box around the training points.

    Attributes
    ----------
    approximation_ : Approximation
        The fit, with one argument for each feature.

    Examples
    --------
    >>> x = np.linspace(0, 5, 30)[:, None]
    >>> model = RationalRegressor(deg=1).fit(x, 3 * x[:, 0] / (1 + x[:, 0]))
    >>> model.predict([[2.0]]).round(8)
    array([2.])
    """

    def __init__(
        self,
        deg: int | Degree | None = None,
        *,
        axis_deg: Sequence[int] | None = None,
        atol: float | None = None,
        loss: str = "linear",
        constraints: Sequence[Constraint] = (),
        domain: Any = None,
    ) -> None:
        self.deg, self.axis_deg, self.atol = deg, axis_deg, atol
        self.loss, self.constraints, self.domain = loss, constraints, domain

    def fit(self, X: ArrayLike, y: ArrayLike, sigma: ArrayLike | None = None) -> Self:
        """Fit y, which may have several columns. `sigma` holds each row's standard deviation."""
        x, y = validate_data(self, X, y, dtype=float, y_numeric=True, multi_output=True)
        options = self.get_params(deep=False) | {"sigma": sigma, "real_poles": "forbid"}
        self.approximation_ = least_squares(y, x, **options)
        return self

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """Return the fit's values, and with `return_std` also their standard errors."""
        check_is_fitted(self)
        columns: Array = np.transpose(validate_data(self, X, dtype=float, reset=False))
        values = self.approximation_(*columns)
        return (values, self.approximation_.standard_error(*columns)) if return_std else values

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
