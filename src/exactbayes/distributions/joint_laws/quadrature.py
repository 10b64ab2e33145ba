"""Integrals and posteriors of any joint law, by one adaptive rule inside another.

The outer rule runs over a marginal law, and the inner over the conditional law at each of its nodes.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from exactbayes.distributions.base import Factor, Landmarks, Univariate
from exactbayes.distributions.batched import Bound
from exactbayes.distributions.continuous import Continuous, Tabulated
from exactbayes.distributions.joint_laws.base import Coordinates, Joint, holding, without
from exactbayes.distributions.mixtures.base import Mixture
from exactbayes.errors import DomainError
from exactbayes.numerics.arrays import Real
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.quadrature import Signed, times

Box: TypeAlias = tuple[tuple[Real, Real], ...]
"""A lower and an upper bound for each coordinate, or () for no bounds."""

MOST_NESTED = 3


class BoxedFactor(Factor):
    """A factor that is zero outside `box`. Quadrature stops at that edge, where it could not resolve the jump."""

    def __init__(self, log: Callable[[Any], Real], landmarks: Any, box: Box) -> None:
        self._store({"log": log, "landmarks": landmarks, "box": box})


def _box_of(factor: Factor) -> Box:
    return factor._fields.get("box", ())


def common_box(first: Box, second: Box) -> Box:
    if not (first and second):
        return first or second
    pairs = zip(first, second, strict=True)
    return tuple((np.maximum(a, c), np.minimum(b, d)) for (a, b), (c, d) in pairs)


def _all_landmarks(first: Any, second: Any) -> Any:
    return tuple(a + b for a, b in zip(first, second, strict=True)) if first and second else first or second


class _Part(Continuous):
    """The part of a law within bounds, not normalised again."""

    @property
    def _log_mass(self) -> Real:
        return self._values[0]._log_mass

    def _support(self) -> tuple[Real, Real]:
        return self._values[1], self._values[2]

    def _landmarks(self) -> Landmarks:
        return self._values[0]._landmarks()

    def _log_kernel(self, at: Points) -> Real:
        return self._values[0]._log_kernel(at)


def _part(law: Univariate, bounds: tuple[Real, Real] | tuple[()]) -> Univariate:
    if not bounds or not isinstance(law, Continuous):
        return law
    ((lower, upper),) = common_box((law._support(),), (bounds,))
    return _Part._of(law=law, lower=lower, upper=np.maximum(lower, upper))


def _at(parts: Any, index: int) -> Any:
    return parts[index] if parts else ()


def _others(parts: Any, index: int) -> Any:
    return without(parts, index) if parts else ()


def _inner_integral(
    law: Joint, function: Callable[[Any], Signed], landmarks: Any, box: Box, index: int, at: Points
) -> Signed:
    """E function(X) over `box`, given coordinate `index`."""
    rest, section = law._conditional(index, at), Bound(holding, function, index, at)
    landmarks, box = _others(landmarks, index), _others(box, index)
    if isinstance(rest, Joint):
        return nested_integral(rest, section, landmarks, box)
    return _part(rest, box)._integral(section, landmarks)


def _require_few(law: Joint) -> None:
    if law._size > MOST_NESTED:
        raise DomainError(
            f"Quadrature takes at most {MOST_NESTED} coordinates at once, got {law._size}; use a conjugate prior, "
            "or a marginal law."
        )


def nested_integral(law: Joint, function: Callable[[Any], Signed], landmarks: Any, box: Box = ()) -> Signed:
    _require_few(law)
    inner = Bound(_inner_integral, law, function, landmarks, box, 0)
    return _part(law._marginals[0], _at(box, 0))._integral(inner, _at(landmarks, 0))


def _log_product(factors: tuple[Factor, ...], at: Coordinates) -> Real:
    return reduce(times, (factor(at) for factor in factors))


def _weighted(factors: tuple[Factor, ...], function: Callable[[Any], Signed] | None, at: Coordinates) -> Signed:
    if function is None:
        return _log_product(factors, at), None
    log_size, sign = function(at)
    return times(_log_product(factors, at), log_size), sign


def _log_size(function: Callable[[Points], Signed], at: Points) -> Real:
    return function(at)[0]


class TiltedJoint(Joint):
    """Density proportional to that of `law` times some factors: a posterior, for any joint prior and likelihood."""

    _derived = ("_log_mass",)

    def __repr__(self) -> str:
        return f"Tilted({self._values[0]!r} × likelihood)"

    @property
    def discrete(self) -> bool:  # type: ignore[override]
        return self._values[0].discrete

    @property
    def _size(self) -> int:
        return self._values[0]._size

    def _tilted(self, factor: Factor) -> Joint:
        return TiltedJoint._of(law=self._values[0], _factors=(*self._values[1], factor))

    def _layout(self) -> tuple[Any, Box]:
        factors = self._values[1]
        return reduce(_all_landmarks, (f.landmarks for f in factors)), reduce(common_box, map(_box_of, factors))

    def _marginal(self, index: int) -> Univariate:
        (law, factors, *_), (landmarks, box) = self._values, self._layout()
        _require_few(law)
        inner = Bound(_inner_integral, law, Bound(_weighted, factors, None), landmarks, box, index)
        tilted = _part(law._marginals[index], _at(box, index))._tilted(
            Factor(Bound(_log_size, inner), _at(landmarks, index))
        )
        assert isinstance(tilted, Univariate)
        return tilted

    def _conditional(self, index: int, at: Points) -> Any:
        (law, factors, *_), (landmarks, box) = self._values, self._layout()
        rest, section = law._conditional(index, at), Bound(holding, Bound(_log_product, factors), index, at)
        landmarks, box = _others(landmarks, index), _others(box, index)
        if isinstance(rest, Joint):
            return rest._tilted(BoxedFactor(section, landmarks, box))
        return _part(rest, box)._tilted(Factor(section, landmarks))

    @cached_property
    def _log_mass(self) -> Real:
        return self._marginals[0]._log_mass - self._values[0]._marginals[0]._log_mass

    def _log_density_anywhere(self, at: Coordinates) -> Real:
        law, factors, *_ = self._values
        log_prior = law._log_density_anywhere(at)
        if not np.all(possible := log_prior > -np.inf):
            medians = (marginal._quantile(math.log(0.5), False) for marginal in self._marginals)
            at = tuple(point.replaced(~possible, median) for point, median in zip(at, medians, strict=True))
        return times(log_prior, _log_product(factors, at)) - self._log_mass

    def _integral(self, function: Callable[[Any], Signed], landmarks: Any = ()) -> Signed:
        (law, factors, *_), (own, box) = self._values, self._layout()
        log_size, sign = nested_integral(law, Bound(_weighted, factors, function), _all_landmarks(own, landmarks), box)
        return log_size - self._log_mass, sign


def _ratio_given(law: Joint, index: int, held: Real) -> Univariate:
    other = law._conditional(index, Points(held))
    return other / held if index else held / other


def ratio_of(law: Joint) -> Any:
    """The law of first / second, for any positive pair that is not wholly discrete."""
    counts = [index for index, marginal in enumerate(law._marginals) if marginal.discrete]
    if len(counts) == 2:
        raise DomainError("The ratio needs a density for at least one of the two coordinates.")
    return Mixture(Bound(_ratio_given, law, counts[0]), law._marginals[counts[0]]) if counts else Ratio._of(law=law)


class Ray(Tabulated):
    """The second coordinate of a positive pair, given first / second. Its mass is the density of that ratio."""

    def _support(self) -> tuple[Real, Real]:
        law, slope = self._values
        (low1, high1), (low2, high2) = (marginal._support() for marginal in law._marginals)
        lower = np.maximum(low2, low1 / slope.x)
        return lower, np.maximum(lower, np.minimum(high2, high1 / slope.x))

    def _landmarks(self) -> Landmarks:
        law, slope = self._values
        first, second = law._landmarks()
        return second + tuple(Landmark(centre / slope.x, width / slope.x) for centre, width in first)

    def _log_kernel(self, at: Points) -> Real:
        law, slope = self._values
        x = np.clip(slope.x * at.x, 5e-324, 1e308)
        # An ordered pair needs the exact distance between its coordinates.
        exact = {} if slope.parts()[3] is None else {"upper": at.x, "to_upper": at.x * slope.below(1.0)}
        first = Points(x, log=slope.log + at.log, **exact)
        return law._log_density_anywhere((first, at)) + at.log


class Ratio(Tabulated):
    """The law of first / second, for a pair with a density."""

    def _support(self) -> tuple[Real, Real]:
        law = self._values[0]
        while isinstance(law, TiltedJoint):
            law = law._values[0]
        if type(law)._ratio is not Joint._ratio and law.proper:
            return law._ratio()._support()
        (low1, high1), (low2, high2) = (marginal._support() for marginal in law._marginals)
        return np.divide(low1, high2), np.divide(high1, low2)

    def _landmarks(self) -> Landmarks:
        (centre1, width1), (centre2, width2) = (marks[0] for marks in self._values[0]._landmarks())
        centre = centre1 / centre2
        return (Landmark(centre, centre * np.hypot(width1 / centre1, width2 / centre2)),)

    def _log_kernel(self, at: Points) -> Real:
        return Ray._of(law=self._values[0], slope=at)._log_mass
