"""SciPy's distributions as laws."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from exactbayes.distributions.base import Distribution, Landmarks, Univariate
from exactbayes.distributions.batched import Batched, row_numbers, spread
from exactbayes.distributions.continuous import Tabulated
from exactbayes.distributions.discrete import Discrete
from exactbayes.distributions.finite import Finite
from exactbayes.errors import DomainError, require
from exactbayes.numerics.arrays import Real, anywhere, as_real, quiet
from exactbayes.numerics.axis import Axis, Landmark, Points

_QUANTILES = (0.001, 0.05, 0.25, 0.5, 0.75, 0.95, 0.999)
_PROBES = np.geomspace(1e-6, 1400, 128)[:, None] * [-1, 1]
_LOG_LEAST = -708.0


class _Foreign(Batched):
    """Only the log density is trusted. Tails, quantiles and moments are derived from it, to our own accuracy."""

    def __repr__(self) -> str:
        source = self._values[0]
        if not hasattr(source, "dist"):
            return " ".join(str(source).split())
        arguments = *map(str, source.args), *(f"{name}={value}" for name, value in source.kwds.items())
        return f"scipy.stats.{source.dist.name}({', '.join(arguments)})"

    def _support(self) -> tuple[Real, Real]:
        return self._fields["_lower"], self._fields["_upper"]

    def _landmarks(self) -> Landmarks:
        return self._fields["_marks"]

    def _call(self, method: str, x: Real) -> Real:
        source, shape, index = self._values[:3]
        if not shape:
            return getattr(source, method)(x)
        dense, position = spread(index, x, shape)
        return getattr(source, method)(dense).reshape(-1)[position]


class ForeignContinuous(_Foreign, Tabulated):
    @property
    def _log_mass(self) -> Real:
        return 0.0

    def require_whole_mass(self) -> None:
        """Nothing says where a foreign density has its bumps, so check that quadrature finds them all."""
        mass = np.exp(self._by_rows(lambda table: (table.log_mass,))[0])
        message = f"The density of {self!r} must integrate to 1; it may be circular or have a narrow spike"
        require(np.abs(mass - 1) < 1e-8, message, mass=mass)

    def _known_range(self) -> tuple[Real, Real] | None:
        return self._fields["_known"]

    def _log_kernel(self, at: Points) -> Real:
        lower, upper = self._support()
        x = at.x
        correction: Real = 0.0
        # Near a bound x has lost the digits of its distance. Restore them through the density's power law there.
        for bound, distance, inward in ((lower, at.above(lower), 1.0), (upper, at.below(upper), -1.0)):
            close = distance < 1e-4 * np.abs(bound)
            if anywhere(close):
                ulp = np.spacing(np.abs(bound))
                near, nearer = (self._call("logpdf", bound + inward * steps * ulp) for steps in (4096.0, 256.0))
                x = np.where(close & (distance < 256 * ulp), bound + inward * 256 * ulp, x)
                power = np.nan_to_num((near - nearer) / math.log(16), posinf=0.0, neginf=0.0)
                correction = correction + np.where(close, power * np.log(distance / np.abs(x - bound)), 0.0)
        log_density = self._call("logpdf", x)
        if known := self._known_range():
            # The last few values before an underflow have lost their digits.
            is_lost = (x + 1e-12 * abs(x) < known[0]) | (x - 1e-12 * abs(x) > known[1])
            log_density = np.where(is_lost, -np.inf, log_density)
        return log_density + correction


class ForeignDiscrete(_Foreign, Discrete):
    def _log_density(self, at: Points) -> Real:
        return self._call("logpmf", at.x)


def as_law(source: Any, role: str) -> Distribution:
    """`source` itself, or the law of a SciPy distribution, classic or new."""
    return source if isinstance(source, Distribution) else _from_scipy(source, role)


@quiet
def _from_scipy(source: Any, role: str) -> Univariate:
    if not hasattr(source, "support") or isinstance(source, type):
        raise DomainError(f"The {role} must be a law such as Gamma(2, 1), or one from SciPy, got {source!r:.60}.")
    if getattr(source, "numargs", 0):
        raise DomainError(f"The {role} scipy.stats.{source.name} needs its parameters: {source.shapes}.")
    if hasattr(source, "freeze"):
        source = source.freeze()
    if hasattr(family := getattr(source, "dist", None), "xk"):
        return Finite(family.xk + (source.support()[0] - family.xk[0]), family.pk)  # type: ignore[union-attr]
    quantile = source.icdf if hasattr(source, "icdf") else source.ppf
    points = [as_real(quantile(p), role) for p in _QUANTILES]
    require(np.isfinite(points[3]), f"The {role} has parameters that SciPy does not accept")
    lower, upper = (as_real(end, role) for end in source.support())
    # The new classes all have `logpmf`, which in a transformed one recurses for ever.
    discrete = any(kind.__name__ in ("rv_discrete_frozen", "DiscreteDistribution") for kind in type(source).__mro__)
    require(not discrete or lower % 1 == 0, f"A discrete {role} needs a least value that is whole; use Finite")
    width = (points[4] - points[2]) / 1.35
    marks = Landmark(points[3], width), *(Landmark(point, width) for point in points[:2] + points[-2:])
    for component in getattr(source, "components", ()):  # A narrow one can hide between the quantiles.
        marks += _from_scipy(component, role)._landmarks()[:1]
    shape = np.shape(points[3])
    fields = {"source": source, "_shape": shape, "_index": row_numbers(shape), "_lower": lower, "_upper": upper}
    if discrete:
        return ForeignDiscrete._of(**fields, _marks=marks)
    known = _range_before_underflow(source, Axis.over(lower, upper, marks[0]), points[3])
    return ForeignContinuous._of(**fields, _marks=marks, _known=known)


def _range_before_underflow(source: Any, axis: Axis, median: Real) -> tuple[Real, Real] | None:
    """Many of SciPy's `logpdf` are the logarithm of `pdf`, and so are −inf wherever that is below 1e-308."""
    trailing = (1,) * np.ndim(median)
    u = axis.coordinate(Points(median)) + _PROBES.reshape(-1, 2, *trailing)
    lost: Any = False
    for _ in range(4):
        logs = source.logpdf(axis.points(np.clip(u, -700, 700))[0].x)
        first = np.maximum(np.argmax(~(logs > _LOG_LEAST), axis=0), 1)[None]
        # A true logarithm passes through the thousands on its way down.
        is_true = ((logs < -750) & (logs > -np.inf)).any(axis=0)
        lost = (lost | (logs == -np.inf).any(axis=0)) & ~is_true
        if not lost.any():
            return None
        inner, outer = (np.take_along_axis(u, place, 0)[0] for place in (first - 1, first))
        u = np.linspace(inner, outer, 32)
    edges = axis.points(inner)[0].x
    # A density that drops to zero from an ordinary height really ends there.
    lower, upper = np.where(lost & (source.logpdf(edges) < -600), edges, np.nan)
    return lower, upper
