"""Tails and quantiles of one costly law at very many points, through checked polynomials.

Both are monotone, so no feature can hide between the nodes, as a narrow peak of a density could.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from exactbayes.numerics.arrays import Floats
from exactbayes.numerics.axis import Points
from exactbayes.numerics.interpolation import interpolated

if TYPE_CHECKING:
    from exactbayes.distributions.continuous import Continuous


def log_tails(law: Continuous, x: Floats, upper: bool) -> Floats:
    axis = law._axis()

    def exact(u: Floats) -> Floats:
        return law._log_tail_anywhere(axis.points(u)[0], upper)[None]

    return interpolated(exact, axis.coordinate(Points(x.ravel())), logarithms=True).reshape(x.shape)


def quantiles(law: Continuous, log_p: Floats, upper: Any) -> Floats:
    def exact(log_odds: Floats) -> Floats:
        return law._quantile(-np.logaddexp(0.0, np.abs(log_odds)), log_odds > 0)[None]

    log_odds = (log_p - np.log1p(-np.exp(log_p))) * (1.0 - 2 * upper)
    return interpolated(exact, log_odds.ravel()).reshape(log_odds.shape)
