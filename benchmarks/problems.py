"""Every model under each kind of prior, with data simulated from it, for the table of operations."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

import exactbayes as eb
from exactbayes import models


class Problem(NamedTuple):
    model: Any
    truth: dict
    priors: dict
    """By kind: our law, or that and SciPy's."""
    scipy_law: Callable | None = None
    """From the parameter to SciPy's family and its arguments, where it has one. Freezing them would cost it time."""
    observations: int | None = None
    """The length of a sample, for a model of samples."""
    sample_log_likelihood: Callable | None = None
    """From sufficient statistics, as anyone would write it."""


def positive_priors(size):
    return {
        "gamma": (eb.Gamma(2, 2 / size), stats.gamma(2, scale=size / 2)),
        "half-Cauchy": (eb.HalfCauchy(size), stats.halfcauchy(scale=size)),
        "lognormal": (eb.LogNormal(np.log(size), 1), stats.lognorm(1, scale=size)),
    }


def real_priors(size):
    return {"normal": (eb.Normal(0, size), stats.norm(0, size)), "Cauchy": (eb.Cauchy(0, size), stats.cauchy(0, size))}


def rate_log_likelihood(counts, exposure, constant=0.0):
    return lambda rate: special.xlogy(counts, rate) - rate * exposure + constant


def problems(large):
    """`large` means statistics and samples a hundred times the ordinary ones."""
    k = 100 if large else 1
    nc, n, summed = 12.0 * k, 20 * k, {"axis": -1, "keepdims": True}
    noncentral = {"nc": nc}, positive_priors(nc)
    yield "χ²", Problem(models.NoncentralChiSquare(3), *noncentral, lambda nc: (stats.ncx2, 3, nc))
    yield "F", Problem(models.NoncentralF(3, 2 * n), *noncentral, lambda nc: (stats.ncf, 3, 2 * n, nc))
    yield "beta", Problem(models.NoncentralBeta(1.5, n), *noncentral)
    yield "R²", Problem(models.RSquared(n, 3), {"rho2": 0.3}, {"beta": eb.Beta(2, 3), "uniform": eb.Uniform(0, 0.9)})
    yield "t", Problem(models.NoncentralT(n), {"nc": nc**0.5}, real_priors(nc**0.5), lambda nc: (stats.nct, n, nc))
    yield "r", Problem(models.Correlation(n), {"rho": 0.4}, {"uniform": eb.Uniform(-1, 1)})
    published = models.NoncentralF(2, n).per_observation(n).heterogeneous(0.08).selected(0.05)
    yield "published F", Problem(published, {"effect": 0.3}, {"spike": eb.SpikeAndSlab(0.5, eb.BetaPrime(1, 0.5, 0.1))})

    rates = positive_priors(1.5)
    samples = {
        "Pareto": (
            models.Pareto(1),
            lambda index: (stats.pareto, index),
            lambda x: rate_log_likelihood(n, np.log(x).sum(**summed), -np.log(x).sum(**summed)),
        ),
        "exponential": (
            models.Exponential(),
            lambda rate: (stats.expon, 0, 1 / rate),
            lambda x: rate_log_likelihood(n, x.sum(**summed)),
        ),
        "Poisson": (
            models.Poisson(),
            lambda rate: (stats.poisson, rate),
            lambda x: rate_log_likelihood(x.sum(**summed), n, -special.gammaln(x + 1).sum(**summed)),
        ),
        "Weibull": (
            models.Weibull(2),
            lambda rate: (stats.weibull_min, 2, 0, 1 / rate),
            lambda x: lambda r: rate_log_likelihood(n, (x * x).sum(**summed), np.log(2 * x).sum(**summed))(r * r),
        ),
    }
    for name, (model, law, log_likelihood) in samples.items():
        yield name, Problem(model, {model.parameter_names[0]: 1.5}, rates, law, n, log_likelihood)
    scale = models.Scale(eb.Gamma(4 * k, 1))
    yield "scale", Problem(scale, {"scale": 1.5}, rates, lambda scale: (stats.gamma, 4 * k, 0, scale))
    gammas = models.GammaGamma(5 * k, 6 * k)
    yield "gamma-gamma", Problem(gammas, {"rate": 1.5}, rates, lambda rate: (stats.betaprime, 5 * k, 6 * k, 0, rate))

    centre, student = {"mean": 2 * k**0.5}, models.NormalMixture.student
    yield "Student", Problem(student(5), centre, real_priors(3 * k**0.5), lambda mean: (stats.t, 5, mean))
    yield (
        "Laplace",
        Problem(models.NormalMixture.laplace(), centre, real_priors(3 * k**0.5), lambda mean: (stats.laplace, mean)),
    )
    yield "Student, 3 dims", Problem(student(5, dim=3), {"mean": [1, 2, k]}, {"normal": eb.SphericalNormal([0] * 3, k)})

    pair = {"gamma": {"nc1": eb.Gamma(2, 2 / nc), "nc2": eb.Gamma(2, 0.5)}}
    yield "doubly noncentral F", Problem(models.DoublyNoncentralF(3, n), {"nc1": nc, "nc2": 4}, pair)
    shared = models.ExponentialMixture(n, eb.Gamma(4, 4))
    flat_location = {"gamma, flat": {"rate": eb.Gamma(3, 2), "location": eb.Improper()}}
    yield "exponential mixture", Problem(shared, {"rate": 1.5, "location": 1}, flat_location)
    pairs = {
        "gamma": {"rate1": eb.Gamma(3, 3), "rate2": eb.Gamma(3, 2)},
        "McKay": eb.GeneralizedMcKay(2, 2, 1, 1, 1),
        "Kibble": eb.Kibble(3, 0.5, 0.4, 0.5),
    }
    bivariate = models.BivariateGamma(n / 4, n / 4, eb.NegativeBinomial(n / 4, 0.5))
    yield "bivariate gamma", Problem(bivariate, {"rate1": 1, "rate2": 1.5}, pairs)

    own = models.TypeI(lambda k: eb.Gamma(2 + k, 1), lambda theta: eb.Poisson(theta))
    yield "own Type I", Problem(own, {"theta": nc}, {kind: laws[0] for kind, laws in positive_priors(nc).items()})
    own = models.TypeII(lambda k, mean: eb.Normal(mean, k**0.5), eb.Gamma(3, 3))
    yield "own Type II", Problem(own, centre, {kind: laws[0] for kind, laws in real_priors(3 * k**0.5).items()})
