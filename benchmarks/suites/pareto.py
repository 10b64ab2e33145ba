"""The Fox H-function, and Pareto posteriors.

Samples are simulated, and every group has its own size.
"""

import math
from fractions import Fraction
from functools import partial

import mpmath
import numpy as np
from harness import Case
from scipy import integrate, optimize

import exactbayes as eb

LEVELS = np.array([0.5, 0.025, 0.975])
HALF, THIRD = Fraction(1, 2), Fraction(1, 3)
# Scales are rational, since mpmath takes no others.
FUNCTIONS = {
    "K law": (2, 0, [], [(1.5, 1), (2.25, 1)]),
    "beta prime": (1, 1, [(-1.5, 1)], [(2, 1)]),
    "Mittag-Leffler": (1, 1, [(0, 1)], [(0, 1), (0, HALF)]),
    "stable": (0, 1, [(0, 3 * HALF)], [(0, 1)]),
    "Krätzel": (2, 0, [], [(0, 1), (0.4, 2 * THIRD)]),
    "Weibull evidence": (1, 1, [(-9, 1)], [(1, HALF)]),
    "half-Cauchy evidence": (1, 2, [(-9, 1), (0.5, HALF)], [(0.5, HALF)]),
}
PEER_Z = [0.13, 0.7, 3.1, 8.0]
Z = np.append(PEER_Z, np.random.default_rng(0).permutation(np.geomspace(0.1, 10, 10**4 - len(PEER_Z))))

# Each prior with the logarithm of its kernel, for a float and for an array.
PRIORS = {
    "half-Cauchy": (eb.HalfCauchy(1), lambda t: -math.log1p(t * t), lambda t, log_t: -np.log1p(t * t)),
    "Weibull": (eb.Weibull(2, 2), lambda t: math.log(t) - t * t / 4, lambda t, log_t: log_t - t * t / 4),
}


def mpmath_foxh(m, n, a, b, points):
    a, b = ([(value, Fraction(scale).as_integer_ratio()) for value, scale in row] for row in (a, b))
    return [float(mpmath.re(mpmath.foxh([a[:n], a[n:]], [b[:m], b[m:]], z))) for z in points]


def one_by_one(function):
    return [function(z) for z in PEER_Z]


def foxh_cases():
    for name, (m, n, a, b) in FUNCTIONS.items():
        ours = partial(eb.special.foxh, m, n, *([(value, float(scale)) for value, scale in row] for row in (a, b)))
        theirs = partial(mpmath_foxh, m, n, a, b, PEER_Z)
        for group, work, target, size in (
            ("one H value", partial(one_by_one, ours), 10, len(PEER_Z)),
            ("1e4 values of one H", partial(ours, Z), 1000, len(Z)),
        ):
            yield Case(f"{group}, {name}", work, "`mpmath.foxh`", theirs, target, 1e-9, size, len(PEER_Z), group=group)


def five_numbers(fit):
    return tuple(fit.summary().as_dict().values())


def from_sample(prior, x):
    return five_numbers(eb.models.Pareto(1).fit(x, prior))


def from_statistics(prior, n, sum_log):
    return five_numbers(eb.models.Pareto(1).fit_statistics(n=n, sum_log=sum_log, prior=prior))


def quad_summary(log_prior, x):
    """On a range about the likelihood's peak, with the kernel in plain floats and scaled to 1 there."""
    n, sum_log = len(x), float(np.log(x).sum())
    peak = n / sum_log
    start, stop = peak * math.exp(-9 / math.sqrt(n)), peak * (1 + 9 / math.sqrt(n))

    def kernel(t):
        return math.exp(n * math.log(t / peak) - sum_log * (t - peak) + log_prior(t))

    def integral(function, end=stop):
        return integrate.quad(function, start, end, epsabs=0, epsrel=1e-9)[0]

    mass = integral(kernel)
    mean = integral(lambda t: t * kernel(t)) / mass
    sd = math.sqrt(integral(lambda t: (t - mean) ** 2 * kernel(t)) / mass)
    bracket = max(mean - 3 * sd, start), mean + 3 * sd
    return (
        mean,
        sd,
        *(optimize.brentq(lambda t, p=p: integral(kernel, t) / mass - p, *bracket, xtol=1e-10) for p in LEVELS),
    )


def grid_summary(log_prior, n, sum_log, chunk=32):
    """The trapezoid rule on 2,001 points of the log index, in chunks that stay in cache."""
    results, steps = np.empty((5, len(n))), np.linspace(-8, 6, 2001)
    for start in range(0, len(n), chunk):
        count, total = n[start : start + chunk, None], sum_log[start : start + chunk, None]
        log_t = np.log(count / total) + steps / np.sqrt(count)
        t = np.exp(log_t)
        log_density = (count + 1) * log_t - total * t + log_prior(t, log_t)
        density = np.exp(log_density - log_density[:, 1143:1144])
        cdf = np.cumsum(density, axis=1)
        mean = np.einsum("ij,ij->i", density, t) / cdf[:, -1]
        sd = np.sqrt(np.einsum("ij,ij,ij->i", density, t, t) / cdf[:, -1] - mean**2)
        quantiles = np.array([np.interp(LEVELS * row[-1], row, points) for row, points in zip(cdf, t, strict=True)])
        half_step = np.exp((steps[1] - steps[0]) / 2 / np.sqrt(count[:, 0]))
        results[:, start : start + chunk] = mean, sd, *quantiles.T * half_step
    return results


def cases():
    yield from foxh_cases()
    rng = np.random.default_rng(0)
    x, n = 1 + rng.pareto(1.7, 50), rng.integers(5, 200, 10**4) * 1.0
    sum_log = rng.standard_gamma(n) / rng.uniform(1, 3, len(n))
    for name, (prior, log_prior, log_priors) in PRIORS.items():
        ours, theirs = partial(from_sample, prior, x), partial(quad_summary, log_prior, x)
        yield Case(f"Pareto fit and summary, {name} prior", ours, "`quad` and `brentq`", theirs, 10)
        ours, theirs = (
            partial(from_statistics, prior, n, sum_log),
            partial(grid_summary, log_priors, n[:1024], sum_log[:1024]),
        )
        yield Case(f"the same for 1e4 groups, {name} prior", ours, "2,001-point grid", theirs, 5, 1e-4, len(n), 1024)
    for name, prior in [*((name, row[0]) for name, row in PRIORS.items()), ("stable", eb.PositiveStable(0.7, 1))]:
        large, small = (partial(from_statistics, prior, count, count / 1.7) for count in (1e6, 10))
        yield Case(f"n = 1e6 from statistics, {name} prior", large, "ourselves at n = 10", small, 0.5, None)
