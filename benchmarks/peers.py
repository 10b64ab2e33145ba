"""What a user would do without exactbayes: SciPy's quadrature of prior × likelihood, or NUTS.

Each peer gives the mean, sd, median and 95% interval: five numbers, or five rows with a column for each parameter.
Write `log_density` for floats, with `math` and `scipy.special`, which is many times faster than `scipy.stats`.
"""

import math
import os
from functools import cache
from itertools import pairwise

import numpy as np
from scipy import integrate, optimize

LEVELS = (0.5, 0.025, 0.975)
SIX_DIGITS = 1e-6
DRAWS = 4000

QUADRATURE = "SciPy quadrature, six digits"
PLAIN_QUADRATURE = "quadrature on `scipy.stats` densities"
NUTS = "4,000 warm NUTS draws"
NUTS_RTOL = 0.5
"""Sampling error in a tail quantile is some per cent, and more near zero. This only catches a wrong model."""


def five_numbers(fit):
    """Our side, laid out like the peers'."""
    return np.array(list(fit.summary().as_dict().values()))


def integral(function, lower, upper, centre=None):
    """Split at `centre`, so that `quad` cannot miss the peak."""
    edges = (lower, upper) if centre is None else (lower, centre, upper)
    return sum(
        integrate.quad(function, start, stop, epsabs=0, epsrel=SIX_DIGITS, limit=200, full_output=True)[0]
        for start, stop in pairwise(edges)
    )


def _describe(density, lower, upper, centre):
    # The three moments visit mostly the same nodes.
    density = cache(density)
    below = integral(density, lower, centre)
    mass = below + integral(density, centre, upper)
    shift = integral(lambda t: (t - centre) * density(t), lower, upper, centre) / mass
    sd = math.sqrt(integral(lambda t: (t - centre) ** 2 * density(t), lower, upper, centre) / mass - shift**2)
    known = {centre: below}

    def excess(t, level):
        """The CDF less `level`, continued from the nearest point at which it is known."""
        nearest = min(known, key=lambda point: abs(point - t))
        known[t] = known[nearest] + integral(density, nearest, t)
        return known[t] / mass - level

    mean, quantiles = centre + shift, []
    for level in LEVELS:
        # Cantelli's inequality brackets the quantile.
        odds = math.sqrt(level / (1 - level))
        bracket = max(mean - sd / odds, lower), min(mean + sd * odds, upper)
        quantiles.append(optimize.brentq(excess, *bracket, args=(level,), xtol=1e-12, rtol=SIX_DIGITS))
    return np.array([mean, sd, *quantiles])


def quadrature_summary(log_density, lower, upper, centre):
    """For one parameter with a finite variance. `centre` is a point near the peak, which the peer gets for free."""
    peak = log_density(centre)
    return _describe(lambda t: math.exp(log_density(t) - peak), lower, upper, centre)


def plain_quadrature_summary(prior, likelihood, lower, upper, centre):
    """As it is usually written, from a frozen prior and a `logpdf` of `scipy.stats`."""
    return quadrature_summary(lambda t: prior.logpdf(t) + likelihood(t), lower, upper, centre)


def quadrature_summary_2d(log_density, first, second):
    """For `log_density(a, b)`, where `first` and `second` are each a parameter's (lower, upper, centre)."""
    peak = log_density(first[2], second[2])

    def of_first(a):
        return integral(lambda b: math.exp(log_density(a, b) - peak), *second)

    def of_second(b):
        return integral(lambda a: math.exp(log_density(a, b) - peak), *first)

    return np.column_stack([_describe(of_first, *first), _describe(of_second, *second)])


def nuts_summary(model, *names):
    """A function that draws from the NumPyro `model()` and summarises the sites `names`.

    Its first call, which the harness does not time, compiles and adapts. Later calls run one compiled loop.
    """

    @cache
    def sampler():
        os.environ.setdefault("XLA_FLAGS", "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1")
        import jax
        import numpyro

        numpyro.enable_x64()
        kernel, warmup = numpyro.infer.NUTS(model), 500
        start = kernel.init(jax.random.PRNGKey(0), warmup, None, (), {})
        constrain = kernel.postprocess_fn((), {})

        def step(state, _):
            state = kernel.sample(state, (), {})
            sites = constrain(state.z)
            return state, jax.numpy.concatenate([sites[name].ravel() for name in names])

        run = jax.jit(lambda state: jax.lax.scan(step, state, length=DRAWS))
        adapted = run(start)[0]
        return lambda: np.asarray(run(adapted)[1])

    def summary():
        draws = sampler()()
        return np.squeeze([draws.mean(axis=0), draws.std(axis=0), *np.quantile(draws, LEVELS, axis=0)])

    return summary
