"""The members of the H family without a closed form. Densities and tails are inverse Mellin transforms."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np

from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.domains import FRACTION, POSITIVE, REAL
from exactbayes.distributions.h_laws.family import Gammas, HLaw
from exactbayes.distributions.h_laws.powered import log_ratio
from exactbayes.errors import DomainError, require
from exactbayes.numerics.arrays import Real, Shape, everywhere, quiet
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.numerics.caching import cached_property
from exactbayes.special.fox_h import foxh_transform
from exactbayes.special.mellin import LOWER_TAIL, UPPER_TAIL, GammaProduct, inverse_mellin
from exactbayes.special.mellin.product import growth

_ALPHA = FRACTION._replace(typical=(0.4, 0.8))


def _log_moments(transform: GammaProduct, order: Real) -> tuple[Real]:
    lower, upper = transform.strip
    return (np.vectorize(lambda s: transform.log_at(s)[0] if lower < s < upper else math.inf, "d")(order)[()],)


def _outline(transform: GammaProduct) -> tuple[float, ...]:
    """The ends of the support of log X, and roughly its mean and standard deviation."""
    lower, upper = transform.strip
    step = min(-lower, upper, 1.0) / 4
    before, after = transform.log_at(-step)[0], transform.log_at(step)[0]
    return *transform.log_support, (after - before) / (2 * step), math.sqrt(max(after + before, 1e-20)) / step


class Inverted(HLaw):
    """A family declares `_gammas` alone."""

    _derived = ("_log_outline",)
    _is_strict: ClassVar[bool] = True
    """False for a law that has another route, and wants NaN where this one fails."""

    @cached_property
    def _log_outline(self) -> tuple[Real, ...]:
        return self._gammas().by_transform(_outline)

    def _powered(self, exponent: Real) -> HLaw:
        return Raised._of(law=self, exponent=exponent, scale=1.0)

    def _support(self) -> tuple[Real, Real]:
        log_scale, (lower, upper, _, _) = self._gammas().log_scale, self._log_outline
        return np.exp(log_scale + lower), np.exp(log_scale + upper)

    def _landmarks(self) -> Landmarks:
        _, _, mean, sd = self._log_outline
        centre = np.exp(np.clip(self._gammas().log_scale + mean, -690.0, 690.0))
        return (Landmark(centre, centre * np.minimum(sd, 1.5)),)

    def _log_moment_terms(self, order: Real) -> list[Real]:
        return list(self._gammas().by_transform(_log_moments, order))

    def _log_argument(self, at: Points) -> Real:
        """log x less the log scale, which near a bound comes from the distance to it."""
        (lower, upper), (start, stop, _, _) = self._support(), self._log_outline
        if everywhere(np.isfinite(stop)):
            return stop + log_ratio(at, upper, -at.below(upper))
        if everywhere(np.isfinite(start)):
            return start + log_ratio(at, lower, at.above(lower))
        return at.log - self._gammas().log_scale

    def _invert(self, factor: GammaProduct, transform: GammaProduct, log_z: Real) -> tuple[Real]:
        return (inverse_mellin(transform * factor, log_z, strict=self._is_strict).log_abs,)

    def _log_density(self, at: Points) -> Real:
        return self._gammas().by_transform(partial(self._invert, GammaProduct()), self._log_argument(at))[0] - at.log

    def _tails(self, transform: GammaProduct, log_z: Real, upper: Any) -> tuple[Real]:
        log_z, upper = np.broadcast_arrays(log_z, upper)
        log_tails = np.empty(log_z.shape)
        for factor, chosen in ((UPPER_TAIL, upper != 0), (LOWER_TAIL, upper == 0)):
            if chosen.any():
                (log_tails[chosen],) = self._invert(factor, transform, log_z[chosen])
        return (log_tails[()],)

    def _log_tail(self, at: Points, upper: Any) -> Real:
        return self._gammas().by_transform(self._tails, self._log_argument(at), upper)[0]


class Raised(Inverted):
    """scale × X^exponent."""

    def __repr__(self) -> str:
        law, exponent, scale = self.parameters.values()
        return f"{scale} * {law!r} ** {exponent}".removeprefix("1.0 * ").removesuffix(" ** 1.0")

    def _gammas(self) -> Gammas:
        law, exponent, scale = self._values
        return law._gammas().mapped(np.log(scale), exponent)

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        law, exponent, scale = self._values
        return scale * np.power(law._sample(rng, shape), exponent)


def _log_stable_draws(rng: np.random.Generator, alpha: Real, shape: Shape) -> Real:
    """By Kanter's representation."""
    angle, rest = math.pi * (1 - rng.random(shape)), 1 - alpha
    mixed = np.where(rest > 0, rest * np.log(np.sin(rest * angle) / rng.standard_exponential(shape)), 0.0)
    return np.log(np.sin(alpha * angle)) + (mixed - np.log(np.sin(angle))) / alpha


