"""The terms t_k of a hypergeometric series with positive parameters: their ratios, curvature and peaks.

Kernels receive series as the columns of a table whose rows are p, q, z, 1 − z, the p upper parameters, the q lower
ones, and then whatever else the kernel needs.
"""

import math
from typing import NamedTuple, TypeAlias

from exactbayes.numerics.arrays import Floats
from exactbayes.numerics.jit import borrowing, compiled, inlined
from exactbayes.special.gamma import gamma_excess, log_quotient

Quartic: TypeAlias = tuple[float, float, float, float, float]

HEADER_ROWS = 4


class Terms(NamedTuple):
    """One column of a table. The factorial counts as the first of the q + 1 lower parameters."""

    table: Floats
    column: int
    uppers: int
    lowers: int
    z: float
    gap: float


@borrowing
def read_terms(table: Floats, i: int) -> Terms:
    return Terms(table, i, int(table[0, i]), int(table[1, i]) + 1, table[2, i], table[3, i])


@borrowing
def _upper(terms: Terms, j: int) -> float:
    return terms.table[HEADER_ROWS + j, terms.column]


@borrowing
def _lower(terms: Terms, j: int) -> float:
    return terms.table[HEADER_ROWS + terms.uppers + j - 1, terms.column] if j else 1.0


@borrowing
def term_ratio(terms: Terms, k: float) -> float:
    """t_(k+1) / t_k."""
    ratio = terms.z
    for j in range(terms.lowers):
        ratio *= (_upper(terms, j) + k if j < terms.uppers else 1.0) / (_lower(terms, j) + k)
    return ratio


@borrowing
def curvature(terms: Terms, k: float) -> float:
    """Minus the second derivative of log t_k: at a peak, one over the square of its width."""
    total = 0.0
    for j in range(terms.lowers):
        lower = _lower(terms, j)
        share = (_upper(terms, j) - lower) / (_upper(terms, j) + k) if j < terms.uppers else 1.0
        total += share / (lower + k)
    return total


@borrowing
def log_term_ratio(terms: Terms, k: float, origin: float, offset: float) -> float:
    """log(t_k / t_origin) for real k = origin + offset."""
    if offset == 0:
        return 0.0
    total, unpaired = 0.0, terms.z
    for j in range(terms.lowers):
        b = _lower(terms, j)
        if j >= terms.uppers:
            unpaired /= b + origin
            total -= gamma_excess(b + origin, b + k, offset)
            continue
        # Γ(a+k) Γ(b+origin) / (Γ(b+k) Γ(a+origin)) has two increments. Rounding follows the one that we expand in.
        a = _upper(terms, j)
        step, top, bottom, spacing = offset, a + origin, b + origin, a - b
        if abs(spacing) < abs(offset):
            step, top, spacing = spacing, b + k, offset
        opposite = b + k if step == offset else a + origin
        total += gamma_excess(top, a + k, step) - gamma_excess(bottom, opposite, step)
        total += step * log_quotient(top, bottom, spacing)
    balanced = terms.uppers == terms.lowers
    return total + offset * (log_quotient(terms.z, 1.0, -terms.gap) if balanced else math.log(unpaired))


@compiled
def _times_root(p: Quartic, root: float) -> Quartic:
    return p[0] * root, p[1] * root + p[0], p[2] * root + p[1], p[3] * root + p[2], p[4] * root + p[3]


@inlined
def ratio_polynomials(terms: Terms) -> tuple[Quartic, Quartic]:
    """The numerator and denominator of t_(k+1) / t_k in rising powers of k, up to a 4F3."""
    top, bottom = (terms.z, 0.0, 0.0, 0.0, 0.0), (1.0, 1.0, 0.0, 0.0, 0.0)
    for j in range(terms.uppers):
        top = _times_root(top, _upper(terms, j))
    for j in range(1, terms.lowers):
        bottom = _times_root(bottom, _lower(terms, j))
    return top, bottom


@compiled
def quartic(p: Quartic, k: float) -> float:
    return p[0] + k * (p[1] + k * (p[2] + k * (p[3] + k * p[4])))


@borrowing
def rises(terms: Terms, k: float, factor: float) -> bool:
    """Whether factor × t_(k+1) exceeds t_k."""
    ratio = term_ratio(terms, k) * factor
    if abs(ratio - 1) > 1e-9 or terms.uppers != terms.lowers:
        return ratio > 1
    # With z near 1 the ratio stays within rounding of 1 for a long way, so add up the departures from 1.
    departure = math.log(factor) + math.log1p(-terms.gap)
    for j in range(terms.lowers):
        departure += math.log1p((_upper(terms, j) - _lower(terms, j)) / (_lower(terms, j) + k))
    return departure > 0


@compiled
def is_located(low: float, high: float) -> bool:
    """Whether a bracket is narrow beside any peak inside it, which is about √k wide or more."""
    return high - low <= 1 + 0.1 * math.sqrt(low) + 1e-15 * high


@borrowing
def _scan_for_peaks(terms: Terms) -> tuple[float, float]:
    # The log of the ratio is smooth in log k and monotone past the parameters, so a coarse scan finds every turn.
    horizon = 1.0
    for row in range(HEADER_ROWS, HEADER_ROWS + terms.uppers + terms.lowers - 1):
        horizon = max(horizon, 4 * terms.table[row, terms.column])
    k, rising = 0.0, rises(terms, 0.0, 1.0)
    first = last = math.nan if rising else 0.0
    while (rising or k < horizon) and k < 1e305:
        low, k = k, 1.5 * k + 1
        was_rising, rising = rising, rises(terms, k, 1.0)
        if was_rising and not rising:
            high = k
            while not is_located(low, high):
                middle = 0.5 * (low + high)
                low, high = (middle, high) if rises(terms, middle, 1.0) else (low, middle)
            last = high
            first = last if math.isnan(first) else first
    return first, last


@borrowing
def find_peaks(terms: Terms) -> tuple[float, float]:
    """About where the first and the last local maximum of the terms lie. Usually they are the same."""
    peaks = quadratic_peaks(terms)
    return _scan_for_peaks(terms) if math.isnan(peaks[1]) else peaks


@inlined
def quadratic_peaks(terms: Terms) -> tuple[float, float]:
    """The peaks where the ratio is one of quadratics, and otherwise NaN."""
    if terms.lowers != 2 or terms.z > 1e100:
        return math.nan, math.nan
    top, bottom = ratio_polynomials(terms)
    square = terms.gap if terms.uppers == 2 else 1.0
    half_linear, constant = 0.5 * (top[1] - bottom[1]), top[0] - bottom[0]
    discriminant = half_linear * half_linear + square * constant
    if discriminant < 0 or max(half_linear, constant) < 0:
        return 0.0, 0.0
    root = math.sqrt(discriminant)
    last = max(0.0, (half_linear + root) / square if half_linear > 0 else constant / (root - half_linear))
    return last if constant > 0 else 0.0, last


@compiled
def walk_start(peak: float, bend: float) -> float:
    """Where a walk up to a peak with curvature `bend` may start, or NaN if the walk would be too long."""
    if peak < 100:
        return 0.0
    reach = 8.6 / math.sqrt(bend) if bend > 0 else peak
    return float(math.floor(max(0.0, peak - reach))) if min(reach, peak) < 1200 else math.nan
