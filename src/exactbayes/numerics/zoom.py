"""Roots of a function that is cheaper to evaluate at several points at once than at one after another."""

import math

from exactbayes.numerics.arrays import Floats
from exactbayes.numerics.jit import borrowing, borrowing_kernel

STENCIL = 7
_TOLERANCE = 1e-9

# The fields of a sample. Two more values ride along, and the root with the least gap between them is wanted.
POINT, VALUE, LOW, HIGH = range(4)


@borrowing
def _rising_bracket(samples: Floats, row: int) -> int:
    """The j at which the values pass zero between samples j and j + 1. Beyond the ends they count as infinite."""
    count, best, least = samples.shape[1], -1, math.inf
    for j in range(-1, count):
        if (j < 0 or samples[VALUE, j, row] < 0) and (j == count - 1 or samples[VALUE, j + 1, row] >= 0):
            for near in range(max(j, 0), min(j + 2, count)):
                gap = samples[HIGH, near, row] - samples[LOW, near, row]
                best, least = (j, gap) if gap <= least else (best, least)
    return best


@borrowing
def _at_zero(samples: Floats, field: int, row: int, first: int, after: int) -> float:
    """A field where the value is zero, by Lagrange's polynomial in the value through samples `first` to `after`."""
    total = base = samples[field, (first + after) // 2, row]
    for i in range(first, after):
        term = samples[field, i, row] - base
        for j in range(first, after):
            if j != i:
                term *= samples[VALUE, j, row] / (samples[VALUE, j, row] - samples[VALUE, i, row])
        total += term
    return total


@borrowing
def _estimate(samples: Floats, row: int, j: int, roots: Floats) -> tuple[float, bool]:
    """Write the root in bracket j by interpolation. Returns the error of its point, and whether all fields are done."""
    first, after = max(j - 2, 0), min(j + 4, samples.shape[1])
    gap, point_error, done = samples[HIGH, j, row] - samples[LOW, j, row], 0.0, True
    for field in (POINT, LOW, HIGH):
        root = roots[field, row] = _at_zero(samples, field, row, first, after)
        error = abs(root - _at_zero(samples, field, row, first + 1, after))
        error += abs(root - _at_zero(samples, field, row, first, after - 1))
        done &= error <= _TOLERANCE * (1.0 if field == POINT else 0.1 * min(gap, abs(root)) + 1e-6 * abs(root))
        point_error = error if field == POINT else point_error
    return point_error, done


@borrowing_kernel
def zoom(samples: Floats, reach: float, roots: Floats, following: Floats) -> None:
    """`samples` is by field, point and row. Write each row's root by field, and its next points or NaN if it is done.

    A root beyond ±`reach` has an infinite POINT, and the other fields of the sample there.
    """
    count = samples.shape[1]
    for row in range(samples.shape[2]):
        j = _rising_bracket(samples, row)
        low = samples[POINT, j, row] if j >= 0 else -reach
        high = samples[POINT, j + 1, row] if j < count - 1 else reach
        centre, spacing, done = 0.5 * (low + high), (high - low) / (STENCIL - 1), False
        if high - low < 0.1 * _TOLERANCE:
            roots[POINT, row], done = low * math.inf if abs(low) == reach else low, True
            roots[LOW, row], roots[HIGH, row] = samples[LOW, max(j, 0), row], samples[HIGH, max(j, 0), row]
        elif 0 <= j < count - 1:
            error, done = _estimate(samples, row, j, roots)
            root, close = roots[POINT, row], max(0.5 * error, 1e-3 * (high - low))
            done &= low <= root <= high
            if low < root - 2 * close < root + 2 * close < high:
                centre, spacing = root, close
        for i in range(1, STENCIL - 1):
            following[i, row] = centre + (i - STENCIL // 2) * spacing
        following[0, row], following[STENCIL - 1, row] = math.nan if done else low, high
