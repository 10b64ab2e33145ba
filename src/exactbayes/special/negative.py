"""pFq(a; b; −x) with positive parameters, whose series alternates.

Each route gives log |F| and the sign of F, or NaN where it does not apply or would lose digits.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from exactbayes.numerics.arrays import Floats, Indices, Real
from exactbayes.numerics.jit import borrowing_kernel, compiled
from exactbayes.numerics.lattice import lattice_sum
from exactbayes.numerics.parallel import evaluate
from exactbayes.numerics.quadrature import Signed
from exactbayes.numerics.stride import NEGLIGIBLE
from exactbayes.special.gamma import gamma_excess, log_beta_term, log_gamma_term, log_quotient, log_rising
from exactbayes.special.series import Series
from exactbayes.special.terms import HEADER_ROWS

NEAR_ZERO = 1e-3
"""A logarithm smaller than this needs F − 1 to keep its digits."""

_MOST_CANCELLED = 2000.0
_LARGEST_OFFSET = 1e15


@borrowing_kernel
def _signed_sums(table: Floats, results: Floats) -> None:
    """Add at most table[-1] terms, none larger than table[-2]."""
    for i in range(table.shape[1]):
        split, end = HEADER_ROWS + int(table[0, i]), HEADER_ROWS + int(table[0, i] + table[1, i])
        term, total, size, result = 1.0, 0.0, 0.0, math.nan
        for k in range(int(table[-1, i])):
            top, most, bottom = table[2, i], abs(table[2, i]), k + 1.0
            for row in range(HEADER_ROWS, split):
                top, most = top * (table[row, i] + k), most * (abs(table[row, i]) + k)
            for row in range(split, end):
                bottom *= table[row, i] + k
            term *= top / bottom
            total, size = total + term, size + abs(term)
            # Terms dip as a negative parameter passes zero, so only `most` shows that they have stopped growing.
            if term == 0 or (abs(term) <= NEGLIGIBLE * size and most < bottom):
                result = total if size <= _MOST_CANCELLED * min(abs(total), abs(1 + total)) else math.nan
                break
            if not abs(term) < table[-2, i]:
                break
        results[0, i] = math.log1p(result) if result > -1 else math.log(-1 - result)
        results[1, i] = math.copysign(1.0, 1 + result)


def by_series(a: tuple[Floats, ...], b: tuple[Floats, ...], x: Floats) -> Signed:
    """The series itself, which serves a small x."""
    log_abs, sign = evaluate(_signed_sums, *Series(a, b, -x, 1 + x).rows(), 30.0, 60.0, outputs=2)
    return log_abs, sign


def _transformed(others: tuple[Floats, ...], least: Floats, c: Floats, x: Floats) -> Series:
    """Kummer's or Pfaff's series."""
    if not others:
        return Series((c - least,), (c,), x, 0.0)
    return Series((*others, c - least), (c,), x / (1 + x), 1 / (1 + x))


def _by_size(a: tuple[Floats, ...]) -> tuple[tuple[Floats, ...], Floats]:
    return ((np.maximum(*a),), np.minimum(*a)) if a[1:] else ((), a[0])


def by_transformed_series(a: tuple[Floats, ...], b: tuple[Floats, ...], x: Floats) -> Signed:
    """For a 1F1 or 2F1 whose upper parameters exceed the lower by little, so that few terms alternate."""
    others, least = _by_size(a)
    log_abs, sign = evaluate(_signed_sums, *_transformed(others, least, b[0], x).rows(), 1e300, 4000.0, outputs=2)
    return log_abs - (others[0] * np.log1p(x) if others else x), sign


@compiled
def _log_damping(start: float, least: float, k: float) -> float:
    """log (start)_k / (start + least)_k, which is symmetric in `least` and k."""
    step, far = min(least, k), start + max(least, k)
    if step < 1:
        return log_rising(start, step) - log_rising(far, step)
    excess = gamma_excess(start, start + step, step) - gamma_excess(far, far + step, step)
    return excess + step * log_quotient(start, far, -max(least, k))


@borrowing_kernel
def _damped_counts(inputs: Floats, results: Floats) -> None:
    for i in range(inputs.shape[1]):
        size, least, c, x, k = inputs[0, i], inputs[1, i], inputs[2, i], inputs[3, i], inputs[4, i]
        if k == 0:
            results[0, i], results[1, i] = -x if size == math.inf else -size * math.log1p(x), 0.0
        else:
            log_term = log_gamma_term(k, x) if size == math.inf else log_beta_term(k, size, x / (1 + x), 1 / (1 + x))
            results[0, i], results[1, i] = log_term - math.log(k), _log_damping(c - least, least, k)


def _counts(a: tuple[Floats, ...], c: Floats, x: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The first rows of `_damped_counts`. An infinite size stands for a Poisson count."""
    others, least = _by_size(a)
    return others[0] if others else np.full_like(x, np.inf), least, c, x


