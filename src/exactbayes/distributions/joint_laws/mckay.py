"""Ordered pairs of positive numbers: McKay's bivariate gamma, and its generalisation (4.34).

The count that makes their ratio a mixture of betas also makes the larger coordinate a mixture of gammas.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from exactbayes.distributions.base import Landmarks, Univariate
from exactbayes.distributions.continuous import Tabulated
from exactbayes.distributions.domains import POSITIVE, REAL
from exactbayes.distributions.gamma_beta import Beta, Gamma
from exactbayes.distributions.gauss_hypergeometric import GaussHypergeometric
from exactbayes.distributions.joint_laws.base import Coordinates, Joint, Labels, ratio, stacked
from exactbayes.errors import require
from exactbayes.numerics.arrays import Real, Shape, everywhere, quiet
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.numerics.caching import cached_property
from exactbayes.special.tricomi import Integrand


class _Centre(NamedTuple):
    """A point in the bulk, the distance between its coordinates, and the log density there."""

    first: Real
    gap: Real
    second: Real
    log_density: Real


def _log_growth(x: Real, origin: Real) -> Real:
    change = (x - origin) / origin
    return np.where(np.abs(change) < 0.5, np.log1p(change), np.log(x) - np.log(origin))


class GeneralizedMcKay(Joint):
    """Density proportional to z₁^(g1 − 1) (z₂ − z₁)^(g2 − 1) z₂^(g4 − 1) exp(−g3 z₂ − g5 z₁), for 0 < z₁ < z₂.

    g2 = 1 gives independent Gamma(g1, g5) and Gamma(g4, g3), given that they are in order.
    """

    domains = {
        "g1": POSITIVE,
        "g2": POSITIVE,
        "g3": POSITIVE._replace(typical=(1.0, 4.0)),
        "g4": REAL._replace(typical=(0.5, 5.0)),
        "g5": REAL._replace(typical=(-0.9, 6.0)),
    }
    _derived = ("_fraction", "_centre")

    def __init__(self, g1: Real, g2: Real, g3: Real, g4: Real, g5: Real) -> None:
        super().__init__(g1=g1, g2=g2, g3=g3, g4=g4, g5=g5)
        g1, g2, g3, g4, g5 = self._values
        require(g3 + g5 > 0, "GeneralizedMcKay needs g3 + g5 > 0", g3=g3, g5=g5)
        require(g1 + g2 + g4 > 1, "GeneralizedMcKay needs g1 + g2 + g4 > 1", g1=g1, g2=g2, g4=g4)

    @property
    def _gammas(self) -> tuple[Real, ...]:
        return self._values

    @cached_property
    def _fraction(self) -> GaussHypergeometric:
        g1, g2, g3, g4, g5 = self._gammas
        return GaussHypergeometric._of(a=g1, b=g2, c=g1 + g2 + (g4 - 1), z=g5 / g3)

    def _second_given_count(self) -> Gamma:
        _, _, g3, _, g5 = self._gammas
        return Gamma._of(shape=self._fraction._values[2], rate=g3 + np.maximum(g5, 0.0))

    def _second_given_ratio(self, at: Points) -> Gamma:
        """Equation (4.44)."""
        _, _, g3, _, g5 = self._gammas
        return Gamma._of(shape=self._fraction._values[2], rate=g3 + g5 * at.x)

    @cached_property
    def _centre(self) -> _Centre:
        k = self._fraction._count._sums.mean
        a, b = self._fraction._given_count(k)._values
        share = Points(a / (a + b), upper=1.0, to_upper=b / (a + b))
        second = self._second_given_ratio(share)
        at = Points(second._moments()[0])
        log_density = self._fraction._log_density(share) + second._log_density(at) - at.log
        return _Centre(share.x * at.x, share.below(1.0) * at.x, at.x, log_density)

    def _log_density_inside(self, first: Real, gap: Real, second: Real) -> Real:
        (g1, g2, g3, g4, g5), centre = self._gammas, self._centre
        powers = (g1 - 1) * _log_growth(first, centre.first) + (g2 - 1) * _log_growth(gap, centre.gap)
        powers = powers + (g4 - 1) * _log_growth(second, centre.second)
        return powers - g3 * (gap - centre.gap) - (g3 + g5) * (first - centre.first) + centre.log_density

    def _log_density_anywhere(self, at: Coordinates) -> Real:
        first, second = at
        # Whichever coordinate is being integrated up to the other knows its exact distance from it.
        gap = second.above(first.x) if first.parts()[3] is None else first.below(second.x)
        inside = (first.x > 0) & (gap > 0) & (second.x < math.inf)
        log_density = self._log_density_inside(first.x, gap, second.x)
        return log_density if everywhere(inside) else np.where(inside, log_density, -np.inf)

    def _given_first(self, at: Points) -> tuple[Real, Real]:
        """The log density of Z₁, which is a Tricomi function (Appendix 3), and the mean of Z₂ given it."""
        g1, g2, g3, g4, _ = self._gammas
        # Beyond these bounds the density is a pure power, or zero.
        first = np.clip(at.x, 1e-200 / g3, 1e200 / g3)
        beyond = (np.minimum(g1, g1 + g2 + g4 - 1) - 1) * np.minimum(at.log - np.log(first), 0.0)
        peak, width, mean = Integrand(g2, g2 + (g4 - 1), g3 * first).integral()
        gap = first * peak
        return self._log_density_inside(first, gap, first + gap) + np.log(gap * width) + beyond, first * (1 + mean)

    def _default_labels(self) -> Labels:
        return Labels(("x1", "x2"), (("ratio", ratio),))

    def _marginal(self, index: int) -> Univariate:
        return self._fraction._mixed(self._second_given_count()) if index else _Smaller._of(law=self)

    def _conditional(self, index: int, at: Points) -> Any:
        return _Section._of(law=self, index=index, held=at)

    def _ratio(self) -> Univariate:
        return self._fraction

    def _log_moment(self, m: Real, n: Real) -> Real:
        """E Z₁^m Z₂^n = z₁^m z₂^n f(z) / f′(z) at any z, where f′ has g1 + m and g4 + n."""
        g1, g2, g3, g4, g5 = self._gammas
        first, gap, second, log_tilted = GeneralizedMcKay._of(g1=g1 + m, g2=g2, g3=g3, g4=g4 + n, g5=g5)._centre
        return m * np.log(first) + n * np.log(second) + self._log_density_inside(first, gap, second) - log_tilted

    @quiet
    def moment(self, m: Real, n: Real) -> Real:
        """E Z₁^m Z₂^n, for real m and n."""
        m, n = REAL.check("moment", "m", m), REAL.check("moment", "n", n)
        a, _, c, _ = self._fraction._values
        exists = (a + m > 0) & (c + m + n > 0)
        return self._result(np.where(exists, np.exp(self._log_moment(m * exists, n * exists)), np.inf), m, n)

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        share = self._fraction._sample(rng, shape)
        second = self._second_given_ratio(Points(share))._sample(rng, shape)
        return stacked((share * second, second))


class McKay(GeneralizedMcKay):
    """Z₁ is Gamma(g1, g3), and Z₂ − Z₁ is an independent Gamma(g2, g3)."""

    domains = {"g1": POSITIVE, "g2": POSITIVE, "g3": POSITIVE}

    def __init__(self, g1: Real, g2: Real, g3: Real) -> None:
        Joint.__init__(self, g1=g1, g2=g2, g3=g3)

    @property
    def _gammas(self) -> tuple[Real, ...]:
        return *self._values, 1.0, 0.0

    def _marginal(self, index: int) -> Univariate:
        g1, g2, g3 = self._values
        return Gamma._of(shape=g1 + index * g2, rate=g3)

    def _ratio(self) -> Univariate:
        return Beta._of(a=self._values[0], b=self._values[1])

    def _covariance(self, first: int, second: int) -> Real:
        return self._marginals[0]._moments()[1]


class _Section(Tabulated):
    """One coordinate given the other. Its kernel is the joint density, so its mass is the marginal density."""

    def __repr__(self) -> str:
        law, index, held = self._values
        return f"{law!r}.conditional({index}, {held.x})"

    def _support(self) -> tuple[Real, Real]:
        _, index, held = self._values
        return (0.0, held.x) if index else (held.x, math.inf)

    def _landmarks(self) -> Landmarks:
        law, index, held = self._values
        g1, g2, g3, g4, g5 = law._gammas
        if index:
            # The peak in the logit of the share solves a quadratic.
            slope = g5 * held.x
            half = (g1 + g2 + slope) / 2
            root = np.hypot((slope + g2 - g1) / 2, np.sqrt(g1 * g2))
            share = np.where(half > 0, g1 / (half + root), (half - root) / slope)
            return (Landmark(share * held.x, held.x * np.sqrt(share * (1 - share) / (2 * root))),)
        peak, sharpness = Integrand(g2, g2 + (g4 - 1), g3 * held.x).peak()
        return (Landmark(held.x * (1 + peak), held.x * peak / np.sqrt(sharpness)),)

    def _log_kernel(self, at: Points) -> Real:
        law, index, held = self._values
        if index:
            return law._log_density_inside(at.x, at.below(held.x), held.x)
        return law._log_density_inside(held.x, at.above(held.x), at.x)


class _Smaller(Tabulated):
    """The law of Z₁."""

    _log_mass = 0.0

    def __repr__(self) -> str:
        return f"{self._values[0]!r}.marginal(0)"

    def _support(self) -> tuple[Real, Real]:
        return 0.0, math.inf

    def _landmarks(self) -> Landmarks:
        (law,) = self._values
        _, _, g3, _, g5 = law._gammas
        return (Landmark(law._centre.first, np.sqrt(law._centre.first / (g3 + g5))),)

    def _log_kernel(self, at: Points) -> Real:
        return self._values[0]._given_first(at)[0]
