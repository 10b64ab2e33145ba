"""The one-sample models of the mixtures paper.

Each row of a batch has its own data and prior, so nothing is shared. The quadrature peers integrate closed-form
likelihoods written with `math` and `scipy.special`, and are told where the peak is.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import harness
import numpy as np
from peers import (
    NUTS,
    NUTS_RTOL,
    PLAIN_QUADRATURE,
    QUADRATURE,
    SIX_DIGITS,
    five_numbers,
    integral,
    nuts_summary,
    plain_quadrature_summary,
    quadrature_summary,
    quadrature_summary_2d,
)
from scipy import optimize, special, stats
from scipy.stats import sampling

import exactbayes as eb

Case = partial(harness.Case, rtol=SIX_DIGITS, time_share=0.3)

ROWS, PEER_ROWS, DRAWS = 1000, 4, 10**5
STRETCH = np.concatenate([[1.0], np.random.default_rng(0).uniform(0.7, 1.3, ROWS - 1)])
"""Row i has its data, and one number of its prior, multiplied by this."""
K = np.arange(120.0)


class Problem(NamedTuple):
    name: str
    model: Any
    x: float
    prior: Callable[[Any], Any]
    """Of the stretch."""
    log_prior: Callable[[float, float], float]
    """Of the stretch and the parameter, up to a constant."""
    log_density: Callable[[float, float], float]
    """Of x and the parameter."""
    cdf: Callable[[float, float], float]
    span: tuple[float, float, float]
    """The parameter's lower bound, upper bound and rough posterior mode."""
    bracket: tuple[float, float]
    """It holds the predictive's 90% point."""
    numpyro_model: Callable[[float], None]

    def fit(self, stretch=1.0):
        return self.model.fit(self.x * stretch, self.prior(stretch))

    def log_posterior(self, stretch, t):
        return self.log_prior(stretch, t) + self.log_density(self.x * stretch, t)

    def average(self, function):
        """y to the posterior mean of `function(y, parameter)`."""

        def density(t):
            return math.exp(self.log_posterior(1.0, t))

        mass = integral(density, *self.span)
        return lambda y: integral(lambda t: density(t) * function(y, t), *self.span) / mass

    def predictive_density(self, points):
        density = self.average(lambda y, t: math.exp(self.log_density(y, t)))
        return [density(y) for y in points]

    def predictive_quantile(self, levels):
        cdf = self.average(self.cdf)
        return [optimize.brentq(lambda y, p: cdf(y) - p, *self.bracket, (p,), rtol=SIX_DIGITS) for p in levels]

    def inversion_draws(self):
        """SciPy's quickest sampler for a density known up to a constant, with its set-up."""
        source = type("Posterior", (), {"logpdf": lambda _, t: self.log_posterior(1.0, t)})()
        lower, upper, centre = self.span
        domain = (lower + 1e-12, upper - 1e-12)
        return sampling.NumericalInversePolynomial(source, center=centre, domain=domain).rvs(DRAWS)


def numpyro_tools():
    import numpyro
    from jax.scipy.special import logsumexp

    return numpyro.sample, numpyro.factor, numpyro.distributions, logsumexp


def noncentral(name, model, x, kernel, log_density, cdf, bracket):
    """NumPyro has no noncentral laws, so it sums the Poisson mixture of the SciPy laws `kernel`."""

    def numpyro_model(x):
        sample, factor, laws, logsumexp = numpyro_tools()
        counts = laws.Poisson(sample("theta", laws.Gamma(3, 0.25)) / 2, validate_args=False)
        factor("x", logsumexp(counts.log_prob(K[:60]) + kernel.logpdf(x)[:60]))

    def log_prior(stretch, nc):
        return 2 * math.log(nc) - 0.25 * stretch * nc

    def prior(stretch):
        return eb.Gamma(3, 0.25 * stretch)

    return Problem(name, model, x, prior, log_prior, log_density, cdf, (0, 400, 8), bracket, numpyro_model)


def log_chi_square(x, nc):
    """With four degrees of freedom."""
    return math.log(special.i1e(math.sqrt(nc * x)) * math.sqrt(x / nc) / 2) - (math.sqrt(x) - math.sqrt(nc)) ** 2 / 2


def log_beta(x, nc):
    """With shapes 2 and 10."""
    return math.log(110 * x * (1 - x) ** 9 * special.hyp1f1(12, 2, nc * x / 2)) - nc / 2


def log_f(x, nc):
    return log_beta(x / (x + 5), nc) + math.log(5 / (x + 5) ** 2)


