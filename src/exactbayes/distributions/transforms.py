"""Monotone functions of a continuous variable, such as an effect size on another scale."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.batched import Batched, Bound
from exactbayes.distributions.continuous import Continuous
from exactbayes.distributions.domains import REAL
from exactbayes.errors import DomainError, require
from exactbayes.numerics.arrays import Real, Shape, anywhere, choose, everywhere
from exactbayes.numerics.axis import Landmark, Points


class Bijection(Batched):
    """A monotone map y(x) on `_range`."""

    _range: tuple[float, float] = (0.0, math.inf)

    def __init__(self) -> None:
        self._store({})

    @property
    def increasing(self) -> Any:
        return True

    def forward(self, at: Points) -> Real:
        raise NotImplementedError

    def inverse(self, at: Points) -> Points:
        raise NotImplementedError

    def log_slope(self, at: Points) -> Real:
        """log |dy/dx|, at points x."""
        raise NotImplementedError


class Affine(Bijection):
    """scale × x + shift."""

    domains = {"scale": REAL, "shift": REAL}
    _range = (-math.inf, math.inf)

    def __init__(self, scale: Real, shift: Real = 0.0) -> None:
        Batched.__init__(self, scale=scale, shift=shift)
        require(self._values[0] != 0, "A law cannot be scaled by zero")

    @property
    def increasing(self) -> Any:
        return self._values[0] > 0

    def forward(self, at: Points) -> Real:
        scale, shift = self._values
        return scale * at.x + shift

    def inverse(self, at: Points) -> Points:
        scale, shift = self._values
        return Points(at.above(shift) / scale)

    def log_slope(self, at: Points) -> Real:
        return np.log(np.abs(self._values[0]))


class Power(Bijection):
    """x^exponent, for positive x."""

    domains = {"exponent": REAL}

    def __init__(self, exponent: Real) -> None:
        Batched.__init__(self, exponent=exponent)
        require(self._values[0] != 0, "A law cannot be raised to the power zero")

    @property
    def increasing(self) -> Any:
        return self._values[0] > 0

    def forward(self, at: Points) -> Real:
        return np.power(at.x, self._values[0])

    def inverse(self, at: Points) -> Points:
        # The logarithm stays exact where x itself leaves the range of floats.
        (exponent,) = self._values
        return Points(np.clip(np.power(at.x, 1 / exponent), 5e-324, 1.7e308), log=at.log / exponent)

    def log_slope(self, at: Points) -> Real:
        (exponent,) = self._values
        return np.log(np.abs(exponent)) + (exponent - 1) * at.log


class Below(Bijection):
    """bound − x, with the digits of a small distance."""

    _range = (-math.inf, math.inf)

    def __init__(self, bound: Real) -> None:
        self._store({"bound": bound})

    @property
    def increasing(self) -> Any:
        return False

    def forward(self, at: Points) -> Real:
        return at.below(self._values[0])

    def inverse(self, at: Points) -> Points:
        return Points(self._values[0] - at.x, upper=self._values[0], to_upper=at.x)

    def log_slope(self, at: Points) -> Real:
        return 0.0


def _from_odds(at: Points) -> Points:
    rest = 1 / (1 + at.x)
    return Points(choose(at.x < math.inf, at.x * rest, 1.0), upper=1.0, to_upper=rest)


class FromOdds(Bijection):
    """x / (1 + x): η² from f², or a probability from its odds."""

    def forward(self, at: Points) -> Real:
        return _from_odds(at).x

    def inverse(self, at: Points) -> Points:
        return Points(np.divide(at.x, at.below(1.0)))

    def log_slope(self, at: Points) -> Real:
        return -2 * np.log1p(at.x)


class Odds(Bijection):
    """x / (1 − x)."""

    _range = (0.0, 1.0)

    def forward(self, at: Points) -> Real:
        return np.divide(at.x, at.below(1.0))

    def inverse(self, at: Points) -> Points:
        return _from_odds(at)

    def log_slope(self, at: Points) -> Real:
        return -2 * np.log(at.below(1.0))


def _composed(outer: Any, inner: Bijection, at: Points) -> Real:
    return outer(Points(inner.forward(at)))


def _forward(bijection: Bijection, at: Points) -> Real:
    return bijection.forward(at)


class Transformed(Continuous):
    """The law of bijection(X), where X has the law `law`."""

    def __init__(self, law: Continuous, bijection: Bijection) -> None:
        if not isinstance(bijection, Bijection):
            raise DomainError(f"transform needs a Bijection, got {bijection!r:.60}; or write c * law or law ** g.")
        self._store({"law": law, "bijection": bijection})
        (lower, upper), (lowest, highest) = law._support(), bijection._range
        needs = f"{type(bijection).__name__} needs a law on ({lowest:g}, {highest:g})"
        require((lower >= lowest) & (upper <= highest), needs, lower=lower, upper=upper)

    @property
    def proper(self) -> bool:
        return self._values[0].proper

    def _support(self) -> tuple[Real, Real]:
        law, bijection = self._values
        ends = [bijection.forward(Points(np.float64(end) if isinstance(end, float) else end)) for end in law._support()]
        return np.minimum(*ends), np.maximum(*ends)

    def _landmarks(self) -> Landmarks:
        law, bijection = self._values
        (lower, upper), landmarks = law._support(), []
        for centre, width in law._landmarks():
            margin = 0.25 * np.minimum(width, upper - lower)
            at = Points(np.clip(centre, lower + margin, upper - margin))
            landmarks.append(Landmark(bijection.forward(at), width * np.exp(bijection.log_slope(at))))
        return tuple(landmarks)

    def _pull(self, at: Points) -> Points:
        """The points x behind points y, with their exact distance from any finite bound other than zero."""
        law, bijection = self._values
        behind = bijection.inverse(at)
        exact: dict[str, Real] = {}
        for name, gap_name, bound, sign in zip(
            ("lower", "upper"), ("from_lower", "to_upper"), law._support(), (1.0, -1.0), strict=True
        ):
            if not anywhere(np.isfinite(bound) & (bound != 0)):
                continue
            image = bijection.forward(Points(np.asarray(bound)))
            if not everywhere(np.isfinite(image)):
                continue
            gap = sign * (behind.x - bound)
            near = np.abs(at.below(image)) / np.exp(bijection.log_slope(Points(bound + sign * gap / 2)))
            exact |= {name: bound, gap_name: np.where(gap < 1e-5 * np.abs(bound), near, gap)}
        return Points(behind.x, log=behind.parts()[-1], **exact) if exact else behind

    def _log_density(self, at: Points) -> Real:
        law, bijection = self._values
        behind = self._pull(at)
        return law._log_density(behind) - bijection.log_slope(behind)

    def _log_tail(self, at: Points, upper: Any) -> Real:
        law, bijection = self._values
        return law._log_tail_anywhere(self._pull(at), upper == bijection.increasing)

    def _quantile(self, log_p: Real, upper: Any) -> Real:
        law, bijection = self._values
        return bijection.forward(Points(law._quantile(log_p, upper == bijection.increasing)))

    def _moments(self) -> tuple[Real, Real]:
        law, bijection = self._values
        if not isinstance(bijection, Affine):
            return law._moments_of(Bound(_forward, bijection))
        mean, variance = law._moments()
        return bijection.forward(Points(mean)), variance * bijection._values[0] ** 2

    def _moments_of(self, function: Any) -> tuple[Real, Real]:
        law, bijection = self._values
        return law._moments_of(Bound(_composed, function, bijection))

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        law, bijection = self._values
        return bijection.forward(Points(law._sample(rng, shape)))


def shifted(law: Continuous, shift: Real, scale: Real = 1.0) -> Continuous:
    """The law of scale × X + shift, taken on trust."""
    return Transformed._of(law=law, bijection=Affine._of(scale=scale, shift=shift))
