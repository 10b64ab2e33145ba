"""Exponential lifetimes that share one random environment (Example 4.8)."""

from __future__ import annotations

from typing import Any

import numpy as np

from exactbayes.distributions.base import Factor, Univariate
from exactbayes.distributions.batched import Bound
from exactbayes.distributions.domains import POSITIVE, POSITIVE_COUNT, REAL
from exactbayes.distributions.gamma_beta import BetaPrime, Gamma
from exactbayes.distributions.h_laws.powered import InverseGamma
from exactbayes.distributions.improper import Improper
from exactbayes.distributions.joint_laws.base import Quantity, stacked
from exactbayes.distributions.joint_laws.independent import Independent
from exactbayes.distributions.joint_laws.lifetimes import NextStatistic, RateAndLocation
from exactbayes.distributions.joint_laws.lomax import lomax
from exactbayes.distributions.joint_laws.mixture import JointMixture
from exactbayes.distributions.joint_laws.quadrature import Box, TiltedJoint
from exactbayes.distributions.kummer import KummerII
from exactbayes.distributions.mixtures.base import probes
from exactbayes.distributions.mixtures.scaled_gamma import log_ratio_term, log_scaled_gamma_term
from exactbayes.distributions.mixtures.smooth import SmoothMixture
from exactbayes.distributions.transforms import Below, Transformed, shifted
from exactbayes.errors import DomainError, ImproperPosteriorError, require
from exactbayes.inference.likelihood import Likelihood
from exactbayes.inference.solution import Solution
from exactbayes.inference.type_two import TypeIIModel, Update, positive_mixing
from exactbayes.inference.vector_data import VectorData
from exactbayes.numerics.arrays import Floats, Real, quiet
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.special.gamma import log_pochhammer


def gap(law: Any) -> Univariate:
    """The least lifetime seen, less the location."""
    if isinstance(law, RateAndLocation):
        return law._gap()
    if not isinstance(law, TiltedJoint):
        raise DomainError("The gap is measured from the least lifetime seen, so only a posterior has one.")
    return Transformed._of(law=law._marginals[1], bijection=Below(law._layout()[1][1][1]))


class ExponentialMixture(TypeIIModel):
    """`n` lifetimes, each `location` plus an exponential of rate K × `rate`. They share K, whose law is `frailty`.

    The data are (s, r): the total excess of the lifetimes over the least one, and that least one.
    """

    domains = {"n": POSITIVE_COUNT._replace(lower=2.0, typical=(3.0, 20.0))}
    parameter_domains = {"rate": POSITIVE, "location": REAL}
    quantities = {"gap": gap}
    data_domain = (POSITIVE, REAL)
    example = (6, Gamma(5, 1))

    def __init__(self, n: Real, frailty: Any) -> None:
        super().__init__(n=n, frailty=positive_mixing(frailty, "frailty"))

    @staticmethod
    @quiet
    def statistic(sample: Any) -> Floats:
        """(s, r), from lifetimes on the last axis of `sample`."""
        sample = REAL.check("ExponentialMixture.statistic", "sample", sample)
        if sample.ndim == 0 or sample.shape[-1] < 2:
            raise DomainError("ExponentialMixture.statistic needs two or more lifetimes on the last axis of sample.")
        least = sample.min(axis=-1)
        return stacked(((sample - least[..., None]).sum(axis=-1), least))

    @property
    def data_names(self) -> tuple[str, ...]:
        return "s", "r"

    def _mixing(self) -> Any:
        return self._values[1]

    def _kernel(self, k: Real, *at: Points) -> Any:
        """Equation (4.21)."""
        n, (rate, location) = self._values[0], at
        least = shifted(Gamma._of(shape=1.0, rate=n * k * rate.x), location.x)
        return Independent._of(laws=(Gamma._of(shape=n - 1, rate=k * rate.x), least))

    def _given(self, *at: Points) -> Any:
        return VectorData(self, at)

    def _closed_marginal(self, index: int, rate: Points, location: Points) -> Any:
        n, frailty = self._values
        if not isinstance(frailty, Gamma):
            return None
        shape, scale = frailty._values[0], frailty._values[1] / rate.x
        return shifted(lomax(shape, scale / n), location.x) if index else BetaPrime._of(a=n - 1, b=shape, scale=scale)

    def _data_covariance(self, rate: Points, location: Points) -> Real:
        n, frailty = self._values
        return (n - 1) / n * (frailty._moment(-2.0) - frailty._moment(-1.0) ** 2) / rate.x**2

    def _log_likelihood(self, data: tuple[Real, Real], *at: Points) -> Real:
        """Equation (4.22), averaged over K. The total excess over the location is Gamma(n, K × rate)."""
        (n, frailty), (s, r), (rate, location) = self._values, data, at
        excess = location.below(r)
        log_growth = np.log1p(n * np.maximum(excess, 0.0) / s)
        log_term = log_scaled_gamma_term(n, frailty, -1.0, rate.log + np.log(s) + log_growth)
        return np.where(excess >= 0, log_term - n * log_growth + np.log(n * (n - 1)) - 2 * np.log(s), -np.inf)

    def _box(self, data: tuple[Real, Real]) -> Box:
        return (0.0, np.inf), (-np.inf, data[1])

    def _landmarks(self, data: tuple[Real, Real]) -> Any:
        (n, frailty), (s, r) = self._values, data
        marks = frailty._landmarks() if frailty.discrete else frailty._landmarks()[:1]
        rates = [((n - 1) / s / k, width / k) for k, (_, width) in zip(probes(frailty), marks, strict=False)]
        usual_gap = s / (n * (n - 1))
        by_rate = tuple(Landmark(rate, rate * np.hypot(spread, n**-0.5)) for rate, spread in rates)
        return by_rate, (Landmark(r - usual_gap, usual_gap),)

    def _update(self, data: tuple[Real, Real], prior: Any) -> Update | None:
        (n, frailty), (s, r) = self._values, data
        of_rate, of_location = prior._marginals
        if not (isinstance(of_rate, Gamma | Improper) and isinstance(of_location, Improper)):
            return None
        a, b = (of_rate.power + 1, 0.0) if isinstance(of_rate, Improper) else of_rate._values
        _require_a_posterior(n, frailty, a, of_rate.proper)
        component = Bound(_given_frailty, n, s, r, a, b)
        if not of_rate.proper:
            return Update(component, Factor(Bound(_improper_marginal, n, s, a)), _reweighted(frailty, -a))
        likeliest = (n - 1) * b / (a * s)
        landmark = Landmark(likeliest, likeliest * np.minimum(np.sqrt(1 / a + 1 / (n - 1)), 1.5))
        marginal = Factor(Bound(_gamma_marginal, n, s, a, b), (landmark,))
        return Update(component, marginal, _kummer_mixing(frailty, n, a, b / s))

    def _posterior(self, component: Any, mixing: Any, data: tuple[Real, Real], prior: Any) -> Any:
        by_s = Factor(Bound(_log_density_of_s, *self._values, data[0]), self._landmarks(data)[0])
        return _Posterior._of(component=component, mixing=mixing, _rate=prior._marginals[0]._tilted(by_s), _r=data[1])

    def _by_quadrature(self, likelihood: Likelihood, prior: Any) -> Solution:
        lowest, r = prior._marginals[1]._support()[0], likelihood.box()[1][1]
        require(lowest < r, "The prior must allow a location below the least lifetime r", lowest=lowest, r=r)
        return super()._by_quadrature(likelihood, prior)

    def _averaged_kernel(self, belief: Any, j: Real) -> Any:
        return NextStatistic._of(belief=belief, n=self._values[0], j=j) if isinstance(belief, RateAndLocation) else None