def r_squared():
    """With 27 observations and two predictors."""
    log_choices = special.gammaln(13 + K) - special.gammaln(13) - special.gammaln(K + 1)

    def log_density(x, rho2):
        return math.log(12 * (1 - x) ** 11 * (1 - rho2) ** 13 * special.hyp2f1(13, 13, 1, rho2 * x) + 1e-300)

    def cdf(x, rho2):
        return np.exp(log_choices + K * math.log(rho2)) @ special.betainc(1 + K, 12, x) * (1 - rho2) ** 13

    def numpyro_model(x):
        sample, factor, laws, logsumexp = numpyro_tools()
        counts = laws.NegativeBinomialProbs(13, sample("theta", laws.Beta(3, 5)), validate_args=False)
        factor("x", logsumexp(counts.log_prob(K[:60]) + stats.beta(1 + K[:60], 12).logpdf(x)))

    def log_prior(stretch, rho2):
        return 2 * math.log(rho2) + (5 * stretch - 1) * math.log1p(-rho2)

    model, prior = eb.models.RSquared(27, 2), lambda stretch: eb.Beta(3, 5 * stretch)
    return Problem("R²", model, 0.25, prior, log_prior, log_density, cdf, (0, 1, 0.25), (0.2, 0.8), numpyro_model)


def student():
    """With five degrees of freedom."""
    log_constant = stats.t(5).logpdf(0)

    def numpyro_model(x):
        sample, _, laws, _ = numpyro_tools()
        sample("x", laws.StudentT(5, sample("theta", laws.Normal(3, 2))), obs=x)

    return Problem(
        "Student normal mixture",
        eb.models.NormalMixture.student(5),
        5.2,
        lambda stretch: eb.Normal(3, 2 * stretch),
        lambda stretch, mean: -((mean - 3) ** 2) / (8 * stretch**2),
        lambda x, mean: log_constant - 3 * math.log1p((x - mean) ** 2 / 5),
        lambda x, mean: special.stdtr(5, x - mean),
        (-math.inf, math.inf, 4.8),
        (3.0, 10.0),
        numpyro_model,
    )


def one_parameter_problems():
    models = eb.models
    kernel, cdf = stats.chi2(4 + 2 * K), lambda x, nc: special.chndtr(x, 4, nc)
    yield noncentral("χ²", models.NoncentralChiSquare(4), 9.5, kernel, log_chi_square, cdf, (5, 50))
    kernel, cdf = stats.beta(2 + K, 10), lambda x, nc: special.ncfdtr(4, 20, nc, 5 * x / (1 - x))
    yield noncentral("beta", models.NoncentralBeta(2, 10), 0.4, kernel, log_beta, cdf, (0.2, 0.9))
    kernel, cdf = stats.betaprime(2 + K, 10, scale=5), lambda x, nc: special.ncfdtr(4, 20, nc, x)
    yield noncentral("F", models.NoncentralF(4, 20), 3.2, kernel, log_f, cdf, (1, 20))
    yield r_squared()
    yield student()


def summary_cases(name, fit, by_quadrature, by_nuts):
    """`fit` and `by_quadrature` take the stretch."""

    def batch():
        return np.moveaxis(five_numbers(fit(STRETCH)), 1, -1)

    def peer_batch():
        return np.stack([by_quadrature(stretch) for stretch in STRETCH[:PEER_ROWS].tolist()], axis=-1)

    def scalar():
        return five_numbers(fit(1.0))

    yield Case(f"{name}: one summary", scalar, NUTS, by_nuts, 50, rtol=NUTS_RTOL)
    yield Case(f"{name}: one summary", scalar, QUADRATURE, partial(by_quadrature, 1.0), 100)
    yield Case(f"{name}: {ROWS:,} summaries", batch, QUADRATURE, peer_batch, 100, size=ROWS, peer_size=PEER_ROWS)


def predictive_cases(name, work, ours, theirs, arguments):
    """One value, and many, of a predictive. Both sides start from the data."""
    one, few = arguments[:1].tolist(), arguments[:PEER_ROWS].tolist()
    yield Case(f"{name}: one predictive {work}", partial(ours, one[0]), QUADRATURE, partial(theirs, one), 2)
    many, sizes = partial(ours, arguments), {"size": len(arguments), "peer_size": PEER_ROWS}
    yield Case(
        f"{name}: predictive {work}, {len(arguments):,} points", many, QUADRATURE, partial(theirs, few), 2, **sizes
    )


def one_parameter_cases(problem):
    name, fit = problem.name, problem.fit

    def by_quadrature(stretch):
        return quadrature_summary(partial(problem.log_posterior, stretch), *problem.span)

    yield from summary_cases(name, fit, by_quadrature, nuts_summary(partial(problem.numpyro_model, problem.x), "theta"))
    points, levels = problem.x * STRETCH, 0.8 + (STRETCH[:100] - 1) / 3
    yield from predictive_cases(
        name, "density", lambda y: fit().predictive().pdf(y), problem.predictive_density, points
    )
    yield from predictive_cases(
        name, "quantile", lambda p: fit().predictive().ppf(p), problem.predictive_quantile, levels
    )
    ours, peer = lambda: fit().posterior.sample(DRAWS), "SciPy's `NumericalInversePolynomial`"
    yield Case(f"{name}: 1e5 posterior draws", ours, peer, problem.inversion_draws, 2, rtol=None, size=DRAWS)


