"""Roots of increasing functions by safeguarded Halley steps, for compiled loops and for vectorised callbacks."""

import math
from collections.abc import Callable

import numpy as np

from exactbayes.errors import ConvergenceError
from exactbayes.numerics.arrays import Floats, Indices
from exactbayes.numerics.jit import borrowing_kernel, compiled
from exactbayes.numerics.parallel import evaluate

MAX_ITERATIONS = 200
REACH = 708.0
"""Roots are logarithms, or like them, so one beyond this stands for 0 or infinity."""


@compiled
def halley_step(
    u: float, low: float, high: float, value: float, slope: float, bend: float, tolerance: float
) -> tuple[float, float, float, bool]:
    """The next point, the new bracket, and whether that point is final.

    `bend` is the second derivative over the first. A step is final when it is under `tolerance` times the length
    over which the function changes, which leaves an error of about its cube (its square if `bend` is rough).
    """
    if value == 0 or math.isnan(value):
        return u + value, low, high, True
    if value < 0:
        low = u
    else:
        high = u
    if low >= REACH or high <= -REACH:
        return math.copysign(math.inf, u), low, high, True
    step = -value / slope
    correction = 1 + 0.5 * step * bend
    step /= min(max(correction, 0.25), 4.0) if math.isfinite(correction) else 1.0
    if 0 < slope < math.inf and abs(step) * max(slope, abs(bend), 1.0) < tolerance:
        return u + step, low, high, True
    if math.isfinite(low) and math.isfinite(high):
        middle = 0.5 * (low + high)
        # Staying off the far end guarantees that the bracket shrinks.
        inside = low < u + step < high and abs(step) < 0.9 * (high - low)
        return u + step if inside else middle, low, high, not low < middle < high
    longest = 2 + 0.5 * abs(u) if value < 0 else 8 + abs(u)
    step = math.copysign(min(abs(step), longest) if abs(step) > 0 else longest, -value)
    return min(max(u + step, -REACH), REACH), low, high, u + step == u


@borrowing_kernel
def _newton_steps(state: Floats, results: Floats) -> None:
    for i in range(state.shape[1]):
        u, slope, last_u, last_slope = state[0, i], state[4, i], state[5, i], state[6, i]
        bend = math.log(slope / last_slope) / (u - last_u)
        bend = bend if math.isfinite(bend) else 0.0
        u, low, high, final = halley_step(u, state[1, i], state[2, i], state[3, i], slope, bend, 1e-6)
        results[0, i], results[1, i], results[2, i], results[3, i] = u, low, high, final


def solve_increasing(function: Callable[[Indices, Floats], tuple[Floats, Floats]], start: Floats) -> Floats:
    """For each row, the u at which `function(rows, u)`, which returns values and slopes, is zero."""
    roots = np.empty_like(start)
    rows, u = np.arange(start.size), np.clip(start, -REACH, REACH)
    low, high, last_u, last_slope = np.full((4, start.size), [[-np.inf], [np.inf], [np.nan], [np.nan]])
    for _ in range(MAX_ITERATIONS):
        value, slope = function(rows, u)
        next_u, low, high, final = evaluate(_newton_steps, u, low, high, value, slope, last_u, last_slope, outputs=4)
        roots[rows] = next_u
        going = final == 0
        if not going.any():
            if np.isnan(roots).any():
                break
            return roots
        rows, last_u, last_slope, u, low, high = (part[going] for part in (rows, u, slope, next_u, low, high))
    raise ConvergenceError("A quantile could not be solved to nine digits.")


@compiled
def rough_normal_quantile(log_tail: float) -> float:
    """The z > 0 with this log tail probability, to 5e-4 (Abramowitz and Stegun 26.2.23): a starting value."""
    t = math.sqrt(-2 * log_tail)
    return t - (2.515517 + t * (0.802853 + t * 0.010328)) / (1 + t * (1.432788 + t * (0.189269 + t * 0.001308)))
