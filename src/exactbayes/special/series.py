"""Sums of hypergeometric series with positive terms, with the mean and variance of the index.

Narrow series are walked by their term ratio, from just below the peak and many at once in vector registers. Wide
ones are strided, unless an asymptotic expansion serves. In each case the sum is relative to one anchor term, which
callers can often evaluate more accurately than log pFq itself.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from exactbayes.errors import ConvergenceError, require
from exactbayes.numerics.arrays import Floats, Real
from exactbayes.numerics.jit import ZERO, borrowing, borrowing_kernel, inlined
from exactbayes.numerics.parallel import evaluate
from exactbayes.numerics.stride import LOG_UNSEEN, MAX_NODES, NEGLIGIBLE, Stride, plan_stride, stride_node
from exactbayes.special.asymptotic import asymptotic_sums, confluent_moments
from exactbayes.special.gamma import LOG_SQRT_2PI
from exactbayes.special.terms import (
    Terms,
    curvature,
    find_peaks,
    log_term_ratio,
    quadratic_peaks,
    quartic,
    ratio_polynomials,
    read_terms,
    term_ratio,
    walk_start,
)

MAX_WALK = 4096
LAPLACE_FROM = 1e20
"""Past this index a narrow peak is Gaussian to rounding, and too narrow for floats to sample."""

# The scratch space is flat, with constant offsets, so that the compiler can prove the lanes independent.
_LANES = 32
_TOP, _BOTTOM = 0, 5 * _LANES
_COLUMN, _START, _PEAK, _TERM, _SUM, _FIRST, _SECOND, _END = range(10 * _LANES, 18 * _LANES, _LANES)
_STEPS_PER_CHECK = 8
_LONGEST_DRAW = 1e7
_FAILURE = "A hypergeometric series could not be summed"
# The second moment is the last sum to settle: once a term adds this share of it, the plain sum has converged too.
_LAST_SHARE = 1e-15


class Sums(NamedTuple):
    anchor: Real
    log_sum: Real
    """log Σ t_k / t_anchor."""
    mean: Real
    variance: Real


class Series(NamedTuple):
    """pFq(a; b; z) with positive parameters and z ≥ 0, inside its circle of convergence. Entries broadcast."""

    a: tuple[Real, ...]
    b: tuple[Real, ...]
    z: Real
    gap: Real
    """1 − z, to full precision. It is read only when p = q + 1."""

    def rows(self) -> tuple[Real, ...]:
        """The rows of the table that kernels read."""
        return len(self.a), len(self.b), self.z, self.gap, *self.a, *self.b

    def times(self, other: Series) -> Series:
        """The series whose terms are k! times the product of the terms of both."""
        a, b = self.a + other.a, self.b + other.b
        gap = self.gap + self.z * other.gap if len(a) > len(b) else 0.0
        return Series(a, b, self.z * other.z, gap)

    def sums(self) -> Sums:
        results = evaluate(_sum_series, *self.rows(), outputs=4)
        # Unpacking an array ends in an IndexError, which costs a small batch a microsecond.
        sums = Sums(results[0], results[1], results[2], results[3])
        require(sums.log_sum < math.inf, _FAILURE, ConvergenceError, z=self.z)
        return sums

    def moments(self) -> tuple[Real, Real]:
        """The mean and variance of `sums` alone, which saves their logarithms."""
        is_confluent = len(self.a) == len(self.b) == 1 and np.size(self.z) > _LANES
        mean, variance = evaluate(_confluent_moments if is_confluent else _sum_series, *self.rows(), outputs=2)
        require(mean == mean, _FAILURE, ConvergenceError, z=self.z)
        return mean, variance

    def log_terms(self, k: Real, origin: Real = 0.0) -> Real:
        """log(t_k / t_origin)."""
        return evaluate(_log_terms, *self.rows(), k, origin)[0]

    def draw(self, sums: Sums, share: Real) -> Real:
        """Add terms outward from the mean, and give the k that completes `share` of the sum; NaN if it is too far.

        For a uniform share, k has probability proportional to t_k.
        """
        return evaluate(_draw, *self.rows(), sums.anchor, sums.log_sum, sums.mean, share)[0]


@borrowing
def has_second_hump(terms: Terms, first: float, last: float) -> bool:
    return first != last and log_term_ratio(terms, first, last, first - last) > LOG_UNSEEN


@inlined
def is_walkable(terms: Terms, peak: float) -> bool:
    """Whether the ratio fits a quartic, and the terms die out within a walk."""
    if terms.uppers < terms.lowers:
        return terms.lowers <= 4
    return terms.lowers <= 4 and (terms.z < 0.5 or term_ratio(terms, peak + 1000) < 0.97)


@inlined
def _load_lane(scratch: Floats, lane: int, terms: Terms, peaks: tuple[float, float]) -> None:
    first, peak = peaks
    start = walk_start(peak, curvature(terms, peak)) if peak >= 100 else 0.0
    walks = (
        start >= 0
        and peak >= 0
        and is_walkable(terms, peak)
        and not (start > 0 and has_second_hump(terms, first, peak))
    )
    top, bottom = ratio_polynomials(terms)
    for power in range(5):
        scratch[_TOP + power * _LANES + lane] = top[power]
        scratch[_BOTTOM + power * _LANES + lane] = bottom[power]
    scratch[_COLUMN + lane], scratch[_START + lane], scratch[_PEAK + lane] = terms.column, start, peak
    scratch[_TERM + lane] = scratch[_SUM + lane] = 1.0 if walks else math.nan
    scratch[_FIRST + lane] = scratch[_SECOND + lane] = 0.0


@borrowing
def _advance_lanes(s: Floats, lanes: int, walked: float) -> int:
    """Add a few more terms in every lane, and count the lanes that need more still."""
    running = 0
    for i in range(lanes):
        top = s[i], s[i + _LANES], s[i + 2 * _LANES], s[i + 3 * _LANES], s[i + 4 * _LANES]
        bottom = s[i + 5 * _LANES], s[i + 6 * _LANES], s[i + 7 * _LANES], s[i + 8 * _LANES], s[i + 9 * _LANES]
        k, term = s[_START + i] + walked, s[_TERM + i]
        total, first, second = s[_SUM + i], s[_FIRST + i], s[_SECOND + i]
        offset = walked
        for _ in range(_STEPS_PER_CHECK):
            term *= quartic(top, k) / quartic(bottom, k)
            k += 1
            offset += 1
            total += term
            first += term * offset
            second += term * (offset * offset)
        # NaN and overflow also end a lane. Zeroing its term keeps it out of the slow subnormal range.
        goes_on = (term * (offset * offset) > _LAST_SHARE * second) | ((k < s[_PEAK + i]) & (total < math.inf))
        running += goes_on
        s[_TERM + i] = term if goes_on else 0.0
        s[_SUM + i], s[_FIRST + i], s[_SECOND + i] = total, first, second
    return running


@borrowing
def stride_over(terms: Terms, sharpness: float) -> tuple[Stride, float]:
    """Nodes about the highest peak, for terms times a factor of this `sharpness`; and the last peak."""
    first, last = find_peaks(terms)
    humps = has_second_hump(terms, first, last)
    centre = first if humps and log_term_ratio(terms, first, last, first - last) > 0 else last
    from_zero = humps or log_term_ratio(terms, 0.0, centre, -centre) > LOG_UNSEEN
    sharpness += max(curvature(terms, first) * first * first, curvature(terms, last) * last * last)
    return plan_stride(centre, sharpness, from_zero), last


@borrowing
def _strided_sums(terms: Terms) -> tuple[float, float, float, float]:
    stride, last_peak = stride_over(terms, 0.0)
    centre = stride.centre
    if centre > LAPLACE_FROM and stride.step < 1e-9:
        variance = 1 / curvature(terms, centre)
        return centre, LOG_SQRT_2PI + 0.5 * math.log(variance), centre, variance
    total = first = second = 0.0
    for direction in (1.0, -1.0):
        for count in range(direction < 0, MAX_NODES):
            k, offset, weight = stride_node(stride, direction * count)
            if k < 0:
                break
            term = weight * math.exp(log_term_ratio(terms, k, centre, offset))
            total += term
            first += term * offset
            second += term * offset * offset
            # A power law (z = 1) may have no moments, so only its sum must converge.
            moments_done = term * offset * offset <= NEGLIGIBLE * second or terms.gap == 0
            if term <= NEGLIGIBLE * total and moments_done and (direction < 0 or k > last_peak):
                break
            if not k < 1e305 or count == MAX_NODES - 1:
                return centre, math.nan, math.nan, math.nan
    shift = first / total
    return centre, math.log(total), centre + shift, second / total - shift * shift


@borrowing
def _write(results: Floats, i: int, sums: tuple[float, float, float, float]) -> None:
    """With only two rows of results, they are the moments."""
    results[0, i], results[1, i] = sums[:2]
    results[len(results) - 2, i], results[len(results) - 1, i] = sums[2:]


@borrowing
def _sum_lanes(results: Floats, scratch: Floats, lanes: int) -> int:
    """Walk the loaded lanes, and count those that fail."""
    walked, failures = 0.0, 0
    while _advance_lanes(scratch, lanes, walked) and walked < MAX_WALK:
        walked += _STEPS_PER_CHECK
    for lane in range(lanes):
        start, total, second = scratch[_START + lane], scratch[_SUM + lane], scratch[_SECOND + lane]
        started_early_enough = start == 0 or total > 1e15
        if not (scratch[_TERM + lane] == 0 and second < math.inf and started_early_enough):
            total = math.nan
            failures += 1
        shift, log_sum = scratch[_FIRST + lane] / total, math.log(total) if len(results) == 4 else 0.0
        _write(results, int(scratch[_COLUMN + lane]), (start, log_sum, start + shift, second / total - shift * shift))
    return failures


@borrowing_kernel
def _sum_usual(table: Floats, results: Floats, scratch: Floats) -> int:
    """Expand or walk series with one lower parameter. Counts those that need a stride, and leaves them NaN."""
    failures, lanes = 0, ZERO
    for i in range(table.shape[1]):
        terms = read_terms(table, i)
        sums = asymptotic_sums(terms, len(results) == 4)
        if math.isnan(sums[2]):
            _load_lane(scratch, lanes, terms, quadratic_peaks(terms))
            lanes += 1
        else:
            _write(results, i, sums)
        if lanes == _LANES or i == table.shape[1] - 1:
            failures += _sum_lanes(results, scratch, lanes)
            lanes = ZERO
    return failures


@borrowing_kernel
def _walk_any(table: Floats, results: Floats, scratch: Floats) -> int:
    failures = 0
    for base in range(0, table.shape[1], _LANES):
        lanes = min(_LANES, table.shape[1] - base)
        for lane in range(lanes):
            terms = read_terms(table, base + lane)
            _load_lane(scratch, lane, terms, find_peaks(terms))
        failures += _sum_lanes(results, scratch, lanes)
    return failures


@borrowing_kernel
def _stride_failures(table: Floats, results: Floats) -> None:
    for i in range(table.shape[1]):
        if math.isnan(results[-1, i]):
            _write(results, i, _strided_sums(read_terms(table, i)) if table[2, i] else (0.0, 0.0, 0.0, 0.0))


def _sum_series(table: Floats, results: Floats) -> None:
    """Three kernels, so that a first run compiles only what its numbers need."""
    scratch = np.empty(_END)
    is_usual = table.shape[1] and table[1, 0] == 1
    if _sum_usual(table, results, scratch) if is_usual else _walk_any(table, results, scratch):
        _stride_failures(table, results)


def _confluent_moments(table: Floats, results: Floats) -> None:
    confluent_moments(table, results)
    rest = np.flatnonzero(np.isnan(results[0]))
    if 2 * len(rest) > table.shape[1]:
        _sum_series(table, results)
    elif len(rest):
        results[:, rest] = evaluate(_sum_series, *table.take(rest, axis=1), outputs=2)


@borrowing_kernel
def _log_terms(table: Floats, results: Floats) -> None:
    for i in range(table.shape[1]):
        k, origin = table[-2, i], table[-1, i]
        results[0, i] = log_term_ratio(read_terms(table, i), k, origin, k - origin)


@borrowing_kernel
def _draw(table: Floats, results: Floats) -> None:
    for i in range(table.shape[1]):
        terms, anchor, log_sum, left = read_terms(table, i), table[-4, i], table[-3, i], table[-1, i]
        k = down = up = float(math.floor(table[-2, i]))
        below = above = math.exp(log_term_ratio(terms, k, anchor, k - anchor) - log_sum)
        left -= above
        while left > 0 and up - down < _LONGEST_DRAW:
            if down > 0 and below > above:
                k = down = down - 1
                below /= term_ratio(terms, down)
                left -= below
            else:
                above *= term_ratio(terms, up)
                k = up = up + 1
                left -= above
        results[0, i] = k if left <= 0 else math.nan
