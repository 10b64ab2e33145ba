"""The predictive of a t, F or χ² as in equation (3.5), for any belief: a ladder, mixed by the law of its count.

That law comes from the nodes of the belief's own table, so no quantile needs a nested integral. Far tails, and
designs that the nodes do not resolve, are left to adaptive quadrature.
"""

from __future__ import annotations

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.batched import CHUNK, _Opaque, batch_shape_of, fill_gaps, flat, row_numbers, take
from exactbayes.distributions.continuous import Continuous
from exactbayes.distributions.spike import SpikeAndSlab
from exactbayes.inference.predictive import ContinuousPredictive
from exactbayes.numerics.arrays import Floats, Real, flatten
from exactbayes.numerics.axis import Points
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.chebyshev import ORDER, WEIGHTS
from exactbayes.numerics.parallel import evaluate
from exactbayes.special.ladder.counted import LARGEST_MEAN, average_counts, sum_ladders

_ACCURACY = 2e-10
_ROUNDING = 3e-14
_NEGLIGIBLE = 1e-16


class Counting(NamedTuple):
    """|X|^power / scale is Gamma(shape + K) over Gamma(other), and K is Poisson with mean exposure × |θ|^power.

    The power is 2 for a signed statistic and otherwise 1. If `other` is infinite there is no denominator.
    """

    shape: Real
    other: Real
    scale: Real
    exposure: Real
    power: int = 1

    def per_observation(self, n: Real) -> Counting:
        return self._replace(exposure=self.exposure * n)

    def inflation(self, sd: Real) -> Real:
        """The factor by which normal noise in the effect multiplies |X|^power and divides the count's mean."""
        return 1 + sd * sd * self.exposure / self.shape


def slab_of(belief: Any) -> Any:
    return belief.slab if isinstance(belief, SpikeAndSlab) else belief


def _count_law(counting: Counting, belief: Any, shape: tuple[int, ...]) -> tuple[Any, Floats]:
    """The weights and lengths for `sum_ladders` of each member of a batch, and the absolute error of its tails."""
    slab, size = slab_of(belief), math.prod(shape)
    rows, u, masses = slab._table._whole.masses()
    values = slab._table.axis(rows).points(u)[0].x
    (seen,) = np.nonzero(masses.max(axis=1) > _NEGLIGIBLE)

    # Members may share a belief, so each gets its own list of that belief's panels.
    starts = np.searchsorted(rows[seen, 0], np.arange(slab._table.size + 1))
    own = flatten(row_numbers(slab.batch_shape), shape).astype(np.intp)
    counts = np.diff(starts)[own]
    owners = np.repeat(np.arange(size), counts)
    panels = seen[np.arange(len(owners)) + (starts[own] - np.cumsum(counts) + counts)[owners]]
    roots = values[panels] if counting.power == 2 else np.sqrt(values[panels])
    roots *= np.sqrt(flatten(counting.exposure, shape))[owners, None]
    masses = masses[panels]
    dropped = (masses < _NEGLIGIBLE) | (roots * roots > LARGEST_MEAN)
    roots[dropped] = masses[dropped] = 0.0
    reach = np.abs(roots).max(axis=1)

    terms, lengths = (reach * (reach + 8) + 20).astype(np.intp), np.ones(size, np.intp)
    np.maximum.at(lengths, owners, terms)
    weights = np.zeros((size, counting.power, lengths.max()))
    errors = np.abs(1 - np.bincount(owners, masses @ WEIGHTS, size))
    average_counts(roots, masses, owners, terms, weights, errors, np.empty((2, ORDER)))
    if slab is not belief:
        p_null, p_slab = (flatten(np.exp(log_weight), shape) for log_weight in belief._values[2])
        weights *= p_slab[:, None, None]
        weights[:, 0, 0] += p_null
        errors *= p_slab
    return (weights, lengths), errors + _ROUNDING


class _Counted(Continuous):
    """A predictive from the law of its count. Its tails are within `error` of the truth."""

    def _support(self) -> tuple[Real, Real]:
        return -math.inf if self._values[0].power == 2 else 0.0, math.inf

    def _landmarks(self) -> Landmarks:
        return self._values[1]

    @property
    def error(self) -> Real:
        return self._values[2]

    def _sums(self, at: Points) -> Floats:
        """The tail beyond x on its own side, the density of log |X|, and a bound on the latter for any count."""
        (shape, other, scale, _, power), _, _, law, row = self._values
        odds = np.minimum(np.abs(at.x) ** power / scale, 1e300)
        rest = np.where(other < np.inf, 1 / (1 + odds), 1.0)
        sums = evaluate(
            partial(sum_ladders, *law.content),
            row,
            shape,
            other,
            odds * rest,
            rest,
            np.where(at.x > 0, 1.0, -1.0),
            outputs=3,
        )
        sums[0] /= power
        return sums

    def _log_density(self, at: Points) -> Real:
        return np.log(self._sums(at)[1] / np.abs(at.x))

    def _log_tail(self, at: Points, upper: Any) -> Real:
        outer = self._sums(at)[0]
        # Below the error a tail is noise, whose slope would mislead the search for a quantile.
        return np.log(np.clip(np.where((at.x > 0) == upper, outer, 1 - outer), self.error, 1.0))


class CountedPredictive(ContinuousPredictive):
    """For a model that has a `_counting`."""

    _derived = ("_counted",)

    @cached_property
    def _counted(self) -> _Counted | None:
        (model, belief, _), shape = self._values, self.batch_shape
        if not 0 < math.prod(shape) <= 2 * CHUNK:
            return None
        counting = model._counting()
        law, errors = _count_law(counting, belief, shape)
        marks, errors, rows = self._landmarks(), errors.reshape(shape)[()], row_numbers(shape)
        return _Counted._of(counting=counting, landmarks=marks, error=errors, law=_Opaque(law), row=rows)

    def _log_density(self, at: Points) -> Real:
        if self._counted is None:
            return super()._log_density(at)
        _, density, largest = self._counted._sums(at)
        resolved = (self._counted.error * largest < _ACCURACY * density) & (density > 1e-250)
        log_density = np.where(resolved, np.log(density / np.abs(at.x)), np.nan)
        return fill_gaps(log_density, ContinuousPredictive._log_density, self, at)

    def _log_tail(self, at: Points, upper: Any) -> Real:
        if self._counted is None:
            return super()._log_tail(at, upper)
        log_tail = self._counted._log_tail(at, upper)
        log_tail = np.where(self._counted.error < _ACCURACY * np.exp(log_tail), log_tail, np.nan)
        return fill_gaps(log_tail, ContinuousPredictive._log_tail, self, at, upper)

    def _quantile(self, log_p: Real, upper: Any) -> Real:
        if self._counted is None:
            return super()._quantile(log_p, upper)
        shape = batch_shape_of((self, log_p, upper))
        quantiles = np.full(shape, np.nan)
        resolved = np.flatnonzero(np.broadcast_to(self._counted.error < _ACCURACY * np.exp(log_p), shape))
        if resolved.size:
            quantiles.flat[resolved] = _Counted._quantile(*take(flat((self._counted, log_p, upper), shape), resolved))
        return fill_gaps(quantiles[()], ContinuousPredictive._quantile, self, log_p, upper)
