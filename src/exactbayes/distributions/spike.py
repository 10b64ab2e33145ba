"""A point mass at zero beside a continuous law."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from exactbayes.distributions.base import Factor, Landmarks, Univariate
from exactbayes.distributions.continuous import Continuous
from exactbayes.distributions.domains import PROBABILITY
from exactbayes.distributions.elementary import Normal
from exactbayes.distributions.finite import signed_sum
from exactbayes.distributions.scipy_laws import as_law
from exactbayes.errors import DomainError, require
from exactbayes.numerics.arrays import Real, Shape, quiet
from exactbayes.numerics.axis import Points
from exactbayes.numerics.quadrature import Signed, times

_ZERO = Points(np.float64(0.0))


class SpikeAndSlab(Univariate):
    """Exactly zero with probability `p_null`, and otherwise drawn from `slab`. Its posterior is another."""

    example = (0.3, Normal(1.0, 2.0))

    @quiet
    def __init__(self, p_null: Real, slab: Any) -> None:
        p_null, slab = PROBABILITY.check("SpikeAndSlab", "p_null", p_null), as_law(slab, "slab")
        if not isinstance(slab, Continuous) or not slab.proper:
            raise DomainError(f"SpikeAndSlab needs a proper, continuous slab, got {slab!r:.80}.")
        self._store(self._arranged(slab, np.log(p_null), np.log1p(-p_null)) | {"p_null": p_null})

    @staticmethod
    def _arranged(slab: Any, log_spike: Real, log_slab: Real) -> dict[str, Any]:
        """The fields for unnormalised weights. Logarithms are kept, since more data may revive a tiny weight."""
        log_odds = log_slab - log_spike
        log_weights = -np.logaddexp(0.0, log_odds), -np.logaddexp(0.0, -log_odds)
        log_mass = np.logaddexp(log_spike, log_slab)
        return {"p_null": np.exp(log_weights[0]), "slab": slab, "_log_weights": log_weights, "_log_total": log_mass}

    @property
    def p_null(self) -> Real:
        return self._result(self._values[0])

    @property
    def slab(self) -> Any:
        """The law given that the value is not zero."""
        return self._values[1]

    @property
    def _log_mass(self) -> Real:
        return self._values[3]

    def _reweighted(self, slab: Any, log_at_zero: Real, log_over_slab: Real) -> SpikeAndSlab:
        _, _, (log_spike, log_slab), log_mass = self._values
        weights = times(log_spike, log_at_zero) + log_mass, times(log_slab, log_over_slab) + log_mass
        return self._of(**self._arranged(slab, *weights))

    def _tilted(self, factor: Factor) -> SpikeAndSlab:
        slab = self.slab._tilted(factor)
        return self._reweighted(slab, factor(_ZERO), slab._log_mass - self.slab._log_mass)

    @quiet
    def truncate(self, lower: Real = -math.inf, upper: Real = math.inf) -> SpikeAndSlab:
        slab = self.slab.truncate(lower, upper)
        log_at_zero = np.where(np.less_equal(lower, 0) & np.greater_equal(upper, 0), 0.0, -np.inf)
        kept = self._reweighted(slab, log_at_zero, slab._log_mass - self.slab._log_mass)
        require(kept._log_mass > -np.inf, "truncate needs a range of positive mass", lower=lower, upper=upper)
        return kept

    @quiet
    def logpdf(self, x: Real) -> Real:
        """Of the continuous part, whose integral is 1 − `p_null`."""
        at = self._checked("logpdf", x)
        return self._result(times(self._values[2][1], self.slab._log_density_anywhere(at)), at.x)

    def pdf(self, x: Real) -> Real:
        """Of the continuous part, whose integral is 1 − `p_null`."""
        return self._result(np.exp(log_density := self.logpdf(x)), log_density)

    def _support(self) -> tuple[Real, Real]:
        lower, upper = self.slab._support()
        return np.minimum(lower, 0.0), np.maximum(upper, 0.0)

    def _landmarks(self) -> Landmarks:
        return self.slab._landmarks()

    def _integral(self, function: Callable[[Points], Signed], landmarks: Landmarks = ()) -> Signed:
        log_spike, log_slab = self._values[2]
        (at_zero, zero_sign), (over_slab, slab_sign) = function(_ZERO), self.slab._integral(function, landmarks)
        logs = np.broadcast_arrays(times(log_spike, at_zero), times(log_slab, over_slab))
        signs = np.broadcast_arrays(*(1.0 if sign is None else sign for sign in (zero_sign, slab_sign)))
        return signed_sum(np.stack(logs, axis=-1), np.stack(signs, axis=-1))

    def _moments(self) -> tuple[Real, Real]:
        (mean, variance), p_slab = self.slab._moments(), np.exp(self._values[2][1])
        spread = np.where(variance < np.inf, variance + self._values[0] * mean * mean, np.inf)
        return np.where(p_slab > 0, p_slab * mean, 0.0), np.where(p_slab > 0, p_slab * spread, 0.0)

    def _log_tail_anywhere(self, at: Points, upper: Any) -> Real:
        log_spike, log_slab = self._values[2]
        spike = np.where((at.x < 0) == upper, log_spike, -np.inf)
        return np.logaddexp(spike, log_slab + self.slab._log_tail_anywhere(at, upper))

    def _slab_point(self, share: Real, upper: Any) -> Real:
        return self.slab._point_with_tail(np.clip(np.nan_to_num(share), 0.0, 1.0), upper)

    def _quantile(self, log_p: Real, upper: Any) -> Real:
        p, p_null, p_slab = np.exp(log_p), self._values[0], np.exp(self._values[2][1])
        before_zero = p_slab * np.exp(self.slab._log_tail_anywhere(_ZERO, upper))
        on_spike = (before_zero <= p) & (p <= before_zero + p_null)
        share = np.where(on_spike, 0.5, np.where(p < before_zero, p, p - p_null) / p_slab)
        return np.where(on_spike, 0.0, self._slab_point(share, upper))

    def _mode(self) -> Real:
        return np.where(self._values[0] > 0, 0.0, self.slab._mode())

    def _shortest_interval(self, level: Real) -> tuple[Real, Real]:
        slab, p_slab = self.slab, np.exp(self._values[2][1])
        alone, beside_spike = level / p_slab, (level - self._values[0]) / p_slab
        without_spike = slab._shortest_interval(np.where(alone < 1, alone, 0.5))
        # With the spike, the slab's own shortest interval slides just far enough to reach zero.
        lower, upper = slab._shortest_interval(np.where(beside_spike > 0, beside_spike, 0.5))
        sides = (False, True)
        stop, start = (self._slab_point(np.exp(slab._log_tail_anywhere(_ZERO, s)) + beside_spike, s) for s in sides)
        slid = np.where(upper < 0, start, np.minimum(lower, 0)), np.where(lower > 0, stop, np.maximum(upper, 0))
        lower, upper = (np.where(beside_spike > 0, end, 0.0) for end in slid)
        shorter = (alone < 1) & (without_spike[1] - without_spike[0] < upper - lower)
        return np.where(shorter, without_spike[0], lower), np.where(shorter, without_spike[1], upper)

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        return np.where(rng.random(shape) < self._values[0], 0.0, self.slab._sample(rng, shape))
