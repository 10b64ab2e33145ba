"""The change of variable that maps an interval onto the whole line, and points that remember their precision."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from exactbayes.errors import DomainError
from exactbayes.numerics.arrays import Real, everywhere


class Points:
    """Values `x`, perhaps with their exact distances from two bounds.

    Within 1e-16 of a bound x itself has no digits left, but a density there still depends on the distance.
    """

    __slots__ = ("_from_lower", "_log", "_lower", "_to_upper", "_upper", "x")

    def __init__(
        self,
        x: Real,
        *,
        lower: Real = None,
        from_lower: Real = None,
        upper: Real = None,
        to_upper: Real = None,
        log: Real = None,
    ) -> None:
        self.x, self._log = x, log
        self._lower, self._from_lower, self._upper, self._to_upper = lower, from_lower, upper, to_upper

    @property
    def log(self) -> Real:
        if self._log is None:
            self._log = np.log(self.x)
        return self._log

    def above(self, bound: Real) -> Real:
        """x − bound."""
        return self.x - bound if self._lower is None else (self._lower - bound) + self._from_lower

    def below(self, bound: Real) -> Real:
        """bound − x."""
        return bound - self.x if self._upper is None else (bound - self._upper) + self._to_upper

    def replaced(self, where: Real, x: Real) -> Points:
        """These points, but plain `x` in some places."""
        _, lower, from_lower, upper, to_upper, _ = self.parts()
        from_lower = None if lower is None else np.where(where, x - lower, from_lower)
        to_upper = None if upper is None else np.where(where, upper - x, to_upper)
        return Points(np.where(where, x, self.x), lower=lower, from_lower=from_lower, upper=upper, to_upper=to_upper)

    def parts(self) -> tuple[Real, ...]:
        return self.x, self._lower, self._from_lower, self._upper, self._to_upper, self._log

    def map(self, function: Callable[[Real], Real]) -> Points:
        """The same points, with `function` rearranging every array."""
        x, lower, from_lower, upper, to_upper, log = (None if part is None else function(part) for part in self.parts())
        return Points(x, lower=lower, from_lower=from_lower, upper=upper, to_upper=to_upper, log=log)


class Landmark(NamedTuple):
    """Roughly where a function has a bump, and how wide it is. A poor guess costs time, not accuracy.

    A width of zero marks a kink, at which a panel should end.
    """

    centre: Real
    width: Real


class Span(enum.IntEnum):
    LINE = 0
    FROM_LOWER = 1
    TO_UPPER = 2
    INTERVAL = 3


def _is_finite(bound: Real) -> bool:
    if not isinstance(bound, np.ndarray):
        return bool(abs(bound) < np.inf)
    finite = np.isfinite(bound)
    if finite.any() and not finite.all():
        raise DomainError("A batch cannot mix finite and infinite bounds; split it in two.")
    return bool(finite.all())


class Axis(NamedTuple):
    """x as a function of u: an exponential on a half-line, a logistic on an interval, and a sinh on the line.

    A power of the distance to either end becomes an exponential in u. On the line, `lower` and `upper` hold the
    centre and the scale of the sinh.
    """

    span: Span
    lower: Real
    upper: Real

    @staticmethod
    def over(lower: Real, upper: Real, landmark: Landmark) -> Axis:
        span = Span(_is_finite(lower) + 2 * _is_finite(upper))
        return Axis(span, *landmark) if span is Span.LINE else Axis(span, lower, upper)

    def points(self, u: Real) -> tuple[Points, Real]:
        """The points at `u`, and log dx/du."""
        span, lower, upper = self
        if span is Span.LINE:
            offset = upper * np.sinh(u)
            return Points(lower + offset, lower=lower, from_lower=offset), np.log(upper * np.cosh(u))
        if span is Span.TO_UPPER:
            distance = np.exp(-u)
            return Points(upper - distance, upper=upper, to_upper=distance), -u
        odds = np.exp(u)
        if span is Span.FROM_LOWER:
            if isinstance(lower, float) and lower == 0:
                return Points(odds, log=u), u
            return Points(lower + odds, lower=lower, from_lower=odds), u
        length = upper - lower
        to_upper, from_lower = length / (1 + odds), length / (1 + 1 / odds)
        x = np.where(u < 0, lower + from_lower, upper - to_upper)
        at = Points(x, lower=lower, from_lower=from_lower, upper=upper, to_upper=to_upper)
        return at, np.log(length) + u - 2 * np.log1p(odds)

    def coordinate(self, at: Points) -> Real:
        """The u of points inside the range."""
        span, lower, upper = self
        if span is Span.LINE:
            return np.arcsinh((at.x - lower) / upper)
        if span is Span.FROM_LOWER and isinstance(lower, float) and lower == 0 and everywhere(at.x >= 0):
            return at.log
        from_lower = 0.0 if span is Span.TO_UPPER else np.log(np.maximum(at.above(lower), 0.0))
        return from_lower if span is Span.FROM_LOWER else from_lower - np.log(np.maximum(at.below(upper), 0.0))


class ScaledAxis(Axis):
    """x = `upper` × e^u on the positive line. Near that scale u is small, and so resolves x to its last bit."""

    __slots__ = ()

    def points(self, u: Real) -> tuple[Points, Real]:
        log = u + np.log(self.upper)
        return Points(
            np.where(abs(u) < 1, self.upper + self.upper * np.expm1(u), np.exp(np.minimum(log, 709.0))), log=log
        ), log

    def coordinate(self, at: Points) -> Real:
        change = (at.x - self.upper) / self.upper
        return np.where(abs(change) < 0.5, np.log1p(change), at.log - np.log(self.upper))
