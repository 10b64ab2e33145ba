"""Polishes the position of a maximum to nine digits, which comparing function values alone cannot do."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import polynomial

from exactbayes.numerics.arrays import Floats, Indices

_GRID = np.linspace(-1, 1, 9)
_TO_COEFFICIENTS = np.linalg.inv(polynomial.polyvander(_GRID, 8))


def polish_maximum(function: Callable[[Indices, Floats], Floats], u: Floats, radius: Floats) -> Floats:
    """Zoom in on the maximum within `radius` of u until a polynomial fits, and take its vertex.

    At a kink or a jump no polynomial ever fits, and the zoom itself runs down to rounding.
    """
    u, radius, rows = u.copy(), radius.copy(), np.arange(len(u))
    while len(rows):
        values = function(rows[:, None], u[rows, None] + radius[rows, None] * _GRID)
        best = _GRID[np.argmax(values, axis=1)]
        fit = _TO_COEFFICIENTS @ (values - values.max(axis=1, keepdims=True)).T
        vertex = best
        for _ in range(6):
            slope, bend = (polynomial.polyval(vertex, polynomial.polyder(fit, n), tensor=False) for n in (1, 2))
            vertex = vertex - slope / bend
        noise = 1e-12 * (1 + 0.05 * np.abs(values).max(axis=1))
        smooth = (np.abs(fit[-2:]).sum(axis=0) < 1e-8 * -fit[2] + noise) & (np.abs(vertex - best) < 0.5)
        u[rows] += radius[rows] * np.where(smooth, vertex, best)
        radius[rows] /= 3
        rows = rows[~smooth & (radius[rows] > 1e-15 * (1 + np.abs(u[rows])))]
    return u
