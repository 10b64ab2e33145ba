"""Laws on the integers."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from exactbayes.distributions.base import Factor, Landmarks, Univariate, blend
from exactbayes.distributions.batched import in_chunks, prepare, take
from exactbayes.distributions.intervals import shortest_count_interval
from exactbayes.errors import ConvergenceError, require
from exactbayes.numerics.arrays import Floats, Indices, Real, Shape, anywhere, everywhere, flatten, quiet
from exactbayes.numerics.axis import Points
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.lattice import lattice_sum
from exactbayes.numerics.quadrature import Signed, times

_CHUNK = 256
_MANY_DRAWS, _TERMS_A_DRAW, _LONGEST_TABLE = 5, 10_000, 2e6


class Discrete(Univariate):
    """A family declares `_log_density` and `_landmarks`, and any closed forms. Its support has a finite lower end."""

    discrete = True

    @quiet
    def logpmf(self, x: Real) -> Real:
        at = self._checked("logpmf", x)
        return self._result(self._log_density_anywhere(at), at.x)

    @quiet
    def pmf(self, x: Real) -> Real:
        at = self._checked("pmf", x)
        return self._result(np.exp(self._log_density_anywhere(at)), at.x)

    def truncate(self, lower: Real = -math.inf, upper: Real = math.inf) -> Univariate:
        start, stop = self._truncation(lower, upper)
        return TiltedCounts._of(law=self, factors=(), lower=np.ceil(start), upper=np.floor(stop))

    def _tilted(self, factor: Factor) -> Univariate:
        lower, upper = self._support()
        return TiltedCounts._of(law=self, factors=(factor,), lower=lower, upper=upper)

    def _support(self) -> tuple[Real, Real]:
        return 0.0, math.inf

    def _log_density_anywhere(self, at: Points) -> Real:
        lower, upper = self._support()
        inside = (at.x >= lower) & (at.x <= upper) & (at.x % 1 == 0)
        return self._log_density(at) if everywhere(inside) else blend(self._log_density, at, inside, lower, -np.inf)

    def _log_tail_anywhere(self, at: Points, upper: Any) -> Real:
        (lowest, highest), k = self._support(), np.floor(at.x)
        outside = np.where((k >= lowest) == upper, -np.inf, 0.0)
        inside = (k >= lowest) & (k < highest)
        return blend(lambda safe: self._log_tail(safe, upper), Points(k), inside, lowest, outside)

    def _sum(
        self, function: Callable[[Points], Signed] | None, landmarks: Landmarks, first: Real, last: Real
    ) -> Signed:
        """The sum of the kernel, times `function` if given."""
        own = self._landmarks()
        reach = reduce(np.maximum, (centre + 8 * width for centre, width in own + landmarks))
        log_size, sign = in_chunks(_sum_terms, self, function, first, last, reach, chunk=_CHUNK)
        centre, width = own[0]
        if anywhere(narrow := (width < 1e-9 * centre) & (centre > 1e18) & (first <= centre) & (centre <= last)):
            # The sum may step over such a bump, which is harmless only if its terms are negligible.
            at = Points(np.floor(centre))
            log_peak = self._log_kernel(at) + (0.0 if function is None else function(at)[0])
            missed = narrow & (log_peak + np.log(1 + width) > log_size - 40)
            require(~missed, "Counts this large are too close together for floats to sum", ConvergenceError, k=centre)
        return log_size, sign

    def _integral(self, function: Callable[[Points], Signed], landmarks: Landmarks = ()) -> Signed:
        log_size, sign = self._sum(function, landmarks, *self._support())
        return log_size - self._log_mass, sign

    def _log_tail(self, at: Points, upper: Any) -> Real:
        lowest, highest = self._support()
        first, last = np.where(upper, at.x + 1, lowest), np.where(upper, highest, at.x)
        return self._sum(None, (), first, last)[0] - self._log_mass

    def _quantile(self, log_p: Real, upper: Any) -> Real:
        return in_chunks(_bisect_quantile, self, log_p, upper)[0]

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        size = math.prod(shape)
        if self.batch_shape or size < _MANY_DRAWS:
            return super()._sample(rng, shape)
        # One table serves every draw. The generator cannot tell the tails beyond it from nothing.
        low, high = self._quantile(math.log(1e-17), np.array([False, True]))
        if not high - low < min(_TERMS_A_DRAW * size, _LONGEST_TABLE):
            return super()._sample(rng, shape)
        counts = np.arange(low, high + 1)
        cumulative = np.cumsum(np.exp(self._log_density(Points(counts))))
        return counts[np.searchsorted(cumulative, rng.random(shape) * cumulative[-1])]

    def _mode(self) -> Real:
        return in_chunks(_search_mode, self)[0]

    def _shortest_interval(self, level: Real) -> tuple[Real, Real]:
        lower, upper = in_chunks(shortest_count_interval, self, level)
        return lower, upper


def _sum_terms(size: int, law: Discrete, function: Callable[[Points], Signed] | None, *bounds: Real) -> Signed:
    prepare((law._values, function))

    def terms(rows: Indices, k: Floats) -> Signed:
        log_kernel = take(law, rows)._log_kernel(Points(k))
        if function is None:
            return log_kernel, None
        log_size, sign = take(function, rows)(Points(k))
        return times(log_kernel, log_size), sign

    first, last, reach = (flatten(bound, (size,)) for bound in bounds)
    return lattice_sum(terms, first, last, reach)


def _bisect_quantile(size: int, law: Discrete, log_p: Real, upper: Any) -> tuple[Floats]:
    prepare(law)
    (lowest, highest), (centre, width) = law._support(), law._landmarks()[0]
    low, high = flatten(lowest - 1, (size,)).copy(), flatten(highest, (size,)).copy()
    k, jump = flatten(np.floor(centre), (size,)), flatten(np.ceil(width) + 1, (size,))
    rows = np.flatnonzero(high - low > 1)
    while len(rows):
        some, target, side = take((law, log_p, upper), rows)
        k = np.clip(k, low + 1, high - 1)
        # The slack lets a quantile at an exact CDF value survive rounding.
        excess = (some._log_tail(Points(k[rows]), side) - target) * (1.0 - 2 * side)
        reached = excess >= -1e-12 * np.abs(target)
        high[rows[reached]], low[rows[~reached]] = k[rows[reached]], k[rows[~reached]]
        # Gallop outward from the bulk until the quantile is bracketed, then halve.
        middle = np.floor(low / 2 + high / 2)
        k = np.where(k == high, np.maximum(middle, high - jump), np.minimum(middle, low + jump))
        jump = jump * np.maximum(2.0, np.floor(jump**0.25))
        rows = rows[((low < middle) & (k < high) & (high - low > 1))[rows]]
    return (high,)


def _search_mode(size: int, law: Discrete) -> tuple[Floats]:
    prepare(law)
    low, high = (flatten(law._quantile(math.log(1e-6), side), (size,)) for side in (False, True))
    while True:
        spacing = np.maximum(np.ceil((high - low) / 256), 1.0)
        k = np.minimum(low + spacing * np.arange(257)[:, None], high)
        best = k[np.argmax(law._log_density(Points(k)), axis=0), np.arange(size)]
        if (spacing <= np.maximum(1, 1e-15 * high)).all():
            return (best,)
        low, high = np.maximum(best - spacing, low), np.minimum(best + spacing, high)


class TiltedCounts(Discrete):
    """A count law times positive factors, on a range, and normalised again."""

    _derived = ("_log_mass",)

    def __repr__(self) -> str:
        law, factors, lower, upper = self._values
        return f"Tilted({law!r} × likelihood)" if factors else f"{law!r}.truncate({lower}, {upper})"

    def _support(self) -> tuple[Real, Real]:
        return self._values[2], self._values[3]

    def _landmarks(self) -> Landmarks:
        law, factors, _, _ = self._values
        return sum((factor.landmarks for factor in factors), law._landmarks())

    def _log_kernel(self, at: Points) -> Real:
        law, factors, _, _ = self._values
        return reduce(times, (factor(at) for factor in factors), law._log_kernel(at))

    @cached_property
    def _log_mass(self) -> Real:
        return self._sum(None, (), *self._support())[0]

    def _log_density(self, at: Points) -> Real:
        return self._log_kernel(at) - self._log_mass
