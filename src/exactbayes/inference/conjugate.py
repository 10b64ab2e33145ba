"""The mixing families of Type I models, and the priors that are conjugate to each."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from exactbayes.distributions.batched import Batched, Bound
from exactbayes.distributions.counts import GeneralizedHypergeometric, NegativeBinomial, Poisson
from exactbayes.distributions.gamma_beta import Beta, Gamma
from exactbayes.distributions.improper import Improper
from exactbayes.distributions.mixtures.base import Ladder
from exactbayes.errors import ImproperPosteriorError, require
from exactbayes.numerics.arrays import Real
from exactbayes.numerics.axis import Points
from exactbayes.special.series import Series


class PoissonMixing(Batched):
    """K | θ is Poisson with mean exposure × θ."""

    def __init__(self, exposure: Real) -> None:
        self._store({"exposure": exposure})

    def __call__(self, at: Points) -> Poisson:
        return Poisson._of(mean=self._values[0] * at.x)


class NegativeBinomialMixing(Batched):
    """K | θ is NB(size, 1 − θ)."""

    def __init__(self, size: Real) -> None:
        self._store({"size": size})

    def __call__(self, at: Points) -> NegativeBinomial:
        return NegativeBinomial._of(r=self._values[0], p=at.below(1.0), _q=at.x)


class Conjugacy(NamedTuple):
    """Theorem 3.1's ingredients, as if K had been observed."""

    family: type
    component: Any
    """k to π_k, the posterior given K = k."""
    marginal: Series
    """Its terms are proportional to m_π(k)."""
    next_count: Callable[[Any, Real], Any]
    """A mixing of the same family, and k, to q_π: the law of its count J given K = k."""


def _shape(prior: Improper) -> Real:
    """x^power is the kernel of a gamma or a beta with this first shape."""
    message = "The likelihood stays positive at zero, so the posterior exists only for Improper(power) with power > -1"
    require(prior.power > -1, message, ImproperPosteriorError, power=prior.power)
    return prior.power + 1


def next_poisson_count(posterior: Ladder, mixing: PoissonMixing, k: Real) -> NegativeBinomial:
    """Equation (3.11)."""
    (shape, rate), (exposure,) = posterior(k)._values, mixing._values
    return NegativeBinomial._of(r=shape, p=rate / (rate + exposure), _q=exposure / (rate + exposure))


def _poisson_gamma(mixing: PoissonMixing, prior: Gamma | Improper) -> Conjugacy:
    """Example 3.2."""
    (exposure,) = mixing._values
    shape, rate = (_shape(prior), 0.0) if isinstance(prior, Improper) else prior._values
    total = rate + exposure
    component = Ladder(Gamma._of(shape=shape, rate=total))
    marginal = Series((shape,), (), exposure / total, rate / total)
    return Conjugacy(PoissonMixing, component, marginal, Bound(next_poisson_count, component))


def _next_negative_binomial_count(posterior: Ladder, mixing: NegativeBinomialMixing, k: Real) -> Any:
    """The Gauss sum under (3.15)."""
    (a, b), (size,) = posterior(k)._values, mixing._values
    return GeneralizedHypergeometric._of_series(Series((size, a), (a + b + size,), 1.0, 0.0))


def _negative_binomial_beta(mixing: NegativeBinomialMixing, prior: Beta | Improper) -> Conjugacy:
    """Example 3.6."""
    (size,) = mixing._values
    a, b = (_shape(prior), 1.0) if isinstance(prior, Improper) else prior._values
    component = Ladder(Beta._of(a=a, b=b + size))
    marginal = Series((size, a), (a + b + size,), 1.0, 0.0)
    return Conjugacy(NegativeBinomialMixing, component, marginal, Bound(_next_negative_binomial_count, component))


RULES: dict[tuple[type, type], Callable[[Any, Any], Conjugacy]] = {
    (PoissonMixing, Gamma): _poisson_gamma,
    (PoissonMixing, Improper): _poisson_gamma,
    (NegativeBinomialMixing, Beta): _negative_binomial_beta,
    (NegativeBinomialMixing, Improper): _negative_binomial_beta,
}
