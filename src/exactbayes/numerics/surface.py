"""A costly function of two variables that changes gently with the second, interpolated and checked at each point."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from exactbayes.numerics.arrays import Floats
from exactbayes.numerics.interpolation import Interpolant
from exactbayes.numerics.parallel import map_chunks

SLICES = 8

_NODES = chebyshev.chebpts2(SLICES)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, SLICES - 1))
_TOLERANCE = 1e-10
_CHUNK = 2**12


class Surface(NamedTuple):
    slices: list[Interpolant]
    height: float

    @staticmethod
    def fit(function: Callable[[float, Floats], Floats], width: float, height: float) -> Surface:
        """`function(y, xs)` has shape `(outputs, n)`, for x from 0 to `width` and y from 0 to `height`."""
        slices = [Interpolant.fit(partial(function, y), 0.0, width) for y in (height * (_NODES + 1) / 2).tolist()]
        return Surface([each._replace(function=partial(_unknown, each.powers.shape[1])) for each in slices], height)

    def __call__(self, xs: Floats, ys: Floats) -> Floats:
        """The outputs at each pair, and NaN for a pair that fails the check."""

        def work(part: slice) -> Floats:
            series = np.einsum("ts,son->ton", _TO_SERIES, np.array([each(xs[part]) for each in self.slices]))
            basis = chebyshev.chebvander(2 * ys[part] / self.height - 1, SLICES - 1)
            values = np.einsum("ton,nt->on", series, basis)
            passed = (np.abs(series[-2:]).sum(axis=0) <= _TOLERANCE * np.abs(values)).all(axis=0)
            return np.where(passed, values, np.nan)

        return np.hstack(map_chunks(work, len(xs), _CHUNK))


def _unknown(outputs: int, xs: Floats) -> Floats:
    return np.full((outputs, len(xs)), np.nan)
