"""Laws with a density."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from exactbayes.distributions import many_points
from exactbayes.distributions.base import Factor, Landmarks, Univariate, blend
from exactbayes.distributions.batched import CHUNK, batch_shape_of, flat, in_chunks, prepare, row_numbers, take
from exactbayes.distributions.intervals import shortest_interval
from exactbayes.distributions.table import MOST_NOISE, NOISY, SUSPECT_LOG, UNKNOWN, Table
from exactbayes.errors import ConvergenceError, require
from exactbayes.numerics.arrays import Floats, Indices, Real, anywhere, everywhere, flatten, quiet
from exactbayes.numerics.axis import Axis, Points
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.interpolation import LEAST_POINTS
from exactbayes.numerics.parallel import map_chunks
from exactbayes.numerics.quadrature import Signed
from exactbayes.numerics.roots import solve_increasing

if TYPE_CHECKING:
    from exactbayes.distributions.transforms import Bijection


class Continuous(Univariate):
    """A family declares `_support`, `_log_density`, `_log_tail` and `_landmarks`, and any other closed forms."""

    _is_elementary: ClassVar[bool] = False
    """Whether tails and quantiles cost no more than a polynomial."""

    @quiet
    def logpdf(self, x: Real) -> Real:
        at = self._checked("logpdf", x)
        return self._result(self._log_density_anywhere(at), at.x)

    @quiet
    def pdf(self, x: Real) -> Real:
        at = self._checked("pdf", x)
        return self._result(np.exp(self._log_density_anywhere(at)), at.x)

    @classmethod
    def from_quantiles(cls, quantiles: Mapping[float, float], **fixed: float) -> Self:
        """The member with P(X ≤ value) = p for each `p: value`, with one for each parameter that is not `fixed`."""
        from exactbayes.distributions.elicitation import match_quantiles

        return match_quantiles(cls, quantiles, fixed)

    def truncate(self, lower: Real = -math.inf, upper: Real = math.inf) -> Continuous:
        from exactbayes.distributions.tilted import Truncated

        return Truncated(self, lower, upper)

    def transform(self, bijection: Bijection) -> Continuous:
        from exactbayes.distributions.transforms import Transformed

        return Transformed(self, bijection)

    def __mul__(self, other: Any) -> Continuous:
        """The law of a multiple, or of the product with an independent positive variable."""
        from exactbayes.distributions.algebra import product

        return product(self, other)

    def __rmul__(self, other: Any) -> Continuous:
        return self * other

    def __pow__(self, exponent: Real) -> Continuous:
        from exactbayes.distributions.algebra import power

        return power(self, exponent)

    def __truediv__(self, other: Any) -> Continuous:
        from exactbayes.distributions.algebra import reciprocal

        return self * reciprocal(other)

    def __rtruediv__(self, other: Any) -> Continuous:
        return self**-1 * other

    def _tilted(self, factor: Factor) -> Continuous:
        from exactbayes.distributions.tilted import Tilted

        return Tilted(self, factor)

    def _known_range(self) -> tuple[Real, Real] | None:
        """Where the density can be computed, if that is not the whole support. An end is NaN if it is no limit."""
        return None

    def _axis(self) -> Axis:
        return Axis.over(*self._support(), self._landmarks()[0])

    def _interior_point(self) -> Real:
        return self._axis().points(0.0)[0].x

    def _log_density_anywhere(self, at: Points) -> Real:
        lower, upper = self._support()
        from_lower, to_upper = at.above(lower), at.below(upper)
        inside = (from_lower > 0) & (to_upper > 0)
        if everywhere(inside):
            return self._log_density(at)
        log_density = blend(self._log_density, at, inside, self._interior_point(), -np.inf)
        for on_bound, side in ((from_lower == 0, -1.0), (to_upper == 0, 1.0)):
            if anywhere(on_bound):
                log_density = np.where(on_bound, self._log_density_at_end(side), log_density)
        return log_density

    def _log_density_at_end(self, side: float) -> Real:
        """The limit at a finite bound, where the density behaves as a power of the distance."""
        near, nearer = (self._log_density(self._axis().points(side * u)[0]) for u in (400.0, 500.0))
        return np.where(np.abs(nearer - near) < 1e-9, nearer, np.where(nearer > near, np.inf, -np.inf))

    def _log_tail_anywhere(self, at: Points, upper: Any) -> Real:
        lowest, highest = self._support()
        is_above = at.above(lowest) > 0
        inside = is_above & (at.below(highest) > 0)
        if everywhere(inside):
            return self._log_tail(at, upper)
        outside = np.where(is_above == upper, -np.inf, 0.0)
        return blend(lambda safe: self._log_tail(safe, upper), at, inside, self._interior_point(), outside)

    def _interpolates(self, points: int) -> bool:
        return points >= LEAST_POINTS and not self.batch_shape and not self._is_elementary

    def _log_tails(self, at: Points, upper: bool) -> Real:
        if self._interpolates(np.size(at.x)):
            return many_points.log_tails(self, at.x, upper)
        return self._log_tail_anywhere(at, upper)

    def _quantiles(self, log_p: Real, upper: Any) -> Real:
        if self._interpolates(np.size(log_p)):
            return many_points.quantiles(self, log_p, upper)
        return self._quantile(log_p, upper)

    def _quantile(self, log_p: Real, upper: Any) -> Real:
        return in_chunks(_solve_quantile, self, log_p, upper)[0]

    def _integral(self, function: Callable[[Points], Signed], landmarks: Landmarks = ()) -> Signed:
        log_size, sign = in_chunks(_integrate, self, function, landmarks)
        return log_size - self._log_mass, sign

    @cached_property
    def _table(self) -> Table:
        return Table(math.prod(self.batch_shape), flat(self, self.batch_shape))

    def _by_rows(self, work: Callable[..., tuple[Real, ...]], *arguments: Any) -> tuple[Real, ...]:
        """`work(table, *arguments)` for each row of the batch. A short batch keeps its table for the next call."""
        if math.prod(self.batch_shape) <= CHUNK and batch_shape_of((self, arguments)) == self.batch_shape:
            results = work(self._table, *flat(arguments, self.batch_shape))
            return tuple([result.reshape(self.batch_shape) if self.batch_shape else result[0] for result in results])
        return in_chunks(lambda size, law, *rest: work(Table(size, law), *rest), self, *arguments)

    def _moments_of(self, function: Callable[[Points], Real]) -> tuple[Real, Real]:
        mean, variance = self._by_rows(Table.moments, function)
        return mean, variance

    def _mode(self) -> Real:
        return self._by_rows(lambda table: (table.mode(),))[0]

    def _shortest_interval(self, level: Real) -> tuple[Real, Real]:
        lower, upper = in_chunks(shortest_interval, self, level)
        return lower, upper


def _integrate(size: int, law: Continuous, function: Callable[[Points], Signed], landmarks: Landmarks) -> Signed:
    return Table(size, law).integral(function, landmarks)


def _solve_quantile(size: int, law: Continuous, log_p: Real, upper: Any) -> tuple[Floats]:
    prepare(law)
    axis, (centre, width), sign = law._axis(), law._landmarks()[0], 1.0 - 2 * upper

    def mismatch(rows: Indices, u: Floats) -> tuple[Floats, Floats]:
        some, some_axis, target, side, direction = take((law, axis, log_p, upper, sign), rows)
        at, log_jacobian = some_axis.points(u)
        log_tail = some._log_tail(at, side)
        return (log_tail - target) * direction, np.exp(some._log_density(at) + log_jacobian - log_tail)

    middle = axis.coordinate(Points(centre))
    middle = np.where(np.isfinite(middle), middle, 0.0)
    spread = np.minimum(width / np.exp(axis.points(middle)[1]), 1.0)
    deviate = np.minimum(np.sqrt(-2 * log_p) - math.sqrt(2 * math.log(2)), 3.0) * 1.3
    return (axis.points(solve_increasing(mismatch, flatten(middle - sign * spread * deviate, (size,))))[0].x,)


class Tabulated(Continuous):
    """A law known by its `_log_kernel` alone, up to a constant. Tails and quantiles come from one adaptive mesh."""

    _derived = ("_log_mass",)

    def _log_kernel(self, at: Points) -> Real:
        raise NotImplementedError

    @cached_property
    def _log_mass(self) -> Real:
        return self._by_rows(lambda table: (table.log_mass,))[0]

    def _log_density(self, at: Points) -> Real:
        return self._log_kernel(at) - self._log_mass

    def _checked(self, method: str, x: Any) -> Points:
        at = super()._checked(method, x)
        if method in ("pdf", "logpdf"):
            self._require_a_density(at, underflows=method == "pdf")
        elif math.prod(self.batch_shape) <= CHUNK or self._may_be_noisy():
            self._require_little_noise()
        return at

    def _quantiles(self, log_p: Real, upper: Any) -> Real:
        if math.prod(self.batch_shape) <= CHUNK or self._may_be_noisy():
            require(self._by_rows(lambda table: (table.quantile_noise,))[0] < MOST_NOISE, NOISY, ConvergenceError)
        return super()._quantiles(log_p, upper)

    @quiet
    def mean(self) -> Real:
        try:
            return super().mean()
        except ConvergenceError:
            return self._result(self._by_rows(lambda table: (table.noisy_mean(),))[0])

    def _may_be_noisy(self) -> bool:
        """A long batch keeps no table, so it is spared a second one unless its landmarks give cause."""
        (lower, upper), highest = self._support(), -np.inf
        for centre, width in self._landmarks():
            if anywhere((width > 0) & (width < 1e-3 * abs(centre))):
                return True
            inside = np.asarray((lower < centre) & (centre < upper))
            highest = np.fmax(highest, blend(self._log_kernel, Points(centre), inside, self._interior_point(), -np.inf))
        return anywhere(abs(highest) > SUSPECT_LOG)

    def _require_little_noise(self) -> None:
        require(self._by_rows(lambda table: (table.noise,))[0] < MOST_NOISE, NOISY, ConvergenceError)

    def _require_a_density(self, at: Points, underflows: bool) -> None:
        if anywhere(abs(self._log_mass) > SUSPECT_LOG):
            self._require_little_noise()
        if known := self._known_range():
            for edge, beyond in zip(known, (at.x < known[0], at.x > known[1]), strict=True):
                if anywhere(beyond := beyond & (at.x > self._support()[0]) & (at.x < self._support()[1])):
                    is_zero = underflows & (self._log_density(Points(edge)) < -700)
                    require(~beyond | is_zero, UNKNOWN, ConvergenceError, x=at.x)

    def _log_tail(self, at: Points, upper: Any) -> Real:
        return self._look_up(Table.log_tail, at, upper)

    def _quantile(self, log_p: Real, upper: Any) -> Real:
        return self._look_up(Table.quantile, log_p, upper)

    def _look_up(self, query: Callable[..., Floats], where: Real | Points, upper: Any) -> Real:
        """Answer any number of queries per row, with one table for each chunk of rows."""
        shape, size = batch_shape_of((self, where, upper)), math.prod(self.batch_shape)
        rows, upper = np.zeros(math.prod(shape), np.intp), flatten(upper, shape)
        if size > 1:
            rows.reshape(shape)[...] = row_numbers(self.batch_shape)
        where = where.map(lambda part: flatten(part, shape)) if isinstance(where, Points) else flatten(where, shape)
        if size <= CHUNK:
            return query(self._table, rows, where, upper).reshape(shape)[()]
        results, laws = np.empty(len(rows)), flat(self, self.batch_shape)
        by_row = np.argsort(rows, kind="stable").reshape(size, -1)

        def work(part: slice) -> None:
            some = by_row[part].ravel()
            table = Table(part.stop - part.start, take(laws, part))
            results[some] = query(table, rows[some] - part.start, take(where, some), upper[some])

        map_chunks(work, size, CHUNK)
        return results.reshape(shape)
