"""Series over k of the marginal densities of McKay laws whose γ₁ and γ₄ are raised by k, relative to that of k = 0.

Term k + 1 over term k is the ratio of a hypergeometric series, times the conditional mean of the other coordinate.
Integration by parts links each such mean to the next, so a term costs a few divisions and no special function.
Each recurrence runs in the direction in which it damps its errors. The terms must have one hump. A sum is NaN
where it is too long to walk.
"""

import math

from exactbayes.numerics.arrays import Floats, Real
from exactbayes.numerics.jit import borrowing, borrowing_kernel
from exactbayes.numerics.parallel import evaluate
from exactbayes.numerics.stride import NEGLIGIBLE
from exactbayes.special.series import MAX_WALK, Series
from exactbayes.special.terms import Terms, read_terms, term_ratio

_LARGE = 1e200


@borrowing
def _upward(terms: Terms, b: float, power: float, v: float, mean: float) -> float:
    """The means are those of v + g, under the density g^(b − 1) (v + g)^(power + k) e^−g. The first is given."""
    term = total = 1.0
    log_unit = 0.0
    for step in range(MAX_WALK):
        k = float(step)
        ratio = term_ratio(terms, k) * mean
        term *= ratio
        total += term
        if term < NEGLIGIBLE * total and ratio < 1:
            return log_unit + math.log(total)
        if total > _LARGE:
            term, total, log_unit = term / total, 1.0, log_unit + math.log(total)
        mean = b + v + (power + k + 1) * (1 - v / mean)
    return math.nan


@borrowing
def _downward(terms: Terms, a: float, b: float, w: float) -> float:
    """The means are those of t, under the density t^(a + k − 1) (1 − t)^(b − 1) e^(−wt)."""
    # Go up on rough means until the terms are spent, and on until the roughness could not reach back.
    k, height, influence, mean = 0.0, 1.0, 1.0, 1.0
    while influence > NEGLIGIBLE:
        half = 0.5 * (a + k + b + w)
        mean = (a + k) / (half + math.sqrt(half * half - (a + k) * w))
        height = min(height * term_ratio(terms, k) * mean, 1.0)
        influence = 1.0 if height > 1e-3 * NEGLIGIBLE else influence * w * mean * mean / (a + k)
        k += 1
        if k > MAX_WALK:
            return math.nan
    unit = total = 1.0
    log_unit = 0.0
    while k > 0:
        k -= 1
        mean = (a + k) / (a + k + b + w * (1 - mean))
        total = unit + term_ratio(terms, k) * mean * total
        if total > _LARGE or (total < 1 / _LARGE and log_unit > 0):
            log_unit += math.log(total)
            unit, total = math.exp(-log_unit), 1.0
    return log_unit + math.log(total)


@borrowing_kernel
def _sum_upward(table: Floats, results: Floats) -> None:
    for i in range(table.shape[1]):
        results[0, i] = _upward(read_terms(table, i), table[-4, i], table[-3, i], table[-2, i], table[-1, i])


@borrowing_kernel
def _sum_downward(table: Floats, results: Floats) -> None:
    for i in range(table.shape[1]):
        results[0, i] = _downward(read_terms(table, i), table[-3, i], table[-2, i], table[-1, i])


def log_sum_for_smaller(weights: Series, b: Real, power: Real, v: Real, first_mean: Real) -> Real:
    """For power > −1."""
    return evaluate(_sum_upward, *weights.rows(), b, power, v, first_mean)[0]


def log_sum_for_larger(weights: Series, a: Real, b: Real, w: Real) -> Real:
    """For w ≥ 0."""
    return evaluate(_sum_downward, *weights.rows(), a, b, w)[0]
