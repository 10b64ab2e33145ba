"""Every public model with a prior of each kind, and what the same problem is in other units."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import exactbayes as eb
from exactbayes import models


class Problem(NamedTuple):
    build: Callable
    """From a unit to the model and prior. A unit of 1000 turns metres into millimetres."""
    data_power: Any = 0
    parameter_power: Any = 0
    """The power of the unit that multiplies each coordinate of the data, and of the parameter."""

    @property
    def model(self):
        return self.build(1.0)[0]

    @property
    def prior(self):
        return self.build(1.0)[1]


def per_observation(model, family, power=1):
    """A noncentrality has no unit, but the same problem can be stated for the effect of any number of observations."""
    return Problem(lambda u: (model.per_observation(u**power), family(1 / u)), 0, -1)


def gamma_of_shape(unit, k):
    return eb.Gamma(2 + k, 1 / unit)


def normal_about(k, mean):
    return eb.Normal(mean, k**0.5)


F, T, STUDENT = models.NoncentralF(3, 25), models.NoncentralT(12), models.NormalMixture.student
PROBLEMS = {
    "chi-square": Problem(lambda _: (models.NoncentralChiSquare(3), eb.Gamma(2, 0.2))),
    "beta": Problem(lambda _: (models.NoncentralBeta(1.5, 12), eb.LogNormal(2, 0.7))),
    "F": Problem(lambda _: (F, eb.HalfNormal(10))),
    "F per observation": per_observation(F, lambda u: eb.Gamma(2, 0.2 / u)),
    "published F": per_observation(F.heterogeneous(0.5).selected(0.05), lambda u: eb.Gamma(2, 0.2 / u)),
    "R squared": Problem(lambda _: (models.RSquared(27, 2), eb.Beta(3, 5))),
    "t": Problem(lambda _: (T, eb.Normal(1, 2))),
    "t per observation": per_observation(T, lambda u: eb.Cauchy(0, u), power=2),
    "r": Problem(lambda _: (models.Correlation(15), eb.Uniform(-1, 1))),
    "doubly noncentral F": Problem(
        lambda _: (models.DoublyNoncentralF(3, 12), {"nc1": eb.Gamma(2, 0.3), "nc2": eb.Gamma(2, 0.5)})
    ),
    "gamma-gamma": Problem(lambda u: (models.GammaGamma(3, 4), eb.Gamma(2, 1 / u)), 1, 1),
    "Pareto": Problem(lambda u: (models.Pareto(u), eb.HalfNormal(1).truncate(0.5)), 1, 0),
    "Pareto, H prior": Problem(lambda u: (models.Pareto(u), eb.Gamma(9, 4) * eb.Gamma(5, 5) ** 0.5), 1, 0),
    "exponential": Problem(lambda u: (models.Exponential(), eb.Gamma(3, 2 * u)), 1, -1),
    "Weibull": Problem(lambda u: (models.Weibull(2), eb.LogNormal(-np.log(u), 0.5)), 1, -1),
    "Poisson": Problem(lambda _: (models.Poisson(), eb.Weibull(2, 5))),
    "scale": Problem(lambda u: (models.Scale(eb.Gamma(4, 1)), eb.LogLogistic(4, u)), 1, 1),
    "Student": Problem(lambda u: (STUDENT(5, u), eb.Normal(u, 2 * u)), 1, 1),
    "Laplace": Problem(lambda u: (models.NormalMixture.laplace(u), eb.Cauchy(0, u)), 1, 1),
    "Student in the plane": Problem(lambda u: (STUDENT(5, u, 2), eb.SphericalNormal([0, u], 2 * u)), 1, 1),
    "exponential mixture": Problem(
        lambda u: (
            models.ExponentialMixture(6, eb.Gamma(4, 4)),
            {"rate": eb.Gamma(3, 2 * u), "location": eb.Uniform(0, 2 * u)},
        ),
        1,
        np.array([-1, 1]),
    ),
    "gamma pair": Problem(
        lambda u: (
            models.BivariateGamma(3, 4, eb.Poisson(2)),
            {"rate1": eb.Gamma(3, 3 * u), "rate2": eb.Gamma(4, 2 * u)},
        ),
        1,
        -1,
    ),
    "ordered gamma pair": Problem(lambda _: (models.BivariateGamma(3, 4), eb.McKay(3, 2, 2))),
    "own Type I": Problem(lambda u: (models.TypeI(partial(gamma_of_shape, u), eb.Poisson), eb.Gamma(2, 0.5)), 1),
    "own Type II": Problem(lambda u: (models.TypeII(normal_about, eb.Gamma(3, 3 / u**2)), eb.Normal(0, 2 * u)), 1, 1),
}


def by_name(model, theta):
    """Draws of a prior as the arguments of `model.given`."""
    names = model.parameter_names
    return dict(zip(names, np.moveaxis(theta, -1, 0) if names[1:] else [theta], strict=True))


def prior_law(prior):
    return eb.Independent(*prior.values()) if isinstance(prior, dict) else prior


def observe(model, theta, rng, size=()):
    return np.asarray(model.given(**by_name(model, theta)).sample(size, rng))


def as_data(model, x):
    """Observations as separate problems, also for a model that would take them for one sample."""
    return np.asarray(x)[..., None] if hasattr(model, "fit_statistics") else x


def log_density(law, x):
    return law.logpmf(x) if law.discrete else law.logpdf(x)


def marginals(law):
    return [law.marginal(name) for name in law.names] if law.event_shape else [law]


def numbers(fit):
    """The summary of a fit, with its five numbers on the first axis."""
    return np.array(list(fit.summary().as_dict().values()))