class _Posterior(JointMixture):
    """Under a flat location only s speaks of the rate, whose marginal is then one table."""

    def _marginal(self, index: int) -> Univariate:
        _, _, rate, r = self._values
        return shifted(self._quantity(gap), r, -1.0) if index else rate

    def _quantity(self, quantity: Quantity) -> Any:
        return SmoothMixture._of(**super()._quantity(quantity)._fields)


def _require_a_posterior(n: Real, frailty: Any, a: Real, proper: bool) -> None:
    """With the prior rate^(a − 1) e^(−b rate), the conditions are a > 1 − n and, if b = 0, a finite E K^−a."""
    if proper:
        return
    needs, power = "The posterior exists only for a rate prior Improper(power) with", a - 1
    require(a > 1 - n, f"{needs} power > -n", ImproperPosteriorError, power=power, n=n)
    if isinstance(frailty, Gamma | InverseGamma):
        shape, is_gamma = frailty._values[0], isinstance(frailty, Gamma)
        condition = f"{needs} power + 1 {'< shape' if is_gamma else '> -shape'}, where shape is the frailty's"
        require(a < shape if is_gamma else a > -shape, condition, ImproperPosteriorError, power=power, shape=shape)


def _reweighted(frailty: Any, power: Real) -> Any:
    """The law proportional to k^power times the frailty's, if it stays in its family."""
    if not isinstance(frailty, Gamma | InverseGamma):
        return None
    return frailty._replace(shape=frailty._values[0] + (power if isinstance(frailty, Gamma) else -power))


def _kummer_mixing(frailty: Any, n: Real, a: Real, unit: Real) -> Any:
    """Equation (4.26), and the law of 1 / K′ that follows it, both as corrected. `unit` is b / s."""
    if isinstance(frailty, Gamma):
        shape, rate = frailty._values
        return KummerII._of(a=shape + n - 1, b=a - shape, c=rate * unit, scale=unit)
    if isinstance(frailty, InverseGamma):
        shape, scale = frailty._values
        return KummerII._of(a=a + shape, b=n - shape - 1, c=scale / unit, scale=1 / unit) ** -1
    return None


def _given_frailty(n: Real, s: Real, r: Real, a: Real, b: Real, k: Real) -> RateAndLocation:
    return RateAndLocation._of(shape=a + n - 1, rate=k * s + b, exposure=n * k, minimum=r)


def _gamma_marginal(n: Real, s: Real, a: Real, b: Real, k: Points) -> Real:
    """K s / b is a ratio of gamma variables, and r integrates out."""
    return log_ratio_term(n - 1, a, k.log + np.log(s / b)) - np.log(s)


def _improper_marginal(n: Real, s: Real, a: Real, k: Points) -> Real:
    return log_pochhammer(n - 1, a) - a * k.log - (a + 1) * np.log(s)


def _log_density_of_s(n: Real, frailty: Any, s: Real, rate: Points) -> Real:
    return log_scaled_gamma_term(n - 1, frailty, -1.0, rate.log + np.log(s))
