"""All the tables here are simulated."""

import pickle
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib.figure import Figure
from scipy import integrate, optimize, stats

import exactbayes as eb
from exactbayes.numerics.proportions import best_proportions
from exactbayes.workflows.shrinkage.designs import Design
from exactbayes.workflows.shrinkage.digest import Digest

EFFECTS = {
    "gamma": lambda rng, size: rng.gamma(2, 5, size),
    "lognormal": lambda rng, size: rng.lognormal(2, 1.2, size),
    "normal": lambda rng, size: rng.normal(0, 3, size) ** 2,
    "one size": lambda rng, size: np.full(size, 12.0),
}
TESTS = {
    "chi2": ({"df": 3}, lambda rng, nc: rng.noncentral_chisquare(3, nc)),
    "F": ({"df": 2, "df2": 17}, lambda rng, nc: rng.noncentral_f(2, 17, nc)),
    "t": ({"test": "t", "df": 9}, lambda rng, nc: stats.nct.rvs(9, signed(rng, nc), random_state=rng)),
    "z": ({"test": "z"}, lambda rng, nc: rng.normal(signed(rng, nc))),
}
COLUMNS = ("mean", "sd", "lower", "upper", "p_null", "q_value")


def signed(rng, nc):
    return np.sqrt(nc) * rng.choice([-1, 1], len(nc))


def noncentralities(rng, size, null_share=0.9, effects="gamma"):
    return np.where(rng.random(size) < null_share, 0.0, EFFECTS[effects](rng, size))


def simulated(test, size, seed=0):
    rng = np.random.default_rng(seed)
    options, draw = TESTS[test]
    return draw(rng, noncentralities(rng, size)), options


def numbers(result, rows=slice(None)):
    return np.array([result.columns[name][rows] for name in result.columns if name != "status"])


def by_scipy(test, x, result):
    """One row's columns from SciPy's laws and quadrature, given the prior and the inflation alone."""
    is_signed, inflation = test in "tz", result.inflation
    unit = np.sqrt(inflation) if is_signed else inflation
    law = {
        "chi2": lambda nc: stats.ncx2(3, nc),
        "F": lambda nc: stats.ncf(2, 17, nc) if np.any(nc) else stats.f(2, 17),
        "t": lambda nc: stats.nct(9, nc),
        "z": stats.norm,
    }[test]
    gammas, weights = result.prior.slab.component.parameters, result.prior.slab.mixing.parameters["weights"]
    slab = stats.gamma(gammas["shapes"], scale=1 / np.array(gammas["rates"]))
    nodes, node_weights = np.polynomial.legendre.leggauss(400)

    def mass(function, start, stop):
        """Over the real effects, in the variable r = ±√nc."""
        r = (start + stop + (stop - start) * nodes) / 2
        density = slab.pdf(r[:, None] ** 2) @ weights * np.abs(r) * (1 if is_signed else 2)
        nc = r if is_signed else r * r
        return (1 - result.prior.p_null) * (stop - start) / 2 * node_weights @ (density * function(nc))

    def likelihood(nc):
        if test == "t":  # SciPy's density overflows far from its bulk.

            def given(s):
                return s * stats.norm.pdf(x / unit * s - nc / unit) * 3 * stats.chi.pdf(3 * s, 9)

            return integrate.fixed_quad(lambda s: given(s[:, None]).T, 0, 5, n=200)[0].squeeze()
        return law(nc / unit).pdf(x / unit)

    def between(function, stop=40.0):
        return sum(mass(function, a, min(b, stop)) for a, b in [(-40, 0), (0, 40)][not is_signed :] if a < stop)

    null = result.prior.p_null * likelihood(np.array(0.0))
    total = null + between(likelihood)
    mean = between(lambda nc: nc * likelihood(nc)) / total
    variance = (null * mean**2 + between(lambda nc: (nc - mean) ** 2 * likelihood(nc))) / total
    negative = between(likelihood, 0.0) / total

    def quantile(p):
        if negative <= p <= negative + null / total:
            return 0.0
        r = optimize.brentq(lambda r: (between(likelihood, r) + null * (r > 0)) / total - p, -39, 39, xtol=1e-13)
        return r if is_signed else r * r

    def beyond(nc):
        squared = {"t": lambda: stats.ncf(1, 9, (nc / unit) ** 2), "z": lambda: stats.ncx2(1, (nc / unit) ** 2)}
        return squared[test]().sf((x / unit) ** 2) if is_signed else law(nc / unit).sf(x / unit)

    null_tail = result.prior.p_null * law(0.0).sf(abs(x) / unit) * (1 + is_signed)
    q_value = null_tail / (null_tail + (1 - result.prior.p_null) - between(lambda nc: 1 - beyond(nc)))
    lfsr = null / total + (negative if x > 0 else mass(likelihood, 0, 40) / total)
    return [mean, np.sqrt(variance), quantile(0.025), quantile(0.975), null / total, q_value, *[lfsr] * is_signed]


