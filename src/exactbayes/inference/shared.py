"""Large batches in which many rows share a design and a prior, so that each result is a smooth function of x."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from exactbayes.distributions.batched import arrays_in, batch_shape_of, flat, take
from exactbayes.distributions.domains import Domain
from exactbayes.errors import ConvergenceError, DomainError
from exactbayes.numerics.arrays import Flags, Floats, Real, quiet
from exactbayes.numerics.axis import Axis, Landmark, Points
from exactbayes.numerics.interpolation import LEAST_POINTS, interpolated

_SAMPLE = 512
_MOST_DESIGNS = 64
_CHECKED_ROWS = 16


def is_large(x: Any) -> bool:
    return isinstance(x, np.ndarray) and x.size >= LEAST_POINTS


@quiet
def by_shared_design(work: Callable[..., Sequence[Real]], x: Floats, domain: Domain, *design: Any) -> Floats | None:
    """`work(x, *design)` with its outputs on the first axis, or None if no design is common enough to gain.

    Rows with a common design are interpolated in x, to 1e-10. The others are computed exactly.
    """
    shape = batch_shape_of((x, design))
    size, (x, design) = math.prod(shape), flat((x, design), shape)
    results, left = None, np.ones(size, bool)
    for one, rows in _common_designs(design, size):
        values = _interpolated(work, x if rows is None else x[rows], domain, one)
        if values is None:
            continue
        if rows is None:
            return values.reshape(-1, *shape)
        results = np.empty((len(values), size)) if results is None else results
        results[:, rows], left[rows] = values, False
    if results is None:
        return None
    if left.any():
        results[:, left] = work(*take((x, *design), np.flatnonzero(left)))
    return results.reshape(-1, *shape)


def _common_designs(design: tuple[Any, ...], size: int) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Each with its rows, which are None if they are all. A sample of rows says which designs to look for."""
    arrays = arrays_in(design)
    if not arrays:
        yield design, None
        return
    sample = np.random.default_rng(0).integers(size, size=_SAMPLE)
    _, first, counts = np.unique([array[sample] for array in arrays], axis=1, return_index=True, return_counts=True)
    for row in sample[first[counts * 2 * _MOST_DESIGNS > _SAMPLE]]:
        same: Flags = arrays[0] == arrays[0][row]
        for array in arrays[1:]:
            same &= array == array[row]
        if (count := np.count_nonzero(same)) >= LEAST_POINTS:
            yield take(design, row), None if count == size else np.flatnonzero(same)


def _interpolated(work: Callable[..., Sequence[Real]], x: Floats, domain: Domain, design: Any) -> Floats | None:
    """None where the data are not continuous, which shows as an error or as a mismatch on the real rows."""
    checked = np.linspace(0, len(x) - 1, _CHECKED_ROWS).astype(np.intp)
    axis = Axis.over(domain.lower, domain.upper, Landmark(0.0, np.median(np.abs(x[checked])) or 1.0))

    def exact(at: Floats) -> Floats:
        return np.array(np.broadcast_arrays(at, *work(at, *design))[1:])

    try:
        values = interpolated(lambda u: exact(axis.points(u)[0].x), axis.coordinate(Points(x)))
    except (DomainError, ConvergenceError):
        return None
    expected = exact(x[checked])
    slack = 1e-9 * np.nan_to_num(np.median(np.abs(expected), axis=1, keepdims=True), posinf=0.0)
    return values if np.allclose(values[:, checked], expected, rtol=1e-9, atol=slack, equal_nan=True) else None
