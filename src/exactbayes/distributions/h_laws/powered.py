"""The members of the H family that are a power of one gamma, beta or beta prime variable, and so have closed forms."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.domains import POSITIVE, REAL
from exactbayes.distributions.gamma_beta import MODEST_SHAPE, log_gamma_draws, standard_quantile
from exactbayes.distributions.h_laws.family import Gammas, HLaw
from exactbayes.errors import require
from exactbayes.numerics.arrays import Real, Shape, anywhere, choose, everywhere
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.numerics.caching import cached_property
from exactbayes.special import rungs
from exactbayes.special.gamma import log_complement, log_gamma, log_pochhammer
from exactbayes.special.rungs import Rungs

# Beyond this |u| the odds leave the range of floats, and a tail that is a power of them is exactly that.
_FAR = 600.0
EXPONENT = POSITIVE._replace(typical=(0.8, 6.0))
_SIGNED = REAL._replace(typical=EXPONENT.typical)


class Form(NamedTuple):
    """(X / scale)^power is the ratio of gamma variables of shapes a and b, or just the first if b is None."""

    a: Real
    b: Real
    power: Real
    scale: Real


class Powered(HLaw):
    """A family declares `_form`. Everything is computed from u, the logarithm of that ratio."""

    _derived = ("_log_normaliser",)

    def _form(self) -> Form:
        return Form(*self._values)

    def _powered(self, exponent: Real) -> HLaw:
        a, b, power, scale = self._form()
        power, scale = power / exponent, np.power(scale, exponent)
        if b is None:
            return InverseGamma(a, scale) if everywhere(power == -1) else GeneralizedGamma(a, power, scale)
        return (GeneralizedBeta if isinstance(self, PoweredBeta) else GeneralizedBetaPrime)(a, b, power, scale)

    def _gammas(self) -> Gammas:
        a, b, power, scale = self._form()
        return Gammas(np.log(scale), ((a, 1 / power),) if b is None else ((a, 1 / power), (b, -1 / power)))

    def _support(self) -> tuple[Real, Real]:
        return 0.0, math.inf

    def _coordinate(self, at: Points) -> tuple[Real, Real]:
        """u, and log |du/dx|."""
        _, _, power, scale = self._form()
        return power * (at.log - np.log(scale)), np.log(abs(power)) - at.log

    def _from_coordinate(self, u: Real) -> Real:
        _, _, power, scale = self._form()
        return scale * np.exp(u / power)

    @cached_property
    def _log_normaliser(self) -> Real:
        a, b, _, _ = self._form()
        return (
            log_gamma(a)
            if b is None
            else log_gamma(np.minimum(a, b)) - log_pochhammer(np.maximum(a, b), np.minimum(a, b))
        )

    def _rungs(self, u: Real) -> tuple[Rungs, Real]:
        """The standard variable at u, or as near as floats go, and how far its log density falls from there on."""
        a, b, _, _ = self._form()
        near = np.clip(u, -_FAR, math.inf if b is None else _FAR)
        if b is None:
            return Rungs(a, math.inf, np.exp(near), 1.0), a * (near - u)
        return Rungs(a, b, 1 / (1 + np.exp(-near)), 1 / (1 + np.exp(near))), np.where(u < 0, a, -b) * (near - u)

    def _log_density(self, at: Points) -> Real:
        (a, b, _, _), (u, log_slope) = self._form(), self._coordinate(at)
        if not everywhere((a if b is None else np.minimum(a, b)) < MODEST_SHAPE):
            standard, fall = self._rungs(u)
            return rungs.log_densities(standard) - fall + log_slope
        if b is None:
            return a * u - np.exp(u) + (log_slope - self._log_normaliser)
        log_kernel = np.minimum(a * u, -b * u) - (a + b) * np.log1p(np.exp(-abs(u)))
        return log_kernel + (log_slope - self._log_normaliser)

    def _log_tail(self, at: Points, upper: Any) -> Real:
        u, above = self._coordinate(at)[0], upper == (self._form().power > 0)
        standard, fall = self._rungs(u)
        if not anywhere(far := fall > 0):
            return rungs.log_tails(standard, above)
        side = np.where(far, u > 0, above)
        log_tail = rungs.log_tails(standard, side) - fall
        return np.where(side == above, log_tail, log_complement(log_tail))

    def _quantile(self, log_p: Real, upper: Any) -> Real:
        a, b, power, _ = self._form()
        above, log_rest = upper == (power > 0), np.log1p(-np.exp(log_p))
        u = standard_quantile(a, math.inf if b is None else b, log_p, above)
        if anywhere(abs(u) > _FAR):
            u = np.where(u < -_FAR, (np.where(above, log_rest, log_p) + np.log(a) + self._log_normaliser) / a, u)
            if b is not None:
                u = np.where(u > _FAR, -(np.where(above, log_p, log_rest) + np.log(b) + self._log_normaliser) / b, u)
        return self._from_coordinate(u)

    def _landmarks(self) -> Landmarks:
        a, b, power, _ = self._form()
        u, variance = (np.log(a), 1 / a) if b is None else (np.log(a / b), 1 / a + 1 / b)
        centre = np.clip(self._from_coordinate(u), 1e-300, 1e300)
        return (Landmark(centre, centre * np.minimum(np.minimum(np.sqrt(variance), 1.5) / abs(power), 1.5)),)

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        a, b, _, _ = self._form()
        u = log_gamma_draws(rng, a, shape)
        return self._from_coordinate(u if b is None else u - log_gamma_draws(rng, b, shape))


class PoweredBeta(Powered):
    """(X / scale)^power is a beta variable, and u is its logit."""

    def _gammas(self) -> Gammas:
        a, b, power, scale = self._form()
        return Gammas(np.log(scale), ((a, 1 / power),), ((a + b, 1 / power),))

    def _support(self) -> tuple[Real, Real]:
        _, _, power, scale = self._form()
        return choose(power > 0, 0.0, scale), choose(power > 0, scale, math.inf)

    def _coordinate(self, at: Points) -> tuple[Real, Real]:
        _, _, power, scale = self._form()
        log_beta = power * log_ratio(at, scale, choose(power > 0, -at.below(scale), at.above(scale)))
        log_rest = np.log(-np.expm1(log_beta))
        return log_beta - log_rest, np.log(abs(power)) - at.log - log_rest

    def _from_coordinate(self, u: Real) -> Real:
        return super()._from_coordinate(-np.logaddexp(0.0, -u))

    def _landmarks(self) -> Landmarks:
        a, b, power, _ = self._form()
        centre = np.clip(self._from_coordinate(np.log(a / b)), 1e-300, 1e300)
        return (Landmark(centre, centre * np.minimum(np.sqrt(b / a / (a + b + 1)) / abs(power), 1.5)),)


def log_ratio(at: Points, bound: Real, gap: Real) -> Real:
    """log(x / bound), with the digits of a small gap = x − bound."""
    return np.where(abs(gap) < 0.5 * bound, np.log1p(gap / bound), at.log - np.log(bound))


class GeneralizedGamma(Powered):
    """(X / scale)^power has the gamma law of this shape and unit rate. The power may be negative."""

    domains = {"shape": POSITIVE, "power": _SIGNED, "scale": POSITIVE}

    def __init__(self, shape: Real, power: Real, scale: Real) -> None:
        super().__init__(shape=shape, power=power, scale=scale)
        require(self._values[1] != 0, "GeneralizedGamma needs a power other than 0")

    def _form(self) -> Form:
        shape, power, scale = self._values
        return Form(shape, None, power, scale)


class GeneralizedBetaPrime(Powered):
    """(X / scale)^power is BetaPrime(a, b): the generalised beta law of the second kind."""

    domains = {"a": POSITIVE, "b": POSITIVE, "power": _SIGNED, "scale": POSITIVE}

    def __init__(self, a: Real, b: Real, power: Real, scale: Real) -> None:
        super().__init__(a=a, b=b, power=power, scale=scale)
        require(self._values[2] != 0, "GeneralizedBetaPrime needs a power other than 0")


class GeneralizedBeta(PoweredBeta):
    """(X / scale)^power is Beta(a, b). X lies below `scale`, or above it if the power is negative."""

    domains = GeneralizedBetaPrime.domains

    def __init__(self, a: Real, b: Real, power: Real, scale: Real) -> None:
        super().__init__(a=a, b=b, power=power, scale=scale)
        require(self._values[2] != 0, "GeneralizedBeta needs a power other than 0")


class InverseGamma(Powered):
    """Density proportional to x^(−shape − 1) exp(−scale / x)."""

    domains = {"shape": POSITIVE, "scale": POSITIVE}

    def __init__(self, shape: Real, scale: Real) -> None:
        super().__init__(shape=shape, scale=scale)

    def _form(self) -> Form:
        shape, scale = self._values
        return Form(shape, None, -1.0, scale)
