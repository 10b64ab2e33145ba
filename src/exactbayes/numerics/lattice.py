"""Adaptive sums over the integers of many sequences at once, each given by its logarithm.

A short block is added term by term. A long one is summed through the polynomial that fits 32 of its terms, and is
halved if that fit is poor. Blocks double in length, so even a power-law tail takes few terms.
"""

from functools import cache

import numpy as np
from numpy.polynomial import chebyshev

from exactbayes.errors import ConvergenceError
from exactbayes.numerics.arrays import Floats, Indices
from exactbayes.numerics.quadrature import Integrand, Signed

_NODES = 32
_TOLERANCE = 1e-12
_TRUNCATION = 1e-16
_TOP_LEVEL = 300
_MAX_BLOCKS_PER_ROW = 20_000


@cache
def _rule(level: int) -> Floats:
    """For a block of 32 × 2^level integers: the offsets, their weights, and two rows that estimate the error."""
    length, degrees = _NODES * 2.0**level, np.arange(_NODES)
    if level == 0:
        return np.array([degrees, np.ones(_NODES), np.zeros(_NODES), np.zeros(_NODES)])
    # Chebyshev points, with one integer reserved for each so that they stay distinct when rounded.
    offsets = degrees + np.round((length - _NODES) * (1 - np.cos(np.linspace(0, np.pi, _NODES))) / 2)
    to_coefficients = np.linalg.inv(chebyshev.chebvander(2 * offsets / (length - 1) - 1, _NODES - 1))
    if level < 11:
        sums = chebyshev.chebvander(np.linspace(-1, 1, int(length)), _NODES - 1).sum(axis=0)
    else:
        # Euler and Maclaurin's formula, from the first and third derivatives of each polynomial at the ends.
        even, step, square = degrees[::2], 2 / (length - 1), degrees[::2] ** 2
        sums = np.zeros(_NODES)
        sums[even] = 2 / ((1 - square) * step) + 1 + step * square / 6
        sums[even] -= step**3 * square * (square - 1) * (square - 4) / (15 * 360)
    return np.array([offsets, sums @ to_coefficients, *(length * to_coefficients[-2:])])


def _measure(terms: Integrand, rows: Indices, starts: Floats, levels: Indices, last: Floats) -> Floats:
    """For each block: the log of its largest term, and in that unit its sum, absolute sum, error and final term."""
    distinct, which = np.unique(levels, return_inverse=True)
    rules = np.array([_rule(int(level)) for level in distinct])[which]
    k, bound = starts[:, None] + rules[:, 0], last[rows, None]
    logs, signs = terms(rows[:, None], np.minimum(k, bound))
    logs = np.where(k <= bound, logs, -np.inf)
    scale = logs.max(axis=1)
    if np.isnan(scale).any():
        raise ConvergenceError("A sum has a term that is NaN.")
    sizes = np.where(np.isfinite(scale)[:, None], np.exp(logs - scale[:, None]), 0.0)
    value, *errors = np.einsum("prn,pn->rp", rules[:, 1:], sizes if signs is None else sizes * signs)
    size = np.abs(np.einsum("pn,pn->p", rules[:, 1], sizes))
    noise = 2e-15 * np.abs(np.nan_to_num(scale, neginf=0.0)) * size
    return np.array([scale, value, size, np.abs(errors[0]) + np.abs(errors[1]) - noise, sizes[:, -1]])


def _doubling_blocks(rows: Indices, first: Indices, after: Indices) -> tuple[Indices, Indices]:
    """The rows and levels of the blocks from level `first` to just before `after`."""
    counts = after - first
    return np.repeat(rows, counts), np.arange(counts.sum()) + np.repeat(first - np.cumsum(counts) + counts, counts)


def lattice_sum(terms: Integrand, first: Floats, last: Floats, reach: Floats) -> Signed:
    """Σ terms(row, k) over first ≤ k ≤ last. Terms are looked at up to `reach`, and on until they die out."""
    if not (size := len(first)):
        return first, first
    everyone = np.arange(size)
    span = np.clip(np.minimum(reach, last) - first, 0, 2.0**_TOP_LEVEL)
    top = np.minimum(np.log2(span / _NODES + 1).astype(np.intp) + 1, _TOP_LEVEL)
    rows, levels = _doubling_blocks(everyone, np.zeros_like(top), top)
    starts = first[rows] + _NODES * (2.0**levels - 1)
    known = np.empty((5, 0))
    while True:
        fresh = slice(known.shape[1], None)
        known = np.hstack([known, _measure(terms, rows[fresh], starts[fresh], levels[fresh], last)])
        unit = np.full(size, -np.inf)
        np.maximum.at(unit, rows, known[0])
        values, sizes, errors, finals = known[1:] * np.nan_to_num(np.exp(known[0] - unit[rows]))
        whole = np.bincount(rows, sizes, size)

        # Any tail that falls faster than 1 / k^1.001 leaves less than 1000 k times its last term.
        end = first + _NODES * (2.0**top - 1)
        is_final = starts + _NODES * 2.0**levels >= end[rows] * (1 - 1e-15)
        left = np.bincount(rows, finals * is_final, size) * (end - first)
        unfinished = (left > _TRUNCATION * whole) & (end <= last)
        growing = unfinished & (top < _TOP_LEVEL)
        rough = errors > _TOLERANCE * whole[rows]
        if not (rough.any() or growing.any()):
            break
        if len(rows) > _MAX_BLOCKS_PER_ROW * size:
            raise ConvergenceError("A sum did not reach nine digits: its terms are too many, and far from smooth.")

        higher = np.minimum(top + 1 + top // 2, _TOP_LEVEL)[growing]
        new_rows, new_levels = _doubling_blocks(everyone[growing], top[growing], higher)
        top[growing] = higher
        halves, known = levels[rough] - 1, known[:, ~rough]
        new_starts = first[new_rows] + _NODES * (2.0**new_levels - 1)
        starts = np.concatenate([starts[~rough], starts[rough], starts[rough] + _NODES * 2.0**halves, new_starts])
        rows = np.concatenate([rows[~rough], rows[rough], rows[rough], new_rows])
        levels = np.concatenate([levels[~rough], halves, halves, new_levels])

    total = np.bincount(rows, values, size)
    if unfinished.any():
        # A logarithm so far below zero has no digits left to show a slope.
        total += np.where(unfinished & (unit > -1e15), _power_law_rest(terms, end, unit), 0.0)
    total[unit == np.inf] = 1.0
    return unit + np.log(np.abs(total)), np.sign(total)


def _power_law_rest(terms: Integrand, end: Floats, unit: Floats) -> Floats:
    """The sum from `end` on, which is so far out that the terms are a pure power of k."""
    logs, signs = terms(np.arange(len(end))[:, None], end[:, None] * np.array([1.0, 2.0**32]))
    excess = (logs[:, 0] - logs[:, 1]) / np.log(2.0**32) - 1
    rest = np.where(excess > 1e-9, np.exp(logs[:, 0] - unit) * end / excess, np.inf)
    return rest if signs is None else rest * np.broadcast_to(signs, logs.shape)[:, 0]
