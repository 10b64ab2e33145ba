"""The normal variance mixtures that have closed forms, and the variance behind the logistic law."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.continuous import Tabulated
from exactbayes.distributions.elementary import Symmetric
from exactbayes.distributions.gamma_beta import Gamma
from exactbayes.distributions.h_laws.named import HalfStudentT
from exactbayes.distributions.h_laws.powered import InverseGamma
from exactbayes.numerics.arrays import Real, Shape, choose, everywhere
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.special.gamma import LOG_SQRT_2PI, log_complement, log_pochhammer

_LOG_2 = math.log(2)


class StudentT(Symmetric):
    """Its fields are a location, a scale and the degrees of freedom."""

    @property
    def _size(self) -> HalfStudentT:
        return HalfStudentT._of(df=self._values[2], scale=1.0)

    def _log_standard_density(self, z: Real) -> Real:
        df = self._values[2]
        ratio = z * z / df
        log_base = np.log1p(ratio)
        if not everywhere(ratio < math.inf):
            log_base = np.where(ratio < math.inf, log_base, 2 * np.log(abs(z)) - np.log(df))
        return (log_pochhammer(df / 2, 0.5) - 0.5 * np.log(math.pi * df)) - (df + 1) / 2 * log_base

    def _log_standard_cdf(self, z: Real) -> Real:
        log_beyond = self._size._log_tail_anywhere(Points(abs(z)), True) - _LOG_2
        return np.where(z < 0, log_beyond, log_complement(log_beyond))

    def _standard_quantile(self, log_p: Real) -> Real:
        return -self._size._point_with_tail(np.minimum(2 * np.exp(log_p), 1.0), True)

    def _moments(self) -> tuple[Real, Real]:
        location, scale, df = self._values
        return choose(df > 1, location, math.nan), choose(df > 2, scale * scale * df / (df - 2), math.inf)

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        location, scale, df = self._values
        return location + scale * rng.standard_t(df, shape)


class Laplace(Symmetric):
    def _landmarks(self) -> Landmarks:
        return *super()._landmarks(), Landmark(self._values[0], 0.0)

    def _log_standard_density(self, z: Real) -> Real:
        return -abs(z) - _LOG_2

    def _log_standard_cdf(self, z: Real) -> Real:
        return np.where(z < 0, z - _LOG_2, np.log1p(-0.5 * np.exp(-z)))

    def _standard_quantile(self, log_p: Real) -> Real:
        return log_p + _LOG_2

    def _moments(self) -> tuple[Real, Real]:
        location, scale = self._values
        return location, 2 * scale * scale


class Logistic(Symmetric):
    def _log_standard_density(self, z: Real) -> Real:
        return -abs(z) - 2 * np.log1p(np.exp(-abs(z)))

    def _log_standard_cdf(self, z: Real) -> Real:
        return -np.logaddexp(0.0, -z)

    def _standard_quantile(self, log_p: Real) -> Real:
        return log_p - np.log1p(-np.exp(log_p))

    def _moments(self) -> tuple[Real, Real]:
        location, scale = self._values
        return location, (math.pi * scale) ** 2 / 3


class LogisticVariance(Tabulated):
    """The variance that makes a normal variable logistic: the square of 2 × scale × Kolmogorov's variable."""

    @property
    def _log_mass(self) -> Real:
        return 0.0

    def _support(self) -> tuple[Real, Real]:
        return 0.0, math.inf

    def _landmarks(self) -> Landmarks:
        mean, variance = self._moments()
        return (Landmark(mean, np.sqrt(variance)),)

    def _log_kernel(self, at: Points) -> Real:
        square = self._values[0] ** 2
        k, c = at.x / square, math.pi**2 / 2
        # A theta series and its Jacobi transform. On its own side of π, each is complete to rounding.
        q, p = np.exp(-k / 2), np.exp(-8 * c / k)
        large = np.log1p(-4 * q**3 + 9 * q**8 - 16 * q**15 + 25 * q**24) - k / 2
        small = np.log(c - k / 2 + (9 * c - k / 2) * p + (25 * c - k / 2) * p**3) - c / k
        small = small - 2.5 * (at.log - np.log(square)) + _LOG_2 + LOG_SQRT_2PI
        return np.where(k < math.pi, small, large) - np.log(square)

    def _moments(self) -> tuple[Real, Real]:
        mean = (math.pi * self._values[0]) ** 2 / 3
        return mean, 0.4 * mean * mean


def normal_mixture(location: Real, variance: Any) -> Symmetric | None:
    """The law of a normal variable whose variance has this law, if it has a closed form."""
    if isinstance(variance, InverseGamma):
        shape, scale = variance._values
        return StudentT._of(location=location, scale=np.sqrt(scale / shape), df=2 * shape)
    if isinstance(variance, Gamma) and everywhere(variance._values[0] == 1):
        return Laplace._of(location=location, scale=(2 * variance._values[1]) ** -0.5)
    if isinstance(variance, LogisticVariance):
        return Logistic._of(location=location, scale=variance._values[0])
    return None
