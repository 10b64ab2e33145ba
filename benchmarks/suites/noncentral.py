"""Posteriors from χ² and F statistics.

Every row has its own simulated degrees of freedom, so nothing is shared across a batch.
"""

from functools import partial

import numpy as np
from harness import Case
from scipy import special, stats

import exactbayes as eb

LEVELS = np.array([0.5, 0.025, 0.975])
SHAPE = 1.7


def simulate(test, nc, size, seed=0):
    """Degrees of freedom and statistics, with noncentralities within half of `nc`."""
    rng = np.random.default_rng(seed)
    df1, df2, nc = rng.integers(1, 11, size) * 1.0, rng.integers(20, 500, size) * 1.0, nc * rng.uniform(0.5, 1.5, size)
    if test == "χ²":
        df1 += rng.random(size)  # Ten whole df would be ten shared designs, which we interpolate.
        return (df1,), rng.noncentral_chisquare(df1, nc)
    return (df1, df2), rng.noncentral_f(df1, df2, nc)


def model(design):
    return (eb.models.NoncentralChiSquare if len(design) == 1 else eb.models.NoncentralF)(*design)


def moments(design, x, rate):
    posterior = model(design).fit(x, eb.Gamma(SHAPE, rate)).posterior
    return posterior.mean(), posterior.std()


def five_numbers(fit):
    return tuple(fit.summary().as_dict().values())


def summary(design, x, rate):
    return five_numbers(model(design).fit(x, eb.Gamma(SHAPE, rate)))


def mixing_series(design, x, rate):
    """The extra upper parameters, the lower parameter and the argument of equations (3.7) and (3.10)."""
    if len(design) == 1:
        return (), design[0] / 2, x / 2 / (1 + 2 * rate)
    df1, df2 = design
    return ((df1 + df2) / 2,), df1 / 2, df1 * x / (df1 * x + df2) / (1 + 2 * rate)


def scipy_moments(design, x, rate):
    """E nc^r is a ratio of 1F1 or 2F1 with the prior's shape raised by r."""
    extra, lower, z = mixing_series(design, x, rate)
    function = special.hyp2f1 if extra else special.hyp1f1
    zeroth, first, second = (function(SHAPE + r, *extra, lower, z) for r in range(3))
    mean = SHAPE * first / zeroth / (rate + 0.5)
    return mean, np.sqrt(SHAPE * (SHAPE + 1) * second / zeroth / (rate + 0.5) ** 2 - mean**2)


def numpy_mixture(design, x, rate):
    """Weights by their ratios, then Newton's method on the mixture's CDF from a matching gamma's quantiles."""
    extra, lower, z = mixing_series([part[:, None] for part in design], x[:, None], rate)
    k = np.arange(400)
    ratios = z * (SHAPE + k) * np.prod([part + k for part in extra], axis=0) / ((lower + k) * (k + 1))
    weights = np.cumprod(np.hstack([np.ones((len(x), 1)), ratios[:, :-1]]), axis=1)
    weights /= weights.sum(axis=1, keepdims=True)
    # No more terms than nine digits need.
    k = k[weights.max(axis=0) > 1e-12]
    weights = weights[:, k]
    shapes, mean = SHAPE + k, weights @ (SHAPE + k)
    variance = mean + weights @ shapes**2 - mean**2
    y = special.gammaincinv(mean**2 / variance, LEVELS[:, None]) * variance / mean
    for _ in range(20):
        cdf = (weights * special.gammainc(shapes, y[..., None])).sum(axis=-1)
        slope = (weights * np.exp(shapes * np.log(y)[..., None] - y[..., None] - special.gammaln(shapes))).sum(axis=-1)
        step = (LEVELS[:, None] - cdf) / slope
        y *= np.exp(step)
        if np.abs(step).max() < 1e-5:
            break
    return np.array([mean, np.sqrt(variance), *y]) / (rate + 0.5)


