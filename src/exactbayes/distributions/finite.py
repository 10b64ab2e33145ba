"""Laws with a few listed values."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from exactbayes.distributions.base import Factor, Landmarks, Univariate, offset
from exactbayes.distributions.batched import Bound, Vectors, batch_shape_of, trailing
from exactbayes.distributions.discrete import Discrete
from exactbayes.distributions.domains import EXTENDED_REAL, NON_NEGATIVE, REAL
from exactbayes.errors import DomainError, require
from exactbayes.numerics.arrays import Floats, Real, Shape, common_shape, quiet
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.numerics.quadrature import Signed, times


def signed_sum(log_sizes: Floats, signs: Real = None) -> Signed:
    """The sum along the last axis, from and to the log scale."""
    unit = log_sizes.max(axis=-1, keepdims=True)
    unit = np.where(np.isfinite(unit), unit, 0.0)
    terms = np.exp(log_sizes - unit)
    total = (terms if signs is None else np.where(terms > 0, terms * signs, 0.0)).sum(axis=-1)
    return unit[..., 0] + np.log(np.abs(total)), np.sign(total)


class Finite(Discrete):
    """Takes each of `values` with probability proportional to its entry in `weights`, along their last axis."""

    example = ([1.0, 25.0, 4.5], [0.7, 0.1, 0.2])

    @quiet
    def __init__(self, values: Real, weights: Real) -> None:
        values, weights = REAL.check("Finite", "values", values), NON_NEGATIVE.check("Finite", "weights", weights)
        if not (values.ndim and weights.ndim and values.shape[-1] == weights.shape[-1] > 0):
            raise DomainError(f"Finite needs one weight for each value, got shapes {values.shape} and {weights.shape}.")
        common_shape(values.shape, weights.shape)
        total = weights.sum(axis=-1)
        require(total > 0, "Finite needs a positive weight", total=total)
        self._store(self._arranged(values, np.log(weights / total[..., None])))

    @staticmethod
    def _arranged(values: Floats, log_weights: Floats) -> dict[str, Any]:
        """The fields for unnormalised weights. Logarithms are kept, since a tilt may revive a tiny weight."""
        values, log_weights = np.broadcast_arrays(values, log_weights)
        log_mass = signed_sum(log_weights)[0]
        log_weights = log_weights - log_mass[..., None]
        arrays = {"values": values, "weights": np.exp(log_weights), "_log_weights": log_weights}
        return {name: Vectors(array) for name, array in arrays.items()} | {"_log_total": log_mass[()]}

    @property
    def _atoms(self) -> tuple[Floats, Floats]:
        return self._values[0].array, self._values[2].array

    @property
    def _log_mass(self) -> Real:
        return self._values[3]

    def _reweighted(self, log_factor: Real) -> Finite:
        values, log_weights = self._atoms
        return self._of(**self._arranged(values, times(log_weights, log_factor) + trailing(self._log_mass)))

    @quiet
    def truncate(self, lower: Real = -math.inf, upper: Real = math.inf) -> Finite:
        lower, upper = EXTENDED_REAL.check("truncate", "lower", lower), EXTENDED_REAL.check("truncate", "upper", upper)
        values = self._atoms[0]
        kept = self._reweighted(np.log((values >= trailing(lower)) & (values <= trailing(upper)), dtype=np.float64))
        require(kept._log_mass > -np.inf, "truncate needs a range that holds a value", lower=lower, upper=upper)
        return kept

    def _tilted(self, factor: Factor) -> Finite:
        return self._reweighted(trailing(factor)(Points(self._atoms[0])))

    def _support(self) -> tuple[Real, Real]:
        values, log_weights = self._atoms
        possible = log_weights > -np.inf
        return np.where(possible, values, np.inf).min(axis=-1), np.where(possible, values, -np.inf).max(axis=-1)

    def _landmarks(self) -> Landmarks:
        return tuple(Landmark(value[()], 0.0) for value in np.moveaxis(self._atoms[0], -1, 0))

    def _integral(self, function: Callable[[Points], Signed], landmarks: Landmarks = ()) -> Signed:
        values, log_weights = self._atoms
        log_sizes, signs = trailing(function)(Points(values))
        return signed_sum(times(log_weights, log_sizes), signs)

    def _moments(self) -> tuple[Real, Real]:
        # From the heaviest value, so that rounding in the mean does not pass for variance.
        values, log_weights = self._atoms
        centre = np.take_along_axis(values, log_weights.argmax(axis=-1)[..., None], -1)[..., 0][()]
        mean, variance = self._moments_of(Bound(offset, centre))
        return centre + mean, variance

    def _log_probability(self, chosen: Any) -> Real:
        return signed_sum(np.where(chosen, self._atoms[1], -np.inf))[0]

    def _log_density(self, at: Points) -> Real:
        return self._log_probability(self._atoms[0] == trailing(at.x))

    def _log_tail(self, at: Points, upper: Any) -> Real:
        return self._log_probability((self._atoms[0] > trailing(at.x)) == trailing(upper))

    _log_density_anywhere = _log_density
    _log_tail_anywhere = _log_tail

    def _sorted(self) -> tuple[Floats, Floats]:
        values, log_weights = self._atoms
        order = np.argsort(values, axis=-1)
        return np.take_along_axis(values, order, -1), np.take_along_axis(log_weights, order, -1)

    def _quantile(self, log_p: Real, upper: Any) -> Real:
        (values, log_weights), log_p = self._sorted(), trailing(log_p)
        up_to = np.logaddexp.accumulate(log_weights, axis=-1)
        from_here = np.logaddexp.accumulate(log_weights[..., ::-1], axis=-1)[..., ::-1]
        lowest = np.where(up_to >= log_p * (1 + 1e-12), values, np.inf).min(axis=-1)
        return np.where(upper, np.where(from_here > log_p * (1 - 1e-12), values, -np.inf).max(axis=-1), lowest)

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        return Univariate._sample(self, rng, shape)

    def _mode(self) -> Real:
        values = self._atoms[0]
        best = np.argmax(trailing(self)._log_density(Points(values)), axis=-1)
        return np.take_along_axis(values, best[..., None], -1)[..., 0]

    def _shortest_interval(self, level: Real) -> tuple[Real, Real]:
        shape = batch_shape_of((self, level))
        values, log_weights = (np.broadcast_to(part, (*shape, part.shape[-1])) for part in self._sorted())
        up_to = np.cumsum(np.exp(log_weights), axis=-1)
        held = up_to[..., None, :] - (up_to - np.exp(log_weights))[..., None]
        ends = np.where(held >= trailing(trailing(level)) - 1e-14, values[..., None, :], np.inf).min(axis=-1)
        best = np.argmin(ends - values, axis=-1)[..., None]
        return np.take_along_axis(values, best, -1)[..., 0], np.take_along_axis(ends, best, -1)[..., 0]
