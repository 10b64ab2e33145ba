"""Partial integrals of a finished mesh, and their inverses. Each says when its tail is too thin to be trusted."""

import math

from exactbayes.numerics.arrays import Floats, Indices
from exactbayes.numerics.chebyshev import NODES, ORDER, TO_ANTIDERIVATIVE, WEIGHTS, evaluate_with_slope, invert
from exactbayes.numerics.chebyshev import relative_exp as exp
from exactbayes.numerics.jit import borrowing, borrowing_kernel, reduction
from exactbayes.numerics.mesh import BEFORE, ERROR, HIGH, LOW, ROW, SCALE, TOTAL, UNIT, VALUE

# A panel has scratch for each side: its values, the coefficients of their integral, whether those are filled in, and
# its scale in the row's units.
_COEFFICIENTS, _FILLED, _FACTOR = ORDER, 2 * ORDER + 1, 2 * ORDER + 2
SCRATCH = 2, _FACTOR + 1

_ACCURACY = 1e-9
# A panel's error estimate bounds the interpolant. Its integral is ten times better or more.
_INTEGRATED = 0.2
# Panels more than e^50 below the peak count as zero, and may hold this much between them.
_FLUSHED = 1e-20


@borrowing
def _panels_of(mesh: Floats, row: int, upper: bool) -> range:
    """The panels of a row, from its upper or its lower end."""
    low, high = 0, mesh.shape[0]
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if mesh[middle, ROW] < row else (low, middle)
    while high < mesh.shape[0] and mesh[high, ROW] == row:
        high += 1
    return range(high - 1, low - 1, -1) if upper else range(low, high, 1)


@borrowing
def _clear(mesh: Floats, totals: Floats, scratch: Floats) -> None:
    for panel in range(mesh.shape[0]):
        scratch[panel, 0, _FILLED] = scratch[panel, 1, _FILLED] = 0.0
        scratch[panel, 0, _FACTOR] = exp(mesh[panel, SCALE] - totals[int(mesh[panel, ROW]), UNIT])


@reduction
def _expand(logs: Floats, scale: float, upper: bool, scratch: Floats) -> None:
    """Fill a panel's scratch, mirrored for an upper tail so that both tails are integrals from −1."""
    scratch[_FILLED] = 1.0
    for j in range(ORDER):
        scratch[j] = logs[ORDER - 1 - j if upper else j]
    for j in range(ORDER):
        scratch[j] = exp(scratch[j] - scale)
    for n in range(ORDER + 1):
        total = 0.0
        for j in range(ORDER):
            total += TO_ANTIDERIVATIVE[n, j] * scratch[j]
        scratch[_COEFFICIENTS + n] = total


@borrowing
def _rough_inverse(values: Floats, target: float) -> float:
    """Each weight is about the length of a cell around its node."""
    edge = -1.0
    for j in range(ORDER):
        if target < WEIGHTS[j] * values[j]:
            # Within the cell, let the density follow the line between its neighbours.
            before, after = max(j - 1, 0), min(j + 1, ORDER - 1)
            slope = (values[after] - values[before]) / (NODES[after] - NODES[before])
            step = target / values[j]
            return min(edge + step * max(0.5, min(1.5, 1 + 0.5 * slope * (WEIGHTS[j] - step) / values[j])), 1.0)
        target -= WEIGHTS[j] * values[j]
        edge += WEIGHTS[j]
    return NODES[-2]


@borrowing_kernel
def log_shares(
    mesh: Floats, logs: Floats, totals: Floats, scratch: Floats, rows: Indices, u: Floats, upper: Floats, out: Floats
) -> None:
    _clear(mesh, totals, scratch)
    for i in range(len(rows)):
        row, is_upper = rows[i], upper[i] != 0
        share = totals[row, BEFORE + is_upper]
        error, reached = share, False
        for panel in _panels_of(mesh, row, is_upper):
            factor, half = scratch[panel, 0, _FACTOR], 0.5 * (mesh[panel, HIGH] - mesh[panel, LOW])
            t = (mesh[panel, HIGH] - u[i] if is_upper else u[i] - mesh[panel, LOW]) / half - 1
            if t < -1:
                break
            reached = True
            error += factor * (_INTEGRATED * mesh[panel, ERROR] + 1e-14 * mesh[panel, VALUE])
            if t < 1:
                own = scratch[panel, int(is_upper)]
                if not own[_FILLED]:
                    _expand(logs[panel], mesh[panel, SCALE], is_upper, own)
                share += factor * half * evaluate_with_slope(own[_COEFFICIENTS:_FILLED], t)[0]
                break
            share += factor * mesh[panel, VALUE]
        trusted = reached and error + _FLUSHED < _ACCURACY * share
        out[0, i] = math.log(min(share / totals[row, TOTAL], 1.0)) if trusted else math.nan


@borrowing_kernel
def locate(
    mesh: Floats,
    logs: Floats,
    totals: Floats,
    scratch: Floats,
    rows: Indices,
    log_p: Floats,
    upper: Floats,
    out: Floats,
) -> None:
    _clear(mesh, totals, scratch)
    for i in range(len(rows)):
        row, is_upper = rows[i], upper[i] != 0
        share = math.exp(log_p[i]) * totals[row, TOTAL]
        error = totals[row, BEFORE + is_upper]
        left, u = share - error, math.nan
        error += _FLUSHED
        for panel in _panels_of(mesh, row, is_upper):
            factor, half = scratch[panel, 0, _FACTOR], 0.5 * (mesh[panel, HIGH] - mesh[panel, LOW])
            error += factor * (_INTEGRATED * mesh[panel, ERROR] + 1e-14 * mesh[panel, VALUE])
            inside, t = left < factor * mesh[panel, VALUE], 1.0
            if inside:
                own = scratch[panel, int(is_upper)]
                if not own[_FILLED]:
                    _expand(logs[panel], mesh[panel, SCALE], is_upper, own)
                target = max(left, 0.0) / (factor * half)
                t = _rough_inverse(own, target)
                if error < _ACCURACY * share:
                    t = invert(own[_COEFFICIENTS:_FILLED], target, t)
            u = mesh[panel, HIGH] - half * (1 + t) if is_upper else mesh[panel, LOW] + half * (1 + t)
            if inside:
                break
            left -= factor * mesh[panel, VALUE]
        else:
            error = math.inf
        out[0, i], out[1, i] = u if math.isfinite(u) else 0.0, not (error < _ACCURACY * share and math.isfinite(u))