def by_expectation(a: tuple[Floats, ...], b: tuple[Floats, ...], x: Floats) -> Signed:
    """For a 1F1 or 2F1 whose least upper parameter is below c, the lower.

    The transformed series is then E (c − least)_K / (c)_K, for a Poisson or negative binomial count K. Its anchor
    term is taken in that form, since the factor before the series would cancel it.
    """
    size, least, c, _ = _counts(a, b[0], x)
    applies = least < c
    if not applies.all():
        # At x = 0 the result is too near 0, which leaves it to the next route.
        least, x = np.where(applies, least, c / 2), x * applies
    anchor, log_sum, _, _ = _transformed((size,) if a[1:] else (), least, c, x).sums()
    log_count, log_damping = evaluate(_damped_counts, size, least, c, x, anchor, outputs=2)
    log_abs = log_count + log_damping + log_sum
    # Rounding c − least costs the logarithm about 3e-16 c.
    return np.where(log_abs < -np.clip(3e-6 * c, NEAR_ZERO, 1.0), log_abs, np.nan), 1.0


def by_shortfall(a: tuple[Floats, ...], b: tuple[Floats, ...], x: Floats) -> Signed:
    """One less that expectation, term by term, for a value near 1."""
    counts, log_abs = np.array(_counts(a, b[0], x)), np.full_like(x, np.nan)
    applies = counts[1] < counts[2]
    size, _, _, x = kept = counts[:, applies]

    def shortfall(rows: Indices, k: Floats) -> Signed:
        log_count, log_damping = evaluate(_damped_counts, *kept[:, rows], k, outputs=2)
        return log_count + np.log(-np.expm1(log_damping)), None

    if len(x):
        reach = x * size if a[1:] else x
        log_abs[applies] = np.log1p(-np.exp(lattice_sum(shortfall, np.ones_like(x), x + np.inf, reach)[0]))
    return log_abs, 1.0


def by_contour(a: tuple[Floats, ...], b: tuple[Floats, ...], x: Floats) -> Signed:
    """Barnes's integral of Γ(s) Π (a)_−s / Π (b)_−s, which follows the oscillations through a complex saddle."""
    from exactbayes.special.mellin import GammaProduct, inverse_mellin  # Deferred: few calls get this far.

    results: Real = np.full((2, len(x)), np.nan)
    distinct, which = np.unique(np.array([np.zeros_like(x), *a, *b]), axis=1, return_inverse=True)
    for index, parameters in enumerate(distinct[1:].T.tolist()):
        if max(parameters) >= _LARGEST_OFFSET:
            continue
        upper, lower = parameters[: len(a)], parameters[len(a) :]
        product = GammaProduct.of([(0.0, 1.0), *((u, -1.0) for u in upper)], [(u, -1.0) for u in lower])
        # A product holds each gamma over its value at s = 0, except that it stops short of the pole at zero.
        log_constant = sum(math.lgamma(min(u, 1)) for u in lower) - sum(math.lgamma(min(u, 1)) for u in upper)
        rows = which.ravel() == index
        inverse = inverse_mellin(replace(product, log_constant=log_constant), np.log(x[rows]), strict=False)
        results[:, rows] = inverse.log_abs, inverse.sign
    return results[0], results[1]
