"""Forecasts against a plain SciPy grid, against simulation from the model, and against themselves in other forms."""

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import stats

import exactbayes as eb
from exactbayes.report.page import page_of

TAU = 0.08
FORECAST = ("p_significant", "p_null", "observed_quantile", "log_bf_replication")


def grid(start, stop):
    nodes, weights = np.polynomial.legendre.leggauss(300)
    return start + (stop - start) * (nodes + 1) / 2, weights * (stop - start) / 2


def signed_law(f, df, n):
    stretch = np.sqrt(1 + n * TAU**2)
    return stats.nct(df, f * np.sqrt(n) / stretch, scale=stretch)


def unsigned_law(f, df, n):
    stretch = 1 + n * TAU**2 / 3
    return stats.ncf(3, df, n * f**2 / stretch + 1e-300, scale=stretch)


def test_a_t_against_a_grid():
    f, weights = grid(-2.6, 2.6)
    f, weights = np.append(f, 0), np.append(weights * stats.cauchy.pdf(f, 0, 0.5**0.5), 1)
    old, new, critical = signed_law(f, 23, 24), signed_law(f, 59, 60), stats.t.isf(0.025, 23)
    weights *= old.pdf(-3.55) / (old.sf(critical) + old.sf(critical)[[*range(299, -1, -1), 300]])
    weights /= weights.sum()

    def cdf(t):
        return weights @ signed_law(-f, 59, 60).sf(-t)

    result = eb.replicate("t(23) = −3.55", n=24, observed="t(59) = −1.5")
    factor = weights[:-1] @ new.pdf(-1.5)[:-1] / (1 - weights[-1]) / new.pdf(-1.5)[-1]
    expected = [cdf(stats.t.ppf(0.025, 59)), weights[-1], cdf(-1.5), np.log(factor)]
    assert [result.columns[name][0] for name in FORECAST] == pytest.approx(expected, rel=1e-8)
    assert [cdf(result.lower), cdf(result.upper)] == pytest.approx([0.025, 0.975], rel=1e-8)
    assert result.effect_lower == pytest.approx(result.lower / 60**0.5)
    assert result.p_face_value == pytest.approx(stats.nct.sf(stats.t.isf(0.025, 59), 59, 3.55 * 2.5**0.5), rel=1e-9)
    assert (result.new_n, result.observed_significant) == (60, 0)


def test_an_f_of_repeated_measures_against_a_grid():
    f, weights = grid(0, 1.8)
    f, weights = np.append(f, 0), np.append(weights * 2 * f * stats.betaprime.pdf(f**2, 1.5, 0.5, scale=1 / 16), 1)
    old = unsigned_law(f, 60, 64)
    weights *= old.pdf(5) / old.sf(stats.f.isf(0.05, 3, 60))
    weights /= weights.sum()
    # Twice the participants give twice the N.
    new, result = unsigned_law(f, 124, 128), eb.replicate("F(3, 60) = 5", n=21, new_n=42, alpha=0.01)
    assert result.p_significant == pytest.approx(weights @ new.sf(stats.f.isf(0.01, 3, 124)), rel=1e-8)
    assert weights @ new.sf(result.upper) == pytest.approx(0.025, rel=1e-8)
    assert result.effect_upper == pytest.approx(3 * result.upper / (3 * result.upper + 124))


def simulated_pairs(df1, size, rng):
    """The average effect is drawn once, and the original again, heterogeneity included, until it is significant."""
    df2, new_df2 = rng.integers(10, 120, size), rng.integers(10, 300, size)
    average = stats.betaprime(df1 / 2, 0.5, scale=0.25 / (df1 + 1)).rvs(size, random_state=rng) ** 0.5
    average *= (rng.random(size) < 0.5) * rng.choice([-1, 1], size)

    def study(df2):
        effects = average[:, None] * np.eye(df1)[0] + rng.normal(0, TAU / df1**0.5, (size, df1))
        numerator = rng.normal(effects * np.sqrt(df1 + df2 + 1)[:, None])
        f = (numerator**2).mean(axis=1) / (rng.chisquare(df2) / df2)
        return np.copysign(f, numerator[:, 0])

    def typed(values, df2):
        if df1 == 1:
            return [f"t({df}) = {np.copysign(abs(f) ** 0.5, f):.6f}" for f, df in zip(values, df2, strict=True)]
        return [f"F({df1}, {df}) = {abs(f):.6f}" for f, df in zip(values, df2, strict=True)]

    original = study(df2)
    while (unpublished := np.abs(original) < stats.f.isf(0.05, df1, df2)).any():
        original = np.where(unpublished, study(df2), original)
    return typed(original, df2), typed(study(new_df2), new_df2)


