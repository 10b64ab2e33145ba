"""A costly smooth function of one variable, replaced by checked polynomials wherever they match it to 1e-10."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from exactbayes.numerics.arrays import Flags, Floats, Indices
from exactbayes.numerics.jit import borrowing_kernel
from exactbayes.numerics.parallel import map_chunks

TOLERANCE = 5e-11
LEAST_POINTS = 8192
"""Fitting the polynomials costs about as much as two thousand exact values."""

_TERMS = 12
# Four more nodes than terms: the residuals of the fit are its check.
_NODES = np.cos(np.pi * (np.arange(_TERMS + 4) + 0.5) / (_TERMS + 4))
_FROM_SERIES = chebyshev.chebvander(_NODES, _TERMS - 1).T
_TO_SERIES = np.linalg.pinv(_FROM_SERIES)
_TO_POWERS = np.array([np.pad(chebyshev.cheb2poly(np.eye(n + 1)[n]), (0, _TERMS - n - 1)) for n in range(_TERMS)])
_FIRST_PANELS, _CELLS = 16, 2**14
_MOST_PANELS_A_ROUND = 256
_CHUNK = 2**16


class Interpolant(NamedTuple):
    """Calling it gives what `function` gives. Where no polynomial passed the check, it calls `function` itself."""

    function: Callable[[Floats], Floats]
    lower: float
    upper: float
    panel_of_cell: Indices
    """For equal cells of the range; −1 where there is no polynomial."""
    panels: Floats
    """The middle of each and the reciprocal of its half-width, in cells."""
    powers: Floats
    """By panel, output and power."""

    @staticmethod
    def fit(function: Callable[[Floats], Floats], lower: float, upper: float, logarithms: bool = False) -> Interpolant:
        """`function` takes a vector of n points and returns shape `(outputs, n)`. It is called a dozen times at most.

        The error is relative, except near a zero of an output, where it is relative to that output's size nearby.
        If the outputs are `logarithms`, it is relative to the numbers that they stand for.
        """
        panel_of_cell, panels, powers = np.full(_CELLS + 1, -1), [np.empty((0, 2))], []
        width, count, signs = _CELLS // _FIRST_PANELS, 0, np.zeros((2, 1), bool)
        starts = np.arange(0, _CELLS, width)
        while width and 0 < len(starts) <= _MOST_PANELS_A_ROUND:
            middles = starts + width / 2
            nodes = lower + (middles[:, None] + width / 2 * _NODES) * ((upper - lower) / _CELLS)
            values = np.asarray(function(nodes.ravel())).reshape(-1, *nodes.shape)
            signs = signs | np.array([(values < 0).any(axis=(1, 2)), (values > 0).any(axis=(1, 2))])
            fitted, passed = _fit_panels(values, signs.all(axis=0), logarithms)
            panel_of_cell[starts[passed, None] + np.arange(width)] = count + np.arange(passed.sum())[:, None]
            count += passed.sum()
            panels.append(np.column_stack([middles, np.full(len(middles), 2 / width)])[passed])
            powers.append(fitted[passed])
            width //= 2
            starts = np.concatenate([starts[~passed], starts[~passed] + width])
        panel_of_cell[-1] = panel_of_cell[-2]
        return Interpolant(function, lower, upper, panel_of_cell, np.vstack(panels), np.vstack(powers))

    def __call__(self, points: Floats) -> Floats:
        """The outputs at a vector of points, which may lie outside the range."""
        results, points = np.empty((self.powers.shape[1], len(points))), np.array(points, np.float64, copy=None)
        cells_per_unit = _CELLS / (self.upper - self.lower) if self.upper > self.lower else 0.0

        def work(part: slice) -> Indices:
            cells = (points[part] - self.lower) * cells_per_unit if cells_per_unit else np.full_like(points[part], -1)
            missed = np.empty(len(cells), np.intp)
            count = _evaluate(self.panel_of_cell, self.panels, self.powers, cells, part.start, results, missed)
            return missed[:count].copy()

        missed = np.concatenate(map_chunks(work, len(points), _CHUNK))
        if len(missed):
            distinct, which = np.unique(points[missed], return_inverse=True)
            results[:, missed] = np.asarray(self.function(distinct))[:, which]
        return results


def interpolated(function: Callable[[Floats], Floats], points: Floats, logarithms: bool = False) -> Floats:
    """`function(points)`, through an interpolant over the range of the finite ones."""
    lower, upper = points.min(), points.max()
    if not np.isfinite(upper - lower):
        finite = points[np.isfinite(points)]
        lower, upper = (finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
    return Interpolant.fit(function, lower, upper, logarithms)(points)


@np.errstate(all="ignore")
def _fit_panels(values: Floats, crosses_zero: Flags, logarithms: bool) -> tuple[Floats, Flags]:
    """From values by output, panel and node: the polynomials by panel, and which panels pass."""
    first = values[..., :1]
    # This covers an output that is infinite or undefined throughout, as a moment may be.
    constant = ((values == first) | (np.isnan(values) & np.isnan(first))).all(axis=-1)
    changes = np.where(constant[..., None], 0.0, values - first)
    series = changes @ _TO_SERIES
    error = 2 * np.abs(series @ _FROM_SERIES - changes).max(axis=-1)
    size = np.where(crosses_zero[:, None], np.abs(values).max(axis=-1) / 2, np.abs(values).min(axis=-1))
    size = 1 + 1e-3 * size if logarithms else size
    powers = series @ _TO_POWERS
    powers[..., :1] += first
    return powers.swapaxes(0, 1), (constant | (error < TOLERANCE * size)).all(axis=0)


@borrowing_kernel
def _evaluate(
    panel_of_cell: Indices, panels: Floats, powers: Floats, cells: Floats, start: int, results: Floats, missed: Indices
) -> int:
    count = 0
    for i in range(len(cells)):
        panel = panel_of_cell[int(cells[i])] if 0 <= cells[i] <= _CELLS else -1
        if panel < 0:
            missed[count] = start + i
            count += 1
            continue
        t = (cells[i] - panels[panel, 0]) * panels[panel, 1]
        square = t * t
        for output in range(powers.shape[1]):
            # Two chains halve the latency of Horner's rule.
            even = odd = 0.0
            for n in range(_TERMS - 2, -1, -2):
                even = even * square + powers[panel, output, n]
                odd = odd * square + powers[panel, output, n + 1]
            results[output, start + i] = even + t * odd
    return count