@pytest.mark.parametrize("test", TESTS)
def test_rows_are_exact_for_the_learned_prior(test):
    x, options = simulated(test, 2500)
    result = eb.shrink(x, **options, inflation=1.1)
    for row in np.argsort(np.abs(x))[[1000, 2400, 2480, 2499]]:
        np.testing.assert_allclose(numbers(result, row), by_scipy(test, x[row], result), rtol=1e-9)


def test_the_prior_gives_the_same_posterior_through_a_model():
    x, options = simulated("chi2", 300)
    result = eb.shrink(x, **options, inflation=1)
    posterior = eb.models.NoncentralChiSquare(3).fit(x, result.prior).posterior
    expected = posterior.mean(), posterior.std(), *posterior.interval(0.95), posterior.p_null
    np.testing.assert_allclose(numbers(result)[:5], expected, rtol=1e-9)


def false_discovery_shares(size, null_share, effects, factor, tables, **options):
    """For each table, the share of nulls among the rows with q ≤ 0.1, and the share of real effects found."""
    shares = []
    for seed in range(tables):
        rng = np.random.default_rng([seed, size])
        nc = noncentralities(rng, size, null_share, effects)
        found = eb.shrink(factor * rng.noncentral_chisquare(1, nc), df=1, **options).q_value <= 0.1
        shares.append([(found & (nc == 0)).sum() / max(found.sum(), 1), found[nc > 0].mean() if nc.any() else 0])
    return np.array(shares).T


@pytest.mark.parametrize(
    ("size", "null_share", "effects", "inflation", "tables"),
    [
        (40_000, 0.9, "gamma", 1.0, 4),
        (40_000, 0.9, "gamma", 1.1, 4),
        (40_000, 0.9, "lognormal", 1.0, 4),
        (40_000, 0.99, "normal", 1.1, 4),
        (5000, 0.6, "one size", 1.1, 4),
        (60, 0.8, "gamma", 1.1, 16),
        (200, 1.0, "gamma", 1.1, 16),
    ],
)
def test_the_false_discovery_rate_is_kept(size, null_share, effects, inflation, tables):
    false, found = false_discovery_shares(size, null_share, effects, inflation, tables)
    assert false.mean() <= 0.1 + 2 * false.std(ddof=1) / np.sqrt(tables)
    assert found.mean() > 0.15 or null_share == 1


def test_ignoring_inflation_would_break_it():
    assert false_discovery_shares(40_000, 0.99, "gamma", 1.1, 3, inflation=1)[0].mean() > 0.13


