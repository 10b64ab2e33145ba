"""2F1 near its singular points 1 and −∞, where its own series is long, from the two series about those points.

Their sum cancels when c − a − b is near an integer or the parameters are large. It is then NaN, for a slower route.
"""

import math

from exactbayes.numerics.arrays import Floats
from exactbayes.numerics.jit import borrowing_kernel, compiled
from exactbayes.numerics.parallel import evaluate
from exactbayes.numerics.quadrature import Signed
from exactbayes.numerics.stride import NEGLIGIBLE

NEAR_SINGULARITY = 0.07
"""The distance from 1, after Pfaff's transformation if z < 0, within which this is the quicker route."""

_LARGEST_PARAMETER = 80.0
_MOST_CANCELLED = 200.0


@compiled
def _series(a: float, b: float, c: float, z: float) -> tuple[float, float]:
    """The sum for parameters of any sign, and the sum of the sizes of its terms."""
    term = total = size = 1.0
    for k in range(400):
        term *= z * (a + k) * (b + k) / ((c + k) * (k + 1))
        total, size = total + term, size + abs(term)
        if abs(term) <= NEGLIGIBLE * size and z * (abs(a) + k) * (abs(b) + k) < (c + k) * (k + 1):
            return total, size
    return math.nan, math.nan


@compiled
def _gamma_sign(x: float) -> float:
    return -1.0 if x < 0 and math.floor(x) & 1 else 1.0


@compiled
def _log_value(a: float, b: float, c: float, z: float) -> tuple[float, float]:
    gap, log_factor, rest_a, rest_b, excess = 1 - z, 0.0, c - a, c - b, c - a - b
    if z < 0:
        gap, log_factor, b, rest_b, excess = 1 / gap, -a * math.log1p(-z), rest_b, b, b - a
    turn = excess - math.floor(excess + 0.5)
    if abs(turn) < 1e-3 or max(a, abs(b), rest_b, c) > _LARGEST_PARAMETER:
        return math.nan, math.nan
    # Equation 15.8.4 of the DLMF, in units of its first coefficient, with Γ(−s) from Γ(s) by reflection.
    log_excess, log_rests = math.lgamma(excess), math.lgamma(rest_a) + math.lgamma(rest_b)
    log_share = log_rests - math.lgamma(a) - math.lgamma(b) - 2 * log_excess + excess * math.log(gap)
    sign = _gamma_sign(excess) * _gamma_sign(rest_a) * _gamma_sign(rest_b)
    share = math.exp(log_share) * math.pi / abs(excess * math.sin(math.pi * turn))
    (sum1, size1), (sum2, size2) = _series(a, b, 1 - excess, gap), _series(rest_a, rest_b, 1 + excess, gap)
    value = sign * sum1 + _gamma_sign(-excess) * _gamma_sign(b) * share * sum2
    log_abs = math.log(abs(value)) + math.lgamma(c) + log_excess - log_rests + log_factor
    keeps_digits = size1 + share * size2 < _MOST_CANCELLED * min(1.0, 10 * abs(log_abs)) * abs(value)
    return log_abs if keeps_digits else math.nan, math.copysign(1.0, value)


@borrowing_kernel
def _log_values(inputs: Floats, results: Floats) -> None:
    for i in range(inputs.shape[1]):
        results[0, i], results[1, i] = _log_value(inputs[0, i], inputs[1, i], inputs[2, i], inputs[3, i])


def by_connection(a: tuple[Floats, ...], b: tuple[Floats, ...], z: Floats) -> Signed:
    log_abs, sign = evaluate(_log_values, *a, *b, z, outputs=2)
    return log_abs, sign
