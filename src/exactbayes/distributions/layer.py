"""An excess-of-loss layer over Pareto claims: what one claim costs it, given the tail index."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from exactbayes.numerics.arrays import Floats, Real
from exactbayes.numerics.laplace import Complexes


class Layer(NamedTuple):
    """It pays min(claim − attachment, limit) of each claim above `attachment`. The limit may be infinite."""

    limit: float
    attachment: float

    def __str__(self) -> str:
        return f"{'unlimited' if self.limit == math.inf else format(self.limit, '.12g')} xs {self.attachment:.12g}"

    @property
    def log_span(self) -> float:
        return math.log1p(self.limit / self.attachment)

    def log_reach(self, threshold: Real, index: Real) -> Real:
        """The log probability that a claim above `threshold` reaches the layer."""
        return -index * np.log(self.attachment / threshold)

    def log_cost(self, threshold: Real, index: Real) -> Real:
        """The log of the mean payment for a claim above `threshold`. It falls as the index rises."""
        if self.limit == math.inf:
            log_integral = -np.log(np.maximum(index - 1, 0.0))
        else:
            log_integral = np.log(self.log_span * special.exprel((1 - index) * self.log_span))
        return math.log(self.attachment) + self.log_reach(threshold, index) + log_integral

    def payment_transform(self, s: Complexes, index: Floats) -> Complexes:
        """1 − E exp(−s × payment) for a claim that reaches the layer, by s in rows and by index in columns.

        The excess over the attachment is exponential with rate G / attachment, where G is gamma with the index as its
        shape. The trapezoid rule in log G then makes all of this one matrix product.
        """
        z, (limit, attachment) = s[:, None] * self.attachment, self
        step, least, most = 0.25 / math.sqrt(1 + index.max() / 8), index.min(), index.max()
        negligible = math.log(special.gammaincinv(least, 1e-18) + 1e-300)
        first = max(math.log(1e-16 * min(abs(z).min(), 1.0)), negligible)
        log_g = np.arange(first, math.log(special.gammainccinv(most, 1e-18) + 40), step)
        g, log_norm = np.exp(log_g), math.log(step) - special.gammaln(index)
        weights = np.exp(index * log_g[:, None] - g[:, None] + log_norm)
        # Below the first node G is as good as zero, and the weights are a geometric series.
        weights[0] /= -np.expm1(-index * step)
        weights /= weights.sum(axis=0)
        shares = z / (z + g)
        if limit < math.inf:
            shares *= -special.expm1(-s * limit)[:, None] - np.exp(-s * limit)[:, None] * np.expm1(
                -g * limit / attachment
            )
        return shares.real @ weights + 1j * (shares.imag @ weights)
