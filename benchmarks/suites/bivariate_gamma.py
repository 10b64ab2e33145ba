"""`BivariateGamma` under each of its conjugate priors.

The peers get the likelihood with K summed out, as a Bessel function or a short table, which is its quickest form.
"""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from harness import Case
from peers import DRAWS, NUTS, NUTS_RTOL, QUADRATURE, SIX_DIGITS, five_numbers, integral, nuts_summary
from peers import quadrature_summary_2d as quadrature_summary
from scipy import special

import exactbayes as eb

BATCH = 200
MOST_K = 48


def log_kibble(shape, rho, y1, y2):
    """The log density of Kibble's pair of gammas of rate 1, up to a constant. With rho = 0 they are independent."""
    if rho == 0:
        return (shape - 1) * math.log(y1 * y2) - y1 - y2
    root = 2 * math.sqrt(rho * y1 * y2)
    return (shape - 1) * math.log(root) + math.log(special.ive(shape - 1, root) + 1e-300) + root - y1 - y2


def jax_log_kibble(shape, rho, y1, y2):
    import jax.numpy as jnp
    from jax.scipy.special import logsumexp

    log_product = jnp.log(y1 * y2)
    if rho == 0:
        return (shape - 1) * log_product - y1 - y2
    k = np.arange(MOST_K)
    constants = k * math.log(rho) - special.gammaln(k + 1) - special.gammaln(shape + k)
    return logsumexp(constants + k * log_product) + (shape - 1) * log_product - y1 - y2


def gammas(log, _, a, b):
    return log(a) - a + 2 * log(b) - 2 * b


def mckay(log, _, a, b):
    return log(a) + log(b - a) + log(b) - 1.2 * b - 0.4 * a


def kibble(_, log_pair, a, b):
    return log_pair(2.0, 0.6, 1.5 * a, 2 * b)


class Problem(NamedTuple):
    name: str
    shape: float
    rho: float
    x: tuple[float, float]
    prior: Any
    log_prior: Any

    @property
    def ordered(self):
        return self.log_prior is mckay

    def fit(self, x=None):
        mixing = eb.NegativeBinomial(self.shape, 1 - self.rho) if self.rho else None
        return eb.models.BivariateGamma(self.shape, self.shape, mixing).fit(self.x if x is None else x, self.prior())

    def log_posterior(self, a, b, log=math.log, log_pair=log_kibble):
        log_likelihood = log_pair(self.shape, self.rho, a * self.x[0], b * self.x[1]) + log(a * b)
        return self.log_prior(log, log_pair, a, b) + log_likelihood

    def batch(self):
        return self.x * np.random.default_rng(0).uniform(0.7, 1.4, (BATCH, 2))


MCKAY = partial(eb.GeneralizedMcKay, 2, 2, 1.2, 2, 0.4)
PROBLEMS = [
    Problem("gamma priors", 3.0, 0.4, (3.1, 4.4), lambda: {"rate1": eb.Gamma(2, 1), "rate2": eb.Gamma(3, 2)}, gammas),
    Problem("McKay prior, no mixing", 20.0, 0.0, (25.0, 14.0), MCKAY, mckay),
    Problem("McKay prior", 3.0, 0.4, (4.1, 2.2), MCKAY, mckay),
    Problem("Kibble prior", 3.0, 0.4, (2.4, 3.3), lambda: eb.Kibble(2, 0.6, 1 / 0.6, 1 / 0.8), kibble),
]


def by_quadrature(problem, centres):
    def log_density(a, b):
        return -math.inf if problem.ordered and a >= b else problem.log_posterior(a, b)

    return quadrature_summary(log_density, *((0.0, math.inf, centre) for centre in centres))


def by_nuts(problem):
    def model():
        import jax.numpy as jnp
        import numpyro
        from numpyro.distributions import ImproperUniform, constraints

        support = constraints.positive_ordered_vector if problem.ordered else constraints.positive
        rates = numpyro.sample("rates", ImproperUniform(support, (), (2,)))
        numpyro.factor("posterior", problem.log_posterior(*rates, jnp.log, jax_log_kibble))

    return nuts_summary(model, "rates")


def predictive_by_quadrature(problem, centres, y):
    """The density at y, as a ratio of two double integrals."""
    shape, rho = problem.shape, problem.rho
    log_constant = shape * math.log1p(-rho) - math.lgamma(shape)
    log_constant -= (shape - 1) * math.log(2 * rho) if rho else math.lgamma(shape)
    peak = problem.log_posterior(*centres)

    def mass(log_factor):
        def inner(a):
            lower = a if problem.ordered else 0.0
            return integral(lambda b: math.exp(problem.log_posterior(a, b) - peak + log_factor(a, b)), lower, math.inf)

        return integral(inner, 0.0, math.inf, centres[0])

    def log_future(a, b):
        return log_kibble(shape, rho, a * y[0], b * y[1]) + math.log(a * b) + log_constant

    return mass(log_future) / mass(lambda a, b: 0.0)


def rows(problem):
    name, fit, batch = f"BivariateGamma, {problem.name}", problem.fit, problem.batch()
    centres = fit().posterior.mean()
    quadrature, nuts = partial(by_quadrature, problem, centres), by_nuts(problem)
    yield Case(f"{name}: summary", lambda: five_numbers(fit()), QUADRATURE, quadrature, 100, 10 * SIX_DIGITS)
    yield Case(f"{name}: summary", lambda: five_numbers(fit()), NUTS, nuts, 50, NUTS_RTOL)
    density = partial(predictive_by_quadrature, problem, centres, problem.x)
    yield Case(
        f"{name}: predictive density",
        lambda: fit().predictive().pdf(problem.x),
        QUADRATURE,
        density,
        2,
        10 * SIX_DIGITS,
    )
    yield Case(f"{name}: 4,000 draws", lambda: fit().posterior.sample(DRAWS), NUTS, nuts, 2, None)
    yield Case(f"{name}: predictive quantile", lambda: fit().predictive().marginal(0).ppf(0.9))
    for work, run in {
        "summary": lambda: five_numbers(fit(batch)),
        "predictive density": lambda: fit(batch).predictive().pdf(problem.x),
        "predictive quantile": lambda: fit(batch).predictive().marginal(0).ppf(0.9),
        "10 draws": lambda: fit(batch).posterior.sample(10),
    }.items():
        yield Case(f"{name}: {work}, batch of {BATCH}", run, size=BATCH)


def cases():
    for problem in PROBLEMS:
        yield from rows(problem)
