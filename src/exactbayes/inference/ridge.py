"""A costly function of two gamma rates, reduced to a function of one variable.

Whatever the mixing law and however many pairs are pooled, K meets the rates only through their product. So the
likelihood along one ridge gives it everywhere, and so it is with a Kibble-type prior. The ridge is interpolated once,
for all nodes of a double integral.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from exactbayes.distributions.base import Factor
from exactbayes.distributions.batched import batch_shape_of, fill_gaps
from exactbayes.distributions.joint import Coordinates
from exactbayes.inference.likelihood import Likelihood
from exactbayes.numerics.arrays import Floats, Real
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.interpolation import Interpolant

_WIDTHS, _LONGEST = 40.0, 30.0
# The interpolant's error is relative, so the logarithm is moved this far below zero at the centre.
_DEPTH = 10.0


class Totals(NamedTuple):
    """Describes the average over K of Π rate_i^(shape_i + K) exp(−sum_i rate_i), with about these moments of K."""

    shapes: tuple[Real, ...]
    sums: tuple[Real, ...]
    mean: Real
    variance: Real

    def landmarks(self) -> tuple[tuple[Landmark], ...]:
        raised = (shape + np.maximum(self.mean, 0.0) for shape in self.shapes)
        return tuple((Landmark(n / x, np.sqrt(n + self.variance) / x),) for n, x in zip(raised, self.sums, strict=True))

    def factor(self, log: Callable[[Coordinates], Real], interpolated: bool = True) -> Factor:
        """`log` is the exact logarithm of that average, up to a constant. A batch is not interpolated."""
        return Factor(_Ridge(log, self) if interpolated and not batch_shape_of(log) else log, self.landmarks())


def totals_of(likelihood: Likelihood) -> Totals:
    """For one pair or pooled pairs from `BivariateGamma`."""
    design, data = likelihood.observations._values
    (mean, sd), total = design._mixing()._landmarks()[0], likelihood.total
    return Totals(tuple(map(total, design._values[:2])), tuple(map(total, data)), total(mean), total(sd * sd))


def _along(log: Callable[[Coordinates], Real], centres: Floats, level: float, u: Floats) -> Floats:
    return np.array([log(tuple(Points(centre * np.exp(u)) for centre in centres)) - level])


class _Ridge:
    """The ridge is the centres of the landmarks, times e^u."""

    def __init__(self, log: Callable[[Coordinates], Real], totals: Totals) -> None:
        self._log, self._totals = log, totals
        self._centres, widths = np.array(totals.landmarks())[:, 0].T
        self._reach = min(_WIDTHS * max(widths / self._centres), _LONGEST)

    @cached_property
    def _interpolant(self) -> tuple[Interpolant, float]:
        level = _along(self._log, self._centres, -_DEPTH, np.zeros(1)).item()
        return Interpolant.fit(partial(_along, self._log, self._centres, level), -self._reach, self._reach), level

    def __call__(self, at: Coordinates) -> Real:
        first, second = (np.log(point.x / centre) for point, centre in zip(at, self._centres, strict=True))
        u, aside, (interpolant, level) = (first + second) / 2, (first - second) / 2, self._interpolant
        near = np.abs(u) < self._reach
        on_ridge = interpolant(np.where(near, u, 0.0).ravel()).reshape(np.shape(u))
        (y1, y2), (shape1, shape2) = self._centres * self._totals.sums, self._totals.shapes
        fall = np.exp(u) * (y1 * np.expm1(aside) + y2 * np.expm1(-aside)) - (shape1 - shape2) * aside
        return fill_gaps(np.where(near, on_ridge - fall + level, np.nan), self._log, at)
