"""The posterior of a mixed gamma pair under a McKay prior, with each marginal density as one compiled sum."""

from __future__ import annotations

import math
from typing import Any

from exactbayes.distributions.base import Landmarks, Univariate
from exactbayes.distributions.batched import fill_gaps
from exactbayes.distributions.continuous import Tabulated
from exactbayes.distributions.joint_laws.quadrature import TiltedJoint
from exactbayes.numerics.arrays import Real
from exactbayes.numerics.axis import Points
from exactbayes.special.ordered_sums import log_sum_for_larger, log_sum_for_smaller


class OrderedPosterior(TiltedJoint):
    """Beside the prior and the likelihood, it holds the terms of (4.38).

    They are the component at k = 0, the log of its weight, and the series of g(k) (x₁x₂)^k / ((ν₁)_k (ν₂)_k).
    """

    def _marginal(self, index: int) -> Univariate:
        return _Marginal._of(index=index, **self._fields)


def _nested_log_kernel(index: int, law: Any, factors: Any, at: Points) -> Real:
    return TiltedJoint._of(law=law, _factors=factors)._marginal(index)._log_kernel(at)


class _Marginal(Tabulated):
    def __repr__(self) -> str:
        return f"Tilted({self._values[1]!r} × likelihood).marginal({self._values[0]})"

    def _support(self) -> tuple[Real, Real]:
        return 0.0, math.inf

    def _landmarks(self) -> Landmarks:
        index, _, (likelihood,), first, _, _ = self._values
        return likelihood.landmarks[index] + first._marginals[index]._landmarks()

    def _log_kernel(self, at: Points) -> Real:
        index, law, factors, first, log_weight, weights = self._values
        (g1, g2, g3, g4, g5), z = first._gammas, at.x
        if index:
            log_density = first._marginals[1]._log_density(at)
            log_sum = log_sum_for_larger(weights._replace(z=weights.z * z * z), g1, g2, g5 * z)
        else:
            log_density, mean = first._given_first(at)
            log_sum = log_sum_for_smaller(weights._replace(z=weights.z * z / g3), g2, g4 - 1, g3 * z, g3 * mean)
        return fill_gaps(log_weight + log_density + log_sum, _nested_log_kernel, index, law, factors, at)
