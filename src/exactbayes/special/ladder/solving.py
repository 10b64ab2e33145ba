"""Quantiles of a ladder, by Halley steps on the logarithm of a tail."""

import math

import numpy as np

from exactbayes.numerics.arrays import Floats, Real
from exactbayes.numerics.jit import borrowing, compiled, kernel
from exactbayes.numerics.parallel import evaluate
from exactbayes.numerics.roots import MAX_ITERATIONS, REACH, halley_step, rough_normal_quantile
from exactbayes.special.gamma import log1mexp
from exactbayes.special.ladder.bulk import LOG_CENTRAL, MOST_TERMS, Bulk, expand, lower_tail
from exactbayes.special.ladder.tails import Tail, Weights, either_tail, log_weight, read_weights
from exactbayes.special.rungs import Rungs
from exactbayes.special.series import Series, Sums


@compiled
def _log_gamma_quantile(shape: float, z: float, log_p: float) -> float:
    """Roughly, by Wilson and Hilferty's cube, or by the leading power of a far lower tail."""
    cube_root = 1 - 1 / (9 * shape) + z / (3 * math.sqrt(shape))
    if cube_root > 0.4:
        return math.log(shape * cube_root**3)
    return ((log_p if z < 0 else log1mexp(log_p)) + math.lgamma(shape + 1)) / shape


@compiled
def starting_point(mean: float, variance: float, other: float, log_p: float, upper: bool) -> float:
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
def _expand_bulk(weights: Weights, shape: float, other: float, coefficients: Floats) -> Bulk:
    mean, log_first = shape + weights.mean, -weights.log_sum
    top = _rungs_at(shape, other, starting_point(mean, mean + weights.variance, other, LOG_CENTRAL - 1, True))
    if weights.anchor > 0:
        log_first = log_weight(weights, 0.0)
    if weights.terms.lowers > 4 or log_first < -200:
        return Bulk(coefficients, 0, top, 0.0)
    return expand(weights.terms, log_first, top, coefficients)


@borrowing
def _bulk_tail(bulk: Bulk, rungs: Rungs, upper: bool) -> Tail:
    lower, slope, bend = lower_tail(bulk, rungs)
    value = 1 - lower if upper else lower
    return Tail(math.log(value), slope * lower / value, slope + bend / slope)


@borrowing
def _quantile(weights: Weights, bulk: Bulk, shape: float, other: float, log_p: float, upper: bool) -> float:
    mean = shape + weights.mean
    u, low, high = starting_point(mean, mean + weights.variance, other, log_p, upper), -math.inf, math.inf
    sign = -1.0 if upper else 1.0
    for _ in range(MAX_ITERATIONS):
        rungs, tail = _rungs_at(shape, other, u), Tail(math.nan, 0.0, 0.0)
        if bulk.length and log_p > LOG_CENTRAL and rungs.y <= bulk.top.y and rungs.rest >= bulk.top.rest:
            tail = _bulk_tail(bulk, rungs, upper)
        if not tail.log_value > 2 * LOG_CENTRAL:
            tail = either_tail(weights, rungs, upper)
        bend = tail.density_slope - sign * tail.hazard
        u, low, high, final = halley_step(u, low, high, sign * (tail.log_value - log_p), tail.hazard, bend, 3e-4)
        if final:
            return u
    return math.nan


@borrowing
def _solve_each(table: Floats, results: Floats, coefficients: Floats) -> None:
    """The row before the last four numbers the laws. The columns of one law, at a fixed period, share its `Bulk`."""
    columns, period = table.shape[1], 1
    while period < columns and table[-5, period] != table[-5, 0]:
        period += 1
    weights, law, expanded = read_weights(table, 0), table[-5, 0], False
    bulk = nothing = Bulk(coefficients, 0, Rungs(0.0, 0.0, 0.0, 0.0), 0.0)
    for first in range(period):
        for i in range(first, columns, period):
            shape, other, log_p = table[-4, i], table[-3, i], table[-2, i]
            if table[-5, i] != law:
                weights, law, bulk, expanded = read_weights(table, i), table[-5, i], nothing, False
            if log_p > LOG_CENTRAL and not expanded and weights.peak < MOST_TERMS / 2:
                bulk, expanded = _expand_bulk(weights, shape, other, coefficients), True
            results[0, i] = _quantile(weights, bulk, shape, other, log_p, table[-1, i] != 0)


@kernel
def _quantiles(table: Floats, results: Floats) -> None:
    if table.shape[1]:
        _solve_each(table, results, np.empty((3, MOST_TERMS)))


def quantiles(weights: Series, sums: Sums, shape: Real, other: Real, log_p: Real, upper: Real) -> Real:
    """The u (log y or logit y) at which a tail has the logarithm `log_p`, at most log ½. NaN as for `log_tails`."""
    laws = np.broadcast(weights.z, *weights.a, *weights.b, shape, other)
    numbers = np.arange(laws.size).reshape(laws.shape)
    return evaluate(_quantiles, *weights.rows(), *sums, numbers, shape, other, log_p, upper, chunk=4096)[0]
