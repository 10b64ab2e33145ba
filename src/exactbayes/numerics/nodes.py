"""A few weighted nodes that stand for every integer in a window, in sums of terms that are analytic in k.

Unlike a stride, which is walked, these are listed, so that costly terms are computed once and used in many sums.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from exactbayes.numerics.arrays import Floats, Indices, Real, flatten
from exactbayes.numerics.jit import compiled, kernel
from exactbayes.numerics.stride import plan_stride, stride_node

MAX_NODES = 20_000

# The nodes are the integers up to about _TURN. Then they ease into a spacing of 2 √(_GROWTH k), which resolves a
# curvature of 3 / k: that of a term with two factorials below it, times a gamma or beta law of shape k.
_TURN, _EASE, _GROWTH = 28.0, 1.6, 0.04


class Nodes(NamedTuple):
    """The nodes of all windows, end to end. A window that would need too many has one, with a NaN weight."""

    bounds: Indices
    """Window i has the nodes from bounds[i] to just before bounds[i + 1]."""
    rows: Indices
    k: Floats
    weights: Floats

    @staticmethod
    def over(size: int, low: Real, high: Real, sharpness: Real = math.inf) -> Nodes:
        """For terms that are negligible outside [low, high].

        `sharpness` bounds the curvature of their logarithm in log k. It saves nodes where they are very wide.
        """
        return Nodes(*_lay(*(flatten(part, (size,)).copy() for part in (low, high, sharpness))))

    def add(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.bounds[:-1])

    def scaled(self, log_terms: Floats) -> tuple[Floats, Floats]:
        """Terms in units of their window's largest, and the logarithms of those units."""
        log_unit = np.maximum.reduceat(log_terms, self.bounds[:-1])
        return np.exp(log_terms - log_unit[self.rows]), log_unit

    def shares(self, log_terms: Floats) -> tuple[Floats, Floats]:
        """Each node's share of its window's sum, and the logarithms of those sums."""
        terms, log_unit = self.scaled(log_terms)
        terms *= self.weights
        total = self.add(terms)
        return terms / total[self.rows], log_unit + np.log(total)


@compiled
def _root_node(index: float) -> tuple[float, float]:
    past = index - _TURN
    if past > 40 * _EASE:
        return index + _GROWTH * past * past, 1 + 2 * _GROWTH * past
    odds = math.exp(past / _EASE)
    eased = _EASE * math.log1p(odds)
    return index + _GROWTH * eased * eased if index else 0.0, 1 + 2 * _GROWTH * eased * odds / (1 + odds)


@compiled
def _root_index(k: float) -> float:
    """The index of the node at k, or up to half a step more."""
    return k if k <= _TURN else _TURN + (math.sqrt(0.25 + _GROWTH * (k - _TURN)) - 0.5) / _GROWTH


@kernel
def _lay(low: Floats, high: Floats, sharpness: Floats) -> tuple[Indices, Indices, Floats, Floats]:
    bounds, first = np.zeros(len(low) + 1, np.intp), np.empty(len(low))
    for i in range(len(low)):
        stride = plan_stride(low[i], sharpness[i], low[i] < _TURN)
        span = math.log(high[i] + 2) + 4.1 if stride.from_zero else math.log(high[i] / low[i])
        first[i] = np.floor(max(_root_index(low[i]) - 0.5, 0.0))
        count = np.ceil(_root_index(high[i])) - first[i] + 1
        if span / stride.step + 2 < count:
            first[i], count = -1.0, span / stride.step + 2
        if not count <= MAX_NODES:
            first[i], count = math.nan, 1.0
        bounds[i + 1] = bounds[i] + int(count)

    rows, k, weights = np.empty(bounds[-1], np.intp), np.empty(bounds[-1]), np.empty(bounds[-1])
    for i in range(len(low)):
        stride = plan_stride(low[i], sharpness[i], low[i] < _TURN)
        for j in range(bounds[i], bounds[i + 1]):
            rows[j], index = i, float(j - bounds[i])
            if first[i] < 0:
                k[j], _, weights[j] = stride_node(stride, index)
            elif first[i] >= 0:
                k[j], weights[j] = _root_node(first[i] + index)
            else:
                k[j], weights[j] = 0.0, math.nan
    return bounds, rows, k, weights
