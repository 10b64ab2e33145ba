"""Quantiles of a mixture whose components change slowly with k, from one fixed rule for its mixing law."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from exactbayes.distributions.base import Factor, Landmarks
from exactbayes.distributions.batched import CHUNK, Bound, fill_gaps
from exactbayes.distributions.continuous import Continuous
from exactbayes.distributions.finite import Finite
from exactbayes.distributions.mixture import ContinuousMixture
from exactbayes.numerics.arrays import Real
from exactbayes.numerics.axis import Points

# One Newton step from a miss this small leaves about its square.
_CLOSE = 1e-6
_LOG_LEAST_SHARE = math.log(1e-10)


class _OnNodes(ContinuousMixture):
    """A mixture whose mixing law is replaced by quadrature nodes. It keeps its support and its landmarks."""

    def _support(self) -> tuple[Real, Real]:
        return self._values[2]

    def _landmarks(self) -> Landmarks:
        return self._values[3]

    def _average(self, log: Callable[..., Real], at: Any, *more: Any) -> Real:
        family, nodes = self._parts()
        return nodes._log_expectation(Factor(Bound(log, family, at, *more)))


class SmoothMixture(ContinuousMixture):
    """Newton's steps run on the nodes that resolve the mixing law. One adaptive integral checks and corrects them."""

    def _quantile(self, log_p: Real, upper: Any) -> Real:
        component, mixing = self._values
        if not isinstance(mixing, Continuous) or not 0 < math.prod(mixing.batch_shape) <= CHUNK:
            return super()._quantile(log_p, upper)
        k, log_weights = (part.reshape(*mixing.batch_shape, -1) for part in mixing._table.rule(_LOG_LEAST_SHARE))
        nodes = Finite._of(**Finite._arranged(k, log_weights))
        rough = _OnNodes._of(component=component, mixing=nodes, _ends=self._support(), _marks=self._landmarks()[:1])
        at = Points(rough._quantile(log_p, upper))
        miss = self._log_tail_anywhere(at, upper) - log_p
        step = miss * (2.0 * upper - 1) * np.exp(log_p - rough._log_density_anywhere(at))
        corrected = np.where(abs(miss) < _CLOSE, at.x + step, np.nan)
        return fill_gaps(corrected, ContinuousMixture._quantile, self, log_p, upper)
