"""The priors that are conjugate to a pair of gammas, Gamma(shape_i + k, rate_i), once k is known."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from exactbayes.distributions.base import Factor, Univariate
from exactbayes.distributions.batched import Bound
from exactbayes.distributions.counts import NegativeBinomial, Poisson, SeriesLaw
from exactbayes.distributions.gamma_beta import BetaPrime, Gamma
from exactbayes.distributions.improper import Improper
from exactbayes.distributions.joint_laws.appell_counts import AppellF4
from exactbayes.distributions.joint_laws.base import Coordinates, Joint
from exactbayes.distributions.joint_laws.independent import Independent
from exactbayes.distributions.joint_laws.kibble import KibbleType, LadderPair, is_unmixed, raised, reweighted
from exactbayes.distributions.joint_laws.mckay import GeneralizedMcKay
from exactbayes.distributions.joint_laws.mixture import Shortcut
from exactbayes.distributions.mixtures.base import Family, bulk
from exactbayes.errors import ImproperPosteriorError, require
from exactbayes.inference.likelihood import Likelihood
from exactbayes.inference.ordered_posterior import OrderedPosterior
from exactbayes.inference.ridge import Totals, totals_of
from exactbayes.inference.type_two import Update
from exactbayes.numerics.arrays import Real, everywhere
from exactbayes.numerics.axis import Points
from exactbayes.special.gamma import log_pochhammer
from exactbayes.special.series import Series

Pair = tuple[Real, Real]


def update(shapes: Pair, mixing: Univariate, x: Pair, prior: Joint) -> Update | None:
    """Theorem 4.2's ingredients, if `prior` has them."""
    if isinstance(prior, GeneralizedMcKay):
        marginal = Factor(Bound(_mckay_log_marginal, shapes, x, prior), bulk(mixing))
        return Update(Bound(_mckay_component, shapes, x, prior), marginal, mixing if is_unmixed(mixing) else None)
    if isinstance(prior, KibbleType) and not is_unmixed(prior.mixing):
        marginal = Factor(Bound(_kibble_log_marginal, shapes, x, prior), bulk(mixing))
        return Update(Bound(_kibble_component, shapes, x, prior), marginal, mixing if is_unmixed(mixing) else None)
    if isinstance(prior, Independent | KibbleType) and all(type(law) in (Gamma, Improper) for law in prior._marginals):
        return _under_gammas(shapes, mixing, x, prior._marginals)
    return None


def posterior(likelihood: Likelihood, prior: Any, component: Callable[[Real], Any], after: Any) -> Any:
    """The theorem's mixture, as a named law or with a quicker route to its marginals."""
    (model, x), first = likelihood._values, component(0.0)
    shapes, mixing = model._values[:2], model._mixing()
    if isinstance(first, Independent):
        return KibbleType._of_laws(first._values[0], after)
    if is_unmixed(mixing):
        return first
    if isinstance(prior, GeneralizedMcKay):
        direct = _ordered_posterior(shapes, mixing, x, prior, likelihood.factor())
    elif (counts := _appell_counts(shapes, mixing, x, prior)) is None:
        direct = _by_ridge(likelihood, prior)
    else:
        component, after = Family(Bound(_raised_by_both, first._laws), (2,)), counts
        direct = KibbleType._of_laws(first._laws, counts._total)
    return Shortcut._of(component=component, mixing=after, _direct=direct)


# Corollary 4.1.


def _shape_and_rate(prior: Any) -> Pair:
    return (prior.power + 1, 0.0) if isinstance(prior, Improper) else prior._values


def _gamma_log_marginal(shapes: Pair, x: Pair, priors: tuple[Any, ...], k: Points) -> Real:
    total = 0.0
    for shape, value, prior in zip(shapes, x, priors, strict=True):
        a, b = _shape_and_rate(prior)
        if prior.proper:
            total = total + BetaPrime._of(a=shape + k.x, b=a, scale=b)._log_density(Points(value))
        else:
            total = total + log_pochhammer(k.above(-shape), a) - (a + 1) * np.log(value)
    return total


def _under_gammas(shapes: Pair, mixing: Univariate, x: Pair, priors: tuple[Any, ...]) -> Update:
    laws, densities = [], []
    for shape, value, prior in zip(shapes, x, priors, strict=True):
        a, b = _shape_and_rate(prior)
        if not prior.proper:
            least = shape + a + mixing._support()[0]
            message = "Under Improper(power) the posterior exists only if shape + power + 1 + K > 0 for every K"
            holds = least > 0 if mixing.discrete else least >= 0
            require(holds, message, ImproperPosteriorError, shape=shape, power=prior.power)
        laws.append(Gamma._of(shape=shape + a, rate=b + value))
        densities.append(Series((shape + a,), (shape,), value / (b + value), b / (b + value)))
    # Example 4.9.
    after = reweighted(mixing, *densities) if isinstance(mixing, SeriesLaw) else None
    if after is not None and not (priors[0].proper or priors[1].proper):
        a, b, _, gap = after._series
        message = "The posterior exists only if E K^(power1 + power2 + 2) is finite, and the tail of K is too heavy"
        require(len(a) <= len(b) or (gap > 0) | (sum(b) > sum(a)), message, ImproperPosteriorError)
    marginal = Factor(Bound(_gamma_log_marginal, shapes, x, priors), bulk(mixing))
    return Update(Bound(raised, tuple(laws)), marginal, after)


# Example 4.10.


