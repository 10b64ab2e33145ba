"""Tails of a ladder at any point, by a walk or a stride about the peak of weight × tail."""

import math
from typing import NamedTuple

import numpy as np

from exactbayes.numerics.arrays import Floats, Real, anywhere
from exactbayes.numerics.jit import borrowing, borrowing_kernel
from exactbayes.numerics.parallel import evaluate
from exactbayes.numerics.stride import LOG_UNSEEN, MAX_NODES, NEGLIGIBLE, plan_stride, stride_node
from exactbayes.special import rungs as rung
from exactbayes.special.gamma import LOG_SQRT_2PI, log1mexp
from exactbayes.special.ladder.lanes import ordinary_log_tails
from exactbayes.special.rungs import Rungs
from exactbayes.special.series import LAPLACE_FROM, MAX_WALK, Series, Sums, has_second_hump, is_walkable
from exactbayes.special.terms import (
    Terms,
    curvature,
    find_peaks,
    is_located,
    log_term_ratio,
    quartic,
    ratio_polynomials,
    read_terms,
    rises,
    walk_start,
)

# A walk costs about a thirtieth of a strided node per term.
_LONGEST_REACH = 500.0
# Against very wide weights a rung is a sharp step, and integrating the density is cheaper than resolving that.
_SHARPEST_STEP = 100.0


class Weights(NamedTuple):
    terms: Terms
    anchor: float
    log_sum: float
    mean: float
    variance: float
    peak: float
    two_humps: bool


class Tail(NamedTuple):
    log_value: float
    hazard: float
    """The density of u over the tail."""
    density_slope: float


@borrowing
def read_weights(table: Floats, i: int) -> Weights:
    terms = read_terms(table, i)
    row = 3 + terms.uppers + terms.lowers
    first, peak = find_peaks(terms)
    sums = table[row, i], table[row + 1, i], table[row + 2, i], table[row + 3, i]
    return Weights(terms, sums[0], sums[1], sums[2], sums[3], peak, has_second_hump(terms, first, peak))


@borrowing
def log_weight(weights: Weights, k: float) -> float:
    return log_term_ratio(weights.terms, k, weights.anchor, k - weights.anchor) - weights.log_sum


@borrowing
def _peak_of_terms(weights: Weights, rungs: Rungs, upper: bool) -> float:
    """Where weight × tail peaks. In a far tail that is the peak of weight × density, far from the bulk."""
    peak = weights.peak
    pull = rung.step_ratio(rungs, peak) - 1
    if (pull if upper else -pull) <= 1e-14:
        return peak
    low, high = (peak, max(peak, rung.balance(rungs)) + 1) if upper else (0.0, peak)
    if upper and peak < 100:
        if not rises(weights.terms, 99.0, rung.step_ratio(rungs, 99.0)):
            return min(high, 99.0)
        low = 99.0
    while not is_located(low, high):
        middle = math.sqrt(low + 1) * math.sqrt(high) if high > 4 * low + 4 else 0.5 * (low + high)
        if rises(weights.terms, middle, rung.step_ratio(rungs, middle)):
            low = middle
        else:
            high = middle
    return low


@borrowing
def _walked_tail(weights: Weights, rungs: Rungs, upper: bool, start: float, peak: float) -> Tail:
    """Summation by parts, upward from `start`, with positive terms and at most one incomplete function.

    With d_k the gap between successive tails, the lower tail is Σ d_k W_k for the cumulative weights W, and the
    upper tails grow by d_k. Everything is in units of w d at the start.
    """
    top, bottom = ratio_polynomials(weights.terms)
    log_gap = rung.log_density(rungs, start) - math.log(rungs.shape + start)
    k, mixed = start, 1.0
    term = opening = math.exp(rung.log_tail(rungs, start, True) - log_gap) if upper else 1.0
    total = density = moment = 0.0
    # Where 1 / (1 − ratio) of the gaps ends up, for the bound on the remainder of the lower tail.
    cutoff = NEGLIGIBLE * (1.0 if upper else rungs.rest)
    for _ in range(MAX_WALK):
        shape = rungs.shape + k
        total += term
        density += mixed * shape
        moment += mixed * shape * k
        if k >= peak and term <= cutoff * total:
            break
        if not upper and k >= peak and mixed <= NEGLIGIBLE * term:
            # The weights are spent while the gaps live on, and their sum is the next lower tail.
            total += term * (shape * math.exp(rung.log_tail(rungs, k, False) - rung.log_density(rungs, k)) - 1)
            break
        # One division serves both ratios.
        below = quartic(bottom, k)
        inverse = 1 / (below * (shape + 1))
        weight_ratio, gap_ratio = (
            quartic(top, k) * (shape + 1) * inverse,
            rung.step_numerator(rungs, k) * below * inverse,
        )
        following = mixed * (weight_ratio * gap_ratio)
        term = (term + mixed) * weight_ratio if upper else term * gap_ratio + following
        mixed = following
        k += 1
    else:
        total = math.nan
    if start > 0 and opening > 1e-14 * total:
        total = math.nan
    log_value = log_weight(weights, start) + log_gap + math.log(total)
    return Tail(log_value, density / total, rung.log_density_slope(rungs, moment / density))


