"""The rate of an exponential, Weibull or Poisson sample. Each has the same integral as the Pareto index."""

from __future__ import annotations

from typing import Any

import numpy as np

from exactbayes.distributions import counts
from exactbayes.distributions.base import Distribution, Landmarks
from exactbayes.distributions.domains import COUNT, NON_NEGATIVE, POSITIVE, REAL
from exactbayes.distributions.gamma_beta import BetaPrime, Gamma
from exactbayes.distributions.h_laws import named
from exactbayes.distributions.h_laws.powered import EXPONENT
from exactbayes.distributions.weighted import Weight
from exactbayes.errors import DomainError
from exactbayes.inference.fit import Fit
from exactbayes.inference.samples import SampleModel, Statistics, WaitingTimeModel
from exactbayes.numerics.arrays import Floats, Real, as_real, common_shape, quiet
from exactbayes.numerics.axis import Points
from exactbayes.special.gamma import log_gamma


def _log_sum_of_powers(x: Floats, power: Real) -> Real:
    largest = x.max(axis=-1, initial=5e-324, keepdims=True)
    return (power * np.log(largest) + np.log(((x / largest) ** power).sum(axis=-1, keepdims=True)))[..., 0][()]


class Exponential(WaitingTimeModel):
    """A sample with P(X > x) = exp(−rate x). `fit` takes `censored=`, true where a value is only a lower bound."""

    parameter_domains = {"rate": POSITIVE}
    data_domain = NON_NEGATIVE

    def __init__(self) -> None:
        super().__init__()

    def _given(self, *at: Points) -> named.Weibull:
        return named.Weibull._of(shape=1.0, scale=1 / at[0].x)

    def _log_exposure(self, at: Points) -> Real:
        return at.log

    def _log_total_exposure(self, x: Floats) -> Real:
        return _log_sum_of_powers(x, 1.0)

    def _log_slope(self, at: Points) -> Real:
        return np.zeros_like(at.x)

    def _predictive(self, belief: Any, conjugacy: Any = None) -> Distribution:
        if isinstance(belief, Gamma):
            shape, rate = belief._values
            return BetaPrime._of(a=1.0, b=shape, scale=rate)
        return super()._predictive(belief)

    @quiet
    def fit_statistics(self, *, n: Real, total: Real, prior: Any, method: str | None = None) -> Fit:
        """The fit to `n` events in a `total` time, which includes that of censored values. Arrays broadcast."""
        n, total = self._statistics(n=n, total=total)
        return self._fit_statistics(Statistics(Weight(n, np.log(total)), 0.0), prior, method)


class Weibull(WaitingTimeModel):
    """A sample with P(X > x) = exp(−(rate x)^shape), for a known `shape`. `fit` takes `censored=`."""

    domains = {"shape": EXPONENT}
    parameter_domains = {"rate": POSITIVE}
    data_domain = POSITIVE

    def __init__(self, shape: Real) -> None:
        super().__init__(shape=shape)

    def _given(self, *at: Points) -> named.Weibull:
        return named.Weibull._of(shape=self._values[0], scale=1 / at[0].x)

    def _power(self) -> Real:
        return self._values[0]

    def _log_exposure(self, at: Points) -> Real:
        return self._values[0] * at.log

    def _log_total_exposure(self, x: Floats) -> Real:
        return _log_sum_of_powers(x, self._values[0])

    def _log_slope(self, at: Points) -> Real:
        (shape,) = self._values
        return np.log(shape) + (shape - 1) * at.log

    @quiet
    def fit_statistics(
        self, *, n: Real, sum_power: Real, prior: Any, sum_log: Real = None, method: str | None = None
    ) -> Fit:
        """The fit to `n` events, where Σ x^shape = `sum_power`, censored values included. Arrays broadcast.

        Only the evidence needs `sum_log`, which is Σ log x over the events.
        """
        (n, sum_power), (shape,) = self._statistics(n=n, sum_power=sum_power), self._values
        sum_log = np.nan if sum_log is None else REAL.check("Weibull.fit_statistics", "sum_log", sum_log)
        common_shape(self.batch_shape, n.shape, np.shape(sum_log))
        log_rest = n * np.log(shape) + (shape - 1) * sum_log
        return self._fit_statistics(Statistics(Weight(n, np.log(sum_power), shape), log_rest), prior, method)


class Poisson(SampleModel):
    """A sample of counts with mean `rate`. `fit` takes `exposure=`, which makes each mean rate × exposure."""

    parameter_domains = {"rate": POSITIVE}
    data_domain = COUNT

    def __init__(self) -> None:
        super().__init__()

    def _given(self, *at: Points) -> counts.Poisson:
        return counts.Poisson._of(mean=at[0].x)

    def _landmarks_of_one(self, x: Real) -> Landmarks:
        return (Weight(x, 0.0).landmark(),)

    def _observe(self, x: Any, exposure: Any = 1.0, censored: Any = None, **options: Any) -> Statistics:
        if censored is not None and as_real(censored, "censored").any():
            raise DomainError("Poisson takes no censored counts: only waiting times can be censored here.")
        x, exposure = self._sample_of(x, **options), POSITIVE.check("Poisson", "exposure", exposure)
        exposure = np.broadcast_to(exposure, common_shape(x.shape, exposure.shape))
        weight = Weight(np.broadcast_to(x, exposure.shape).sum(axis=-1), np.log(exposure.sum(axis=-1)))
        return Statistics(weight, (x * np.log(exposure) - log_gamma(x + 1)).sum(axis=-1))

    def _predictive(self, belief: Any, conjugacy: Any = None) -> Distribution:
        if isinstance(belief, Gamma):
            shape, rate = belief._values
            return counts.NegativeBinomial._of(r=shape, p=rate / (rate + 1), _q=1 / (rate + 1))
        return super()._predictive(belief)

    @quiet
    def fit_statistics(
        self, *, n: Real, total: Real, prior: Any, sum_log_factorial: Real = None, method: str | None = None
    ) -> Fit:
        """The fit to `n` counts that add up to `total`. Arrays broadcast, and `n` may be any total exposure.

        Only the evidence needs `sum_log_factorial`, which is Σ log x!.
        """
        n, total = self._statistics(n=n, total=total)
        log_rest = np.nan if sum_log_factorial is None else -self._statistics(sum_log_factorial=sum_log_factorial)[0]
        return self._fit_statistics(Statistics(Weight(total, np.log(n)), log_rest), prior, method)
