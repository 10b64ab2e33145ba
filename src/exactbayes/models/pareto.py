"""The tail index of a Pareto sample: the model of the second paper."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from exactbayes.distributions.base import Distribution
from exactbayes.distributions.batched import Bound
from exactbayes.distributions.domains import POSITIVE
from exactbayes.distributions.h_laws import named
from exactbayes.distributions.h_laws.powered import log_ratio
from exactbayes.distributions.weighted import Weight
from exactbayes.errors import require
from exactbayes.inference.fit import Fit
from exactbayes.inference.samples import Statistics, WaitingTime, WaitingTimeModel
from exactbayes.numerics.arrays import Floats, Real, anywhere, choose, everywhere, quiet
from exactbayes.numerics.axis import Points
from exactbayes.numerics.quadrature import Signed


class Pareto(WaitingTimeModel):
    """A sample with P(X > x) = (x_min / x)^index. `fit` takes `censored=`, true where a value is only a lower bound."""

    domains = {"x_min": POSITIVE}
    parameter_domains = {"index": POSITIVE}
    data_domain = POSITIVE

    def __init__(self, x_min: Real) -> None:
        super().__init__(x_min=x_min)

    def _given(self, *at: Points) -> named.Pareto:
        return named.Pareto._of(index=at[0].x, x_min=self._values[0])

    def _log_total_exposure(self, x: Floats) -> Real:
        (x_min,) = self._values
        require(x >= x_min, "Pareto needs every x ≥ x_min; leave out the smaller values", x=x, x_min=x_min)
        total = np.log1p((x - x_min) / x_min).sum(axis=-1)
        return np.log(total if everywhere(total < np.inf) else log_ratio(Points(x), x_min, x - x_min).sum(axis=-1))

    def _log_exposure(self, at: Points) -> Real:
        (x_min,) = self._values
        return np.log(log_ratio(at, x_min, at.above(x_min)))

    def _log_slope(self, at: Points) -> Real:
        return -at.log

    def _predictive(self, belief: Any, conjugacy: Any = None) -> Distribution:
        return ParetoPredictive._of(model=self, belief=belief, _shown=None)

    @quiet
    def fit_statistics(self, *, n: Real, sum_log: Real, prior: Any, method: str | None = None) -> Fit:
        """The fit to `n` values with Σ log(x / x_min) = `sum_log`. Arrays broadcast.

        Censored values belong in `sum_log` but not in `n`. The evidence assumes that there are none.
        """
        n, sum_log = self._statistics(n=n, sum_log=sum_log)
        log_rest = -sum_log - n * np.log(self._values[0])
        return self._fit_statistics(Statistics(Weight(n, np.log(sum_log)), log_rest), prior, method)


def _log_excess_moment(orders: tuple[Real, ...], index: Points) -> Signed:
    return -sum(np.log(index.above(order)) for order in orders), None


def _log_moment(order: Real, index: Points) -> Signed:
    return index.log - np.log(index.above(order)), None


class ParetoPredictive(WaitingTime):
    """A moment is infinite if the index can be as low as its order, however unlikely that is."""

    def _average_if_finite(self, function: Callable[[Points], Signed], order: Real) -> Real:
        belief = self._values[1]
        lowest = belief._support()[0]
        infinite = (order > 0) & (lowest <= order)
        if not belief.discrete and anywhere(infinite & (lowest == order)):
            infinite &= (lowest < order) | (belief._log_density_at_end(-1.0) > -np.inf)
        if everywhere(infinite):
            return np.inf
        return choose(infinite, np.inf, np.exp(belief._integral(Bound(_unless, infinite, function))[0]))

    def _moment(self, order: Real) -> Real:
        return self._support()[0] ** order * self._average_if_finite(Bound(_log_moment, order), order)

    def _moments(self) -> tuple[Real, Real]:
        # X / x_min − 1 has the moments r! / ((index − 1) ⋯ (index − r)), whose variance does not cancel.
        x_min, first = self._support()[0], self._average_if_finite(Bound(_log_excess_moment, (1.0,)), 1.0)
        second = 2 * self._average_if_finite(Bound(_log_excess_moment, (1.0, 2.0)), 2.0)
        return x_min * (1 + first), choose(second < np.inf, x_min * x_min * (second - first * first), np.inf)


def _unless(skipped: Any, function: Callable[[Points], Signed], index: Points) -> Signed:
    return np.where(skipped, 0.0, function(index)[0]), None
