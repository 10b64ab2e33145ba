"""Quantiles of a mixture whose components change slowly with k, from one fixed rule for its mixing law."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from exactbayes.distributions.batched import CHUNK, batch_shape_of, fill_gaps, trailing
from exactbayes.distributions.continuous import Continuous
from exactbayes.distributions.mixtures.base import ContinuousMixture
from exactbayes.numerics.arrays import Floats, Indices, Real, flatten
from exactbayes.numerics.axis import Points
from exactbayes.numerics.roots import solve_increasing

# One Newton step from a miss this small leaves about its square.
_CLOSE = 1e-6
_LOG_LEAST_SHARE = math.log(1e-10)
_LOG_LEAST_TAIL = math.log(1e-5)


class SmoothMixture(ContinuousMixture):
    """Newton's steps run on the nodes that resolve the mixing law. One adaptive integral checks and corrects them.

    k is positive, and the components share one support.
    """

    def _quantile(self, log_p: Real, upper: Any) -> Real:
        mixing, size = self.mixing, math.prod(batch_shape_of((self, log_p, upper)))
        if not (isinstance(mixing, Continuous) and 0 < size <= 4 * CHUNK and np.min(log_p) > _LOG_LEAST_TAIL):
            return super()._quantile(log_p, upper)
        at, density = self._solve_on_nodes(log_p, upper)
        miss = self._log_tail(at, upper) - log_p
        step = miss * (2.0 * upper - 1) * np.exp(log_p) / density
        return fill_gaps(
            np.where(abs(miss) < _CLOSE, at.x + step, np.nan), ContinuousMixture._quantile, self, log_p, upper
        )

    def _solve_on_nodes(self, log_p: Real, upper: Any) -> tuple[Points, Real]:
        """The quantile by the rule, and the density near it."""
        (family, mixing), shape = self._parts(), batch_shape_of((self, log_p, upper))
        k, weights = (part.reshape(*mixing.batch_shape, -1) for part in mixing._table.rule(_LOG_LEAST_SHARE))
        usual = family(Points(np.exp((weights * np.log(k)).sum(axis=-1))))
        axis, density = usual._axis(), np.empty(shape)
        u = flatten(axis.coordinate(Points(usual._quantile(log_p, upper))), shape).copy()
        by_node, side = trailing((family, upper))
        laws = by_node(Points(k))

        def mismatch(rows: Indices, moved: Floats) -> tuple[Floats, Floats]:
            u[rows] = moved
            at, log_jacobian = axis.points(u.reshape(shape))
            each = trailing(at)
            tail = np.vecdot(weights, np.exp(laws._log_tail(each, side)))
            density[...] = np.vecdot(weights, np.exp(laws._log_density(each)))
            excess, slope = (np.log(tail) - log_p) * (1.0 - 2 * upper), density * np.exp(log_jacobian) / tail
            return np.ravel(excess)[rows], np.ravel(slope)[rows]

        return axis.points(solve_increasing(mismatch, u.copy()).reshape(shape))[0], density
