"""Tails, quantiles and moments of Σ w_k Rung(k), where the weights w_k are the terms of a hypergeometric series.

This one mixture is the noncentral χ², F and beta laws, the law of R², and their conjugate posteriors.
"""

import math
from typing import NamedTuple

import numpy as np

from exactbayes.numerics.arrays import Floats, Real, anywhere
from exactbayes.numerics.jit import borrowing, borrowing_kernel, compiled, kernel
from exactbayes.numerics.parallel import evaluate
from exactbayes.numerics.roots import MAX_ITERATIONS, REACH, halley_step, rough_normal_quantile
from exactbayes.numerics.stride import LOG_UNSEEN, MAX_NODES, NEGLIGIBLE, plan_stride, stride_node
from exactbayes.special import rungs as rung
from exactbayes.special.gamma import LOG_SQRT_2PI, log1mexp
from exactbayes.special.ladder_bulk import LOG_CENTRAL, MOST_TERMS, Bulk, expand, lower_tail
from exactbayes.special.ladder_lanes import ordinary_log_tails
from exactbayes.special.rungs import Rungs
from exactbayes.special.series import LAPLACE_FROM, MAX_WALK, Series, Sums, has_second_hump, is_walkable, stride_over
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


class _Weights(NamedTuple):
    terms: Terms
    anchor: float
    log_sum: float
    mean: float
    variance: float
    peak: float
    two_humps: bool


class _Tail(NamedTuple):
    log_value: float
    hazard: float
    """The density of u over the tail."""
    density_slope: float


@borrowing
def _read_weights(table: Floats, i: int) -> _Weights:
    terms = read_terms(table, i)
    row = 3 + terms.uppers + terms.lowers
    first, peak = find_peaks(terms)
    sums = table[row, i], table[row + 1, i], table[row + 2, i], table[row + 3, i]
    return _Weights(terms, sums[0], sums[1], sums[2], sums[3], peak, has_second_hump(terms, first, peak))


@borrowing
def _log_weight(weights: _Weights, k: float) -> float:
    return log_term_ratio(weights.terms, k, weights.anchor, k - weights.anchor) - weights.log_sum


@borrowing
def _peak_of_terms(weights: _Weights, rungs: Rungs, upper: bool) -> float:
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
def _walked_tail(weights: _Weights, rungs: Rungs, upper: bool, start: float, peak: float) -> _Tail:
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
    log_value = _log_weight(weights, start) + log_gap + math.log(total)
    return _Tail(log_value, density / total, rung.log_density_slope(rungs, moment / density))


@borrowing
def _strided_tail(weights: _Weights, rungs: Rungs, upper: bool, peak: float) -> _Tail:
    terms = weights.terms
    log_peak_tail = rung.log_tail(rungs, peak, upper)
    log_peak = _log_weight(weights, peak) + log_peak_tail
    # The nodes must also resolve the step that the tails make as k passes the balance.
    edge = peak if upper else max(peak, rung.balance(rungs))
    own_sharpness = max(curvature(terms, peak) * peak * peak, 0.0)
    sharpness = own_sharpness + rung.step_curvature(rungs, edge) * edge * edge
    if sharpness > _SHARPEST_STEP * (own_sharpness + 25):
        return _Tail(math.nan, math.nan, math.nan)
    if peak > LAPLACE_FROM and sharpness > 1e17:
        hazard = math.exp(rung.log_density(rungs, peak) - log_peak_tail)
        log_width = -0.5 * math.log(curvature(terms, peak)) + LOG_SQRT_2PI
        return _Tail(log_peak + log_width, hazard, rung.log_density_slope(rungs, peak))
    log_zero = _log_weight(weights, 0.0) + rung.log_tail(rungs, 0.0, upper)
    from_zero = log_zero - log_peak > LOG_UNSEEN or weights.two_humps
    stride = plan_stride(peak, sharpness, from_zero)
    log_unit = max(0.0, log_zero - log_peak)
    total = density = moment = 0.0
    for direction in (1.0, -1.0):
        for count in range(direction < 0, MAX_NODES):
            k, offset, weight = stride_node(stride, direction * count)
            if k < 0:
                break
            log_weight = log_term_ratio(terms, k, peak, offset) - log_peak_tail - log_unit
            term = weight * math.exp(log_weight + rung.log_tail(rungs, k, upper))
            mixed = weight * math.exp(log_weight + rung.log_density(rungs, k))
            total += term
            density += mixed
            moment += mixed * k
            if term <= 100 * NEGLIGIBLE * total and (direction < 0 or k > peak):
                break
            if not total < math.inf or count == MAX_NODES - 1:
                return _Tail(math.nan, math.nan, math.nan)
    return _Tail(
        log_peak + log_unit + math.log(total), density / total, rung.log_density_slope(rungs, moment / density)
    )


