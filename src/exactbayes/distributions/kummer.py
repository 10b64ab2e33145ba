"""The Kummer law of type II."""

from __future__ import annotations

import math

import numpy as np

from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.continuous import Tabulated
from exactbayes.distributions.domains import POSITIVE, REAL
from exactbayes.numerics.arrays import Real
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.numerics.caching import cached_property
from exactbayes.special.tricomi import Integrand


class KummerII(Tabulated):
    """Density proportional to y^(a − 1) (1 + y)^(−a − b) exp(−c y), where y = x / scale: the paper's K2.

    It is a beta prime law with an exponential tail, so b may have either sign. b = −a gives a gamma.
    """

    domains = {"a": POSITIVE, "b": REAL, "c": POSITIVE, "scale": POSITIVE}

    def __init__(self, a: Real, b: Real, c: Real, scale: Real = 1.0) -> None:
        super().__init__(a=a, b=b, c=c, scale=scale)

    def _integrand(self) -> Integrand:
        a, b, c, _ = self._values
        return Integrand(a, -b, c)

    @cached_property
    def _peak(self) -> tuple[Real, Real]:
        return self._integrand().peak()

    def _support(self) -> tuple[Real, Real]:
        return 0.0, math.inf

    def _landmarks(self) -> Landmarks:
        peak, sharpness = self._peak
        centre = peak * self._values[3]
        return (Landmark(centre, centre / np.sqrt(sharpness + 0.5)),)

    def _log_kernel(self, at: Points) -> Real:
        return self._integrand().log_ratio(self._peak[0], at.x / self._values[3]) - at.log