class PositiveStable(Inverted):
    """The one-sided stable law, with E exp(−uX) = exp(−(scale u)^alpha)."""

    domains = {"alpha": _ALPHA, "scale": POSITIVE}

    def __init__(self, alpha: Real, scale: Real) -> None:
        super().__init__(alpha=alpha, scale=scale)

    def _gammas(self) -> Gammas:
        alpha, scale = self._values
        return Gammas(np.log(scale), ((1.0, -1 / alpha),), ((1.0, -1.0),))

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        alpha, scale = self._values
        return scale * np.exp(_log_stable_draws(rng, alpha, shape))


class MittagLeffler(Inverted):
    """E exp(−uX) = 1 / (1 + (scale u)^alpha). With alpha = 1 it is the exponential law."""

    domains = {"alpha": _ALPHA._replace(closed_above=True), "scale": POSITIVE}

    def __init__(self, alpha: Real, scale: Real) -> None:
        super().__init__(alpha=alpha, scale=scale)

    def _gammas(self) -> Gammas:
        alpha, scale = self._values
        return Gammas(np.log(scale), ((1.0, 1 / alpha), (1.0, -1 / alpha)), ((1.0, -1.0),))

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        alpha, scale = self._values
        return scale * np.exp(_log_stable_draws(rng, alpha, shape) + np.log(rng.standard_exponential(shape)) / alpha)


class FoxH(Inverted):
    """Density proportional to x^alpha H[c x^d], where H has the parameters m, n, a and b of `special.foxh`."""

    domains = {"alpha": REAL, "c": POSITIVE, "d": POSITIVE}
    example = (2, 0, [], [(1.5, 1), (0.5, 0.7)], 0.5, 2.0, 1.3)

    @quiet
    def __init__(
        self,
        m: int,
        n: int,
        a: Sequence[tuple[float, float]],
        b: Sequence[tuple[float, float]],
        alpha: Real = 0.0,
        c: Real = 1.0,
        d: Real = 1.0,
    ) -> None:
        transform = foxh_transform(m, n, a, b)
        a, b = (tuple((float(value), float(scale)) for value, scale in row) for row in (a, b))
        super().__init__(m=int(m), n=int(n), a=a, b=b, alpha=alpha, c=c, d=d)
        (lower, upper), alpha, d = transform.strip, self._fields["alpha"], self._fields["d"]
        needs = f"FoxH has finite mass only for {lower:.15g} < (alpha + 1) / d < {upper:.15g}"
        require((lower < (alpha + 1) / d) & ((alpha + 1) / d < upper), needs, alpha=alpha, d=d)
        for inside in np.ravel((alpha + 1) / d)[:1]:
            _require_density(transform, inside)

    def _gammas(self) -> Gammas:
        m, n, a, b, alpha, c, d = self._values
        factors = foxh_transform(m, n, a, b).factors
        above, below = (tuple((u + e * (alpha + 1) / d, e / d) for u, e, p in factors if p == side) for side in (1, -1))
        return Gammas(-np.log(c) / d, above, below)

    def _scaled(self, factor: Real) -> HLaw:
        return Raised._of(law=self, exponent=1.0, scale=factor)


def _require_density(transform: GammaProduct, inside: float) -> None:
    """Refuse an H that is not a non-negative function. `inside` is a point of its strip."""
    (excess, decay, log_radius), (start, stop) = growth(transform.factors), transform.log_support
    if decay < 0 or (decay == 0 and excess != 0):
        raise DomainError("This FoxH is no density: H oscillates, as it does for a* < 0, and for a* = 0 unless Δ = 0.")
    if start >= stop or (decay == 0 and sum(p * (u - 0.5) for u, _, p in transform.factors) >= 0):
        raise DomainError("This FoxH is no density: H is zero everywhere, or has no integral at its singular point.")
    is_positive = transform.log_at(inside)[1] > 0
    if is_positive:
        _, _, mean, sd = _outline(transform.shifted(inside).normalized())
        log_z = np.clip(mean + np.outer([sd, 1.0], np.sinh(np.linspace(-7.0, 7.0, 700))), -690.0, 690.0)
        # Digits are lost near a zero, and otherwise only at a singular point or where H has long been negligible.
        log_abs, sign, _, _ = inverse_mellin(transform, log_z[abs(log_z - log_radius) > 1e-4], strict=False)
        is_positive = not (sign[log_abs == log_abs] < 0).any()
    require(is_positive, "This FoxH is no density: H takes negative values. Check its parameters with special.foxh")
