"""The lower tail of a short ladder as a polynomial, which then serves every step towards each central quantile.

The tail is Σ d_k W_k, for cumulative weights W and the gaps d between successive rungs' tails. Each d_k is y^k times
a factor that they share, so the terms at one point `top` give the tail at any point below it.
"""

import math
from typing import NamedTuple

from exactbayes.numerics.arrays import Floats
from exactbayes.numerics.jit import borrowing
from exactbayes.special import rungs as rung
from exactbayes.special.rungs import Rungs
from exactbayes.special.terms import Terms, quartic, ratio_polynomials

MOST_TERMS = 512
LOG_CENTRAL = math.log(0.004)
"""A tail above this keeps eleven digits when it is taken as one minus the other."""


class Bulk(NamedTuple):
    coefficients: Floats
    """The terms at `top`, then the same times k, and times k²."""
    length: int
    """Zero if there is no polynomial."""
    top: Rungs
    log_unit: float


@borrowing
def expand(weights: Terms, log_first_weight: float, top: Rungs, coefficients: Floats) -> Bulk:
    """For weights whose ratio fits a quartic."""
    above, below = ratio_polynomials(weights)
    mixed = term = 1.0
    total, length = 0.0, 0
    if rung.step_ratio(top, float(MOST_TERMS)) < 0.8:
        for j in range(MOST_TERMS):
            k = float(j)
            coefficients[0, j], coefficients[1, j], coefficients[2, j] = term, term * k, term * k * k
            total += term
            gap_ratio = rung.step_ratio(top, k)
            if j % 4 == 3 and term <= 1e-15 * total and gap_ratio < 0.9:
                length = j + 1 if total < 1e250 else 0
                break
            mixed *= gap_ratio * (quartic(above, k) / quartic(below, k))
            term = term * gap_ratio + mixed
    return Bulk(coefficients, length, top, log_first_weight + rung.log_density(top, 0.0) - math.log(top.shape))


@borrowing
def lower_tail(bulk: Bulk, at: Rungs) -> tuple[float, float, float]:
    """The tail at a point up to the top, and the first two derivatives of its logarithm in u."""
    c, top = bulk.coefficients, bulk.top
    ratio = at.y / top.y
    square = ratio * ratio
    total = first = second = 0.0
    # Four terms a step, since each step waits for the last.
    for j in range(bulk.length - 4, -1, -4):
        total = total * (square * square) + (
            c[0, j] + c[0, j + 1] * ratio + (c[0, j + 2] + c[0, j + 3] * ratio) * square
        )
        first = first * (square * square) + (
            c[1, j] + c[1, j + 1] * ratio + (c[1, j + 2] + c[1, j + 3] * ratio) * square
        )
        second = second * (square * square) + (
            c[2, j] + c[2, j + 1] * ratio + (c[2, j + 2] + c[2, j + 3] * ratio) * square
        )
    mean, is_gamma = first / total, at.other == math.inf
    log_shared = at.shape * math.log(ratio) + (
        top.y - at.y if is_gamma else at.other * math.log1p((top.y - at.y) / top.rest)
    )
    bend = at.rest * (at.rest * (second / total - mean * mean) - rung.step_numerator(at, mean))
    return math.exp(bulk.log_unit + log_shared) * total, rung.log_density_slope(at, mean), bend
