"""A gamma variable whose rate is itself a gamma variable (Example 3.5)."""

from __future__ import annotations

from typing import Any

import numpy as np

from exactbayes.distributions.base import Distribution, Landmarks
from exactbayes.distributions.batched import Bound
from exactbayes.distributions.domains import POSITIVE
from exactbayes.distributions.gamma_beta import BetaPrime, Gamma
from exactbayes.distributions.improper import Improper
from exactbayes.distributions.kummer import KummerII
from exactbayes.distributions.mixtures.base import Mixture
from exactbayes.errors import ImproperPosteriorError, require
from exactbayes.inference.model import Model
from exactbayes.inference.predictive import averaged
from exactbayes.inference.solution import Solution
from exactbayes.inference.type_two import log_evidence_by_bayes_rule
from exactbayes.numerics.arrays import Real
from exactbayes.numerics.axis import Landmark, Points


class GammaGamma(Model):
    """X is Gamma(`shape`, K), and K is Gamma(`mixing_shape`, `rate`). So X is BetaPrime(shape, mixing_shape, rate)."""

    domains = {"shape": POSITIVE, "mixing_shape": POSITIVE}
    parameter_domains = {"rate": POSITIVE}
    data_domain = POSITIVE

    def __init__(self, shape: Real, mixing_shape: Real) -> None:
        super().__init__(shape=shape, mixing_shape=mixing_shape)

    def _given(self, *at: Points) -> BetaPrime:
        shape, mixing_shape = self._values
        return BetaPrime._of(a=shape, b=mixing_shape, scale=at[0].x)

    def _landmarks(self, data: Real) -> Landmarks:
        shape, mixing_shape = self._values
        centre = data * mixing_shape / shape
        return (Landmark(centre, centre * np.minimum(np.sqrt(1 / shape + 1 / mixing_shape), 1.5)),)

    def _closed_form(self, data: Real, prior: Any, method: str | None) -> Solution | None:
        if method == "mellin" or not isinstance(prior, Gamma | Improper):
            return None
        shape, mixing_shape = self._values
        c, b = (prior.power + 1, 0.0) if isinstance(prior, Improper) else prior._values
        posterior: Any
        if prior.proper:
            posterior = KummerPosterior._of(a=mixing_shape + c, b=shape - c, c=b * data, scale=data)
        else:
            message = "The posterior exists only for Improper(power) with -mixing_shape < power + 1 < shape"
            holds = (-mixing_shape < c) & (c < shape)
            require(holds, message, ImproperPosteriorError, power=c - 1, shape=shape, mixing_shape=mixing_shape)
            posterior = BetaPrimePosterior._of(a=mixing_shape + c, b=shape - c, scale=data)
        likelihood = self._likelihood(data, pool=False)
        return Solution("mixture", posterior, Bound(log_evidence_by_bayes_rule, prior, likelihood, posterior))

    def _predictive(self, belief: Any, conjugacy: Any = None) -> Distribution:
        is_conjugate = isinstance(belief, KummerPosterior | BetaPrimePosterior)
        return averaged(self, belief, Bound(_represent, self, belief) if is_conjugate else None)


def _gamma(shape: Real, rate: Real, k: Real) -> Gamma:
    return Gamma._of(shape=shape, rate=rate + np.asarray(k, dtype=np.float64))


class KummerPosterior(KummerII, Mixture):
    """Theorem 3.1's mixture of gammas over a Kummer law. It is itself a Kummer law, and is computed as one."""

    @property
    def component(self) -> Bound:
        a, _, c, scale = self._values
        return Bound(_gamma, a, c / scale)

    @property
    def mixing(self) -> KummerII:
        a, b, c, scale = self._values
        return KummerII._of(a=a + b, b=-b, c=c, scale=c / scale)


class BetaPrimePosterior(BetaPrime, Mixture):
    """Its limit under an improper prior."""

    @property
    def component(self) -> Bound:
        return Bound(_gamma, self._values[0], 0.0)

    @property
    def mixing(self) -> Gamma:
        return Gamma._of(shape=self._values[1], rate=self._values[2])


def _next_rate(mixing_shape: Real, component: Bound, k: Real) -> BetaPrime:
    shape, rate = component(k)._values
    return BetaPrime._of(a=mixing_shape, b=shape, scale=rate)


def _represent(model: GammaGamma, posterior: Any) -> tuple[Bound, Mixture]:
    """Equations (3.5) and (3.6)."""
    shape, mixing_shape = model._values
    return Bound(_gamma, shape, 0.0), Mixture(Bound(_next_rate, mixing_shape, posterior.component), posterior.mixing)
