"""Count laws whose probabilities are the terms of a hypergeometric series."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.discrete import Discrete
from exactbayes.distributions.domains import FRACTION, NON_NEGATIVE, POSITIVE
from exactbayes.errors import ConvergenceError, require
from exactbayes.numerics.arrays import Real, Shape, anywhere, choose
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.numerics.caching import cached_property
from exactbayes.special import rungs
from exactbayes.special.gamma import log_poisson
from exactbayes.special.hypergeometric import check_shapes, require_convergence
from exactbayes.special.rungs import Rungs
from exactbayes.special.series import Series, Sums

_WIDEST_WALK = 1e5


class SeriesLaw(Discrete):
    """P(K = k) is proportional to term k of `_series`."""

    @property
    def _series(self) -> Series:
        raise NotImplementedError

    @cached_property
    def _sums(self) -> Sums:
        """This default serves the families with closed forms."""
        mean, variance = self._moments()
        anchor = np.floor(mean) if anywhere(mean > 100) else 0.0
        return Sums(anchor, -self._log_density(Points(anchor)), mean, variance)

    def _landmarks(self) -> Landmarks:
        mean, variance = self._moments()
        return (Landmark(mean, np.sqrt(variance)),)


class Poisson(SeriesLaw):
    """P(K = k) = mean^k e^−mean / k!."""

    domains = {"mean": NON_NEGATIVE}

    def __init__(self, mean: Real) -> None:
        super().__init__(mean=mean)

    @property
    def _series(self) -> Series:
        return Series((), (), self._values[0], 0.0)

    def _log_density(self, at: Points) -> Real:
        (mean,) = self._values
        return -mean if isinstance(at.x, float) and at.x == 0 else log_poisson(at.x, mean)

    def _log_tail(self, at: Points, upper: Any) -> Real:
        return rungs.log_tails(Rungs(at.x + 1, np.inf, self._values[0], 1.0), np.logical_not(upper))

    def _moments(self) -> tuple[Real, Real]:
        return self._values[0], self._values[0]

    def _mode(self) -> Real:
        return np.floor(self._values[0])

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        return _poisson_draws(rng, self._values[0], shape)


def _poisson_draws(rng: np.random.Generator, mean: Real, shape: Shape) -> Real:
    """NumPy refuses a mean past its integers. There the law is normal to rounding."""
    huge = mean > 1e18
    counts = np.asarray(rng.poisson(np.where(huge, 0.0, mean), shape), dtype=np.float64)
    return np.where(huge, mean + np.sqrt(mean) * rng.standard_normal(shape), counts) if anywhere(huge) else counts


class NegativeBinomial(SeriesLaw):
    """P(K = k) = (r)_k p^r (1 − p)^k / k!: the failures before success number r, as in SciPy."""

    domains = {"r": POSITIVE, "p": FRACTION._replace(closed_above=True)}

    def __init__(self, r: Real, p: Real) -> None:
        super().__init__(r=r, p=p)
        self._store(self._fields | {"_q": 1 - self._fields["p"]})

    @property
    def _series(self) -> Series:
        r, p, q = self._values
        return Series((r,), (), q, p)

    def _log_density(self, at: Points) -> Real:
        r, p, q = self._values
        log_none = r * choose(q < 0.5, np.log1p(-q), np.log(p))
        if not anywhere(some := at.x > 0):
            return log_none + at.x
        return np.where(some, rungs.log_densities(Rungs(r, at.x, p, q)) - np.log(at.x), log_none)

    def _log_tail(self, at: Points, upper: Any) -> Real:
        r, p, q = self._values
        return rungs.log_tails(Rungs(r, at.x + 1, p, q), upper)

    def _moments(self) -> tuple[Real, Real]:
        r, p, q = self._values
        return r * q / p, r * q / p / p

    def _mode(self) -> Real:
        r, p, q = self._values
        return np.floor(np.maximum(r - 1, 0) * q / p)

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        r, p, q = self._values
        return _poisson_draws(rng, rng.standard_gamma(r, shape) * (q / p), shape)


class GeneralizedHypergeometric(SeriesLaw):
    """P(K = k) is term k of pFq(a; b; z) over its sum: the paper's Hyp(a; b; z)."""

    example = ([2.5, 7.0], [1.5], 0.6)
    _derived = ("_sums",)

    def __init__(self, a: Sequence[Real], b: Sequence[Real], z: Real) -> None:
        owner = type(self).__name__
        check_shapes(owner, a, b)
        a, b = (tuple(POSITIVE.check(owner, name, entry) for entry in row) for name, row in (("a", a), ("b", b)))
        z = NON_NEGATIVE.check(owner, "z", z)
        require_convergence(owner, a, b, z)
        self._store(self._of_series(Series(a, b, z, 1 - z))._fields)

    @classmethod
    def _of_series(cls, series: Series) -> GeneralizedHypergeometric:
        return cls._of(a=series.a, b=series.b, z=series.z, _gap=series.gap)

    @property
    def _series(self) -> Series:
        return Series(*self._values)

    @cached_property
    def _sums(self) -> Sums:
        return self._series.sums()

    @cached_property
    def _moments_alone(self) -> tuple[Real, Real]:
        return self._series.moments()

    def _log_density(self, at: Points) -> Real:
        return self._series.log_terms(at.x, self._sums.anchor) - self._sums.log_sum

    def _has_power_tail(self) -> Any:
        a, b, _, gap = self._values
        return len(a) > len(b) and gap == 0

    def _landmarks(self) -> Landmarks:
        anchor, _, mean, variance = self._sums
        heavy = self._has_power_tail()
        return (Landmark(choose(heavy, anchor, mean), choose(heavy, anchor + 1, np.sqrt(variance))),)

    def _moments(self) -> tuple[Real, Real]:
        if anywhere(self._has_power_tail()):
            return super()._moments()
        return self._sums[2:] if "_sums" in self.__dict__ else self._moments_alone

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        if anywhere(self._has_power_tail() | (self._sums.variance > _WIDEST_WALK**2)):
            return super()._sample(rng, shape)
        # The share stops short of 1 by the error of the sum, so that every walk ends.
        counts = self._series.draw(self._sums, rng.random(shape) * (1 - 1e-11))
        require(counts == counts, "A draw from GeneralizedHypergeometric did not end", ConvergenceError)
        return counts
