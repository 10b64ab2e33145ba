"""Densities, tails and quantiles of Σ w_k Gamma(shape + k), where the weights are given at `Nodes`.

The nodes leave out weights below about e^−50, so an answer that rests on less than e^−20 of the mass is NaN.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

from exactbayes.numerics.arrays import Floats, Indices, Real
from exactbayes.numerics.jit import borrowing, borrowing_kernel
from exactbayes.numerics.nodes import Nodes
from exactbayes.numerics.parallel import evaluate
from exactbayes.numerics.roots import MAX_ITERATIONS, halley_step
from exactbayes.special.gamma import log_gamma_term
from exactbayes.special.incomplete import log_gamma_tail
from exactbayes.special.ladder.solving import starting_point

_LEAST = math.exp(-20.0)
_LOG_SPENT = -50.0


@dataclass(frozen=True)
class Rule:
    """The nodes of some count laws, with the probability that each stands for. Methods take the row of a law."""

    nodes: Nodes
    masses: Floats

    def log_densities(self, row: Real, shape: Real, y: Real) -> Real:
        """Of log Y."""
        return evaluate(partial(_log_values, *self._arrays()), row, shape, y, math.nan, chunk=1024)[0]

    def log_tails(self, row: Real, shape: Real, y: Real, upper: Real) -> Real:
        return evaluate(partial(_log_values, *self._arrays()), row, shape, y, upper, chunk=1024)[0]

    def quantiles(self, row: Real, shape: Real, mean: Real, variance: Real, log_p: Real, upper: Real) -> Real:
        """log Y, for a count with this mean and variance."""
        return evaluate(partial(_quantiles, *self._arrays()), row, shape, mean, variance, log_p, upper, chunk=256)[0]

    def _arrays(self) -> tuple[Indices, Floats, Floats]:
        return self.nodes.bounds, self.nodes.k, self.masses


@borrowing
def _mix(k: Floats, masses: Floats, shape: float, y: float, side: float) -> tuple[float, float, float]:
    """The upper tail if `side` is 1, or the lower if 0; the density of log Y; and the derivative of its logarithm."""
    middle = 0
    while middle < len(k) and shape + k[middle] < y:
        middle += 1
    tail = density = moment = 0.0
    # Away from the rung that is centred on y, the tails soon settle at 0 or 1, and need no more evaluations.
    for direction in (1, -1):
        j, settled, nears_one = middle - (direction < 0), False, (direction > 0) == (side == 1)
        while 0 <= j < len(k):
            if settled:
                tail += masses[j] if nears_one else 0.0
            else:
                log_density = log_gamma_term(shape + k[j], y)
                mixed = masses[j] * math.exp(log_density)
                density, moment, settled = density + mixed, moment + mixed * k[j], log_density < _LOG_SPENT
                settled &= k[j] > 0
                if side == side:
                    tail += masses[j] * math.exp(log_gamma_tail(shape + k[j], y, side == 1))
            j += direction
    return tail, density, shape + moment / density - y


@borrowing_kernel
def _log_values(bounds: Indices, k: Floats, masses: Floats, inputs: Floats, results: Floats) -> None:
    for i in range(inputs.shape[1]):
        first, last, side = bounds[int(inputs[0, i])], bounds[int(inputs[0, i]) + 1], inputs[3, i]
        tail, density, _ = _mix(k[first:last], masses[first:last], inputs[1, i], inputs[2, i], side)
        value = tail if side == side else density
        results[0, i] = math.log(value) if value >= _LEAST else math.nan


@borrowing_kernel
def _quantiles(bounds: Indices, k: Floats, masses: Floats, inputs: Floats, results: Floats) -> None:
    for i in range(inputs.shape[1]):
        first, last = bounds[int(inputs[0, i])], bounds[int(inputs[0, i]) + 1]
        shape, mean, log_p, side = inputs[1, i], inputs[1, i] + inputs[2, i], inputs[4, i], inputs[5, i]
        u, low, high = starting_point(mean, mean + inputs[3, i], math.inf, log_p, side == 1), -math.inf, math.inf
        sign, results[0, i] = 1 - 2 * side, math.nan
        for _ in range(MAX_ITERATIONS if math.exp(log_p) >= _LEAST and masses[first] >= 0 else 0):
            tail, density, slope = _mix(k[first:last], masses[first:last], shape, math.exp(u), side)
            hazard, excess = density / tail, sign * (math.log(tail) - log_p)
            u, low, high, final = halley_step(u, low, high, excess, hazard, slope - sign * hazard, 3e-4)
            if final:
                results[0, i] = u
                break
