"""The coefficient of determination of a regression on random normal predictors (Example 3.6)."""

from __future__ import annotations

import numpy as np

from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.domains import BELOW_ONE, POSITIVE_COUNT
from exactbayes.distributions.gamma_beta import Beta
from exactbayes.distributions.mixtures.base import Ladder
from exactbayes.errors import require
from exactbayes.inference.conjugate import NegativeBinomialMixing
from exactbayes.inference.type_one import TypeIModel
from exactbayes.models.statistic import Statistic
from exactbayes.numerics.arrays import Real
from exactbayes.numerics.axis import Landmark


class RSquared(TypeIModel, Statistic):
    """R² from `n` observations and `predictors` random predictors with an intercept; `rho2` is its population value."""

    domains = {"n": POSITIVE_COUNT._replace(typical=(12, 200)), "predictors": POSITIVE_COUNT._replace(typical=(1, 8))}
    parameter_domains = {"rho2": BELOW_ONE}
    data_domain = BELOW_ONE

    def __init__(self, n: Real, predictors: Real) -> None:
        super().__init__(n=n, predictors=predictors)
        n, predictors = self._values
        require(n > predictors + 1, "RSquared needs n > predictors + 1", n=n, predictors=predictors)

    def _kernel(self) -> Ladder:
        n, predictors = self._values
        return Ladder(Beta._of(a=predictors / 2, b=(n - predictors - 1) / 2))

    def _mixing(self) -> NegativeBinomialMixing:
        return NegativeBinomialMixing((self._values[0] - 1) / 2)

    def _landmarks(self, data: Real) -> Landmarks:
        n, predictors = self._values
        residual = n - predictors - 1
        adjusted = np.maximum(1 - (1 - data) * (n - 1) / residual, 0.0)
        width = (1 - adjusted) * np.sqrt((4 * adjusted + 2 * predictors / n) / (residual + 4))
        return (Landmark(adjusted, width),)
