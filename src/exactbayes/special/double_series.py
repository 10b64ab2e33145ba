"""Sums of double hypergeometric series with positive terms: Appell's F2 and F4, and Humbert's Ψ2.

Each row m is a `Series` in n. The sums of the rows are analytic in m, so a few dozen of them give the whole sum,
however near the edge of convergence it lies. Terms are relative to one near the largest, so none cancels.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from exactbayes.errors import ConvergenceError, require
from exactbayes.numerics.arrays import Floats, Real, choose, common_shape, flatten, shape_of
from exactbayes.numerics.nodes import Nodes
from exactbayes.numerics.parallel import evaluate, map_chunks
from exactbayes.special.double_terms import F2, F4, PSI2, find_windows, start_walks, sum_diagonals, walk_rows
from exactbayes.special.series import Series, Sums

DEPTH = 50.0
"""Rows this far below the largest, on the log scale, are left out of a sum."""

CHUNK = 256


class Window(NamedTuple):
    """The rows that matter, and about the largest term."""

    low: Real
    high: Real
    m: Real
    n: Real


class DoubleSums(NamedTuple):
    """The sum, and the moments of (m, n) when they are drawn in proportion to the terms."""

    anchor: tuple[Real, Real]
    log_sum: Real
    """log Σ T(m, n) / T(anchor)."""
    means: tuple[Real, Real]
    variances: tuple[Real, Real]
    covariance: Real
    past_first_row: Real
    """P(m > 0)."""


class DoubleSeries(NamedTuple):
    """Positive parameters, and x, y ≥ 0 inside the region of convergence. All but `kind` broadcast."""

    kind: float
    a: Real
    b1: Real
    b2: Real
    c1: Real
    c2: Real
    x: Real
    y: Real
    x_gap: Real
    """1 − x, to full precision."""
    y_gap: Real

    @staticmethod
    def f2(a: Real, b1: Real, b2: Real, c1: Real, c2: Real, x: Real, y: Real) -> DoubleSeries:
        return DoubleSeries(F2, a, b1, b2, c1, c2, x, y, 1 - x, 1 - y)

    @staticmethod
    def f4(a: Real, b: Real, c1: Real, c2: Real, x: Real, y: Real) -> DoubleSeries:
        return DoubleSeries(F4, a, b, b, c1, c2, x, y, 1 - x, 1 - y)

    @staticmethod
    def psi2(a: Real, c1: Real, c2: Real, x: Real, y: Real) -> DoubleSeries:
        return DoubleSeries(PSI2, a, 0.0, 0.0, c1, c2, x, y, 0.0, 0.0)

    def swapped(self) -> DoubleSeries:
        """The same series, with m and n exchanged."""
        kind, a, b1, b2, c1, c2, x, y, x_gap, y_gap = self
        return DoubleSeries(kind, a, b2, b1, c2, c1, y, x, y_gap, x_gap)

    def row(self, m: Real) -> Series:
        """The series in n whose terms are proportional to T(m, n)."""
        extra = () if self.kind == PSI2 else (self.b2 + m if self.kind == F4 else self.b2,)
        return Series((self.a + m, *extra), (self.c2,), self.y, self.y_gap)

    def window(self, depth: Real = DEPTH) -> Window:
        return Window(*evaluate(find_windows, *self, depth, outputs=4, chunk=1024))

    def log_terms(self, m: Real, n: Real, origin: tuple[Real, Real]) -> Real:
        """log T(m, n) / T(origin), for real m and n."""
        return self.swapped().row(origin[1]).log_terms(m, origin[0]) + self.row(m).log_terms(n, origin[1])

    def log_rows(self, m: Real, origin: tuple[Real, Real]) -> tuple[Real, Sums]:
        """log Σ_n T(m, n) / T(origin), and the sums of those rows."""
        sums = self.row(m).sums()
        return self.log_terms(m, sums.anchor, origin) + sums.log_sum, sums

    def log_diagonals(self, s: Real, origin: tuple[Real, Real]) -> Real:
        """log Σ T(m, s − m) / T(origin), for an F4."""
        m, n, log_sum = evaluate(sum_diagonals, *self, s, outputs=3, chunk=2048)
        return self.log_terms(m, n, origin) + log_sum

    def walked(self) -> tuple[Real, Real, Real]:
        """For a Ψ2 with a ≥ c2: an m and n, and log Σ T / T(m, n). Far quicker than `sums`, but NaN if m is huge."""
        start = evaluate(start_walks, *self)[0]
        m = np.nan_to_num(start)
        first = self.row(m).sums()
        return m, first.anchor, first.log_sum + evaluate(walk_rows, *self, start, first.mean, chunk=2048)[0]

    def sums(self) -> DoubleSums:
        shape = common_shape(*map(shape_of, self))
        size, flat = math.prod(shape), self._map(lambda part: flatten(part, shape))
        parts = map_chunks(lambda rows: flat._map(itemgetter(rows))._sums(rows.stop - rows.start), size, CHUNK)
        m, n, log_sum, mean_m, mean_n, variance_m, variance_n, *rest = np.hstack(parts).reshape(9, *shape)
        require(log_sum < math.inf, "A double series could not be summed", ConvergenceError, x=self.x, y=self.y)
        return DoubleSums((m, n), log_sum, (mean_m, mean_n), (variance_m, variance_n), *rest)

    def require_digits(self, sums: DoubleSums, scale: Real = 1.0) -> None:
        """Raise unless rounding leaves the log of the sum within 1e-9 × `scale`.

        The powers of x and y cancel the gamma functions, so the error is about 1e-16 over the distance to the edge.
        """
        pairs = zip(sums.means, (self.x, self.y), strict=True)
        error = 2e-16 * sum(choose(z > 0, -mean * np.log(z), 0.0) for mean, z in pairs)
        message = "An Appell series cannot be summed to nine digits this near its edge of convergence"
        require(error <= 1e-9 * scale, message, ConvergenceError, x=self.x, y=self.y)

    def _map(self, rearrange: Callable[[Real], Real]) -> DoubleSeries:
        return DoubleSeries(self.kind, *(rearrange(part) if shape_of(part) else part for part in self[1:]))

    def _sums(self, size: int) -> Floats:
        low, high, m, n = (flatten(part, (size,)) for part in self.window())
        # Far out, row sums are a power of m times an exponential, and the power bounds their sharpness.
        power = math.inf if self.kind == PSI2 else self.a + self.b1 + self.b2
        nodes = Nodes.over(size, low, high, power)
        rows = nodes.rows
        log_rows, inner = self._map(itemgetter(rows)).log_rows(nodes.k, (m[rows], n[rows]))
        shares, log_sum = nodes.shares(log_rows)
        mean_m, mean_n = nodes.add(shares * nodes.k), nodes.add(shares * inner.mean)
        from_m, from_n = nodes.k - mean_m[rows], inner.mean - mean_n[rows]
        averaged = from_m * from_m, from_n * from_n + inner.variance, from_m * from_n, nodes.k > 0
        return np.array([m, n, log_sum, mean_m, mean_n, *(nodes.add(shares * part) for part in averaged)])