@borrowing
def _direct_tail(weights: _Weights, rungs: Rungs, upper: bool) -> _Tail:
    if weights.terms.z == 0 or rungs.y == 0 or rungs.rest == 0 or rungs.y == math.inf:
        log_value = rung.log_tail(rungs, 0.0, upper)
        return _Tail(log_value, math.exp(rung.log_density(rungs, 0.0) - log_value), rung.log_density_slope(rungs, 0.0))
    peak = weights.peak if weights.peak < 100 and not upper else _peak_of_terms(weights, rungs, upper)
    start = walk_start(peak, curvature(weights.terms, peak)) if peak >= 100 else 0.0
    if peak - start < _LONGEST_REACH and is_walkable(weights.terms, peak) and not (start > 0 and weights.two_humps):
        tail = _walked_tail(weights, rungs, upper, start, min(peak, weights.peak))
        if math.isfinite(tail.log_value):
            return tail
    return _strided_tail(weights, rungs, upper, _peak_of_terms(weights, rungs, upper))


@borrowing
def _tail(weights: _Weights, rungs: Rungs, upper: bool) -> _Tail:
    """One tail, by way of the smaller."""
    side = rung.balance(rungs) > weights.mean
    tail = _direct_tail(weights, rungs, side)
    if tail.log_value > -1e-3:
        side = not side
        tail = _direct_tail(weights, rungs, side)
    if side == upper:
        return tail
    log_value = log1mexp(tail.log_value)
    return _Tail(log_value, tail.hazard * math.exp(tail.log_value - log_value), tail.density_slope)


@compiled
def _log_gamma_quantile(shape: float, z: float, log_p: float) -> float:
    """Roughly, by Wilson and Hilferty's cube, or by the leading power of a far lower tail."""
    cube_root = 1 - 1 / (9 * shape) + z / (3 * math.sqrt(shape))
    if cube_root > 0.4:
        return math.log(shape * cube_root**3)
    return ((log_p if z < 0 else log1mexp(log_p)) + math.lgamma(shape + 1)) / shape


@compiled
def _starting_point(mean: float, variance: float, other: float, log_p: float, upper: bool) -> float:
    """A quantile of the gamma with this mean and variance, over a Gamma(other) variable for a beta ladder."""
    z = rough_normal_quantile(log_p) * (1.0 if upper else -1.0)
    shape = mean * (mean / variance)
    # The two logarithms share the deviate in proportion to their standard deviations.
    share = 1.0 if other == math.inf else other / (other + shape)
    u = _log_gamma_quantile(shape, z * math.sqrt(share), log_p * share) + math.log(variance / mean)
    if other < math.inf:
        u -= _log_gamma_quantile(other, -z * math.sqrt(1 - share), log_p * (1 - share))
    return min(max(u, -REACH), REACH) if math.isfinite(u) else 0.0


@compiled
def _rungs_at(shape: float, other: float, u: float) -> Rungs:
    odds = math.exp(u)
    rest = 1.0 if other == math.inf else 1 / (1 + odds)
    return Rungs(shape, other, odds * rest, rest)


@borrowing
def _expand_bulk(weights: _Weights, shape: float, other: float, coefficients: Floats) -> Bulk:
    mean, log_first = shape + weights.mean, -weights.log_sum
    top = _rungs_at(shape, other, _starting_point(mean, mean + weights.variance, other, LOG_CENTRAL - 1, True))
    if weights.anchor > 0:
        log_first = _log_weight(weights, 0.0)
    if weights.terms.lowers > 4 or log_first < -200:
        return Bulk(coefficients, 0, top, 0.0)
    return expand(weights.terms, log_first, top, coefficients)


@borrowing
def _bulk_tail(bulk: Bulk, rungs: Rungs, upper: bool) -> _Tail:
    lower, slope, bend = lower_tail(bulk, rungs)
    value = 1 - lower if upper else lower
    return _Tail(math.log(value), slope * lower / value, slope + bend / slope)


