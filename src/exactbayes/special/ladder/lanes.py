"""The ordinary tails of many ladders at once, in vector registers.

This is the sum Σ d_k W_k of `bulk`, for weights whose ratio is one of quadratics. It needs no incomplete
function and no search for a peak, and so leaves thin upper tails and long walks to `ladder`.
"""

import math

import numpy as np

from exactbayes.numerics.arrays import Floats
from exactbayes.numerics.jit import ZERO, borrowing, borrowing_kernel, inlined
from exactbayes.special import rungs as rung
from exactbayes.special.gamma import log1mexp
from exactbayes.special.ladder.bulk import LOG_CENTRAL
from exactbayes.special.rungs import Rungs
from exactbayes.special.terms import log_term_ratio, quadratic_peaks, ratio_polynomials, read_terms

# As in `series`, the scratch space is flat so that the compiler can prove the lanes independent.
_LANES = 32
_TOP, _BOTTOM, _RISE = 0, 3 * _LANES, 6 * _LANES
_SHAPE, _START, _K, _GAP, _MIXED, _TERM, _TOTAL, _LOG_UNIT, _COLUMN, _END = range(8 * _LANES, 18 * _LANES, _LANES)
_STEPS_PER_CHECK, _LONGEST_WALK = 8, 1200


@inlined
def _load(s: Floats, lane: int, table: Floats, i: int) -> bool:
    terms, at = read_terms(table, i), Rungs(table[-5, i], table[-4, i], table[-3, i], table[-2, i])
    anchor, log_sum, mean, variance = table[-9, i], table[-8, i], table[-7, i], table[-6, i]
    start = float(math.floor(mean - 9 * math.sqrt(variance))) if mean > 90 else 0.0
    if start < 0 or (start > 0 and terms.lowers > 1 and quadratic_peaks(terms)[0] == 0):
        start = 0.0
    beyond = rung.balance(at) - mean
    is_thin = beyond > 0 and beyond**2 > 16 * (variance + 1 / rung.step_curvature(at, mean))
    if is_thin or terms.lowers > 2 or not (at.y > 0 and rung.step_ratio(at, start + _LONGEST_WALK / 2) < 0.9):
        return False
    log_weight = log_term_ratio(terms, start, anchor, start - anchor) - log_sum if anchor or start else -log_sum
    if log_weight < -300 or (start > 0 and log_weight > -40):
        return False
    top, bottom = ratio_polynomials(terms)
    for power in range(3):
        s[_TOP + power * _LANES + lane], s[_BOTTOM + power * _LANES + lane] = top[power], bottom[power]
    s[_RISE + lane], s[_RISE + _LANES + lane] = rung.step_numerator(at, 0.0), at.y if at.other < math.inf else 0.0
    s[_SHAPE + lane], s[_START + lane], s[_K + lane], s[_COLUMN + lane] = at.shape + 1, start, start, i
    s[_MIXED + lane] = s[_TERM + lane] = s[_TOTAL + lane] = 1.0
    s[_GAP + lane] = math.exp(-log_weight)
    s[_LOG_UNIT + lane] = log_weight + rung.log_density(at, start)
    return True


@borrowing
def _advance(s: Floats, lanes: int) -> int:
    running = 0
    for i in range(lanes):
        k, gap, mixed, term, total = s[_K + i], s[_GAP + i], s[_MIXED + i], s[_TERM + i], s[_TOTAL + i]
        gap_ratio = 0.0
        for _ in range(_STEPS_PER_CHECK):
            above = s[_TOP + i] + k * (s[_TOP + _LANES + i] + k * s[_TOP + 2 * _LANES + i])
            below = s[_BOTTOM + i] + k * (s[_BOTTOM + _LANES + i] + k * s[_BOTTOM + 2 * _LANES + i])
            shared = (s[_RISE + i] + k * s[_RISE + _LANES + i]) / (below * (s[_SHAPE + i] + k))
            gap_ratio = shared * below
            gap *= gap_ratio
            mixed *= shared * above
            term = term * gap_ratio + mixed
            total += term
            k += 1
        # No cumulative weight exceeds 1, so the gaps alone bound what remains. Zeros keep a lane out of subnormals.
        goes_on = ((gap > 2e-16 * total) | (gap_ratio > 0.9)) & (total < math.inf) & (gap > 0)
        running += goes_on
        s[_K + i], s[_TOTAL + i] = k, total
        s[_GAP + i], s[_TERM + i] = gap if goes_on else 0.0, term if goes_on else 0.0
        s[_MIXED + i] = mixed if goes_on & (mixed > 1e-200) else 0.0
    return running


@borrowing
def _finish(s: Floats, lanes: int, table: Floats, results: Floats) -> None:
    walked = 0
    while _advance(s, lanes) and walked < _LONGEST_WALK:
        walked += _STEPS_PER_CHECK
    for lane in range(lanes):
        i, start = int(s[_COLUMN + lane]), s[_START + lane]
        log_tail = s[_LOG_UNIT + lane] + math.log(s[_TOTAL + lane] / (table[-5, i] + start))
        # Weights before the start are negligible beside 1, but not beside a thin lower tail.
        if s[_GAP + lane] == 0 and log_tail < -math.exp(LOG_CENTRAL) and (start == 0 or log_tail > -9):
            results[0, i] = log1mexp(log_tail) if table[-1, i] != 0 else log_tail


@borrowing_kernel
def _walk(table: Floats, results: Floats, scratch: Floats) -> None:
    lanes = ZERO
    for i in range(table.shape[1]):
        results[0, i] = math.nan
        lanes += _load(scratch, lanes, table, i)
        if lanes == _LANES or i == table.shape[1] - 1:
            _finish(scratch, lanes, table, results)
            lanes = ZERO


def ordinary_log_tails(table: Floats, results: Floats) -> None:
    """A kernel for the table of `ladder.log_tails`. It leaves NaN where it does not apply."""
    _walk(table, results, np.empty(_END))