def default_prior_summary(df1, df2, f):
    prior = eb.BetaPrime(df1 / 2, 0.5, 0.25 / (df1 + 1))
    return five_numbers(eb.models.NoncentralF(df1, df2).per_observation(df1 + df2 + 1).fit(f, prior))


def grid_summary(df1, df2, f):
    """The trapezoid rule on 2,001 points of √f², where the default prior has no pole."""
    df1, df2, f = (np.atleast_1d(part)[:, None] for part in (df1, df2, f))
    n = df1 + df2 + 1
    root = np.linspace(0, 1, 2001) * (np.sqrt(df1 * f) * (1 + 6 / np.sqrt(df2)) + 7) / np.sqrt(n)
    effect = root**2
    prior = root ** (df1 - 1) * (effect + 0.25 / (df1 + 1)) ** (-(df1 + 1) / 2)
    density = prior * stats.ncf.pdf(f, df1, df2, np.maximum(n * effect, 1e-12))
    cdf = np.cumsum(density, axis=1) - density / 2 - density[:, :1] / 2
    mean = (density * effect).sum(axis=1) / cdf[:, -1]
    sd = np.sqrt((density * effect**2).sum(axis=1) / cdf[:, -1] - mean**2)
    quantiles = np.array([np.interp(LEVELS * row[-1], row, points) for row, points in zip(cdf, root, strict=True)])
    return np.array([mean, sd, *quantiles.T**2])


def head(design, x, count):
    return [part[:count] for part in design], x[:count]


def cases():
    for test in ("χ²", "F"):
        for nc, target in ((20, 2), (400, 10)):
            rows, rate = simulate(test, nc, 10**6), 1 / nc
            ours, theirs = partial(moments, *rows, rate), partial(scipy_moments, *head(*rows, 10**5), rate)
            work = f"mean and sd, 1e6 {test} rows, gamma prior, nc near {nc}"
            yield Case(work, ours, "SciPy's closed form", theirs, target, size=10**6, peer_size=10**5)
        rows = simulate(test, 20, 10**6)
        ours, theirs = partial(summary, *rows, 0.05), partial(numpy_mixture, *head(*rows, 2000), 0.05)
        work = f"summary, 1e6 {test} rows, gamma prior, nc near 20"
        yield Case(work, ours, "the mixture in NumPy", theirs, 50, size=10**6, peer_size=2000)

    (df1, df2), f = simulate("F", 15, 10**4)
    ours, theirs = partial(default_prior_summary, df1, df2, f), partial(grid_summary, df1[:300], df2[:300], f[:300])
    grid = "2,001-point grid on `ncf.pdf`"
    yield Case("summary, 1e4 F rows, default prior", ours, grid, theirs, 20, 2e-3, size=10**4, peer_size=300)

    def one_by_one(function):
        rows = list(zip(df1[:20].tolist(), df2[:20].tolist(), f[:20].tolist(), strict=True))
        return lambda: np.array([np.ravel(function(*row)) for row in rows]).T

    ours, theirs = one_by_one(default_prior_summary), one_by_one(grid_summary)
    yield Case("one scalar F summary, default prior", ours, grid, theirs, 5, 2e-3, size=20)
    ours = one_by_one(lambda df1, df2, f: summary((df1, df2), f, 0.05))
    yield Case("one scalar F summary, gamma prior", ours, grid, theirs, 5, None, size=20)

    for size in (1, 10**4):
        designs = {"χ²": (df1,), "F": (df1, df2)} if size > 1 else {"χ²": (4.0,), "F": (4.0, 92.0)}
        routes = {f"{test}, gamma prior": partial(summary, design, rate=0.05) for test, design in designs.items()}
        routes["F, default prior"] = partial(default_prior_summary, *designs["F"])
        for name, route in routes.items():
            work = f"statistic 1e5, {'scalar' if size == 1 else 'batch'} summary, {name}"
            yield Case(work, partial(route, 1e5), "ourselves at 10", partial(route, 10.0), 0.2, None, size=size)
