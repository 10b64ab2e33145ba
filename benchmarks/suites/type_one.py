"""The doubly noncentral F and gamma-gamma models, on simulated statistics."""

import math
from functools import partial

import numpy as np
from harness import Case
from peers import (
    NUTS,
    NUTS_RTOL,
    PLAIN_QUADRATURE,
    QUADRATURE,
    five_numbers,
    nuts_summary,
    plain_quadrature_summary,
    quadrature_summary,
    quadrature_summary_2d,
)
from scipy import special, stats

import exactbayes as eb

DF1, DF2, F = 4.0, 10.0, 2.3
NC1, NC2 = (3.0, 0.4), (1.5, 0.6)
SHAPE, MIXING_SHAPE, X, RATE = 2.5, 4.0, 1.7, (3.0, 1.5)
COUNTS = np.arange(48.0)
"""Enough terms of each Poisson sum for six digits under these priors."""


def doubly_noncentral(df1=DF1, f=F):
    return eb.models.DoublyNoncentralF(df1, DF2).fit(f, {"nc1": eb.Gamma(*NC1), "nc2": eb.Gamma(*NC2)})


def gamma_gamma(shape=SHAPE, x=X):
    return eb.models.GammaGamma(shape, MIXING_SHAPE).fit(x, eb.Gamma(*RATE))


def rung_densities():
    """The density of F given the two counts, over their factorials. Both peers get it precomputed."""
    a, b, y = DF1 / 2 + COUNTS[:, None], DF2 / 2 + COUNTS, DF1 * F / (DF1 * F + DF2)
    factorials = special.factorial(COUNTS)
    return y**a * (1 - y) ** b / special.beta(a, b) / np.outer(factorials, factorials)


def doubly_noncentral_by_quadrature(rungs):
    def log_density(nc1, nc2):
        if max(nc1, nc2) > 500:
            return -math.inf
        log_prior = sum((shape - 1) * math.log(nc) - rate * nc for nc, (shape, rate) in ((nc1, NC1), (nc2, NC2)))
        return log_prior - (nc1 + nc2) / 2 + math.log((nc1 / 2) ** COUNTS @ rungs @ (nc2 / 2) ** COUNTS)

    return quadrature_summary_2d(log_density, (0, math.inf, 6.0), (0, math.inf, 1.5))


def doubly_noncentral_model():
    import jax.numpy as jnp
    import numpyro
    from numpyro.distributions import Gamma

    nc1, nc2 = numpyro.sample("nc1", Gamma(*NC1)), numpyro.sample("nc2", Gamma(*NC2))
    first, second = (jnp.exp(COUNTS * jnp.log(nc / 2) - nc / 2) for nc in (nc1, nc2))
    numpyro.factor("f", jnp.log(first @ rung_densities() @ second))


def gamma_gamma_by_quadrature():
    def log_density(rate):
        return (
            (RATE[0] + MIXING_SHAPE - 1) * math.log(rate) - RATE[1] * rate - (SHAPE + MIXING_SHAPE) * math.log(rate + X)
        )

    return quadrature_summary(log_density, 0, math.inf, 2.0)


def gamma_gamma_model():
    import jax.numpy as jnp
    import numpyro
    from numpyro.distributions import Gamma

    rate = numpyro.sample("rate", Gamma(*RATE))
    numpyro.factor("x", MIXING_SHAPE * jnp.log(rate) - (SHAPE + MIXING_SHAPE) * jnp.log(rate + X))


def first_summary(fit, rows):
    return five_numbers(fit(*rows))[:, 0]


def model_cases(name, fit, first, by_quadrature, by_nuts):
    """`first` is the design and the statistic of the peers' problem, which leads our batch."""
    size, rng = 2000, np.random.default_rng(0)
    rows = [value * np.append(1.0, rng.uniform(0.5, 2, size - 1)) for value in first]
    for peer, theirs, target, rtol in ((QUADRATURE, by_quadrature, 100, 2e-5), (NUTS, by_nuts, 50, NUTS_RTOL)):
        yield Case(f"{name}: summary", lambda: five_numbers(fit()), peer, theirs, target, rtol)
        batch = partial(first_summary, fit, rows)
        yield Case(f"{name}: summary, batch", batch, peer, theirs, target, rtol, size=size, peer_size=1)
    few = [part[:50] for part in rows]
    for kind, arguments, count in (("", (), 1), (", batch", few, 50)):
        fitted = partial(fit, *arguments)
        yield Case(f"{name}: predictive density{kind}", lambda f=fitted: f().predictive().logpdf(2.0), size=count)
        yield Case(f"{name}: predictive quantile{kind}", lambda f=fitted: f().predictive().ppf(0.9), size=count)
        yield Case(f"{name}: 4,000 draws{kind}", lambda f=fitted: f().posterior.sample(4000, rng=0), size=count)


def cases():
    by_quadrature = partial(doubly_noncentral_by_quadrature, rung_densities())
    by_nuts = nuts_summary(doubly_noncentral_model, "nc1", "nc2")
    yield from model_cases("DoublyNoncentralF", doubly_noncentral, (DF1, F), by_quadrature, by_nuts)
    prior, likelihood = (
        stats.gamma(RATE[0], scale=1 / RATE[1]),
        partial(stats.betaprime.logpdf, X, SHAPE, MIXING_SHAPE, 0),
    )
    plain = partial(plain_quadrature_summary, prior, likelihood, 0, math.inf, 2.0)
    yield Case("GammaGamma: summary", lambda: five_numbers(gamma_gamma()), PLAIN_QUADRATURE, plain, 100, 2e-5)
    by_nuts = nuts_summary(gamma_gamma_model, "rate")
    yield from model_cases("GammaGamma", gamma_gamma, (SHAPE, X), gamma_gamma_by_quadrature, by_nuts)
