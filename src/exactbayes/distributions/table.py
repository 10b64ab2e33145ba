"""Everything about a continuous law that follows from its density alone, by adaptive quadrature."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from exactbayes.distributions.base import Landmarks, offset, signed, squared_distance, value_of
from exactbayes.distributions.batched import Bound, batch_shape_of, prepare, take
from exactbayes.errors import ConvergenceError, require
from exactbayes.numerics.arrays import Floats, Indices, Real, anywhere, everywhere
from exactbayes.numerics.axis import Axis, Landmark, Points, ScaledAxis, Span
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.chebyshev import WEIGHTS
from exactbayes.numerics.maximum import polish_maximum
from exactbayes.numerics.quadrature import Integrand, Quadrature, Signed, plan, times
from exactbayes.numerics.roots import solve_increasing

if TYPE_CHECKING:
    from exactbayes.distributions.continuous import Continuous

MOST_NOISE = 2e-10
SUSPECT_LOG = 1e3
"""A log kernel of this size may be a difference of far larger terms."""
NOISY = (
    "Rounding leaves this law's density fewer than nine digits: it is extremely narrow, or its prior and data are in "
    "extreme conflict"
)
UNKNOWN = (
    "The result depends on a SciPy density where its logpdf underflows. Use one of exactbayes's own families, or a "
    "prior that is closer to the data"
)
_NARROW = 1e-4
# A mesh answers for shares down to 1e-11, so what it cannot see must be below 1e-20.
_LOG_UNSEEN = -46.0


class Table:
    """The unnormalised density of `size` laws, given as one flat batch, as a function of the coordinate u."""

    def __init__(self, size: int, law: Continuous) -> None:
        self.size, self._law = size, law
        self._landmarks = law._landmarks()
        self._axis = _axis_for(law, self._landmarks[0])
        self._batched = bool(law.batch_shape)
        if self._batched:
            prepare(law._values)

    def axis(self, rows: Indices) -> Axis:
        return take(self._axis, rows) if self._batched else self._axis

    def log_kernel(self, rows: Indices, u: Floats) -> tuple[Points, Real]:
        return _log_kernel(self._law, self._axis, rows, u)

    @cached_property
    def _whole(self) -> Quadrature:
        # The integrand must not hold `self`, or the mesh would outlive it until the next garbage collection.
        law, axis = self._law, self._axis
        layout = plan(self.size, axis, self._landmarks)
        return self._integrate(lambda rows, u: (_log_kernel(law, axis, rows, u)[1], None), layout)

    def _integrate(
        self, integrand: Integrand, layout: Floats, rows: Any = slice(None), bounds: Any = (-np.inf, np.inf)
    ) -> Quadrature:
        """The integrals for these rows between `bounds`, unless they reach to where the density is unknown."""
        quadrature = Quadrature.of(integrand, layout)
        for side, edge in enumerate(self._law._known_range() or ()):
            u = np.broadcast_to(self._axis.coordinate(Points(edge)), self.size)[rows]
            if (reached := (bounds[1] > u if side else bounds[0] < u) & np.isfinite(u)).any():
                heights = integrand(np.arange(len(u))[:, None], np.where(reached, u, 0.0)[:, None])[0]
                is_unseen = np.ravel(heights) <= quadrature.total()[0] + _LOG_UNSEEN
                require(~reached | is_unseen, UNKNOWN, ConvergenceError)
        return quadrature

    @cached_property
    def noise(self) -> Floats:
        """The rounding error in the log kernel, on the flank of its peak. It is measured only where it may matter."""
        (log_peak, width), rows = self._whole.peak(), np.arange(self.size)
        if not anywhere((abs(log_peak) > SUSPECT_LOG) | (width < 10 * _NARROW)):
            return np.zeros(self.size)
        ones = np.ones(self.size)
        other_flank, flank = (self._whole.locate(rows, -3 * ones, side * ones)[0] for side in (0, 1))
        # Over steps this short a fourth difference is all rounding, and typically 5.6 times that of one value.
        logs = self.log_kernel(rows[:, None], flank[:, None] + 1e-4 * width[:, None] * np.arange(40))[1]
        noise = np.median(np.abs(np.diff(logs, 4)), axis=1) / 5.6
        # Evenly spaced nodes can round evenly too, so the rounding of the logarithm and of x set a floor.
        spread = np.maximum(0.75 * (flank - other_flank), width)
        return np.fmax(noise, 1.3e-16 * np.maximum(abs(log_peak), np.maximum(abs(flank), 1.0) / spread))

    @cached_property
    def log_mass(self) -> Floats:
        return self._whole.log_total()

    def integral(self, function: Callable[[Points], Signed], landmarks: Landmarks) -> Signed:
        """The integral of the kernel times `function`, on a mesh of its own."""

        def integrand(rows: Indices, u: Floats) -> Signed:
            at, log_kernel = self.log_kernel(rows, u)
            log_size, sign = take(function, rows)(at)
            return times(log_kernel, log_size), sign

        if batch_shape_of(function):
            prepare(function)
        # An integrand with landmarks of its own may peak anywhere. One without is a plain function of x.
        layout = plan(self.size, self._axis, self._landmarks + landmarks, far=bool(landmarks))
        return self._integrate(integrand, layout).total()

    def _average(self, function: Callable[[Points], Signed]) -> Floats:
        def factor(rows: Indices, u: Floats) -> Signed:
            return take(function, rows)(self.axis(rows).points(u)[0])

        log_size, sign = self._whole.weighted(factor).total()
        return sign * np.exp(log_size)

    def moments(self, function: Callable[[Points], Real]) -> tuple[Floats, Floats]:
        """The mean and variance of a smooth function, mostly from the density's own nodes."""
        rows, u = self._whole.nodes()
        at = self.axis(rows).points(u)[0]
        mean, variance = self._whole.moments(at.x if function is value_of else take(function, rows)(at))
        if everywhere(variance > (_NARROW * mean) ** 2):
            return mean, variance
        if function is value_of and (centre := self._origin()).any():
            # The nodes average most of the noise away.
            require(self.noise < 10 * MOST_NOISE, NOISY, ConvergenceError)
            mean, variance = self.moments(Bound(offset, centre))
            return centre + mean, variance
        if anywhere(unresolved := np.isnan(mean)):
            (rest,) = np.nonzero(unresolved)
            table = self if len(rest) == self.size else Table(len(rest), take(self._law, rest))
            mean[rest], variance[rest] = table._moments_by_refining(take(function, rest))
        return mean, variance

    @property
    def quantile_noise(self) -> Floats:
        """How far that noise moves a quantile, in u."""
        return self.noise * self._whole.peak()[1]

    def noisy_mean(self) -> Floats:
        """Noise that spoils a narrow law's variance moves its mean no more than it does a quantile."""
        require(self.quantile_noise < MOST_NOISE, NOISY, ConvergenceError)
        centre = self._origin()
        return centre + self._average(Bound(signed, Bound(offset, centre)))

    def _origin(self) -> Floats:
        """A point in the bulk where a law is so narrow that x itself has few digits to spare, and elsewhere 0."""
        rows, ones = np.arange(self.size), np.ones(self.size)
        lower, upper = (self._axis.points(self._whole.locate(rows, -ones, side * ones)[0])[0].x for side in (0, 1))
        return np.where(upper - lower < _NARROW * np.abs(lower), lower, 0.0)

    def _moments_by_refining(self, function: Callable[[Points], Real]) -> tuple[Floats, Floats]:
        mean = self._average(Bound(signed, function))
        return mean, self._average(Bound(squared_distance, function, np.where(np.isfinite(mean), mean, 0.0)))

    def rule(self, log_least_share: float) -> tuple[Floats, Floats]:
        """The nodes that hold at least this share, and their weights: a row for each law, padded with zeros."""
        rows, u, masses = self._whole.masses()
        shares = masses * WEIGHTS
        kept = shares > np.exp(log_least_share)
        owners, x = np.broadcast_to(rows, u.shape)[kept], self.axis(rows).points(u)[0].x[kept]
        starts = np.searchsorted(owners, np.arange(self.size + 1))
        places = starts[:-1, None] + np.arange(np.diff(starts).max())
        inside = np.minimum(places, starts[1:, None] - 1)
        return x[inside], shares[kept][inside] * (places == inside)

    def _log_tail_afresh(self, rows: Indices, u: Floats, upper: Floats) -> Floats:
        def integrand(tails: Indices, nodes: Floats) -> Signed:
            return self.log_kernel(rows[tails], nodes)[1], None

        bounds = np.where(upper, u, -np.inf), np.where(upper, np.inf, u)
        layout = plan(len(rows), self.axis(rows), take(self._landmarks, rows), *bounds)
        return self._integrate(integrand, layout, rows, bounds).log_total() - self.log_mass[rows]

    def log_tail(self, rows: Indices, at: Points, upper: Floats) -> Floats:
        u = self.axis(rows).coordinate(at)
        log_tail = self._whole.log_shares(rows, u, upper)
        far = np.flatnonzero(np.isnan(log_tail))
        for part in _parts(far):
            log_tail[part] = self._log_tail_afresh(rows[part], u[part], upper[part])
        return log_tail

    def quantile(self, rows: Indices, log_p: Floats, upper: Floats) -> Floats:
        u, rough = self._whole.locate(rows, log_p, upper)
        for part in _parts(rough.nonzero()[0]):
            u[part] = self._solve_far_quantile(rows[part], log_p[part], upper[part], u[part])
        return self.axis(rows).points(u)[0].x

    def _solve_far_quantile(self, rows: Indices, log_p: Floats, upper: Floats, start: Floats) -> Floats:
        def mismatch(which: Indices, u: Floats) -> tuple[Floats, Floats]:
            log_tail = self._log_tail_afresh(rows[which], u, upper[which])
            log_density = self.log_kernel(rows[which], u)[1] - self.log_mass[rows[which]]
            return (log_tail - log_p[which]) * (1 - 2 * upper[which]), np.exp(log_density - log_tail)

        return solve_increasing(mismatch, start)

    def mode(self) -> Floats:
        def log_density(rows: Indices, u: Floats) -> Floats:
            return take(self._law, rows)._log_kernel(self.axis(rows).points(u)[0]) + np.zeros_like(u)

        before, u, after = self._whole.highest_node(lambda rows, nodes: -self.axis(rows).points(nodes)[1])
        inner = np.flatnonzero(np.isfinite(after - before))
        radius = np.maximum(after - u, u - before)[inner]
        u = np.where(before == -np.inf, before, np.where(after == np.inf, after, u))
        u[inner] = polish_maximum(lambda rows, grid: log_density(inner[rows], grid), u[inner], radius)
        return self._axis.points(u)[0].x


def _axis_for(law: Continuous, landmark: Landmark) -> Axis:
    """A positive law with a very narrow bump is measured from there."""
    axis, (centre, width) = Axis.over(*law._support(), landmark), landmark
    if axis.span is not Span.FROM_LOWER or not anywhere(narrow := width < _NARROW * centre):
        return axis
    narrow = narrow & (width > 0) & (centre > 1e-20) & (centre < 1e20)
    if not (anywhere(narrow) and everywhere(axis.lower == 0)):
        return axis
    return ScaledAxis(axis.span, 0.0, np.where(narrow, centre, 1.0)[()])


def _log_kernel(law: Continuous, axis: Axis, rows: Indices, u: Floats) -> tuple[Points, Real]:
    if law.batch_shape:
        law, axis = take((law, axis), rows)
    at, log_jacobian = axis.points(u)
    return at, law._log_kernel(at) + log_jacobian


def _parts(indices: Indices) -> list[Any]:
    """Pieces small enough for each to get a mesh of its own."""
    return [indices[start : start + 1024] for start in range(0, len(indices), 1024)]
