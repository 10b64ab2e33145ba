"""A costly function of two gamma rates, reduced to a function of one variable.

Whatever the mixing law and however many pairs are pooled, K meets the rates only through their product. So the
likelihood along one ridge gives it everywhere, and so it is with a Kibble-type prior. The ridge is interpolated once,
for all nodes of a double integral.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from exactbayes.distributions.base import Factor
from exactbayes.distributions.batched import Bound, batch_shape_of, fill_gaps, flat, row_numbers, take
from exactbayes.distributions.joint_laws.base import Coordinates
from exactbayes.inference.likelihood import Likelihood
from exactbayes.numerics.arrays import Floats, Real
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.numerics.interpolation import Interpolant

_LOWEST, _HIGHEST = -100.0, 12.0


class Totals(NamedTuple):
    """Describes the average over K of Π rate_i^(shape_i + K) exp(−sum_i rate_i), with about these moments of K."""

    shapes: tuple[Real, ...]
    sums: tuple[Real, ...]
    mean: Real
    variance: Real

    def landmarks(self) -> tuple[tuple[Landmark], ...]:
        raised = (shape + np.maximum(self.mean, 0.0) for shape in self.shapes)
        return tuple((Landmark(n / x, np.sqrt(n + self.variance) / x),) for n, x in zip(raised, self.sums, strict=True))

    def factor(self, log: Callable[[Coordinates], Real]) -> Factor:
        """`log` is the exact logarithm of that average, up to a constant."""
        shape = batch_shape_of((log, self))
        return Factor(Bound(_by_ridges, _Problems(flat((log, self), shape)), row_numbers(shape)), self.landmarks())


def totals_of(likelihood: Likelihood) -> Totals:
    """For one pair or pooled pairs from `BivariateGamma`."""
    design, data = likelihood.observations._values
    (mean, sd), total = design._mixing()._landmarks()[0], likelihood.total
    return Totals(tuple(map(total, design._values[:2])), tuple(map(total, data)), total(mean), total(sd * sd))


def _along(log: Callable[[Coordinates], Real], centres: Floats, u: Floats) -> Floats:
    return np.array([log(tuple(Points(centre * np.exp(u)) for centre in centres))])


class _Ridge:
    """The ridge is the centres of the landmarks, times e^u."""

    def __init__(self, log: Callable[[Coordinates], Real], totals: Totals) -> None:
        self._log, self._totals = log, totals
        self._centres = np.array([landmark.centre for (landmark,) in totals.landmarks()])
        self._interpolant = Interpolant.fit(partial(_along, log, self._centres), _LOWEST, _HIGHEST, logarithms=True)

    def __call__(self, first: Real, second: Real) -> Real:
        log_first, log_second = np.log(first / self._centres[0]), np.log(second / self._centres[1])
        u, aside = (log_first + log_second) / 2, (log_first - log_second) / 2
        near = (u > _LOWEST) & (u < _HIGHEST)
        on_ridge = self._interpolant(np.where(near, u, 0.0).ravel()).reshape(np.shape(u))
        (y1, y2), (shape1, shape2) = self._centres * self._totals.sums, self._totals.shapes
        fall = np.exp(u) * (y1 * np.expm1(aside) + y2 * np.expm1(-aside)) - (shape1 - shape2) * aside
        log = np.where(near, on_ridge - fall, np.nan)
        return fill_gaps(log, self._log, (Points(first), Points(second)))


class _Problems:
    """A flat batch of functions with their totals, which indexing must leave alone."""

    def __init__(self, problems: tuple[Callable[[Coordinates], Real], Totals]) -> None:
        self.all = problems


@lru_cache(maxsize=64)
def _ridge(problems: _Problems, row: int) -> _Ridge:
    """Quadrature works through a batch a few rows at a time, so a few ridges are all that it needs at once."""
    return _Ridge(*take(problems.all, row))


def _by_ridges(problems: _Problems, rows: Any, at: Coordinates) -> Real:
    if not np.ndim(rows):
        return _ridge(problems, int(rows))(at[0].x, at[1].x)
    rows, first, second = np.broadcast_arrays(rows, at[0].x, at[1].x)
    log, order = np.empty(rows.shape), np.argsort(rows, axis=None, kind="stable")
    distinct, starts = np.unique(rows.flat[order], return_index=True)
    for row, places in zip(distinct, np.split(order, starts[1:]), strict=False):
        log.flat[places] = _ridge(problems, int(row))(first.flat[places], second.flat[places])
    return log