@borrowing
def _quantile(weights: _Weights, bulk: Bulk, shape: float, other: float, log_p: float, upper: bool) -> float:
    mean = shape + weights.mean
    u, low, high = _starting_point(mean, mean + weights.variance, other, log_p, upper), -math.inf, math.inf
    sign = -1.0 if upper else 1.0
    for _ in range(MAX_ITERATIONS):
        rungs, tail = _rungs_at(shape, other, u), _Tail(math.nan, 0.0, 0.0)
        if bulk.length and log_p > LOG_CENTRAL and rungs.y <= bulk.top.y and rungs.rest >= bulk.top.rest:
            tail = _bulk_tail(bulk, rungs, upper)
        if not tail.log_value > 2 * LOG_CENTRAL:
            tail = _tail(weights, rungs, upper)
        bend = tail.density_slope - sign * tail.hazard
        u, low, high, final = halley_step(u, low, high, sign * (tail.log_value - log_p), tail.hazard, bend, 3e-4)
        if final:
            return u
    return math.nan


@borrowing_kernel
def _other_log_tails(table: Floats, results: Floats) -> None:
    for i in range(table.shape[1]):
        if math.isnan(results[0, i]):
            rungs = Rungs(table[-5, i], table[-4, i], table[-3, i], table[-2, i])
            results[0, i] = _tail(_read_weights(table, i), rungs, table[-1, i] != 0).log_value


def _log_tails(table: Floats, results: Floats) -> None:
    ordinary_log_tails(table, results)
    if anywhere(np.isnan(results)):
        _other_log_tails(table, results)


@borrowing
def _solve_each(table: Floats, results: Floats, coefficients: Floats) -> None:
    """The row before the last four numbers the laws. The columns of one law, at a fixed period, share its `Bulk`."""
    columns, period = table.shape[1], 1
    while period < columns and table[-5, period] != table[-5, 0]:
        period += 1
    weights, law, expanded = _read_weights(table, 0), table[-5, 0], False
    bulk = nothing = Bulk(coefficients, 0, Rungs(0.0, 0.0, 0.0, 0.0), 0.0)
    for first in range(period):
        for i in range(first, columns, period):
            shape, other, log_p = table[-4, i], table[-3, i], table[-2, i]
            if table[-5, i] != law:
                weights, law, bulk, expanded = _read_weights(table, i), table[-5, i], nothing, False
            if log_p > LOG_CENTRAL and not expanded and weights.peak < MOST_TERMS / 2:
                bulk, expanded = _expand_bulk(weights, shape, other, coefficients), True
            results[0, i] = _quantile(weights, bulk, shape, other, log_p, table[-1, i] != 0)


@kernel
def _quantiles(table: Floats, results: Floats) -> None:
    if table.shape[1]:
        _solve_each(table, results, np.empty((3, MOST_TERMS)))


@borrowing_kernel
def _beta_moments(table: Floats, results: Floats) -> None:
    for i in range(table.shape[1]):
        terms, shape, other = read_terms(table, i), table[-2, i], table[-1, i]
        stride, last_peak = stride_over(terms, 0.0)
        # Means are measured from that of the central rung, in units of its distance from 1.
        central = shape + other + stride.centre
        total = first = second = 0.0
        for direction in (1.0, -1.0):
            for count in range(direction < 0, MAX_NODES):
                k, offset, weight = stride_node(stride, direction * count)
                if k < 0:
                    break
                weight *= math.exp(log_term_ratio(terms, k, stride.centre, offset))
                size = shape + other + k
                square = (offset / size) ** 2 + (central / size) ** 2 * (shape + k) / (other * (size + 1))
                total += weight
                first += weight * offset / size
                second += weight * square
                spent = weight <= NEGLIGIBLE * total and weight * square <= NEGLIGIBLE * second
                if (spent and (direction < 0 or k > last_peak)) or stride.step < 1e-9:
                    break
        unit, shift = other / central, first / total
        results[0, i] = (shape + stride.centre) / central + unit * shift
        results[1, i] = unit * unit * (second / total - shift * shift)


def log_tails(weights: Series, sums: Sums, rungs: Rungs, upper: Real) -> Real:
    """NaN where the sum is impractical."""
    return evaluate(_log_tails, *weights.rows(), *sums, *rungs, upper, chunk=4096)[0]


def quantiles(weights: Series, sums: Sums, shape: Real, other: Real, log_p: Real, upper: Real) -> Real:
    """The u (log y or logit y) at which a tail has the logarithm `log_p`, at most log ½. NaN as for `log_tails`."""
    laws = np.broadcast(weights.z, *weights.a, *weights.b, shape, other)
    numbers = np.arange(laws.size).reshape(laws.shape)
    return evaluate(_quantiles, *weights.rows(), *sums, numbers, shape, other, log_p, upper, chunk=4096)[0]


def beta_moments(weights: Series, shape: Real, other: Real) -> tuple[Real, Real]:
    """The mean and variance of a ladder of betas."""
    mean, variance = evaluate(_beta_moments, *weights.rows(), shape, other, outputs=2, chunk=2048)
    return mean, variance
