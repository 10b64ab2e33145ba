"""Both tails of the regularised incomplete gamma and beta functions, as logarithms.

The smaller tail is computed directly and never leaves the log scale, so neither underflows. Measured relative error
is under 1e-12, plus the effect of rounding x.
"""

import math

import numpy as np

from exactbayes.numerics.arrays import Floats
from exactbayes.numerics.jit import compiled
from exactbayes.special.gamma import log1mexp, log_beta_term, log_gamma_term, log_quotient, log_rising

_EPSILON = 4e-16
_MAX_STEPS = 2_000_000
# With a smaller shape the "small" tail can be so near 1 that its complement needs every digit of its logarithm.
_TINY_SHAPE = 0.02


def _temme_coefficients(count: int) -> Floats:
    """Taylor coefficients of η / (λ − 1), where η² / 2 = λ − 1 − log λ."""
    # μ = λ − 1 solves μ μ′ = η (1 + μ).
    mu = [0.0, 1.0]
    for n in range(2, count + 1):
        mu.append((mu[n - 1] - sum(j * mu[j] * mu[n + 1 - j] for j in range(2, n))) / (n + 1))
    reciprocal = [1.0]
    for n in range(1, count):
        reciprocal.append(-sum(mu[j + 1] * reciprocal[n - j] for j in range(1, n + 1)))
    return np.array(reciprocal)


_TEMME = _temme_coefficients(19)


@compiled
def erfcx(x: float) -> float:
    """exp(x²) erfc(x) for x ≥ 0."""
    if x < 12:
        return math.exp(x * x) * math.erfc(x)
    total, ratio = 1.0, 0.5 / (x * x)
    for n in range(21, 0, -2):
        total = 1 - n * ratio * total
    return total / (x * math.sqrt(math.pi))


@compiled
def _gamma_near_mean(a: float, x: float) -> float:
    """The tail beyond x, seen from a, by Temme's uniform expansion. For a ≥ 30 and x within 40% of it."""
    exponent = max(0.0, x - a - a * log_quotient(x, a, x - a))
    side = 1.0 if x >= a else -1.0
    eta = side * math.sqrt(2 * exponent / a)
    # Backward recursion for the coefficients, as in Gil, Segura and Temme (2012), summed by Horner's rule.
    inverse = 1 / a
    latest, previous, total = 0.0, 0.0, 0.0
    for n in range(len(_TEMME) - 2, -1, -1):
        latest, previous = _TEMME[n + 1] + (n + 2) * inverse * previous, latest
        total = total * eta + latest
    correction = total / ((1 + previous * inverse) * math.sqrt(2 * math.pi * a))
    return math.log(0.5 * erfcx(math.sqrt(exponent)) + side * correction) - exponent


@compiled
def _gamma_series(a: float, x: float) -> float:
    """The lower tail, for x < a + 1."""
    term, total, n = 1.0, 1.0, a
    while term > _EPSILON * 0.1 * total:
        n += 1
        term *= x / n
        total += term
    return log_gamma_term(a, x) + math.log(total / a)


@compiled
def _gamma_fraction(a: float, x: float) -> float:
    """The upper tail, for x ≥ a + 1: Legendre's continued fraction, summed as a series by Steed's method."""
    base = x + 1 - a
    quotient = 1 / base
    change = total = quotient
    for n in range(1, _MAX_STEPS):
        base += 2
        numerator = n * (a - n) * quotient
        quotient = 1 / (base + numerator)
        change *= -numerator * quotient
        total += change
        if abs(change) <= _EPSILON * 0.1 * total:
            return log_gamma_term(a, x) + math.log(total)
    return math.nan


@compiled
def _tiny_shape_series(a: float, x: float, rise: float, slope: float) -> float:
    """log(1 + a Σ t_n / (a + n)), where t_n / t_(n−1) = x (rise + slope n) / n."""
    term, total = 1.0, 0.0
    for n in range(1, 80):
        term *= x * (rise + slope * n) / n
        total += term / (a + n)
    return math.log1p(a * total)


@compiled
def log_gamma_tail(a: float, x: float, upper: bool) -> float:
    """log Q(a, x) if `upper`, else log P(a, x)."""
    is_upper = x >= a + 1
    if x == 0 or x == math.inf:
        tail = -math.inf
    elif a >= 30 and abs(x - a) < 0.4 * a:
        tail, is_upper = _gamma_near_mean(a, x), x >= a
    elif is_upper:
        tail = _gamma_fraction(a, x)
    elif a < _TINY_SHAPE:
        tail = a * math.log(x) - log_rising(1.0, a) + _tiny_shape_series(a, x, -1.0, 0.0)
    else:
        tail = _gamma_series(a, x)
    return tail if upper == is_upper else log1mexp(tail)


@compiled
def _beta_fraction(a: float, b: float, x: float, rest: float) -> float:
    """The lower tail, left of the mean, by the even part of the usual continued fraction.

    This form (DiDonato and Morris, 1992) takes the distance from the mean directly, so x near 1 loses nothing.
    """
    distance = a * rest - b * x + 1
    below = 1 / (a + 1)
    quotient = 1 / (a * below * distance)
    change = total = quotient
    for n in range(1, _MAX_STEPS):
        above = 1 / (a + 2 * n + 1)
        spread = n * (b - n) * x
        base = n + spread * below + (a + n) * above * (distance + n * (1 + rest))
        numerator = (a + (n - 1)) * below * ((a + b + (n - 1)) * below) * spread * x * quotient
        quotient = 1 / (base + numerator)
        change *= -numerator * quotient
        total += change
        if abs(change) <= _EPSILON * 0.1 * total:
            return log_beta_term(a, b, x, rest) + math.log(total)
        below = above
    return math.nan


@compiled
def log_beta_tail(a: float, b: float, x: float, rest: float, upper: bool) -> float:
    """log(1 − I_x(a, b)) if `upper`, else log I_x(a, b), with rest = 1 − x."""
    if x * (b + 1) > rest * (a + 1):
        a, b, x, rest, upper = b, a, rest, x, not upper
    if x == 0:
        tail = -math.inf
    elif a < _TINY_SHAPE:
        tail = a * math.log(x) + log_rising(b, a) - log_rising(1.0, a) + _tiny_shape_series(a, x, -b, 1.0)
    else:
        tail = _beta_fraction(a, b, x, rest)
    return log1mexp(tail) if upper else tail
