"""The rule on one panel: Chebyshev points, and what the polynomial through them gives."""

import math

import numpy as np
from numpy.polynomial import chebyshev

from exactbayes.numerics.arrays import Floats
from exactbayes.numerics.jit import borrowing, inlined, reduction

ORDER = 24

NODES = -np.cos(np.linspace(0, np.pi, ORDER))
"""On [−1, 1]. They include both ends, so a peak or a kink at an edge is seen."""

_TO_COEFFICIENTS = np.ascontiguousarray(np.linalg.inv(chebyshev.chebvander(NODES, ORDER - 1)))

TO_ANTIDERIVATIVE = np.ascontiguousarray(chebyshev.chebint(_TO_COEFFICIENTS, lbnd=-1))
"""Row n maps values at the nodes to coefficient n of their integral from −1."""

WEIGHTS = TO_ANTIDERIVATIVE.sum(axis=0)


@inlined
def relative_exp(x: float) -> float:
    """e^x for x ≤ 0, to 3e-14, and 0 below e^−50. Unlike the library's, it compiles to vector instructions."""
    r = max(x, -50.0) * (1 / 256)
    high = 1 / 720 + r * (1 / 5040 + r * (1 / 40320 + r * (1 / 362880 + r * (1 / 3628800 + r * (1 / 39916800)))))
    # Squaring 1 + e as e (2 + e) keeps the digits of e while it is small.
    e = r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * high)))))
    e *= 2 + e
    e *= 2 + e
    e *= 2 + e
    value = (1 + e) * (1 + e)
    value *= value
    value *= value
    value *= value
    return value * value if x > -50 else 0.0


@reduction
def roughness(values: Floats) -> float:
    """How far the polynomial through these values may be from their function, judged by its last coefficients."""
    third = second = last = 0.0
    for j in range(ORDER):
        third += _TO_COEFFICIENTS[-3, j] * values[j]
        second += _TO_COEFFICIENTS[-2, j] * values[j]
        last += _TO_COEFFICIENTS[-1, j] * values[j]
    return 0.2 * abs(third) + 0.5 * abs(second) + abs(last)


@borrowing
def evaluate_with_slope(coefficients: Floats, t: float) -> tuple[float, float]:
    """A Chebyshev series and its derivative at t, by Clenshaw's recurrence."""
    b1 = b2 = d1 = d2 = 0.0
    for n in range(len(coefficients) - 1, 0, -1):
        d1, d2 = 2 * t * d1 + (2 * b1 - d2), d1
        b1, b2 = 2 * t * b1 + (coefficients[n] - b2), b1
    return coefficients[0] + t * b1 - b2, b1 + t * d1 - d2


@borrowing
def invert(coefficients: Floats, target: float, t: float) -> float:
    """The point of [−1, 1] at which an increasing Chebyshev series equals `target`, starting from t."""
    low, high = -1.0, 1.0
    for _ in range(60):
        value, slope = evaluate_with_slope(coefficients, t)
        if value < target:
            low = t
        else:
            high = t
        step = (target - value) / slope
        if abs(step) < 1e-7:
            return t + step
        t = t + step if low < t + step < high else 0.5 * (low + high)
    return math.nan
