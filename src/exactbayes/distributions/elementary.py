"""Laws with closed forms throughout that are not built from gamma variables."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.continuous import Continuous
from exactbayes.distributions.domains import POSITIVE, REAL
from exactbayes.errors import require
from exactbayes.numerics.arrays import Real, Shape
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.special.gamma import LOG_SQRT_2PI


class Symmetric(Continuous):
    """A standard law that is symmetric about zero. The first two fields are its location and its scale."""

    def _log_standard_density(self, z: Real) -> Real:
        raise NotImplementedError

    def _log_standard_cdf(self, z: Real) -> Real:
        raise NotImplementedError

    def _standard_quantile(self, log_p: Real) -> Real:
        raise NotImplementedError

    def _support(self) -> tuple[Real, Real]:
        return -math.inf, math.inf

    def _landmarks(self) -> Landmarks:
        return (Landmark(*self._values[:2]),)

    def _log_density(self, at: Points) -> Real:
        location, scale = self._values[:2]
        return self._log_standard_density(at.above(location) / scale) - np.log(scale)

    def _log_tail(self, at: Points, upper: Any) -> Real:
        location, scale = self._values[:2]
        return self._log_standard_cdf(at.above(location) / scale * (1.0 - 2 * upper))

    def _quantile(self, log_p: Real, upper: Any) -> Real:
        location, scale = self._values[:2]
        return location + scale * (1.0 - 2 * upper) * self._standard_quantile(log_p)

    def _mode(self) -> Real:
        return self._values[0]


class Normal(Symmetric):
    """The normal law with this mean and standard deviation."""

    domains = {"mean": REAL, "sd": POSITIVE}
    _is_elementary = True

    def __init__(self, mean: Real, sd: Real) -> None:
        super().__init__(mean=mean, sd=sd)

    def _log_standard_density(self, z: Real) -> Real:
        return -0.5 * z * z - LOG_SQRT_2PI

    def _log_standard_cdf(self, z: Real) -> Real:
        from scipy.special import log_ndtr

        return log_ndtr(z)

    def _standard_quantile(self, log_p: Real) -> Real:
        from scipy.special import ndtri_exp

        return ndtri_exp(log_p)

    def _moments(self) -> tuple[Real, Real]:
        mean, sd = self._values
        return mean, sd * sd

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        mean, sd = self._values
        return rng.normal(mean, sd, shape)


class Cauchy(Symmetric):
    """Density proportional to 1 / (1 + ((x − location) / scale)²)."""

    domains = {"location": REAL, "scale": POSITIVE}
    _is_elementary = True

    def __init__(self, location: Real, scale: Real) -> None:
        super().__init__(location=location, scale=scale)

    def _log_standard_density(self, z: Real) -> Real:
        size = np.abs(z)
        return -np.where(size < 1e100, np.log1p(z * z), 2 * np.log(size)) - math.log(math.pi)

    def _log_standard_cdf(self, z: Real) -> Real:
        return np.log(np.arctan2(1.0, -z) / math.pi)

    def _standard_quantile(self, log_p: Real) -> Real:
        p = np.exp(log_p)
        return np.where(p < 0.25, -1 / np.tan(math.pi * p), np.tan(math.pi * (p - 0.5)))

    def _moments(self) -> tuple[Real, Real]:
        return math.nan, math.inf


class LogNormal(Continuous):
    """log X is normal with mean `mu` and standard deviation `sigma`."""

    domains = {"mu": REAL._replace(typical=(-1.0, 2.0)), "sigma": POSITIVE._replace(typical=(0.1, 1.5))}
    _is_elementary = True

    def __init__(self, mu: Real, sigma: Real) -> None:
        super().__init__(mu=mu, sigma=sigma)

    @property
    def _of_log(self) -> Normal:
        return Normal._of(mean=self._values[0], sd=self._values[1])

    def _support(self) -> tuple[Real, Real]:
        return 0.0, math.inf

    def _landmarks(self) -> Landmarks:
        mu, sigma = self._values
        return (Landmark(np.exp(mu), np.exp(mu) * np.minimum(sigma, 1.5)),)

    def _log_density(self, at: Points) -> Real:
        return self._of_log._log_density(Points(at.log)) - at.log

    def _log_tail(self, at: Points, upper: Any) -> Real:
        return self._of_log._log_tail(Points(at.log), upper)

    def _quantile(self, log_p: Real, upper: Any) -> Real:
        return np.exp(self._of_log._quantile(log_p, upper))

    def _moment(self, order: Real) -> Real:
        mu, sigma = self._values
        return np.exp(order * mu + 0.5 * (order * sigma) ** 2)

    def _moments(self) -> tuple[Real, Real]:
        mean = self._moment(1.0)
        return mean, mean * mean * np.expm1(self._values[1] ** 2)

    def _mode(self) -> Real:
        mu, sigma = self._values
        return np.exp(mu - sigma * sigma)

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        return np.exp(self._of_log._sample(rng, shape))


class Uniform(Continuous):
    """Constant density between `lower` and `upper`."""

    domains = {"lower": REAL._replace(typical=(-2.0, 0.5)), "upper": REAL._replace(typical=(1.0, 5.0))}
    _is_elementary = True

    def __init__(self, lower: Real, upper: Real) -> None:
        super().__init__(lower=lower, upper=upper)
        lower, upper = self._values
        require(lower < upper, "Uniform needs lower < upper", lower=lower, upper=upper)

    def _support(self) -> tuple[Real, Real]:
        return self._values[0], self._values[1]

    def _landmarks(self) -> Landmarks:
        mean, variance = self._moments()
        return (Landmark(mean, np.sqrt(variance)),)

    def _log_density(self, at: Points) -> Real:
        lower, upper = self._values
        return np.zeros_like(at.x) - np.log(upper - lower)

    def _log_tail(self, at: Points, upper: Any) -> Real:
        start, stop = self._values
        return np.log(np.where(upper, at.below(stop), at.above(start)) / (stop - start))

    def _quantile(self, log_p: Real, upper: Any) -> Real:
        start, stop = self._values
        length = np.exp(log_p) * (stop - start)
        return np.where(upper, stop - length, start + length)

    def _moments(self) -> tuple[Real, Real]:
        lower, upper = self._values
        return (lower + upper) / 2, (upper - lower) ** 2 / 12

    def _mode(self) -> Real:
        return self._moments()[0]

    def _shortest_interval(self, level: Real) -> tuple[Real, Real]:
        return self.interval(level)
