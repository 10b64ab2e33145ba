"""The summary of θ under a power of a gamma or beta prime prior and the weight θ^(b n) exp(−S θ^b), in one pass.

The log density of log θ is then concave. On an even grid about its one peak the exponentials in it follow by
recurrence, the trapezoid rule gives the moments, and a polynomial through nearby nodes gives each quantile.
"""

import math
from typing import NamedTuple

import numpy as np

from exactbayes.numerics.arrays import Floats
from exactbayes.numerics.chebyshev import NODES, TO_ANTIDERIVATIVE, evaluate_with_slope, relative_exp
from exactbayes.numerics.jit import borrowing, compiled, kernel, reduction

LEAST_TAIL = 1e-4

_STEPS_PER_WIDTH = 4.5
_DEPTH = 32.0
_REACH = 1000
_STENCIL, _TERMS = 20, 10


def _cell_series() -> Floats:
    """From the values at a stencil, the Chebyshev series in its middle cell of the integral less the sum so far."""
    offsets = np.arange(_STENCIL) - (_STENCIL // 2 - 1.0)
    points, others = (NODES[:, None] + 1) / 2, [np.delete(offsets, k) for k in range(_STENCIL)]
    lagrange = np.array([((points - rest) / (k - rest)).prod(axis=1) for k, rest in zip(offsets, others, strict=True)])
    series = TO_ANTIDERIVATIVE @ lagrange.T / 2
    # Every earlier cell was integrated by the same weights, so only those at the end of the sum differ from 1.
    series[0] += 1 - np.cumsum(series.sum(axis=0)) - (offsets <= 0)
    difference = [(-1) ** k * math.comb(_STENCIL - 1, k) / 2**_STENCIL for k in range(_STENCIL)]
    return np.vstack([series[:_TERMS], difference])


_CELL_SERIES = _cell_series()


class _Bump(NamedTuple):
    """In d = log θ − `at`, the log density is slope d − data (e^(b d) − 1) − prior g(e^(p d) − 1).

    g(y) is y for a gamma prior, where `share` is 0, and else log(1 + share y) / share.
    """

    at: float
    slope: float
    data: float
    b: float
    prior: float
    p: float
    share: float


@borrowing
def _seen_from(inputs: Floats, i: int, at: float) -> _Bump:
    count, log_exposure, b = inputs[0, i], inputs[1, i], inputs[2, i]
    shape, other, p, log_scale = inputs[3, i], inputs[4, i], inputs[5, i], inputs[6, i]
    data, u = math.exp(log_exposure + b * at), p * (at - log_scale)
    if other == math.inf:
        return _Bump(at, count * b + shape * p, data, b, math.exp(u), p, 0.0)
    if u > 0:
        shape, other, p, u = other, shape, -p, -u
    share = 1 / (1 + math.exp(-u))
    return _Bump(at, count * b + shape * p, data, b, (shape + other) * share, p, share)


@compiled
def _curvature(f: _Bump) -> float:
    return f.data * f.b * f.b + f.prior * f.p * f.p * (1 - f.share)


@borrowing
def _find_peak(inputs: Floats, i: int) -> _Bump:
    """To a tenth of its width, by Newton steps inside a bracket. Its place is NaN if that fails."""
    at, low, high = (math.log(inputs[0, i] + 1) - inputs[1, i]) / inputs[2, i], -math.inf, math.inf
    for _ in range(60):
        f = _seen_from(inputs, i, at)
        rise, curvature = f.slope - f.data * f.b - f.prior * f.p, _curvature(f)
        if rise * rise < 0.01 * curvature:
            return f
        low, high = (at, high) if rise > 0 else (low, at)
        at += min(max(rise / curvature, -2.0), 2.0)
        at = at if low < at < high else 0.5 * (low + high)
    return _seen_from(inputs, i, math.nan)


@borrowing
def _walk(f: _Bump, step: float, logs: Floats, excess: Floats) -> int:
    """Fill in the log density and θ / e^at − 1 on one side of the peak. Returns the last place, or 0 past the reach."""
    side, y_data, y_prior, y = (1 if step > 0 else -1), 0.0, 0.0, 0.0
    grow_data, grow_prior, grow = math.expm1(f.b * step), math.expm1(f.p * step), math.expm1(step)
    for k in range(1, _REACH - _STENCIL):
        y_data += grow_data * (1 + y_data)
        y_prior += grow_prior * (1 + y_prior)
        y += grow * (1 + y)
        fall = math.log1p(f.share * y_prior) / f.share if f.share else y_prior
        log = f.slope * (k * step) - f.data * y_data - f.prior * fall
        logs[_REACH + side * k], excess[_REACH + side * k] = log, y
        if log + 2 * max(k * step, 0.0) < -_DEPTH:
            return _REACH + side * k
    return 0


@reduction
def _sums(values: Floats, excess: Floats) -> tuple[float, float, float, float]:
    """Turn logarithms into densities. Returns their sum, their alternating sum, and the mean and variance."""
    mass = alternating = first = second = 0.0
    for j in range(len(values)):
        value = relative_exp(values[j] - 0.1)
        values[j] = value
        mass += value
        alternating += value * (1 - 2 * (j & 1))
        first += value * excess[j]
        second += value * excess[j] * excess[j]
    return mass, alternating, first / mass, second / mass - (first / mass) ** 2


@reduction
def _expand(stencil: Floats, series: Floats) -> None:
    for n in range(_TERMS + 1):
        total = 0.0
        for k in range(_STENCIL):
            total += _CELL_SERIES[n, k] * stencil[k]
        series[n] = total


@borrowing
def _place_of(values: Floats, first: int, target: float, series: Floats) -> float:
    """Where on the grid the integral reaches `target`, or NaN if the grid is too coarse there."""
    j, total = first, values[first]
    while total + 0.5 * values[j + 1] < target:
        j += 1
        total += values[j]
    _expand(values[j - _STENCIL // 2 + 1 :], series)
    t = 2 * (target - total + 0.5 * values[j]) / (0.5 * (values[j] + values[j + 1])) - 1
    for _ in range(4):
        value, slope = evaluate_with_slope(series[:_TERMS], t)
        change = (target - total - value) / slope
        t += change
        if abs(change) < 1e-5:
            return j + 0.5 * (t + 1) if abs(series[_TERMS]) < 2e-9 * values[j] else math.nan
    return math.nan


@kernel
def summarise(inputs: Floats, results: Floats) -> None:
    """From n, log S and b; the prior's shapes (the second infinite for a gamma), power and log scale; and a tail.

    The results are the mean, sd, median and the two ends of the interval. One that is NaN needs another method.
    """
    values, excess, series = np.empty(2 * _REACH), np.empty(2 * _REACH), np.empty(_TERMS + 1)
    for i in range(inputs.shape[1]):
        f = _find_peak(inputs, i)
        step = 1 / (_STEPS_PER_WIDTH * math.sqrt(_curvature(f) + 3 * max(f.b * f.b, f.p * f.p)))
        values[_REACH] = excess[_REACH] = 0.0
        first, last = _walk(f, -step, values, excess), _walk(f, step, values, excess)
        for row in range(5):
            results[row, i] = math.nan
        # Further out `relative_exp` gives zero, where θ² may still make it count.
        if not (first and last and (last - _REACH) * step < 8):
            continue
        mass, alternating, mean, variance = _sums(values[first : last + 1], excess[first : last + 1])
        if not abs(alternating) < 1e-10 * mass:
            continue
        for k in range(1, _STENCIL):
            values[first - k] = values[last + k] = 0.0
        peak, tail = math.exp(f.at), inputs[7, i]
        results[0, i], results[1, i] = peak * (1 + mean), peak * math.sqrt(variance)
        for row, share in enumerate((0.5, tail, 1 - tail)):
            results[2 + row, i] = peak * math.exp(step * (_place_of(values, first, share * mass, series) - _REACH))
