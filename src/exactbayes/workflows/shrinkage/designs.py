"""Every statistic as the root of a χ²: √χ², √(df1 F), |t| or |z|. Its noise is then about 1, whatever its size."""

from collections.abc import Container, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from exactbayes.models.noncentral import Noncentral, NoncentralChiSquare, NoncentralF
from exactbayes.numerics.arrays import Floats, Indices, Real, shape_of


class Design(NamedTuple):
    """The degrees of freedom of one statistic or of a batch. `df2` is infinite throughout for χ² and z."""

    df1: Real
    df2: Real

    @property
    def is_shared(self) -> bool:
        return not shape_of(self.df1) and not shape_of(self.df2)

    def take(self, rows: Any) -> "Design":
        return Design(*(df[rows] if shape_of(df) else df for df in self))

    def model(self) -> Noncentral:
        return NoncentralF(*self) if np.isfinite(self.df2).all() else NoncentralChiSquare(self.df1)

    def statistic(self, root: Real) -> Real:
        """What `model` observes."""
        return root * root / (self.df1 if np.isfinite(self.df2).all() else 1.0)

    def groups(self, among: Container["Design"] | None = None) -> Iterator[tuple["Design", Indices | slice]]:
        """Each design in the batch, or each that is `among` some whole-numbered ones, with its rows."""
        if self.is_shared:
            yield Design(float(self.df1), float(self.df2)), slice(None)
            return
        pairs: Floats = np.array(np.broadcast_arrays(*self))
        order = np.lexsort([df for df in self if shape_of(df)])
        pairs = pairs.take(order, axis=1)
        edges = np.append(run_starts(pairs), len(order))
        for start, stop in pairwise(edges.tolist()):
            design = Design(*pairs[:, start].tolist())
            if among is None or design in among:
                yield design, order[start:stop]


def run_starts(keys: Floats) -> Indices:
    """Where each run of equal columns begins."""
    return np.flatnonzero(np.diff(keys.view(np.int64), prepend=-1).any(axis=0))
