"""Landmarks for a function that declares none, by a scan of its whole range and a zoom on its two highest bumps."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from exactbayes.distributions.base import Factor, Landmarks, Univariate
from exactbayes.distributions.batched import Bound, in_chunks, take
from exactbayes.distributions.finite import Finite
from exactbayes.numerics.arrays import Floats, Indices, Real, flatten
from exactbayes.numerics.axis import Axis, Landmark, Points

# In the axis's coordinate, about the guess. The scan moves on for as long as it ends on a rise.
_SCAN = np.linspace(-12.0, 12.0, 41)
_MOVE, _MOST_MOVES = 15.0, 8
_ZOOM = np.linspace(0.0, 1.0, 9)
_MOST_ZOOMS = 22
_NOISE = 1e-9


def find_peaks(log: Callable[[Points], Real], axis: Axis, guess: Real, hint: Real = np.nan) -> Landmarks:
    """Two landmarks of `log`, which may hold a batch. The scan passes through `hint`, in case `log` is −∞ elsewhere."""
    start, extra = axis.coordinate(Points(guess)), axis.coordinate(Points(hint))
    start = np.where(np.isfinite(start), start, 0.0)
    found = in_chunks(_search, log, axis, start, np.where(np.isfinite(extra), extra, start + 0.3))
    return Landmark(*found[:2]), Landmark(*found[2:])


def _on_integers(log: Callable[[Points], Real], at: Points) -> Real:
    return log(Points(np.round(at.x)))


def factor_on(law: Any, log: Callable[[Any], Real]) -> Factor:
    """`log` as a factor for `law`, with its peaks on that law's range."""
    if isinstance(law, Finite) or not isinstance(law, Univariate):
        return Factor(log)
    (lower, upper), landmark = law._support(), law._landmarks()[0]
    if not law.discrete:
        return Factor(log, find_peaks(log, Axis.over(lower, upper, landmark), landmark.centre))
    return Factor(
        log, find_peaks(Bound(_on_integers, log), Axis.over(lower - 0.4, upper + 0.4, landmark), landmark.centre)
    )


def _search(size: int, log: Callable[[Points], Real], axis: Axis, start: Real, extra: Real) -> tuple[Floats, ...]:
    def evaluate(rows: Indices, u: Floats) -> Floats:
        some_log, some_axis = take((log, axis), rows[:, None])
        return np.fmax(some_log(some_axis.points(u)[0]), np.full(u.shape, -np.inf))

    rows, start = np.arange(size), flatten(start, (size,))[:, None]
    u, values = np.empty((2, size, len(_SCAN) + 1))
    moving, middles, extra = rows, start.copy(), flatten(extra, (size,))[:, None]
    for _ in range(_MOST_MOVES):
        u[moving] = np.sort(np.hstack([middles[moving] + _SCAN, extra[moving]]), axis=1)
        values[moving] = scanned = evaluate(moving, u[moving])
        inner = scanned[:, 1:-1].max(axis=1) + 1e-3
        direction = np.where((scanned[:, -1] > inner) | (inner == -np.inf), 1, -1 * (scanned[:, 0] > inner))
        middles[moving, 0] += _MOVE * direction
        if not len(moving := moving[direction != 0]):
            break
    before, middle, after = values[:, :-2], values[:, 1:-1], values[:, 2:]
    is_peak = (middle >= before) & (middle >= after) & (2 * middle - before - after > _NOISE * (1 + abs(middle)))
    ranked = np.argsort(np.where(is_peak, -middle, np.inf), axis=1)[:, :2]
    owners, ranks = np.nonzero(is_peak[rows[:, None], ranked])
    columns = ranked[owners, ranks]
    centres, widths = np.repeat(start, 2, axis=1), np.ones((size, 2))
    bracket = u[owners, columns], u[owners, columns + 1], u[owners, columns + 2]
    centres[owners, ranks], widths[owners, ranks] = _zoom(evaluate, owners, *bracket)
    # Without a second peak, the first is given twice.
    alone = ~is_peak[rows, ranked[:, 1]]
    centres[alone, 1], widths[alone, 1] = centres[alone, 0], widths[alone, 0]
    at, log_jacobian = take(axis, rows[:, None]).points(centres)
    widths = widths * np.exp(log_jacobian)
    return at.x[:, 0], widths[:, 0], at.x[:, 1], widths[:, 1]


def _zoom(
    evaluate: Callable[[Indices, Floats], Floats], owners: Indices, low: Floats, best: Floats, high: Floats
) -> tuple[Floats, Floats]:
    """Shrink each bracket until the function is nearly level across it. Its curvature there gives the width."""
    widths, going = np.ones(len(owners)), np.arange(len(owners))
    for _ in range(_MOST_ZOOMS):
        if not len(going):
            break
        left, right = (best - low)[going, None], (high - best)[going, None]
        u = best[going, None] + (2 * _ZOOM - 1) * np.where(_ZOOM < 0.5, left, right)
        values, rows = evaluate(owners[going], u), np.arange(len(going))
        top = values[:, 1:-1].argmax(axis=1) + 1
        low[going], best[going], high[going] = (u[rows, top + side] for side in (-1, 0, 1))
        drop = 2 * values[rows, top] - values[rows, top - 1] - values[rows, top + 1]
        # At the edge of the function's support the drop stays infinite, and the zoom ends on that edge.
        widths[going] = np.where(drop < np.inf, np.fmin((high - low)[going] / 2 / np.sqrt(drop), 1.0), widths[going])
        is_flat_topped = (values == values[rows, top, None]).sum(axis=1) > 2
        going = going[(drop > 0.5) & ~is_flat_topped]
    return best, widths
