"""The product of two independent positive variables, and the law of one of them once the product is known."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from exactbayes.distributions.base import Factor, Landmarks, require_shallow
from exactbayes.distributions.batched import Bound, fill_gaps
from exactbayes.distributions.continuous import Continuous
from exactbayes.distributions.h_laws.family import Gammas, HLaw
from exactbayes.distributions.h_laws.inverted import Inverted
from exactbayes.distributions.tilted import Tilted, Truncated
from exactbayes.numerics.arrays import Real, Shape, anywhere, choose
from exactbayes.numerics.axis import Landmark, Points


def scale_range(law: Continuous, x: Real) -> tuple[Real, Real]:
    """The scales θ at which θ × `law` can equal x."""
    lower, upper = law._support()
    return np.divide(x, upper), np.divide(x, lower)


def scale_landmarks(law: Continuous, x: Real) -> Landmarks:
    """Where the likelihood of that scale peaks."""
    centres = [(np.maximum(centre, width / 2), width) for centre, width in law._landmarks()]
    return tuple(Landmark(x / centre, x / centre * (width / centre)) for centre, width in centres)


def quotient(law: Continuous, x: Real, scale: Points) -> Points:
    """x / scale, with its exact distance from each end of `law` that limits the scale."""
    (lower, upper), (least, most) = law._support(), scale_range(law, x)
    exact: dict[str, Real] = {}
    if anywhere(upper < np.inf):
        exact |= {"upper": upper, "to_upper": upper * (scale.above(least) / scale.x)}
    if anywhere(lower > 0):
        exact |= {"lower": lower, "from_lower": lower * (scale.below(most) / scale.x)}
    return Points(np.clip(x / scale.x, 5e-324, 1.7e308), log=np.log(x) - scale.log, **exact)


def log_scaled_density(law: Continuous, x: Real, scale: Points) -> Real:
    return law._log_density_anywhere(quotient(law, x, scale)) - scale.log


def _log_scaled_tail(law: Continuous, x: Real, upper: Any, scale: Points) -> Real:
    return law._log_tail_anywhere(quotient(law, x, scale), upper)


def restricted(law: Continuous, least: Real, most: Real) -> Continuous:
    """`law` between two points, with its kernel unchanged."""
    lower, upper = law._support()
    if not anywhere((least > lower) | (most < upper)):
        return law
    return Truncated._of(law=law, lower=np.maximum(lower, least), upper=np.minimum(upper, most))


class Product(Continuous):
    """Its density and tails are integrals over the first factor, on just the range where the second can oblige."""

    def __init__(self, first: Continuous, second: Continuous) -> None:
        self._store({"first": first, "second": second})
        require_shallow(self)

    @property
    def _integrals(self) -> int:
        return 1 + super()._integrals

    def __repr__(self) -> str:
        return " * ".join(map(repr, self._values))

    def _support(self) -> tuple[Real, Real]:
        (lower, upper), (other_lower, other_upper) = (law._support() for law in self._values)
        return lower * other_lower, upper * other_upper

    def _landmarks(self) -> Landmarks:
        first, second = (law._landmarks() for law in self._values)
        pairs = [(one, second[0]) for one in first] + [(first[0], other) for other in second[1:]]
        return tuple(Landmark(a * b, np.hypot(np.hypot(a * t, b * s), s * t / 2)) for (a, s), (b, t) in pairs)

    def _average(self, log: Callable[..., Real], x: Real, *more: Any) -> Real:
        first, second = self._values
        factor = Factor(Bound(log, second, x, *more), scale_landmarks(second, x))
        return Tilted(restricted(first, *scale_range(second, x)), factor)._log_mass - first._log_mass

    def _log_density(self, at: Points) -> Real:
        return self._average(log_scaled_density, at.x)

    def _log_tail(self, at: Points, upper: Any) -> Real:
        first, second = self._values
        least, most = scale_range(second, at.x)
        certain = first._log_tail_anywhere(Points(np.where(upper, most, least)), upper)
        return np.logaddexp(self._average(_log_scaled_tail, at.x, upper), certain)

    def _moment(self, order: Real) -> Real:
        first, second = self._values
        return first._moment(order) * second._moment(order)

    def _moments(self) -> tuple[Real, Real]:
        (mean, variance), (other_mean, other_variance) = (law._moments() for law in self._values)
        spread = variance * (other_variance + other_mean**2) + other_variance * mean**2
        return mean * other_mean, choose(variance + other_variance == np.inf, np.inf, spread)

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        first, second = self._values
        return first._sample(rng, shape) * second._sample(rng, shape)


class HProduct(Product, Inverted):
    """Of two H laws. The integrals are left for the few points where the Mellin transform cannot be inverted."""

    _is_strict = False
    _integrals = 0

    def _gammas(self) -> Gammas:
        first, second = self._values
        return first._gammas().times(second._gammas())

    def _scaled(self, factor: Real) -> HLaw:
        first, second = self._values
        return HProduct(first._scaled(factor), second)

    def _powered(self, exponent: Real) -> HLaw:
        return HProduct(*(law._powered(exponent) for law in self._values))

    def _landmarks(self) -> Landmarks:
        return Inverted._landmarks(self)

    def _log_density(self, at: Points) -> Real:
        return fill_gaps(Inverted._log_density(self, at), Product._log_density, self, at)

    def _log_tail(self, at: Points, upper: Any) -> Real:
        return fill_gaps(Inverted._log_tail(self, at, upper), Product._log_tail, self, at, upper)
