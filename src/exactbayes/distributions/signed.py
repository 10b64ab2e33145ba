"""The sampling laws of the signed statistics t and r."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.continuous import Continuous, Tabulated
from exactbayes.numerics.arrays import Real, Shape
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.special import correlation, noncentral_t
from exactbayes.special.gamma import log_pochhammer


def _scale_draws(rng: np.random.Generator, df: Real, shape: Shape) -> Real:
    """√(χ² / df), which is 1 for infinite df."""
    finite = np.minimum(df, 1e30)
    return np.sqrt(rng.chisquare(finite, shape) / finite)


class NoncentralStudent(Continuous):
    """(Z + nc) / S, where S² is a χ² over its `df`. With infinite `df` it is normal."""

    def _support(self) -> tuple[Real, Real]:
        return -math.inf, math.inf

    def _landmarks(self) -> Landmarks:
        df, nc = self._values
        return (Landmark(nc, np.hypot(1.0, nc / np.sqrt(2 * df + 1))),)

    def _log_density(self, at: Points) -> Real:
        return noncentral_t.log_densities(at.x, *self._values)

    def _log_tail(self, at: Points, upper: Any) -> Real:
        df, nc = self._values
        return noncentral_t.log_tails(at.x, df, nc, upper)

    def _moments(self) -> tuple[Real, Real]:
        df, nc = self._values
        x, modest = 1 / df, np.clip(df, 1 + 1e-15, 1e4)
        # The mean and variance of 1 / S. For large df the variance would cancel, and series take over.
        mean = np.sqrt(modest / 2) * np.exp(-log_pochhammer((modest - 1) / 2, 0.5))
        mean = np.where(df < 1e4, mean, 1 + x * (3 / 4 + x * (25 / 32 + x * 105 / 128)))
        square = 1 / (1 - 2 * x)
        variance = np.where(df < 1e4, square - mean * mean, x * (1 / 2 + x * (15 / 8 + x * 83 / 16)))
        return np.where(df > 1, nc * mean, np.nan), np.where(df > 2, square + nc * nc * variance, np.inf)

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        df, nc = self._values
        return rng.normal(nc, 1.0, shape) / _scale_draws(rng, df, shape)


class SampleCorrelation(Tabulated):
    """Pearson's r from `n` normal pairs with correlation `rho`. Two more fields hold 1 + rho and 1 − rho exactly."""

    @property
    def _log_mass(self) -> Real:
        return 0.0

    def _support(self) -> tuple[Real, Real]:
        return -1.0, 1.0

    def _landmarks(self) -> Landmarks:
        n, rho, plus, minus = self._values
        return (Landmark(rho, np.maximum(plus * minus, 1e-300) / np.sqrt(n)),)

    def _log_kernel(self, at: Points) -> Real:
        n, _, plus, minus = self._values
        return correlation.log_densities(n, at.above(-1.0), at.below(1.0), plus, minus)

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        # Given the spread of one variable, the t of the slope is noncentral.
        n, rho, plus, minus = self._values
        slope = rng.normal(rho * np.sqrt(rng.chisquare(n - 1, shape) / (plus * minus)), 1.0)
        return slope / np.hypot(slope, np.sqrt(rng.chisquare(n - 2, shape)))
