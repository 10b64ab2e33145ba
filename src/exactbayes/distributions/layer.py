"""An excess-of-loss layer over Pareto claims: what one claim costs it, given the tail index."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from exactbayes.errors import ConvergenceError, require
from exactbayes.numerics.arrays import Floats, Real
from exactbayes.numerics.laplace import Complexes

_STEP, _ROOT_STEP = 0.125, 0.3
_MOST_NODES = 5000


def _gamma_rule(shapes: Floats, negligible: float) -> tuple[Floats, Floats]:
    """Nodes, and a column of weights for the gamma law of each shape. A value below `negligible` counts as zero.

    It is the trapezoid rule in a variable that is like log g for small g and like √g for large.
    """
    stretch = _ROOT_STEP / _STEP
    ends = max(negligible, special.gammaincinv(shapes.min(), 1e-18)), special.gammainccinv(shapes.max(), 1e-18) + 40
    first, last = (root + np.log(-np.expm1(-root)) for root in np.sqrt(ends) / stretch)
    message = "The annual loss needs a posterior that keeps the index within a smaller range"
    require(last - first < _MOST_NODES * _STEP, message, ConvergenceError, highest=shapes.max())
    v = first + _STEP * np.arange((last - first) / _STEP)[:, None]
    root = np.logaddexp(0.0, v)
    g = (stretch * root) ** 2
    weights = np.exp(shapes * np.log(g / shapes) - (g - shapes)) * special.expit(v) / root
    weights[0] /= -np.expm1(-2 * _STEP * shapes)  # The nodes that would come before it form a geometric series.
    return g[:, 0], weights / weights.sum(axis=0)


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
        shape. One rule in G for every index then makes all of this one matrix product.
        """
        z, (limit, attachment) = s[:, None] * self.attachment, self
        g, weights = _gamma_rule(index, 1e-16 * min(abs(z).min(), 1.0))
        shares = z / (z + g)
        if limit < math.inf:
            shares *= -special.expm1(-s * limit)[:, None] - np.exp(-s * limit)[:, None] * np.expm1(
                -g * limit / attachment
            )
        return shares.real @ weights + 1j * (shares.imag @ weights)
