"""The predictive law of a year's total loss to a layer, with the uncertainty of the claim rate and of the index.

Given the index, a gamma rate makes the number of losses negative binomial, so the total has a Laplace transform in
closed form. That is averaged over the index and inverted. A limit gives the law an atom and a kink at each multiple of
itself. They are the terms of the transform in powers of exp(−s × limit), so the nearest is inverted on its own.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from exactbayes.distributions.base import Univariate
from exactbayes.distributions.continuous import Continuous
from exactbayes.distributions.domains import EXTENDED_REAL, PROBABILITY
from exactbayes.distributions.gamma_beta import Gamma
from exactbayes.distributions.layer import Layer
from exactbayes.errors import ConvergenceError, require
from exactbayes.numerics import laplace
from exactbayes.numerics.arrays import Floats, Real, as_result, quiet
from exactbayes.numerics.axis import Points
from exactbayes.numerics.laplace import Complexes
from exactbayes.special.gamma import log_pochhammer

TOLERANCE = 5e-12
"""Of a probability. It is nine digits of the 0.5% beyond the 99.5% point."""
_LEAST_TAIL = 1e-6
_FIRST_NODES, _MOST_NODES = 48, 2000
_MOST_LIMITS = 500
_LARGEST = 1e200


class _Counts(NamedTuple):
    """The negative binomial number of losses in a year, at each value of the index. Its mean is shape × odds."""

    layer: Layer
    indices: Floats
    shape: float
    odds: Floats

    def log_none(self) -> Floats:
        return -self.shape * np.log1p(self.odds)

    def log_only_full(self, count: int) -> Floats:
        """The log probability of exactly `count` losses, each of the whole limit."""
        log_full = np.log(self.odds / (1 + self.odds)) - self.indices * self.layer.log_span
        return self.log_none() + log_pochhammer(self.shape, count) - math.lgamma(count + 1) + count * log_full

    def complement(self, s: Complexes) -> Complexes:
        """1 − E exp(−s × total), for each s and index."""
        return -special.expm1(-self.shape * special.log1p(self.odds * self.layer.payment_transform(s, self.indices)))

    def kink(self, count: int, s: Complexes) -> Complexes:
        """The coefficient of exp(−s × count × limit) in E exp(−s × total). It tends to the atom there as s grows."""
        (limit, attachment), share = self.layer, self.odds / (1 + self.odds)
        reached, passed = (
            Layer(math.inf, at).payment_transform(s, self.indices) for at in (attachment, attachment + limit)
        )
        log_change = count * np.log(passed) - (self.shape + count) * special.log1p(share * (reached - 1))
        return np.exp(self.log_only_full(count) + log_change)


class _Survival:
    """P(total > x), averaged over the index by each column of `weights`."""

    def __init__(self, counts: _Counts, weights: Floats) -> None:
        self._counts, self._weights, self._limit = counts, weights, counts.layer.limit
        self._whole = self._inverse(counts.complement)
        # Below the limit, a payment that would exceed it ends the matter either way.
        self._uncapped = self._inverse(counts._replace(layer=counts.layer._replace(limit=math.inf)).complement)
        self._parts = cache(self._split)

    def _inverse(self, transform: Callable[[Complexes], Complexes]) -> laplace.Inverse:
        return laplace.Inverse(lambda s: transform(s) @ self._weights / s[:, None], TOLERANCE)

    def _split(self, count: int) -> tuple[laplace.Inverse, laplace.Inverse, Floats]:
        """The function without its kink at one multiple of the limit, the kink alone, and the jump there."""
        counts, place = self._counts, count * self._limit
        # With many partial losses this term is huge and would cancel, but then the kink is faint and can stay.
        probes = laplace.line(laplace.period_for(place), np.append(0.0, np.geomspace(1.0, 1000.0 * count, 200)))
        is_tame = count * abs(counts.kink(count, probes)).max(axis=0) < 50

        def kink(s: Complexes) -> Complexes:
            return np.where(is_tame, counts.kink(count, s), 0.0)

        rest = self._inverse(lambda s: counts.complement(s) + np.exp(-s * place)[:, None] * kink(s))
        return (
            rest,
            self._inverse(kink),
            np.exp(counts.log_only_full(count)) * np.where(is_tame, 1.0, 0.5) @ self._weights,
        )

    def _is_rough(self, x: float) -> bool:
        """Whether the multiples of the limit leave any trace. With many partial losses they do not."""
        s = 4 / x + 2j * math.pi / self._limit * np.array([1.0, 2.0, 3.0, 10.0, 1000.0])
        return bool((abs(1 - self._counts.complement(s)) @ self._weights).max() > 1e-14)

    def __call__(self, x: float) -> Floats:
        if x < self._limit:
            return self._uncapped(x, x)
        if not self._is_rough(x):
            return self._whole(x, x)
        count = round(x / self._limit)
        message = (
            f"Where nearly every loss is of the whole limit, the annual loss is computed up to {_MOST_LIMITS} limits"
        )
        require(count <= _MOST_LIMITS, message, ConvergenceError, limits=count)
        offset = x - count * self._limit
        if abs(offset) > 0.49 * self._limit:
            return self._whole(x, abs(offset))
        rest, kink, jump = self._parts(count)
        return rest(x, self._limit - abs(offset)) - (kink(offset, offset) if offset > 0 else 0.0 if offset else jump)


def _rule(law: Univariate, count: int) -> tuple[Floats, Floats]:
    """Nodes, and the weights of the trapezoid rules on all of them, every second and every fourth.

    The rule is on the law's own axis, stretched in the tails. A discrete law gives its atoms.
    """
    if not isinstance(law, Continuous):
        atoms = law.parameters.get("values")
        index = np.arange(law.ppf(1e-16), law.isf(1e-16) + 1) if atoms is None else np.unique(atoms)
        return index, np.exp(law._log_density_anywhere(Points(index)))[:, None] * np.ones(3)
    axis = law._axis()
    marks = Points(np.array([*law.ppf(np.array([1e-15, 0.16, 0.5, 0.84])), law.isf(1e-15)]))
    first, low, middle, high, last = np.clip(axis.coordinate(marks), -690.0, 690.0)
    scale = min(2 * (high - low), 2.0)
    v = np.linspace(np.arcsinh((first - middle) / scale), np.arcsinh((last - middle) / scale), count + 1)
    at, log_jacobian = axis.points(middle + scale * np.sinh(v))
    is_used = np.arange(count + 1)[:, None] % np.array([1, 2, 4]) == 0
    weights = (np.exp(law._log_density(at) + log_jacobian) * np.cosh(v))[:, None] * is_used
    return np.maximum(at.x, 1e-30), weights / weights.sum(axis=0)


class AnnualLoss:
    """Claims above `threshold` come at a yearly rate with the law `rate`, and their Pareto index has the law `index`.

    `cdf` and `sf` are within about `TOLERANCE`, or raise `ConvergenceError`.
    """

    def __init__(self, layer: Layer, threshold: float, index: Univariate, rate: Gamma) -> None:
        self.layer, self.threshold, self.index, self.rate = layer, threshold, index, rate
        self._nodes = _FIRST_NODES
        self._survival = cache(self._survival_on)

    def __repr__(self) -> str:
        return f"AnnualLoss({self.layer})"

    def _counts(self, index: Floats) -> _Counts:
        shape, years = self.rate._values
        return _Counts(self.layer, index, shape, np.exp(self.layer.log_reach(self.threshold, index)) / years)

    def _survival_on(self, nodes: int) -> _Survival:
        index, weights = _rule(self.index, nodes)
        return _Survival(self._counts(index), weights)

    @property
    def p_zero(self) -> float:
        """The probability of a year without a loss to the layer."""
        return self.index.expect(lambda index: np.exp(self._counts(index).log_none()))

    def _above(self, x: float) -> float:
        if x <= 0 or x == math.inf:
            return float(x < 0) if x else self.index.expect(lambda index: -np.expm1(self._counts(index).log_none()))
        while self._nodes < _MOST_NODES:
            fine, coarse, coarser = self._survival(self._nodes)(min(max(x, 1 / _LARGEST), _LARGEST))
            # The last change, times the factor by which the changes are falling.
            if abs(fine - coarse) ** 2 <= TOLERANCE * max(abs(coarse - coarser), TOLERANCE):
                return min(max(fine, 0.0), 1.0)
            self._nodes *= 2
        raise ConvergenceError("The annual loss could not be averaged over the index, whose law is far from smooth.")

    def _nearest_multiple(self, p: float) -> int:
        """The multiple of the limit that is nearest to the point with the tail p."""
        log_cost = self.layer.log_cost(self.threshold, self.index.median())
        low, high = -1, int(self.rate.mean() * np.exp(log_cost) / self.layer.limit)
        stride = 1 + 2 * math.isqrt(high)
        while self._above((high + 0.5) * self.layer.limit) > p:
            low, high, stride = high, high + stride, 2 * stride
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if self._above((middle + 0.5) * self.layer.limit) > p else (low, middle)
        return high

    def _point_with_tail(self, p: float) -> float:
        if p >= self._above(0.0):
            return 0.0
        require(p >= _LEAST_TAIL, f"Quantiles of the annual loss need a tail of at least {_LEAST_TAIL:g}", tail=p)
        (limit, attachment), low = self.layer, 0.0
        high = min(limit / 2, attachment)
        while high < min(limit / 2, _LARGEST) and self._above(high) > p:
            low, high = high, min(high * max(8.0, math.sqrt(high / attachment)), limit / 2)
        if high >= _LARGEST:
            return math.inf
        if high == limit / 2 and (count := self._nearest_multiple(p)):
            beyond = self._above(count * limit)
            jump = self.index.expect(lambda index: np.exp(self._counts(index).log_only_full(count)))
            if beyond <= p <= beyond + jump:
                return count * limit
            low, high = sorted((count * limit, (count + math.copysign(0.5, beyond - p)) * limit))
        while high > 16 * low > 0:
            middle = math.sqrt(low) * math.sqrt(high)
            low, high = (middle, high) if self._above(middle) > p else (low, middle)
        root, search = optimize.brentq(
            lambda x: self._above(x) - p, low, high, xtol=1e-300, rtol=1e-11, full_output=True, disp=False
        )
        require(search.converged, "A quantile of the annual loss could not be solved", ConvergenceError)
        return root

    @quiet
    def sf(self, x: Real) -> Real:
        """P(total > x)."""
        return as_result(np.vectorize(self._above, "d")(EXTENDED_REAL.check("sf", "x", x)))

    def cdf(self, x: Real) -> Real:
        return 1 - self.sf(x)

    @quiet
    def isf(self, p: Real) -> Real:
        """The least x with P(total > x) ≤ p. It is often a whole multiple of the limit."""
        return as_result(np.vectorize(self._point_with_tail, "d")(PROBABILITY.check("isf", "p", p)))

    def ppf(self, p: Real) -> Real:
        return self.isf(1 - PROBABILITY.check("ppf", "p", p))
