"""Compiled searches over the terms T(m, n) of a `DoubleSeries`: where they matter, and some of their sums."""

import math
from typing import NamedTuple

from exactbayes.numerics.arrays import Floats
from exactbayes.numerics.jit import borrowing, borrowing_kernel, compiled
from exactbayes.numerics.stride import NEGLIGIBLE
from exactbayes.special.gamma import gamma_excess
from exactbayes.special.terms import is_located

PSI2, F2, F4 = 0.0, 1.0, 2.0
"""The kinds of series. Over (c1)_m (c2)_n m! n!, each has (a)_(m+n) x^m y^n; F2 (b1)_m (b2)_n too; F4 (b1)_(m+n)."""

_WIDEST_WALK = 40.0
_FARTHEST_WALK = 3e5


class _Terms(NamedTuple):
    kind: float
    a: float
    b1: float
    b2: float
    c1: float
    c2: float
    x: float
    y: float
    y_gap: float


@borrowing
def _read(t: Floats, i: int) -> _Terms:
    return _Terms(t[0, i], t[1, i], t[2, i], t[3, i], t[4, i], t[5, i], t[6, i], t[7, i], t[9, i])


@compiled
def _log_term(t: _Terms, m: float, n: float) -> float:
    """Roughly, and up to a constant."""
    total = math.lgamma(t.a + m + n) + (m * math.log(t.x) if m else 0.0) + (n * math.log(t.y) if n else 0.0)
    if t.kind != PSI2:
        total += math.lgamma(t.b1 + m + n) if t.kind == F4 else math.lgamma(t.b1 + m) + math.lgamma(t.b2 + n)
    return total - math.lgamma(t.c1 + m) - math.lgamma(t.c2 + n) - math.lgamma(m + 1) - math.lgamma(n + 1)


@compiled
def _last_root(square: float, half_linear: float, constant: float) -> float:
    """The greater root of square k² = 2 half_linear k + constant, or 0 if there is no positive one."""
    root = math.sqrt(half_linear * half_linear + square * constant) if half_linear < 1e150 else half_linear
    k = (half_linear + root) / square if half_linear > 0 else constant / (root - half_linear)
    return k if k > 0 else 0.0


@compiled
def _best_n(t: _Terms, m: float) -> float:
    """Where row m peaks."""
    a, b = t.a + m, t.b2 + (m if t.kind == F4 else 0.0)
    square, linear, constant = (1.0, 1.0, a) if t.kind == PSI2 else (t.y_gap, a + b, a * b)
    n = _last_root(square, 0.5 * (t.y * linear - t.c2 - 1), t.y * constant - t.c2)
    falls_first = t.y * constant < t.c2
    return 0.0 if n > 0 and falls_first and _log_term(t, m, 0.0) > _log_term(t, m, n) else n


@compiled
def _height(t: _Terms, m: float) -> float:
    """The largest term of row m, which stands for its sum."""
    return _log_term(t, m, _best_n(t, m))


@compiled
def _rises(t: _Terms, m: float) -> bool:
    n = _best_n(t, m)
    extra = 1.0 if t.kind == PSI2 else t.b1 + m + (n if t.kind == F4 else 0.0)
    return t.x * ((t.a + m + n) / (t.c1 + m)) * (extra / (m + 1)) > 1


@compiled
def _peaks(t: _Terms, floor: float) -> tuple[float, float, float, float]:
    """The first and last local maxima above `floor` among rows m ≥ 1, and the place and height of the highest."""
    gap = 1 - math.sqrt(t.x) - math.sqrt(t.y) if t.kind == F4 else t.y_gap - t.x
    # The rows of a Ψ2 have one peak. Those of the others may rise again, until the distance to the edge takes over.
    horizon = 0.0 if t.kind == PSI2 else 4 * (t.a + t.b1 + t.b2 + t.c1 + t.c2 + 1) / max(gap, 1e-17)
    first = last = best = math.nan
    low, m, top, was_rising = 1.0, 1.0, -math.inf, True
    while (was_rising or m < horizon) and m < 1e150:
        rising = _rises(t, m)
        if was_rising and not rising:
            high = m
            while not is_located(low, high):
                middle = 0.5 * (low + high)
                low, high = (middle, high) if _rises(t, middle) else (low, middle)
            height = _height(t, high)
            if height > floor:
                first, last = high if math.isnan(first) else first, high
            if not height <= top:
                best, top = high, height
        low, m, was_rising = m, 1.5 * m + 1, rising
    return first, last, best, top


@compiled
def _edge(t: _Terms, peak: float, direction: float, floor: float) -> float:
    """A row beyond `peak` that is just below `floor`, or 0."""
    inside, outside = 0.0, 4 + 4 * math.sqrt(peak)
    while peak + direction * outside > 0 and _height(t, peak + direction * outside) > floor:
        inside, outside = outside, 2 * outside
    for _ in range(3):
        middle = 0.5 * (inside + outside)
        if peak + direction * middle > 0 and _height(t, peak + direction * middle) > floor:
            inside = middle
        else:
            outside = middle
    return max(peak + direction * outside, 0.0)


