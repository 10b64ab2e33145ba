"""The density of a product of two gamma variables: a Bessel K function, whose order may be in the millions."""

import math

from exactbayes.numerics.arrays import Floats, Real
from exactbayes.numerics.jit import borrowing_kernel, compiled
from exactbayes.numerics.parallel import evaluate
from exactbayes.special.gamma import LOG_SQRT_2PI, log_gamma_term

# Below this logarithm the density is a power of z.
_FAR = -600.0
_LAPLACE_FROM = 1e11


@compiled
def _half_sum(first: float, second: float, step: float) -> float:
    """Σ exp(−first (e^t − 1 − t) − second (e^−t − 1 + t)) over t = step, 2 step, ..."""
    up, down = math.expm1(step), math.expm1(-step)
    t, grown, shrunk, term, total = 0.0, 0.0, 0.0, 1.0, 0.0
    while term > 1e-16:
        t, grown, shrunk = t + step, grown + up * (1 + grown), shrunk + down * (1 + shrunk)
        term = math.exp(-first * (grown - t) - second * (shrunk + t))
        total += term
    return total


@compiled
def _log_term(small: float, large: float, log_z: float) -> float:
    """The trapezoid rule in the logarithm of one factor, about the likeliest pair of factors."""
    near, half_gap = max(log_z, _FAR), 0.5 * (large - small)
    root = math.exp(0.5 * near)
    first = half_gap + math.hypot(half_gap, root)
    second = root * (root / first)
    curvature = first + second
    if not curvature < math.inf:
        return -curvature
    log_peak = log_gamma_term(large, first) + log_gamma_term(small, second) + small * (log_z - near)
    if curvature > _LAPLACE_FROM:
        return log_peak + LOG_SQRT_2PI - 0.5 * math.log(curvature)
    step = 1 / math.sqrt(14 + 1.8 * curvature)
    return log_peak + math.log(step * (1 + _half_sum(first, second, step) + _half_sum(second, first, step)))


@borrowing_kernel
def _log_terms(inputs: Floats, results: Floats) -> None:
    for i in range(inputs.shape[1]):
        a, b = inputs[0, i], inputs[1, i]
        results[0, i] = _log_term(min(a, b), max(a, b), inputs[2, i])


def log_gamma_product_term(a: Real, b: Real, log_z: Real) -> Real:
    """The log density of log(G H) at `log_z`, for independent gamma variables of shapes a and b and unit rate."""
    return evaluate(_log_terms, a, b, log_z)[0]