@pytest.mark.parametrize("df1", [1, 3])
def test_forecasts_from_the_model_itself_are_calibrated(df1):
    originals, replications = simulated_pairs(df1, 3000, np.random.default_rng(df1))
    result = eb.replicate(originals, observed=replications)
    p, success = result.p_significant, result.observed_significant
    for rows in np.array_split(np.argsort(p), 5):
        assert abs((success - p)[rows].sum()) < 3.3 * np.sqrt((p * (1 - p))[rows].sum())
    assert stats.kstest(result.observed_quantile, "uniform").pvalue > 0.01
    inside = (result.lower <= result.observed_value) & (result.observed_value <= result.upper)
    scores = result.scores()
    assert scores.coverage == inside.mean() == pytest.approx(0.95, abs=3.3 * (0.05 * 0.95 / 3000) ** 0.5)
    assert scores.brier == pytest.approx(np.mean((p - success) ** 2))
    assert scores.face_value_predicted > scores.observed + 0.2


@pytest.mark.parametrize("form", ["t(20) = {}", "t(20) = -{}", "F(3, 40) = {}", "χ²(1, N = 90) = {}"])
def test_a_stronger_original_never_gets_a_lower_forecast(form):
    p = eb.replicate([form.format(x) for x in np.geomspace(0.01, 60, 300)], new_n=50).p_significant
    assert (np.diff(p) > -1e-10).all()
    assert np.diff(p).max() < 0.06


def test_one_result_written_as_different_tests():
    r, new_r = 3 / (9 + 40) ** 0.5, 1 / (1 + 80) ** 0.5
    t = eb.replicate("t(40) = 3", observed="t(80) = -1")
    others = eb.replicate(
        ["F(1, 40) = 9", f"R²(1, 40) = {r * r!r}", "t(40) = 3", "t(40) = -3"],
        observed=["F(1, 80) = 1", "t(80) = 1", f"r(80) = {new_r!r}", "t(80) = -1"],
        direction="opposite",
    )
    for name in ("p_significant", "p_null", "log_bf_replication"):
        assert_allclose(others.columns[name], t.columns[name][0], rtol=1e-9)
    assert_allclose(others.observed_quantile, [t.observed_quantile] * 3 + [1 - t.observed_quantile], rtol=1e-9)
    assert_allclose(others.lower, [-(t.lower**2), t.lower, t.lower / np.hypot(t.lower, 80**0.5), -t.upper], rtol=1e-9)
    z = eb.replicate(["z = 3, n = 60", "χ²(1, N = 60) = 9"], new_n=200).p_significant
    assert z[0] == pytest.approx(z[1], rel=1e-9)


def test_a_prior_describes_the_same_effect_as_in_effect():
    cases = [("t(40) = 3", "Normal(0, 0.6)"), ("F(1, 40) = 9", "Gamma(0.5, 1 / 0.18)")]
    by_d, by_f2 = (eb.replicate(text, prior=prior).p_significant for text, prior in cases)
    assert by_d == pytest.approx(by_f2, rel=1e-9)


def test_a_flat_prior_alone_has_a_closed_form():
    result = eb.replicate("z = 2.8", n=50, prior="Improper()", preregistered=True, null_probability=0, heterogeneity=0)
    assert result.p_significant == pytest.approx(stats.norm.sf(stats.norm.isf(0.025), 2.8, 2**0.5), rel=1e-9)


@pytest.mark.parametrize("heterogeneity", [0, TAU])
def test_the_required_size_is_the_smallest_and_the_ceiling_is_the_limit(heterogeneity):
    texts, options = (
        ["t(23) = 4.5", "F(2, 92) = 10", "r(40) = -.6"],
        {"n": [24, 48, 42], "heterogeneity": heterogeneity},
    )
    result = eb.replicate(texts, target=0.7, **options)
    assert (result.p_significant >= 0.7).all()
    assert (eb.replicate(texts, new_n=result.n_required - 1, **options).p_significant < 0.7).all()
    assert_allclose(eb.replicate(texts, new_n=10**12, **options).p_significant, result.ceiling, rtol=1e-4)


def test_an_unreachable_target_gives_the_ceiling():
    result = eb.replicate("t(23) = 2.2", n=24, target=0.8)
    assert np.isnan(result.n_required)
    assert result.new_n == 24
    assert f"is {result.ceiling:.0%}" in " ".join(str(result).split())