@borrowing_kernel
def find_windows(table: Floats, results: Floats) -> None:
    """The first and last rows within e^−depth of the largest, and the whole (m, n) of about the largest term.

    Row 0 does not set that scale, so that moments and logarithms near 0 keep their digits.
    """
    for i in range(table.shape[1]):
        t, depth = _read(table, i), table[-1, i]
        low = high = best = 0.0
        if t.x > 0:
            first, last, best, top = _peaks(t, -math.inf)
            if first < last:
                first, last, _, _ = _peaks(t, top - depth)
            if t.kind == PSI2 and not abs(top) < 1e12:
                # Heights have lost their digits, but these rows fall at least as fast as Poisson probabilities.
                reach = math.sqrt(2 * depth * best) + 0.2 * math.sqrt(best)
                low, high = max(best - reach - 1, 0.0), best + reach + depth
            else:
                zeroth = _height(t, 0.0)
                low = 0.0 if zeroth > top - depth else _edge(t, first, -1.0, top - depth)
                high, best = _edge(t, last, 1.0, top - depth), 0.0 if zeroth > top else best
            best -= best % 1
        n = _best_n(t, best)
        results[0, i], results[1, i], results[2, i], results[3, i] = low, high, best, n - n % 1


@compiled
def _diagonal_ratio(c1: float, c2: float, odds: float, m: float, n: float) -> float:
    """T(m + 1, n − 1) / T(m, n) in an F4 with x / y = odds."""
    return odds * n * (c2 + (n - 1)) / ((m + 1) * (c1 + m))


@compiled
def _diagonal_sum(c1: float, c2: float, odds: float, s: float) -> tuple[float, float]:
    """A whole m near the peak, which must not lie past s / 2, and log Σ T(m + d, s − m − d) / T(m, s − m)."""
    linear = c1 + 1 + odds * (2 * s + c2 - 1)
    peak = _last_root(1 - odds, -0.5 * linear, odds * s * (c2 + (s - 1)) - c1) if s >= 1 else 0.0
    m = peak - peak % 1
    n = s - m
    width = (1 / (m + 1) + 1 / (c1 + m) + 1 / (n + 1) + 1 / (c2 + n)) ** -0.5
    step = 1.0 if width < _WIDEST_WALK else 0.72 * width
    log_slope = math.log(odds * (n + 1) * (c2 + n) / ((m + 1) * (c1 + m)))
    total = 1.0
    for direction in (step, -step):
        d, term = direction, 1.0
        while m + d >= 0 and n - d > -min(c2, 1 - 1e-9) and term > NEGLIGIBLE * total:
            if direction == 1:
                term *= _diagonal_ratio(c1, c2, odds, m + d - 1, n - d + 1)
            elif direction == -1:
                term /= _diagonal_ratio(c1, c2, odds, m + d, n - d)
            else:
                excess = gamma_excess(m + 1, m + 1 + d, d) + gamma_excess(c1 + m, c1 + m + d, d)
                excess += gamma_excess(n + 1, n + 1 - d, -d) + gamma_excess(c2 + n, c2 + n - d, -d)
                term = math.exp(d * log_slope - excess)
            total += term
            d += direction
    return m, math.log(total * step)


@borrowing_kernel
def sum_diagonals(table: Floats, results: Floats) -> None:
    """For an F4 and a real s: an (m, n) with m + n = s, and the log of the sum of that diagonal over its term.

    The smaller index runs over whole numbers. That makes the sum analytic in s, as `Nodes` need, once s is past 25.
    """
    for i in range(table.shape[1]):
        t, s = _read(table, i), table[-1, i]
        if t.x * (t.c2 + 0.5 * s) <= t.y * (t.c1 + 0.5 * s):
            m, log_sum = _diagonal_sum(t.c1, t.c2, t.x / t.y if t.x else 0.0, s)
            results[0, i], results[1, i], results[2, i] = m, s - m, log_sum
        else:
            n, log_sum = _diagonal_sum(t.c2, t.c1, t.y / t.x, s)
            results[0, i], results[1, i], results[2, i] = s - n, n, log_sum


@borrowing_kernel
def start_walks(table: Floats, results: Floats) -> None:
    """For a Ψ2, a whole m below the rows that matter, or NaN if they are too many to walk."""
    for i in range(table.shape[1]):
        t, m = _read(table, i), 0.0
        # The peak solves m = x (a + m + n) / (c1 + m), and these iterates rise to it.
        for _ in range(8 if t.x > 0 and t.x + math.sqrt(t.x * (t.a + t.y)) > 150 else 0):
            m = _last_root(1.0, 0.5 * (t.x - t.c1 - 1), t.x * (t.a + _best_n(t, m)) - t.c1)
        results[0, i] = max(m - 10 * math.sqrt(m) - 2, 0.0) // 1 if m < _FARTHEST_WALK else math.nan


@borrowing_kernel
def walk_rows(table: Floats, results: Floats) -> None:
    """For a Ψ2 with a ≥ c2, given a row m and its mean n: the log of the sum from that row on, over the row's own.

    A contiguous relation of 1F1, with positive terms, takes the mean and the sum of each row to those of the next.
    """
    for i in range(table.shape[1]):
        t, m, mean = _read(table, i), table[-2, i], table[-1, i]
        term = total = 1.0
        while term > NEGLIGIBLE * total:
            size = t.a + m + mean
            m += 1
            term *= t.x * size / ((t.c1 + (m - 1)) * m)
            total += term
            mean = t.y + (t.a - t.c2 + m) * mean / size
        results[0, i] = math.log(total) if total < math.inf and m == m else math.nan
