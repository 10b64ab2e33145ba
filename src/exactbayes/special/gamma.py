"""Ratios of gamma functions, arranged so that large arguments cancel before they are rounded.

A difference of `lgamma` values at 1e6 keeps six digits. Here Stirling's leading terms cancel by hand, which leaves
an absolute error of a few ulp of the difference between the arguments.
"""

import math

import numpy as np

from exactbayes.numerics.arrays import Floats, Real
from exactbayes.numerics.jit import borrowing_kernel, compiled
from exactbayes.numerics.parallel import evaluate

LOG_SQRT_2PI = 0.5 * math.log(2 * math.pi)
_STIRLING_FROM = 10.0


@compiled
def stirling_error(x: float) -> float:
    """log Γ(x) less Stirling's (x − ½) log x − x + log √(2π)."""
    if x < _STIRLING_FROM:
        return math.lgamma(x) - (x - 0.5) * math.log(x) + x - LOG_SQRT_2PI
    t = 1 / x
    s = t * t
    return t * (
        1 / 12 - s * (1 / 360 - s * (1 / 1260 - s * (1 / 1680 - s * (1 / 1188 - s * (691 / 360360 - s / 156)))))
    )


@compiled
def log_quotient(top: float, bottom: float, difference: float) -> float:
    """log(top / bottom), given their `difference` to full precision."""
    if abs(difference) < 0.5 * bottom:
        return math.log1p(difference / bottom)
    quotient = top / bottom
    return math.log(quotient) if 1e-300 < quotient < 1e300 else math.log(top) - math.log(bottom)


@compiled
def gamma_excess(start: float, end: float, step: float) -> float:
    """log(Γ(end) / Γ(start)) − step log(start), where step = end − start."""
    return (end - 0.5) * log_quotient(end, start, step) - step + (stirling_error(end) - stirling_error(start))


@compiled
def log_rising(x: float, step: float) -> float:
    """log(Γ(x + step) / Γ(x)), with relative accuracy even for a tiny step."""
    shifted = 0.0
    if abs(step) < 0.01:
        while x < _STIRLING_FROM:
            shifted += math.log1p(step / x)
            x += 1
    if abs(step) < 1e-5:
        # The two Stirling errors would cancel, so take the step times the digamma function at its middle.
        middle = x + 0.5 * step
        s = 1 / (middle * middle)
        series = s * (1 / 12 - s * (1 / 120 - s * (1 / 252 - s * (1 / 240 - s * (1 / 132 - s * 691 / 32760)))))
        return step * (math.log(middle) - 0.5 / middle - series) - shifted
    return gamma_excess(x, x + step, step) + step * math.log(x) - shifted


@compiled
def log_gamma_term(a: float, x: float) -> float:
    """log(x^a e^−x / Γ(a)): the density of log X for a gamma variable X."""
    if x == math.inf:
        return -math.inf
    if a < _STIRLING_FROM:
        return a * math.log(x) - x - math.lgamma(a)
    return a * log_quotient(x, a, x - a) - (x - a) + 0.5 * math.log(a) - LOG_SQRT_2PI - stirling_error(a)


@compiled
def log_beta_term(a: float, b: float, x: float, rest: float) -> float:
    """log(x^a (1 − x)^b / B(a, b)), with rest = 1 − x: the density of logit X for a beta variable X."""
    total = a + b
    excess = b * x - a * rest
    powers = a * log_quotient(total * x, a, excess) + b * log_quotient(total * rest, b, -excess)
    errors = stirling_error(total) - stirling_error(a) - stirling_error(b)
    return powers + 0.5 * math.log(a / total * b) - LOG_SQRT_2PI + errors


@compiled
def log1mexp(x: float) -> float:
    """log(1 − e^x) for x ≤ 0."""
    return math.log(-math.expm1(min(x, 0.0))) if x > -0.7 else math.log1p(-math.exp(x))


@borrowing_kernel
def _log_pochhammer(inputs: Floats, results: Floats) -> None:
    for i in range(inputs.shape[1]):
        results[0, i] = log_rising(inputs[0, i], inputs[1, i])


def log_pochhammer(x: Real, step: Real) -> Real:
    """log(Γ(x + step) / Γ(x)) for x > 0 and x + step > 0."""
    return evaluate(_log_pochhammer, x, step)[0]


@borrowing_kernel
def _log_poisson(inputs: Floats, results: Floats) -> None:
    for i in range(inputs.shape[1]):
        count, mean = inputs[0, i], inputs[1, i]
        results[0, i] = log_gamma_term(count, mean) - math.log(count) if count > 0 else -mean


def log_poisson(count: Real, mean: Real) -> Real:
    """log(mean^count e^−mean / count!) for real count ≥ 0."""
    return evaluate(_log_poisson, count, mean)[0]


@borrowing_kernel
def _log_gamma(inputs: Floats, results: Floats) -> None:
    for i in range(inputs.shape[1]):
        results[0, i] = math.lgamma(inputs[0, i])


def log_gamma(x: Real) -> Real:
    """log Γ(x) for x > 0."""
    return evaluate(_log_gamma, x)[0] if isinstance(x, np.ndarray) else math.lgamma(x)


def log_complement(log_p: Real) -> Real:
    """log(1 − p) from log p, for arrays."""
    return np.where(log_p > -0.7, np.log(-np.expm1(np.minimum(log_p, 0.0))), np.log1p(-np.exp(log_p)))
