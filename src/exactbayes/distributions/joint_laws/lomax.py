"""The laws of Example 4.8 whose tails are powers of 1 + x / scale."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from exactbayes.distributions.base import Landmarks, Univariate
from exactbayes.distributions.continuous import Continuous
from exactbayes.distributions.domains import DIMENSION, POSITIVE, REAL
from exactbayes.distributions.gamma_beta import BetaPrime
from exactbayes.distributions.joint_laws.base import Coordinates, Joint, stacked
from exactbayes.distributions.transforms import shifted
from exactbayes.numerics.arrays import Real, Shape, as_number, choose
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.special.gamma import log_pochhammer

_INDEX = POSITIVE._replace(typical=(2.5, 12.0))


class Lomax(BetaPrime):
    """The beta prime law with a = 1: an exponential variable whose rate is gamma."""

    def _log_density(self, at: Points) -> Real:
        _, index, scale = self._values
        return np.log(index / scale) - (index + 1) * np.log1p(at.x / scale)

    def _log_tail(self, at: Points, upper: Any) -> Real:
        _, index, scale = self._values
        log_above = -index * np.log1p(at.x / scale)
        return np.where(upper, log_above, np.log(-np.expm1(log_above)))


def lomax(index: Real, scale: Real) -> Lomax:
    return Lomax._of(a=1.0, b=index, scale=scale)


class BilateralPareto(Continuous):
    """Density proportional to (1 + |x − location| / scale)^(−index − 1), with a scale for each side: (4.30)."""

    domains = {"index": _INDEX, "left_scale": POSITIVE, "right_scale": POSITIVE, "location": REAL}

    def __init__(self, index: Real, left_scale: Real, right_scale: Real, location: Real = 0.0) -> None:
        super().__init__(index=index, left_scale=left_scale, right_scale=right_scale, location=location)

    def _support(self) -> tuple[Real, Real]:
        return -math.inf, math.inf

    def _landmarks(self) -> Landmarks:
        index, left, right, location = self._values
        return (Landmark(location, (left + right) / (index + 1)),)

    def _log_density(self, at: Points) -> Real:
        index, left, right, location = self._values
        offset = at.above(location)
        return np.log(index / (left + right)) - (index + 1) * np.log1p(offset / np.where(offset > 0, right, -left))

    def _log_tail(self, at: Points, upper: Any) -> Real:
        index, left, right, location = self._values
        offset = at.above(location)
        own, other = np.where(offset > 0, right, left), np.where(offset > 0, left, right)
        log_beyond = -index * np.log1p(abs(offset) / own)
        weight = np.where(upper == (offset > 0), np.log(own) + log_beyond, np.log(other - own * np.expm1(log_beyond)))
        return weight - np.log(left + right)

    def _quantile(self, log_p: Real, upper: Any) -> Real:
        index, left, right, location = self._values
        outward, inward = np.where(upper, right, -left), np.where(upper, -left, right)
        log_beyond = log_p + np.log1p(-inward / outward)
        past_location = np.log1p((np.exp(log_p) * (outward - inward) - outward) / inward)
        scale, log_share = (
            np.where(log_beyond < 0, outward, inward),
            np.where(log_beyond < 0, log_beyond, past_location),
        )
        return location + scale * np.expm1(-log_share / index)

    def _moments(self) -> tuple[Real, Real]:
        index, left, right, location = self._values
        shift = (right - left) / (index - 1)
        variance = (index * shift * shift + 2 * left * right / (index - 1)) / (index - 2)
        return choose(index > 1, location + shift, math.nan), choose(index > 2, variance, math.inf)

    def _mode(self) -> Real:
        return self._values[3]


class MultivariateLomax(Joint):
    """`n` lifetimes, each `location` plus an exponential of rate K / scale, that share one K ~ Gamma(shape, 1)."""

    domains = {"n": DIMENSION._replace(lower=2.0), "shape": _INDEX, "location": REAL, "scale": POSITIVE}
    example = (3, 4.5, 1.0, 2.0)

    def __init__(self, n: int, shape: Real, location: Real = 0.0, scale: Real = 1.0) -> None:
        super().__init__(n=as_number(n, "MultivariateLomax's n"), shape=shape, location=location, scale=scale)
        self._store(self._fields | {"n": int(n)})

    @property
    def _size(self) -> int:
        return self._values[0]

    def _marginal(self, index: int) -> Univariate:
        _, shape, location, scale = self._values
        return shifted(lomax(shape, scale), location)

    def _conditional(self, index: int, at: Points) -> Any:
        n, shape, location, scale = self._values
        rest = self._replace(n=n - 1, shape=shape + 1, scale=scale + at.above(location))
        return rest if n > 2 else rest._marginal(0)

    def _log_density_anywhere(self, at: Coordinates) -> Real:
        n, shape, location, scale = self._values
        excess = stacked(point.above(location) for point in at)
        log_density = log_pochhammer(shape, n) - n * np.log(scale) - (shape + n) * np.log1p(excess.sum(-1) / scale)
        return np.where(excess.min(axis=-1) >= 0, log_density, -np.inf)

    def _covariance(self, first: int, second: int) -> Real:
        shape = self._values[1]
        return choose(shape > 1, self._marginal(0)._moments()[1] / shape, math.nan)

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        n, index, location, scale = self._values
        lifetimes = rng.standard_exponential((n, *shape)) * (scale / rng.standard_gamma(index, shape))
        return np.moveaxis(location + lifetimes, 0, -1)