def test_pooled_studies_are_updates_with_their_own_designs():
    t = eb.models.NoncentralT
    first = t(23).per_observation(24).heterogeneous(TAU)
    fit = first.selected(0.05).fit(3.55, eb.SpikeAndSlab(0.5, eb.Cauchy(0, 0.5**0.5)))
    fit = fit.update(-0.4, t(78).per_observation(20).heterogeneous(2 * TAU))
    result = eb.replicate(["t(23) = 3.55", "t(78) = -0.4"], n=[24, 80], preregistered=[False, True], pool=True)
    assert result.p_null == pytest.approx(fit.posterior.p_null, rel=1e-9)
    assert result.p_significant == pytest.approx(fit.predictive(first).sf(first.critical_value()), rel=1e-9)


def test_sensitivity_equals_forecasts_under_those_assumptions():
    result = eb.replicate("t(40) = 2.6", sensitivity=True)
    changes = {
        "double_prior_scale": {"prior": eb.Cauchy(0, 2**0.5)},
        "no_selection": {"preregistered": True},
        "no_null": {"null_probability": 0},
        "double_heterogeneity": {"heterogeneity": 2 * TAU},
    }
    for name, change in changes.items():
        expected = eb.replicate("t(40) = 2.6", **change).p_significant
        assert result.columns[f"p_if_{name}"][0] == pytest.approx(expected, rel=1e-9)


def test_a_table_keeps_its_rows_and_says_why():
    rows = [
        ("t(23) = 3.55", "t(31) = 2.4", None, None, "ok", ""),
        ("F(1, 23) = 9", "F(1, 31) = 9", None, None, "ok", "taken to be the same"),
        ("F(1, 23) = 9", "F(1, 31) = 9", 33, "up", "ok", "same or opposite"),
        ("F(2, 23) = 9", "t(31) = 2.4", 33, None, "ok", "cannot be compared"),
        ("t(23) = 3.55", "p < .05", 33, None, "ok", "not scored"),
        ("t(23) = 3.55", None, None, None, "new_n is empty", ""),
        ("t(23) = 3.55", None, 2, None, "too small", ""),
        ("F < 1", "t(31) = 2.4", 33, None, "inequality", ""),
    ]
    frame = pl.DataFrame([row[:4] for row in rows], ["statistic", "again", "new_n", "way"], orient="row")
    table = eb.replicate(frame, observed_column="again", new_n_column="new_n", direction_column="way")
    for (*_, status, note), row in zip(rows, table.iter_rows(named=True), strict=True):
        assert status in row["status"]
        assert note in (row["note"] or "")
    assert table["observed_significant"].to_list() == [1, 1] + [None] * 6
    assert table["p_significant"].null_count() == 3


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("t(23) = 3", {"target": 80}, "0.8"),
        ("t(23) = 3", {"selection": 0}, "--preregistered"),
        ("t(23) = 3", {"null_probability": 1}, "less than 1"),
        ("t(23) = 3", {"heterogeneity": -1}, "standard deviation"),
        ("t(23) = 3", {"new_n": 0}, "positive whole"),
        ("t(23) = 3", {"prior": "Improper()"}, "--null-probability 0"),
        ("t(23) = 3", {"design": "unequal-groups"}, "--n1"),
        ("F(1, 23) = 9", {"prior": "Gamma(0.2, 1)"}, "infinite density"),
        ("z = 3", {}, "--n"),
        (["t(23) = 3", "F(2, 30) = 4"], {"pool": True}, "Pool either"),
        (["F < 1", "F < 2"], {"pool": True}, "inequality"),
    ],
)
def test_bad_input_names_the_cause(source, options, message):
    with pytest.raises(eb.DomainError, match=message):
        eb.replicate(source, **options)


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("r(40) = -.5", {"observed": "r(90) = -.1"}),
        ("χ²(3, N = 80) = 14", {"target": 0.6}),
        (["t(23) = 3.55", "F(1, 40) = 5"], {"pool": True}),
        (["t(23) = 3.55", "F < 1"], {}),
    ],
)
def test_the_plots_show_the_forecast(source, options):
    result = eb.replicate(source, **options)
    plots = page_of(result).plots
    axes = Figure().subplots(len(plots))
    for plot, ax in zip(plots, axes, strict=True):
        plot.draw(ax)
    assert axes[-1].patches[0].get_width() == pytest.approx(np.nanmean(result.p_significant))
    if result.single:
        x, density = axes[0].lines[0].get_data()
        assert np.trapezoid(density, x) > 0.95
