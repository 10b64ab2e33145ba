"""Replication forecasts for a simulated table of published results, each with its own design."""

from functools import partial

import numpy as np
from harness import Case
from scipy import optimize, special, stats

import exactbayes as eb

ROWS = 100
GRID = 2001
ALPHA, TAU, P_NULL = 0.05, 0.08, 0.5


def simulate(size, seed=0):
    """Rows of df1, df2, F, and the replication's df2 and F. The mix of tests is about that of psychology journals."""
    rng = np.random.default_rng(seed)
    df1 = rng.choice([1, 2, 3], size, p=[0.8, 0.12, 0.08])
    df2 = np.round(rng.lognormal(np.log(45), 0.7, size)) + 5
    new_df2 = np.round(df2 * rng.lognormal(0.4, 0.5, size))
    f2 = (rng.random(size) < 0.6) * rng.lognormal(np.log(0.35), 0.6, size) ** 2
    law = stats.ncf(df1, df2, f2 * (df1 + df2 + 1) + 1e-9)
    original = law.isf(rng.random(size) * law.sf(stats.f.isf(ALPHA, df1, df2)))
    replication = rng.noncentral_f(df1, new_df2, f2 * (df1 + new_df2 + 1))
    return np.column_stack([df1, df2, original.round(2), new_df2, replication.round(4) + 1e-4])


def typed(df1, df2, f, row):
    return f"t({df2:g}) = {f**0.5:.17g}" if df1 == 1 and row % 3 == 0 else f"F({df1:g}, {df2:g}) = {f:.17g}"


def forecast(originals, replications):
    result = eb.replicate(originals, observed=replications, direction="same")
    # Intervals are compared by their width, since one end may be near zero.
    ends = [
        np.where(result.new_test == "F", np.sign(end) * np.abs(end) ** 0.5, end) for end in (result.lower, result.upper)
    ]
    return result.p_significant, ends[1] - ends[0], result.observed_quantile


def f_tail(x, df1, df2, nc):
    return 1 - np.nan_to_num(special.ncfdtr(df1, df2, nc, x))


def grid_forecast(df1, df2, f, new_df2, new_f):
    """The same model by Simpson's rule on the effect f, with the point null as one more node."""
    n, new_n = df1 + df2 + 1, df1 + new_df2 + 1
    k, new_k = 1 + n * TAU**2 / df1, 1 + new_n * TAU**2 / df1
    seen, se = np.sqrt(df1 * f / n), np.sqrt(k / n + df1 * f / (2 * n * df2))
    effect = np.append(np.linspace(-8 * se if df1 == 1 else 0, seen + 8 * se, GRID), 0.0)
    weights = np.append(np.r_[1, np.tile([4, 2], GRID // 2)[:-1], 1] * (effect[1] - effect[0]) / 3, 0.0)
    scale = np.sqrt(0.25 / (df1 + 1))
    weights *= np.abs(effect / scale) ** (df1 - 1) * (1 + (effect / scale) ** 2) ** (-(df1 + 1) / 2)
    weights *= (1 - P_NULL) * (1 if df1 == 1 else 2) / (scale * special.beta(df1 / 2, 0.5))
    weights[-1] = P_NULL
    weights /= f_tail(special.fdtri(df1, df2, 1 - ALPHA) / k, df1, df2, n * effect**2 / k)
    if df1 == 1:
        weights *= np.nan_to_num(stats.nct.pdf(np.sqrt(f / k), df2, effect * np.sqrt(n / k)))
    else:
        weights *= stats.ncf.pdf(f / k, df1, df2, n * effect**2 / k + 1e-30)
    weights /= weights.sum()
    nc = effect * np.sqrt(new_n / new_k)

    def cdf(root):
        """At a signed root of F. SciPy gives NaN in some far tails."""
        if df1 > 1:
            return weights @ (1 - f_tail(root**2 / new_k, df1, new_df2, nc**2))
        values = special.nctdtr(new_df2, nc, root / np.sqrt(new_k))
        return weights @ np.where(np.isnan(values), root > nc, values)

    def quantile(p):
        """Secant steps on the probit of the CDF, which is nearly straight, from a normal approximation."""
        centres = nc if df1 == 1 else np.sqrt((nc**2 + df1) / df1)
        mean, z = weights @ centres, special.ndtri(p)
        sd = np.sqrt(weights @ (centres - mean) ** 2 + 1 / df1 + mean**2 / (2 * new_df2))
        start = (mean + z * sd if df1 == 1 else max(mean + z * sd, 0.25)) * np.sqrt(new_k)
        return optimize.newton(lambda x: special.ndtri(cdf(x)) - z, start, x1=1.05 * start, tol=1e-6)

    lower, upper = quantile(0.025), quantile(0.975)
    lower = lower if df1 == 1 else abs(lower)
    return 1 - cdf(np.sqrt(special.fdtri(df1, new_df2, 1 - ALPHA))), upper - lower, cdf(np.sqrt(new_f))


def cases():
    table = simulate(ROWS)
    originals = [typed(df1, df2, f, row) for row, (df1, df2, f, _, _) in enumerate(table)]
    replications = [typed(df1, df2, f, row) for row, (df1, _, _, df2, f) in enumerate(table)]
    yield Case(
        f"forecast and score {ROWS} replications, from typed text",
        partial(forecast, originals, replications),
        f"SciPy grid of {GRID:,} points",
        lambda: np.transpose([grid_forecast(*row) for row in table]),
        target=20,
        rtol=1e-6,
        size=ROWS,
    )
    one = partial(eb.replicate, "t(23) = 3.55", n=24)
    yield Case(
        "search for a sample size, and forecast at it",
        lambda: one(target=0.7).p_significant,
        "one forecast of ours",
        lambda: one(new_n=60).p_significant,
        target=1 / 10,
        rtol=None,
    )
