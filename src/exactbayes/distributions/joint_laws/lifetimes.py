"""The joint laws of Example 4.8 once the frailties are known: the posterior, and the next sample's statistic."""

from __future__ import annotations

from typing import Any

import numpy as np

from exactbayes.distributions.base import Univariate
from exactbayes.distributions.gamma_beta import BetaPrime, Gamma
from exactbayes.distributions.joint_laws.base import Joint, Labels
from exactbayes.distributions.joint_laws.lomax import BilateralPareto, Lomax, lomax
from exactbayes.distributions.transforms import shifted
from exactbayes.numerics.arrays import Real
from exactbayes.numerics.axis import Points


class RateAndLocation(Joint):
    """Equation (4.25): a gamma rate, and a location below `minimum` by an exponential of rate `exposure` × rate."""

    def _default_labels(self) -> Labels:
        return Labels(("rate", "location"), (("gap", RateAndLocation._gap),))

    def _gap(self) -> Lomax:
        shape, rate, exposure, _ = self._values
        return lomax(shape, rate / exposure)

    def _marginal(self, index: int) -> Univariate:
        shape, rate, _, minimum = self._values
        return shifted(self._gap(), minimum, -1.0) if index else Gamma._of(shape=shape, rate=rate)

    def _conditional(self, index: int, at: Points) -> Any:
        shape, rate, exposure, minimum = self._values
        if index:
            return Gamma._of(shape=shape + 1, rate=rate + exposure * at.below(minimum))
        return shifted(Gamma._of(shape=1.0, rate=exposure * at.x), minimum, -1.0)

    def _covariance(self, first: int, second: int) -> Real:
        shape, _, exposure, _ = self._values
        return np.where(shape > 1, 1 / (exposure * (shape - 1)), np.nan)


class NextStatistic(Joint):
    """Equations (4.29) and (4.30): (s, r) of `n` new lifetimes with frailty `j`, under a `RateAndLocation`."""

    def _default_labels(self) -> Labels:
        return Labels(("s", "r"))

    def _minimum(self, shape: Real, rate: Real) -> BilateralPareto:
        belief, n, j = self._values
        _, _, exposure, minimum = belief._values
        return BilateralPareto._of(
            index=shape, left_scale=rate / exposure, right_scale=rate / (n * j), location=minimum
        )

    def _marginal(self, index: int) -> Univariate:
        belief, n, j = self._values
        shape, rate, _, _ = belief._values
        return self._minimum(shape, rate) if index else BetaPrime._of(a=n - 1, b=shape, scale=rate / j)

    def _conditional(self, index: int, at: Points) -> Any:
        belief, n, j = self._values
        shape, rate, exposure, minimum = belief._values
        if not index:
            return self._minimum(shape + n - 1, rate + j * at.x)
        offset = at.above(minimum)
        return BetaPrime._of(a=n - 1, b=shape + 1, scale=(rate + offset * np.where(offset > 0, n * j, -exposure)) / j)

    def _covariance(self, first: int, second: int) -> Real:
        belief, n, j = self._values
        shape, rate, exposure, _ = belief._values
        # Both means are proportional to 1 / rate, and the two are otherwise independent.
        spread = np.where(shape > 2, (rate / (shape - 1)) ** 2 / (shape - 2), np.where(shape > 1, np.inf, np.nan))
        return (n - 1) / j * (1 / (n * j) - 1 / exposure) * spread