@borrowing
def _strided_tail(weights: Weights, rungs: Rungs, upper: bool, peak: float) -> Tail:
    terms = weights.terms
    log_peak_tail = rung.log_tail(rungs, peak, upper)
    log_peak = log_weight(weights, peak) + log_peak_tail
    # The nodes must also resolve the step that the tails make as k passes the balance.
    edge = peak if upper else max(peak, rung.balance(rungs))
    own_sharpness = max(curvature(terms, peak) * peak * peak, 0.0)
    sharpness = own_sharpness + rung.step_curvature(rungs, edge) * edge * edge
    if sharpness > _SHARPEST_STEP * (own_sharpness + 25):
        return Tail(math.nan, math.nan, math.nan)
    if peak > LAPLACE_FROM and sharpness > 1e17:
        hazard = math.exp(rung.log_density(rungs, peak) - log_peak_tail)
        log_width = -0.5 * math.log(curvature(terms, peak)) + LOG_SQRT_2PI
        return Tail(log_peak + log_width, hazard, rung.log_density_slope(rungs, peak))
    log_zero = log_weight(weights, 0.0) + rung.log_tail(rungs, 0.0, upper)
    from_zero = log_zero - log_peak > LOG_UNSEEN or weights.two_humps
    stride = plan_stride(peak, sharpness, from_zero)
    log_unit = max(0.0, log_zero - log_peak)
    total = density = moment = 0.0
    for direction in (1.0, -1.0):
        for count in range(direction < 0, MAX_NODES):
            k, offset, weight = stride_node(stride, direction * count)
            if k < 0:
                break
            log_share = log_term_ratio(terms, k, peak, offset) - log_peak_tail - log_unit
            term = weight * math.exp(log_share + rung.log_tail(rungs, k, upper))
            mixed = weight * math.exp(log_share + rung.log_density(rungs, k))
            total += term
            density += mixed
            moment += mixed * k
            if term <= 100 * NEGLIGIBLE * total and (direction < 0 or k > peak):
                break
            if not total < math.inf or count == MAX_NODES - 1:
                return Tail(math.nan, math.nan, math.nan)
    return Tail(log_peak + log_unit + math.log(total), density / total, rung.log_density_slope(rungs, moment / density))


@borrowing
def _direct_tail(weights: Weights, rungs: Rungs, upper: bool) -> Tail:
    if weights.terms.z == 0 or rungs.y == 0 or rungs.rest == 0 or rungs.y == math.inf:
        log_value = rung.log_tail(rungs, 0.0, upper)
        return Tail(log_value, math.exp(rung.log_density(rungs, 0.0) - log_value), rung.log_density_slope(rungs, 0.0))
    peak = weights.peak if weights.peak < 100 and not upper else _peak_of_terms(weights, rungs, upper)
    start = walk_start(peak, curvature(weights.terms, peak)) if peak >= 100 else 0.0
    if peak - start < _LONGEST_REACH and is_walkable(weights.terms, peak) and not (start > 0 and weights.two_humps):
        tail = _walked_tail(weights, rungs, upper, start, min(peak, weights.peak))
        if math.isfinite(tail.log_value):
            return tail
    return _strided_tail(weights, rungs, upper, _peak_of_terms(weights, rungs, upper))


@borrowing
def either_tail(weights: Weights, rungs: Rungs, upper: bool) -> Tail:
    """One tail, by way of the smaller."""
    side = rung.balance(rungs) > weights.mean
    tail = _direct_tail(weights, rungs, side)
    if tail.log_value > -1e-3:
        side = not side
        tail = _direct_tail(weights, rungs, side)
    if side == upper:
        return tail
    log_value = log1mexp(tail.log_value)
    return Tail(log_value, tail.hazard * math.exp(tail.log_value - log_value), tail.density_slope)


@borrowing_kernel
def _other_log_tails(table: Floats, results: Floats) -> None:
    for i in range(table.shape[1]):
        if math.isnan(results[0, i]):
            rungs = Rungs(table[-5, i], table[-4, i], table[-3, i], table[-2, i])
            results[0, i] = either_tail(read_weights(table, i), rungs, table[-1, i] != 0).log_value


def _log_tails(table: Floats, results: Floats) -> None:
    ordinary_log_tails(table, results)
    if anywhere(np.isnan(results)):
        _other_log_tails(table, results)


def log_tails(weights: Series, sums: Sums, rungs: Rungs, upper: Real) -> Real:
    """NaN where the sum is impractical."""
    return evaluate(_log_tails, *weights.rows(), *sums, *rungs, upper, chunk=4096)[0]
