"""From a signed effect to its size and back, and between a correlation and Cohen's f."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.continuous import Continuous, Tabulated
from exactbayes.distributions.transforms import Bijection
from exactbayes.numerics.arrays import Real
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.special.gamma import log_complement


def _negated(at: Points) -> Points:
    x, lower, from_lower, upper, to_upper, _ = at.parts()
    lower, upper = (None if bound is None else -bound for bound in (upper, lower))
    return Points(-x, lower=lower, from_lower=to_upper, upper=upper, to_upper=from_lower)


class Folded(Tabulated):
    """The law of |X|, where X has the law `law`."""

    def __init__(self, law: Continuous) -> None:
        self._store({"law": law})

    def _support(self) -> tuple[Real, Real]:
        lower, upper = self._values[0]._support()
        return np.maximum(np.maximum(lower, -upper), 0.0), np.maximum(-lower, upper)

    def _landmarks(self) -> Landmarks:
        return tuple(Landmark(np.abs(centre), width) for centre, width in self._values[0]._landmarks())

    def _log_kernel(self, at: Points) -> Real:
        (law,) = self._values
        return np.logaddexp(law._log_density_anywhere(at), law._log_density_anywhere(_negated(at)))


class Mirrored(Continuous):
    """The law of X or −X with even odds, where X is positive and has the law `law`."""

    def __init__(self, law: Continuous) -> None:
        self._store({"law": law})

    @property
    def proper(self) -> bool:
        return self._values[0].proper

    def _support(self) -> tuple[Real, Real]:
        upper = self._values[0]._support()[1]
        return -upper, upper

    def _landmarks(self) -> Landmarks:
        marks = self._values[0]._landmarks()
        # The last has no width, and marks the kink that there may be at zero.
        return *marks, *(Landmark(-centre, width) for centre, width in marks), Landmark(0.0, 0.0)

    def _log_density(self, at: Points) -> Real:
        return self._values[0]._log_density_anywhere(Points(np.maximum(np.abs(at.x), 1e-150))) - math.log(2)

    def _log_tail(self, at: Points, upper: Any) -> Real:
        log_outer = self._values[0]._log_tail_anywhere(Points(np.abs(at.x)), True) - math.log(2)
        return np.where((at.x > 0) == upper, log_outer, log_complement(log_outer))


def _correlation_of(f: Real) -> Points:
    size = np.minimum(np.abs(f), 1e150)
    norm = np.hypot(1.0, size)
    near, far = 1 / (norm * (norm + size)), 1 + size / norm
    gaps = np.where(f < 0, near, far), np.where(f < 0, far, near)
    return Points(np.copysign(size / norm, f), lower=-1.0, from_lower=gaps[0], upper=1.0, to_upper=gaps[1])


def _unexplained(r: Points) -> Real:
    """1 − r²."""
    return r.above(-1.0) * r.below(1.0)


class ToCorrelation(Bijection):
    """f / √(1 + f²)."""

    _range = (-math.inf, math.inf)

    def forward(self, at: Points) -> Real:
        return _correlation_of(at.x).x

    def inverse(self, at: Points) -> Points:
        return Points(at.x / np.sqrt(_unexplained(at)))

    def log_slope(self, at: Points) -> Real:
        return -3 * np.log(np.hypot(1.0, at.x))


class FromCorrelation(Bijection):
    """r / √(1 − r²)."""

    _range = (-1.0, 1.0)

    def forward(self, at: Points) -> Real:
        return at.x / np.sqrt(_unexplained(at))

    def inverse(self, at: Points) -> Points:
        return _correlation_of(at.x)

    def log_slope(self, at: Points) -> Real:
        return -1.5 * np.log(_unexplained(at))
