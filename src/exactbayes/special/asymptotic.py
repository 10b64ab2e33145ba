"""0F1, 1F1 and 2F1 from their expansions at a large argument, where a dozen terms replace hundreds.

Each is an elementary factor times Σ s_n, where s_(n+1) / s_n = (α + n)(β + n) / ((n + 1) μ_n) and μ is large
(DLMF 10.40.1, 13.7.2 and 15.8.5). Their other, recessive part is below rounding wherever they are used.
"""

import math

import numpy as np

from exactbayes.numerics.arrays import Floats
from exactbayes.numerics.jit import borrowing_kernel, inlined
from exactbayes.special.gamma import gamma_excess, log_beta_term, log_gamma_term, log_quotient
from exactbayes.special.terms import HEADER_ROWS, Terms

_MOST_TERMS, _FIXED_TERMS = 40, 14
_LEAST_ARGUMENT = 90.0


@inlined
def _correction(alpha: float, beta: float, mu: float, decline: float, fixed: bool) -> tuple[float, float, float]:
    """Σ s_n for μ_n = mu − n × decline, with the mean and variance of n. NaN if it is slow or it cancels.

    With a `fixed` number of terms there is no branch, so a loop around it compiles to vector instructions.
    """
    term = total = size = 1.0
    first = second = n = 0.0
    for _ in range(_FIXED_TERMS if fixed else _MOST_TERMS):
        if not fixed and (abs(term) <= 1e-15 * size or n * decline > 0.7 * mu):
            break
        term *= (alpha + n) * (beta + n) / ((n + 1) * (mu - n * decline))
        n += 1
        total += term
        size += abs(term)
        first += n * term
        second += n * n * term
    inverse = 1 / total if (abs(term) <= 1e-15 * size) & (size < 300 * total) else math.nan
    return total, first * inverse, (second - first * first * inverse) * inverse


@inlined
def _is_large(a: float, c: float, mu: float) -> bool:
    return (mu > _LEAST_ARGUMENT) & (mu > 5 * a) & (mu > 5 * c) & (mu < 1e15)


@borrowing_kernel
def confluent_moments(table: Floats, results: Floats) -> None:
    """The moments of `asymptotic_sums` for a table of 1F1 series, where a few terms suffice, and NaN elsewhere."""
    for i in range(table.shape[1]):
        z, a, c = table[2, i], table[HEADER_ROWS, i], table[HEADER_ROWS + 1, i]
        _, mean, variance = _correction(c - a, 1 - a, z, 0.0, True)
        results[0, i], results[1, i] = z + (a - c) - mean if _is_large(a, c, z) else math.nan, z + variance


@inlined
def asymptotic_sums(terms: Terms, wants_sum: bool) -> tuple[float, float, float, float]:
    """For one lower parameter: the anchor, log sum, mean and variance of `Sums`. NaN if no expansion is accurate."""
    declined = math.nan, math.nan, math.nan, math.nan
    table, i, z = terms.table, terms.column, terms.z
    c = table[HEADER_ROWS + terms.uppers, i]
    if terms.uppers == 0:
        if not z > max(_LEAST_ARGUMENT, c) ** 2:
            return declined
        root = math.sqrt(z)
        total, mean, variance = _correction(c - 0.5, 1.5 - c, 4 * root, 0.0, False)
        k = np.floor(root)  # Compiled, math.floor gives an integer, which would overflow.
        # Both factorials of term k are those of Poisson probabilities with mean √z.
        log_term = log_gamma_term(k + 1, root) + log_gamma_term(k + c, root)
        log_sum = math.log(total * root * math.sqrt(root / (4 * math.pi))) - log_term
        return k, log_sum, root + 0.25 - 0.5 * (c + mean), 0.5 * root + 0.25 * variance

    a = other = table[HEADER_ROWS, i]
    gap, size, decline = 1.0, 1.0, 0.0
    if terms.uppers == 2:
        a, other = min(a, table[HEADER_ROWS + 1, i]), max(a, table[HEADER_ROWS + 1, i])
        gap, size = terms.gap, other + (a - c)
        decline = z / gap
    # The terms are nearly Poisson or negative binomial probabilities with this mean.
    mu = size * z / gap
    if not (_is_large(a, c, mu) and (terms.uppers == 1 or size > 8 + 2 * c)):
        return declined
    # The sum must dwarf the recessive part, which is of order 1. The first bound on its logarithm is the cheaper.
    if (
        terms.uppers == 2
        and size * z < 45 + 2 * math.sqrt(mu * c)
        and -size * math.log(gap) < 45 + c * (1 + math.log(mu / c))
    ):
        return declined
    total, mean, variance = _correction(c - a, 1 - a, mu - decline, decline, False)
    mean, variance = mu + (a - c) - mean / gap, (mu + variance / gap - mean * decline) / gap
    if not wants_sum:
        return 0.0, 0.0, mean, variance
    # Term k is the probability of `count`, times gamma functions that nearly cancel.
    k = math.floor(mu - (c - a)) + 0.0
    count, shift = k + (c - a), 1 - a
    excess = gamma_excess(k + a, k + 1, shift) - gamma_excess(count + a, count + 1, shift)
    excess += shift * log_quotient(k + a, count + a, a - c)
    log_term = log_gamma_term(count, z) if terms.uppers == 1 else log_beta_term(count, size, z, gap)
    return k, math.log(total * count) + excess - log_term, mean, variance