def vector_cases():
    """Student errors in three dimensions, where quadrature over the mean would take minutes."""
    x, target = np.array([6.0, 4.0, 8.0]), np.array([4.0, 5.0, 6.0])
    model = eb.models.NormalMixture.student(4, dim=3)

    def numpyro_model():
        sample, _, laws, _ = numpyro_tools()
        mean = sample("theta", laws.Normal(target, 1.5).to_event(1))
        sample("x", laws.MultivariateStudentT(4, mean, np.eye(3)), obs=x)

    def summary():
        return five_numbers(model.fit(x, eb.SphericalNormal(target, 1.5)))

    name = "Student normal mixture in three dimensions"
    yield Case(f"{name}: one summary", summary, NUTS, nuts_summary(numpyro_model, "theta"), 50, rtol=NUTS_RTOL)


def lomax_cases():
    """Six lifetimes with a Gamma(5, 1) frailty, a Gamma(3, 2) rate and a flat location."""
    name, model, s, r = "Lomax exponential mixture", eb.models.ExponentialMixture(6, eb.Gamma(5, 1)), 4.5, 3.0
    of_rate, of_location = (0, math.inf, 0.5), (-math.inf, r, r - 0.1)

    def fit(stretch=1.0):
        data = np.stack(np.broadcast_arrays(s * stretch, r), axis=-1)
        return model.fit(data, {"rate": eb.Gamma(3, 2 * stretch), "location": eb.Improper()})

    def log_posterior(stretch, rate, location):
        return 8 * math.log(rate) - 2 * stretch * rate - 11 * math.log1p(rate * (s * stretch + 6 * (r - location)))

    def by_quadrature(stretch):
        return quadrature_summary_2d(partial(log_posterior, stretch), of_rate, of_location)

    def numpyro_model():
        import jax.numpy as jnp

        sample, factor, laws, _ = numpyro_tools()
        rate = sample("rate", laws.Gamma(3, 2))
        location = sample("location", laws.ImproperUniform(laws.constraints.less_than(r), (), ()))
        factor("x", 6 * jnp.log(rate) - 11 * jnp.log1p(rate * (s + 6 * (r - location))))

    def total(function, least=r):
        """Of the posterior's kernel times `function`, over locations below `least`."""

        def over_rates(location):
            return integral(lambda t: math.exp(log_posterior(1.0, t, location)) * function(t, location), *of_rate)

        return integral(over_rates, -math.inf, min(r, least))

    def density(points):
        def given(y, rate, location):
            return 37800 * y[0] ** 4 * rate**6 * (1 + rate * (y[0] + 6 * (y[1] - location))) ** -11

        mass = total(lambda *_: 1.0)
        return [total(partial(given, y), y[1]) / mass for y in points]

    def first_failure(levels):
        def excess(y, p):
            return total(lambda rate, location: 1 - (1 + 6 * rate * (y - location)) ** -5, y) / mass - p

        mass = total(lambda *_: 1.0)
        return [optimize.brentq(excess, r - 0.5, r + 1, (p,), rtol=SIX_DIGITS) for p in levels]

    by_nuts = nuts_summary(numpyro_model, "rate", "location")
    yield from summary_cases(name, fit, by_quadrature, by_nuts)
    points, levels = np.outer(STRETCH[:100], [s, 0.1]) + np.array([0, r]), 0.8 + (STRETCH[:10] - 1) / 3
    yield from predictive_cases(name, "density", lambda y: fit().predictive().pdf(y), density, points)
    yield from predictive_cases(
        name, "quantile", lambda p: fit().predictive().marginal("r").ppf(p), first_failure, levels
    )
    yield Case(f"{name}: 4,000 posterior draws", lambda: fit().posterior.sample(4000), NUTS, by_nuts, 2, rtol=None)


def plain_cases():
    gamma = stats.gamma(3, scale=4)
    in_scipy = {
        "χ²": (gamma, lambda x, nc: stats.ncx2.logpdf(x, 4, nc)),
        "F": (gamma, lambda x, nc: stats.ncf.logpdf(x, 4, 20, nc)),
        "Student normal mixture": (stats.norm(3, 2), lambda x, mean: stats.t.logpdf(x, 5, mean)),
    }
    for problem in one_parameter_problems():
        if problem.name in in_scipy:
            prior, likelihood = in_scipy[problem.name]
            theirs = partial(plain_quadrature_summary, prior, partial(likelihood, problem.x), *problem.span)
            yield Case(
                f"{problem.name}: one summary", lambda p=problem: five_numbers(p.fit()), PLAIN_QUADRATURE, theirs, 100
            )


def cases():
    yield from plain_cases()
    for problem in one_parameter_problems():
        yield from one_parameter_cases(problem)
    yield from vector_cases()
    yield from lomax_cases()
