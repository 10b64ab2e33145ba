"""The columns of any number of rows: exactly for a few, and by checked interpolation where many share a design."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from exactbayes.distributions.batched import CHUNK
from exactbayes.inputs.status import Status
from exactbayes.numerics.arrays import Floats
from exactbayes.numerics.interpolation import Interpolant
from exactbayes.numerics.parallel import map_chunks
from exactbayes.numerics.surface import SLICES, Surface
from exactbayes.workflows.rows import empty_columns, solve_rows
from exactbayes.workflows.shrinkage.designs import Design
from exactbayes.workflows.shrinkage.digest import DF2_GRID, Digest, Histogram
from exactbayes.workflows.shrinkage.population import COLUMNS, SIGNED_COLUMNS, Population

_ROWS_TO_INTERPOLATE = 2000
_ROWS_LEFT_OUT = 100
# From here on, the columns change so little with 1 / df2 that all such designs can share one surface.
_LARGE_DF2 = 128
_FIRST_LOGARITHM = COLUMNS.index("p_null")


@dataclass(frozen=True)
class Solver:
    """Which rows are interpolated depends on the digest alone, so not on how the table is cut into parts."""

    population: Population
    level: float
    is_signed: bool
    curves: dict[Design, Interpolant] = field(default_factory=dict)
    surfaces: dict[float, Surface] = field(default_factory=dict)
    """By df1."""

    @staticmethod
    def for_table(digest: Digest, population: Population, level: float, is_signed: bool) -> Solver:
        exact, histogram = Solver(population, level, is_signed), digest.histogram(coarse=True)
        # A few outliers would stretch the range, and are quicker solved alone.
        share = max(1 - _ROWS_LEFT_OUT / digest.size, 0.0)
        end = np.log1p(np.quantile(histogram.roots, share, weights=histogram.counts, method="inverted_cdf") + 1)
        surfaces = {
            df1: Surface.fit(partial(exact._exact_at_reciprocal, df1), end, height)
            for df1, height in _surface_heights(digest, histogram)
        }
        curves = {
            design: Interpolant.fit(partial(exact._exact, design), 0.0, end)
            for design, rows in digest.designs.items()
            if rows >= _ROWS_TO_INTERPOLATE and not (design.df1 in surfaces and design.df2 >= _LARGE_DF2)
        }
        return replace(exact, curves=curves, surfaces=surfaces)

    @property
    def names(self) -> tuple[str, ...]:
        return SIGNED_COLUMNS if self.is_signed else COLUMNS

    def __call__(self, design: Design, roots: Floats) -> Floats:
        """A row of the result for each of `names`, with NaN for a statistic that cannot be solved to nine digits."""
        points = np.log1p(roots)
        if design.is_shared:
            columns = self.curves.get(design, partial(self._exact, design))(points)
        else:
            columns = self._interpolated(design, points)
            (left,) = np.isnan(columns[0]).nonzero()
            columns[:, left] = self._exact(design.take(left), points[left])
        probabilities = columns[_FIRST_LOGARITHM:]
        probabilities += 1
        np.exp(np.minimum(probabilities, 0, out=probabilities), out=probabilities)
        return columns

    def _interpolated(self, design: Design, points: Floats) -> Floats:
        columns = np.full((len(self.names), len(points)), np.nan)
        for each, rows in design.groups(among=self.curves) if self.curves else ():
            columns[:, rows] = self.curves[each](points[rows])
        reciprocals = np.broadcast_to(1 / design.df2, points.shape)
        for df1, surface in self.surfaces.items():
            (rows,) = ((design.df1 == df1) & (reciprocals <= surface.height)).nonzero()
            columns[:, rows] = surface(points[rows], reciprocals[rows])
        return columns

    def _exact_at_reciprocal(self, df1: float, reciprocal: float, points: Floats) -> Floats:
        return self._exact(Design(df1, 1 / reciprocal if reciprocal else np.inf), points)

    def _exact(self, design: Design, points: Floats) -> Floats:
        """At log(1 + root). A probability comes as its logarithm less 1, so that relative error means something."""
        columns = empty_columns(len(points), *self.names)

        def solve(rows: Any) -> dict[str, Floats]:
            some = np.atleast_1d(rows)
            values = self.population.describe(design.take(some), np.expm1(points[some]), self.level, self.is_signed)
            values[_FIRST_LOGARITHM:] -= 1
            return dict(zip(self.names, values.reshape(len(values), *np.shape(rows)), strict=True))

        status = Status(len(points))
        map_chunks(
            lambda part: solve_rows(solve, np.arange(part.start, part.stop), status, columns), len(points), CHUNK
        )
        return np.array(list(columns.values()))


def _surface_heights(digest: Digest, histogram: Histogram) -> Iterator[tuple[float, float]]:
    """Each df1 that has too many large df2 for a curve each, with the greatest of their reciprocals."""
    (df1s, df2s), _, counts = histogram
    for df1 in np.unique(df1s[np.isfinite(df2s)]).tolist():
        cells = (df1s == df1) & (df2s >= _LARGE_DF2)
        sizes = sorted(
            rows for design, rows in digest.designs.items() if design.df1 == df1 and design.df2 >= _LARGE_DF2
        )
        if counts[cells].sum() - sum(sizes[-SLICES:]) >= SLICES * _ROWS_TO_INTERPOLATE:
            yield df1, 1 / df2s[cells].min() + 0.5 / DF2_GRID