def test_it_recovers_a_known_prior():
    rng = np.random.default_rng(1)
    nc = noncentralities(rng, 200_000, 0.95)
    x = 1.1 * rng.noncentral_chisquare(1, nc / 1.1)
    result = eb.shrink(x, df=1)
    oracle = eb.shrink(x, df=1, inflation=1.1, prior=eb.SpikeAndSlab(0.95, eb.Gamma(2, 0.2)))
    assert 1.09 < result.inflation < 1.13
    assert 0.95 < result.prior.p_null < 0.965
    assert result.lambda_gc == pytest.approx(np.median(x) / stats.chi2.median(1), rel=1e-3)
    assert np.mean((result.mean - nc) ** 2) < 1.02 * np.mean((oracle.mean - nc) ** 2)
    assert np.mean((result.lower <= nc) & (nc <= result.upper)) > 0.95
    assert np.mean(oracle.p_null[oracle.q_value <= 0.05]) == pytest.approx(0.05, abs=0.003)


def test_signs_are_wrong_no_more_often_than_the_lfsr_says():
    rng = np.random.default_rng(4)
    nc = signed(rng, noncentralities(rng, 50_000, 0.7, "normal"))
    result = eb.shrink(rng.normal(nc), test="z")
    called = result.lfsr < 0.2
    assert called.sum() > 4000
    assert np.mean((result.mean * nc <= 0)[called]) < result.lfsr[called].mean()


def test_a_given_slab_gets_its_null_share():
    x, options = simulated("chi2", 1500)
    result = eb.shrink(x, **options, prior="LogNormal(2, 0.8)", inflation=1)
    assert result.prior.slab.parameters == {"mu": 2, "sigma": 0.8}
    assert result.prior.p_null == pytest.approx(0.9, abs=0.03)


def test_estimates_are_z_statistics_in_their_own_units():
    z, _ = simulated("z", 300)
    se = np.geomspace(1e-4, 1e3, 300)
    plain, frame = eb.shrink(z, test="z"), eb.shrink(pl.DataFrame({"b": -z * se, "s": se}), column="b", se_column="s")
    expected = [-plain.mean * se, plain.sd * se, -plain.upper * se, -plain.lower * se, plain.p_null, plain.lfsr]
    np.testing.assert_allclose(
        frame["mean", "sd", "lower", "upper", "p_null", "lfsr"].to_numpy().T, expected, rtol=1e-9
    )


@pytest.mark.parametrize("df2", [[5, 40, 41.5], np.arange(3000, 4000)], ids=["curves", "surface"])
def test_interpolated_rows_of_mixed_designs_match_exact_ones(df2):
    rng = np.random.default_rng(2)
    df2 = rng.choice(df2, 17_000 if len(df2) > 3 else 6500)
    table = pl.DataFrame({"statistic": rng.noncentral_f(2, df2, noncentralities(rng, len(df2))), "n": df2})
    learned = eb.learn_prior(table, df=2, df2_column="n", inflation=1)
    assert learned.solver.curves or learned.solver.surfaces
    table = table.sort("statistic")[np.r_[0:6000:100, -150:0]]
    posterior = eb.models.NoncentralF(2, table["n"]).fit(table["statistic"], learned.prior).posterior
    expected = posterior.mean(), posterior.std(), *posterior.interval(0.95), posterior.p_null
    np.testing.assert_allclose(learned.shrink(table)[COLUMNS[:5]].to_numpy().T, expected, rtol=1e-9)