def _mckay_component(shapes: Pair, x: Pair, prior: GeneralizedMcKay, k: Real) -> GeneralizedMcKay:
    """Equation (4.36)."""
    g1, g2, g3, g4, g5 = prior._gammas
    return GeneralizedMcKay._of(g1=g1 + shapes[0] + k, g2=g2, g3=g3 + x[1], g4=g4 + shapes[1] + k, g5=g5 + x[0])


def _mckay_log_marginal(shapes: Pair, x: Pair, prior: GeneralizedMcKay, k: Points) -> Real:
    return _mckay_log_weight(shapes, x, prior, _mckay_component(shapes, x, prior, k.x), k.x)


def _mckay_log_weight(shapes: Pair, x: Pair, prior: GeneralizedMcKay, component: GeneralizedMcKay, k: Real) -> Real:
    """Equation (4.37), by Bayes's rule in the bulk of the component, where the constants C(γ) need not be formed."""
    first, gap, second, log_posterior = component._centre
    kernels = zip(shapes, (first, second), x, strict=True)
    log_kernel = sum(Gamma._of(shape=shape + k, rate=rate)._log_density(Points(at)) for shape, rate, at in kernels)
    return prior._log_density_inside(first, gap, second) + log_kernel - log_posterior


def _ordered_posterior(shapes: Pair, mixing: Univariate, x: Pair, prior: GeneralizedMcKay, likelihood: Factor) -> Joint:
    g4, g5 = prior._gammas[3:]
    # The compiled sums need terms with one hump, and recurrences that are stable.
    if not (isinstance(mixing, Poisson | NegativeBinomial) and everywhere((g4 >= 0) & (g5 + x[0] >= 0))):
        return prior._tilted(likelihood)
    first, zero = _mckay_component(shapes, x, prior, 0.0), Points(np.float64(0.0))
    log_weight = mixing._log_density(zero) + _mckay_log_weight(shapes, x, prior, first, 0.0)
    weights = mixing._series.times(Series((), shapes, x[0] * x[1], 0.0))
    return OrderedPosterior._of(
        law=prior, _factors=(likelihood,), _first=first, _log_weight=log_weight, _weights=weights
    )


# Corollary 4.2.


def _explaining_prior_rates(shapes: Pair, x: Pair, prior: KibbleType, k: Real) -> tuple[LadderPair, Any]:
    """As a function of the prior's L, the density of x is that of the prior's rates under this pair, times b / x."""
    parts = zip(prior._laws, shapes, x, strict=True)
    laws = tuple(BetaPrime._of(a=law._values[0], b=shape + k, scale=value) for law, shape, value in parts)
    return LadderPair._of(laws=laws, mixing=prior.mixing), tuple(Points(law._values[1]) for law in prior._laws)


def _kibble_log_marginal(shapes: Pair, x: Pair, prior: KibbleType, k: Points) -> Real:
    pair, rates = _explaining_prior_rates(shapes, x, prior, k.x)
    return pair._log_density_anywhere(rates) + rates[0].log + rates[1].log - np.log(x[0]) - np.log(x[1])


def _kibble_component(shapes: Pair, x: Pair, prior: KibbleType, k: Real) -> KibbleType:
    pair, rates = _explaining_prior_rates(shapes, x, prior, k)
    (a1, b1), (a2, b2) = (law._values for law in prior._laws)
    shape1, shape2, mixing = a1 + shapes[0] + k, a2 + shapes[1] + k, pair._mixing_given(rates)
    return KibbleType._of(shape1=shape1, shape2=shape2, rate1=b1 + x[0], rate2=b2 + x[1], mixing=mixing)


def _log_product(likelihood: Likelihood, prior: Joint, at: Coordinates) -> Real:
    return likelihood(*at) + prior._log_density_anywhere(at)


def _by_ridge(likelihood: Likelihood, prior: KibbleType) -> Joint:
    (shapes, x, mean, variance), (centre, width) = totals_of(likelihood), prior.mixing._landmarks()[0]
    (a1, b1), (a2, b2) = (law._values for law in prior._laws)
    totals = Totals((a1 + shapes[0], a2 + shapes[1]), (b1 + x[0], b2 + x[1]), mean + centre, variance + width * width)
    flat = Improper()._within(0.0, np.inf)
    return Independent._of(laws=(flat, flat))._tilted(totals.factor(Bound(_log_product, likelihood, prior)))


def _other_shape(shapes: Pair, mixing: Univariate) -> Real | None:
    """For a negative binomial whose r cancels one of the shapes in (4.40), the shape that is left."""
    if isinstance(mixing, NegativeBinomial):
        for shape, other in (shapes, shapes[::-1]):
            if everywhere(mixing._values[0] == shape):
                return other
    return None


def _appell_counts(shapes: Pair, mixing: Univariate, x: Pair, prior: KibbleType) -> AppellF4 | None:
    """The law of (K′, L′) in Example 4.11, if the model and the prior are both Kibble's."""
    (a1, b1), (a2, b2) = (law._values for law in prior._laws)
    c1, c2 = _other_shape(shapes, mixing), _other_shape((a1, a2), prior.mixing)
    if c1 is None or c2 is None:
        return None
    rate1, rate2 = b1 + x[0], b2 + x[1]
    of_data, of_prior = x[0] / rate1 * (x[1] / rate2), b1 / rate1 * (b2 / rate2)
    omega1, omega2 = mixing._values[2] * of_data, prior.mixing._values[2] * of_prior
    return AppellF4._of(a=a1 + shapes[0], b=a2 + shapes[1], c1=c1, c2=c2, x=omega1, y=omega2)


def _raised_by_both(laws: tuple[Gamma, Gamma], counts: Coordinates) -> Independent:
    return raised(laws, counts[0].x + counts[1].x)
