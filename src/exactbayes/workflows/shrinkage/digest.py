"""All that learning needs of a table, in little space: a histogram of the statistics for each design.

It holds whole counts, so the digests of the parts of a table add up to exactly that of the whole, in any order.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from exactbayes.numerics.arrays import Floats, Real
from exactbayes.workflows.shrinkage.designs import Design, run_starts

DF2_GRID = 4096
"""A large df2 that varies by row is rounded to this over a whole number."""

_CELLS_PER_UNIT = 512
_CELLS_PER_BIN = 32


class Histogram(NamedTuple):
    design: Design
    roots: Floats
    counts: Floats


@dataclass(frozen=True)
class Digest:
    cells: Counter[tuple[float, float, int]] = field(default_factory=Counter)
    """Rows by rounded design and size."""
    designs: Counter[Design] = field(default_factory=Counter)
    """Rows by exact design. Fractional df that vary by row are left out, since they could all differ."""
    statuses: Counter[str] = field(default_factory=Counter)
    """All rows, usable or not, by status."""

    @staticmethod
    def of(design: Design, roots: Floats, statuses: Counter[str]) -> "Digest":
        digest = Digest(statuses=statuses)
        for each, rows in (design if design.is_shared else _rounded(design)).groups():
            counts = np.bincount(_cell(each.df1, roots[rows]))
            (cells,) = counts.nonzero()
            digest.cells.update({(*each, c): n for c, n in zip(cells.tolist(), counts[cells].tolist(), strict=True)})
        is_whole = design.is_shared or (design.df1 == np.round(design.df1)) & (design.df2 == np.round(design.df2))
        listed = roots if design.is_shared else roots[is_whole]
        digest.designs.update({each: len(listed[rows]) for each, rows in design.take(is_whole).groups()})
        return digest

    def __add__(self, other: "Digest") -> "Digest":
        return Digest(self.cells + other.cells, self.designs + other.designs, self.statuses + other.statuses)

    @property
    def size(self) -> int:
        return self.cells.total()

    def histogram(self, *, coarse: bool = False) -> Histogram:
        """The mean root and the count of each occupied cell. A `coarse` bin is still far narrower than the noise."""
        df1, df2, cells, counts = np.array([(*key, count) for key, count in sorted(self.cells.items())]).T
        roots = _root(df1, cells + 0.5)
        starts = run_starts(np.array([df1, df2, cells // _CELLS_PER_BIN if coarse else cells]))
        totals = np.add.reduceat(counts, starts)
        return Histogram(Design(df1[starts], df2[starts]), np.add.reduceat(counts * roots, starts) / totals, totals)


def _knee(df1: Real) -> Real:
    """Cells are even up to about here, past the bulk of the null, and then widen with the statistic."""
    return 4 + np.sqrt(df1)


def _cell(df1: Real, roots: Floats) -> Real:
    return (np.log1p(roots / _knee(df1)) * (_knee(df1) * _CELLS_PER_UNIT)).astype(np.intp)


def _root(df1: Real, cells: Floats) -> Floats:
    return _knee(df1) * np.expm1(cells / (_knee(df1) * _CELLS_PER_UNIT))


def _rounded(design: Design) -> Design:
    """Nearby designs as one, where that moves the null law by a hundredth of its spread or so. Small counts stay."""
    df1, df2 = design
    step1, step2 = 2 ** np.floor(np.log2(np.sqrt(df1) / 32)), 2 ** np.floor(np.log2(np.minimum(df2, 64) / 32))
    large = np.where(np.isinf(df2), df2, DF2_GRID / np.maximum(np.round(DF2_GRID / df2), 0.125))
    return Design(np.round(df1 / step1) * step1, np.where(df2 < 64, np.round(df2 / step2) * step2, large))