def test_extreme_statistics():
    x = np.append([0, 1e5, 1e12], simulated("z", 200)[0] ** 2)
    squared, rooted = eb.shrink(x, df=1, inflation=1), eb.shrink(-np.sqrt(x), test="z", inflation=1)
    np.testing.assert_allclose(squared.mean, rooted.mean**2 + rooted.sd**2, rtol=1e-9)
    np.testing.assert_allclose(squared.p_null, rooted.p_null, rtol=1e-9)
    np.testing.assert_allclose([squared.mean[1:3], squared.sd[1:3]], [x[1:3], 2 * np.sqrt(x[1:3])], rtol=1e-3)
    assert squared.q_value[1] == rooted.lfsr[1] == 0


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_bad_rows_keep_their_place_and_change_nothing(kind):
    cells = {"statistic": ["3.5", None, "x", "-1", "1e300", "4", "20"], "df": [1, 1, 1, 1, 1, 0, 2], "sd": [7] * 7}
    frame = eb.shrink(kind(cells), df_column="df")
    assert type(frame) is type(kind(cells))
    frame = frame.collect() if kind is pl.LazyFrame else pl.DataFrame(frame)
    reasons = ["ok", "is empty", "not a number", "is negative", "above the limit", "df must be at least", "ok"]
    assert all(reason in status for reason, status in zip(reasons, frame["status"], strict=True))
    assert frame["sd_input"].to_list() == [7] * 7
    assert frame["mean"].drop_nulls().to_list() == eb.shrink([3.5, 20], df=[1, 2]).mean.tolist()


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ([1, 2], {}, "Say what the statistics are"),
        ([1, 2], {"test": "t"}, "need --df"),
        ([1, 2], {"test": "z", "df": 3}, "take no --df"),
        ([1, 2], {"test": "wald"}, "chi2, F, t or z"),
        ([1, 2], {"df": -1}, "df must be at least"),
        ([1, 2], {"df": [1, 2, 3]}, "one for each row"),
        ([1, 2], {"df_column": "df"}, "column of a table"),
        ([1, 2], {"df": 1, "inflation": "some"}, "auto or a number"),
        ([1, 2], {"df": 1, "level": 95}, "level"),
        ([1, 2], {"df": 1, "prior": eb.Normal(0, 1)}, "nc"),
        ([1, 2], {"df": 1, "prior": eb.Improper()}, "proper"),
        ([1, -2, -1, -3, 2], {"df": 20}, "--test t"),
        ([np.nan, np.inf], {"df": 1}, "No row has a result"),
        ([], {"df": 1}, "one or more"),
        ("missing.csv", {"df": 1}, "no file"),
    ],
)
def test_refusals(source, options, message):
    with pytest.raises(eb.DomainError, match=message):
        eb.shrink(source, **options)


def test_digests_add_up_in_any_order():
    rng = np.random.default_rng(3)
    design, roots = Design(rng.integers(1, 4, 900) * 1.0, rng.choice([7, 9.3, 5000], 900)), rng.exponential(3, 900)
    parts = [
        Digest.of(design.take(rows), roots[rows], Counter()) for rows in np.split(rng.permutation(900), [0, 5, 400])
    ]
    assert sum(parts, Digest()) == Digest.of(design, roots, Counter())


def test_the_weights_meet_the_conditions_for_a_maximum():
    x = np.linspace(-3, 40, 200)[:, None]
    counts = np.round(1e8 * stats.norm.pdf(x[:, 0]) + 1e4 * stats.norm.pdf(x[:, 0], 5, 2)) + (x[:, 0] == 40)
    densities = stats.norm.pdf(x, np.linspace(0, 40, 61), 1)[counts > 0]
    weights, counts = best_proportions(np.log(densities + 1e-300), counts[counts > 0]), counts[counts > 0]
    shares = densities / (densities @ weights)[:, None] - 1
    slopes, curvatures = counts @ shares, counts @ shares**2
    # What the log likelihood would gain by the best move towards, or away from, any one component.
    assert np.max((slopes**2 / curvatures / 2)[(slopes > 0) | (weights > 0)]) < 1e-4
    assert 3 <= np.count_nonzero(weights) < 30


def test_the_result_in_words_and_as_a_plot():
    x, options = simulated("F", 3000)
    result = pickle.loads(pickle.dumps(eb.shrink(x, **options)))
    assert f"{result.inflation:.3f} (estimated), beside λ_GC = {result.lambda_gc:.3f}" in " ".join(str(result).split())
    assert f"{np.sum(result.q_value <= 0.05)} at 5%" in str(result)
    ax = result.plot(Figure().subplots())
    fitted, null = (line.get_ydata().sum() for line in ax.lines)
    assert fitted == pytest.approx(ax.patches[0].get_data().values.sum(), rel=0.002)
    assert null / 3000 == pytest.approx(result.prior.p_null, rel=1e-3)
