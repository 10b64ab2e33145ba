import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats

import exactbayes as eb
from exactbayes.inputs.status import Status
from exactbayes.workflows.rows import INEXACT, empty_columns, solve_rows


def r_squared_density(r2, n, predictors, rho2):
    a, b = predictors / 2, (n - predictors - 1) / 2
    return stats.beta.pdf(r2, a, b) * (1 - rho2) ** (a + b) * special.hyp2f1(a + b, a + b, a, rho2 * r2)


# Each case: the likelihood and prior of an unbounded squared effect, and the scale shown as a function of it.
CASES = {
    "F(2, 92) = 4.36": (
        lambda f2: stats.ncf.pdf(4.36, 2, 92, 95 * f2) if f2 else stats.f.pdf(4.36, 2, 92),
        stats.betaprime(1, 0.5, scale=0.25 / 3),
        lambda f2: f2 / (1 + f2),
    ),
    "χ²(3, N = 120) = 11.2": (
        lambda w2: stats.ncx2.pdf(11.2, 3, 120 * w2),
        stats.betaprime(1.5, 0.5, scale=0.25 / 4),
        np.sqrt,
    ),
    "R²(2, 24) = .25": (
        lambda f2: r_squared_density(0.25, 27, 2, f2 / (1 + f2)),
        stats.betaprime(1, 0.5, scale=0.125),
        lambda f2: f2 / (1 + f2),
    ),
}


@pytest.mark.parametrize("text", CASES)
def test_default_analysis_against_quadrature(text):
    likelihood, prior, scale = CASES[text]

    def integral(weight, upper=50):
        def integrand(x):
            return weight(x) * likelihood(x) * prior.pdf(x)

        points = [point for point in (0.1, 1, 5) if point < upper]
        return integrate.quad(integrand, 0, upper, points=points, epsabs=0, epsrel=1e-11)[0]

    evidence = integral(lambda x: 1)
    mean = integral(scale) / evidence
    result = eb.effect(text, level=0.9)
    assert result.log_bf10 == pytest.approx(np.log(evidence / likelihood(0)), rel=1e-9)
    assert result.mean == pytest.approx(mean, rel=1e-9)
    assert result.sd == pytest.approx(np.sqrt(integral(lambda x: (scale(x) - mean) ** 2) / evidence), rel=1e-9)
    upper = result.upper**2 if scale is np.sqrt else result.upper / (1 - result.upper)
    assert integral(lambda x: 1, upper) / evidence == pytest.approx(0.95, rel=1e-9)
    assert result.posterior().cdf(result.lower) == pytest.approx(0.05, rel=1e-9)


def test_a_regression_has_its_own_prior():
    factors = [np.exp(eb.effect("F(10, 189) = 2.5", design=design).log_bf10) for design in ("anova", "regression")]
    assert factors == pytest.approx([3.66, 0.30], abs=0.005)


def test_the_prior_is_on_the_squared_effect_on_every_scale():
    expected = eb.models.NoncentralF(2, 92).fit(4.36, eb.Gamma(2, 20 / 95)).posterior.median() / 95
    medians = [eb.effect("F(2, 92) = 4.36", prior="Gamma(2, 20)", scale=name).median for name in ("f2", "f", None)]
    assert medians == pytest.approx([expected, expected**0.5, expected / (1 + expected)], rel=1e-9)


def test_an_improper_prior_gives_no_bayes_factor():
    result = eb.effect("F(2, 92) = 4.36", prior="Improper()")
    assert np.isnan(result.log_bf10)
    assert result.lower < result.median < result.upper


def test_a_table_keeps_its_rows_and_equals_single_results():
    rows = [
        ("F(2, 92) = 4.36", "12 couples", "ok"),
        ("F < 1", "40", "inequality"),
        ("χ²(3) = 11.2", "120", "ok"),
        ("χ²(3) = 11.2", "many", "not a number"),
        (None, "5", "no statistic"),
        ("R² = .25, k = 2", "27", "ok"),
        ("R² = .25, k = 2", "3", "greater than"),
        ("χ²(3, N = 120) = 11.2", "60", "ok"),
    ]
    table = eb.effect(pd.DataFrame(rows, columns=["statistic", "n", "expected"]), n_column="n")
    assert all(expected in status for expected, status in zip(table["expected"], table["status"], strict=True))
    f, chi2, r2 = (eb.effect(text).median for text in CASES)
    np.testing.assert_allclose(table["median"], [f, np.nan, chi2, np.nan, np.nan, r2, np.nan, chi2], rtol=1e-9)
    assert table["note"].notna().tolist() == [False] * 7 + [True]


def test_a_contradicted_p_value_gets_a_note():
    assert 0.0155 < stats.f.sf(4.36, 2, 92) < 0.0156
    reports = {"p = .016": False, "p = .02": False, "p < .05": False, "p = .03": True, "p < .01": True, "p > .05": True}
    notes = eb.effect([f"F(2, 92) = 4.36, {report}" for report in reports]).note
    assert ["p = 0.016" in note for note in notes] == list(reports.values())


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("χ²(1) = 4", {}, "--n"),
        ("R² = .25", {"n": 27}, "--predictors"),
        ("χ²(1) = 4", {"n": -3}, "positive whole"),
        ("χ²(1) = 4", {"n_column": "n"}, "table"),
        ("F(1, 9) = 4", {"scale": "w"}, "partial_eta2, f, f2"),
        ("F(1, 9) = 4", {"design": "other"}, "anova, regression"),
        ("F(1, 9) = 4", {"level": 95}, "0.95"),
        ("F(1, 9) = 4", {"prior": "Gamma([1, 2], 1)"}, "single law"),
        ("F(1, 9) = 4", {"prior": "Normal(0, 1)"}, "f² ≥ 0"),
        (["F < 1", "F < 2"], {}, "inequality"),
        ([], {}, "no statistics"),
        (4.36, {}, "as text"),
        ("missing.csv", {}, "no file"),
    ],
)
def test_bad_input_names_the_cause(source, options, message):
    with pytest.raises(eb.DomainError, match=message):
        eb.effect(source, **options)


def test_a_row_that_fails_numerically_costs_only_itself():
    def solve(rows):
        if np.any(rows == 37):
            raise eb.ConvergenceError("No nine digits.")
        return {"double": 2.0 * rows}

    status, columns = Status(100), empty_columns(100, "double")
    solve_rows(solve, np.arange(100), status, columns)
    assert status.texts()[37] == INEXACT
    np.testing.assert_array_equal(columns["double"], np.where(np.arange(100) == 37, np.nan, 2 * np.arange(100)))


def signed_posterior(t, df, size, prior):
    """The evidence for each sign, against none, and the posterior mean, where the noncentrality is √size × effect."""

    def integral(weight, start, stop):
        def integrand(x):
            law = stats.nct(df, x * size**0.5) if df < np.inf else stats.norm(x * size**0.5)
            return weight(x) * law.pdf(t) * prior.pdf(x)

        return integrate.fixed_quad(integrand, start, stop, n=200)[0] / stats.t.pdf(t, df)

    sides = np.array([integral(np.ones_like, 0, 4), integral(np.ones_like, -4, 0)])
    return 2 * sides, (integral(np.abs, 0, 4) - integral(np.abs, -4, 0)) / sides.sum()


@pytest.mark.parametrize(
    ("text", "options", "design", "df", "size", "prior_scale"),
    [
        ("t(23) = −2.5", {"n": 24}, "one-sample", 23, 24, 0.5),
        ("t(23) = −2.5", {"design": "paired"}, "paired", 23, 24, 0.5),
        ("t(38) = −2.5", {"n": 44}, "two-groups", 38, 10, 0.5),
        ("t(38) = −2.5", {"n1": 10}, "unequal-groups", 38, 7.5, 0.5),
        ("t(17.3) = −2.5", {"n1": 10, "n": 40}, "unequal-groups", 17.3, 7.5, 0.5),
        ("t(38) = −2.5", {"design": "regression", "scale": "f"}, "regression", 38, 40, 0.125),
        ("z = −2.5", {"n": 50}, "large-sample", np.inf, 50, 0.125),
    ],
)
def test_signed_designs_against_quadrature(text, options, design, df, size, prior_scale):
    sides, mean = signed_posterior(-2.5, df, size, stats.cauchy(0, prior_scale**0.5))
    result = eb.effect(text, **options)
    assert result.design == design
    assert result.mean == pytest.approx(mean, rel=1e-8)
    factors = np.exp([result.log_bf_positive, result.log_bf_negative, result.log_bf10])
    assert factors == pytest.approx([*sides, sides.mean()], rel=1e-8)


@pytest.mark.parametrize("scale", ["partial_eta2", "f2"])
def test_a_t_of_two_groups_is_an_f(scale):
    both = eb.effect(["t(38) = -2.5", "F(1, 38) = 6.25"], scale=scale)
    for name in ("mean", "sd", "lower", "upper", "log_bf10"):
        assert both.columns[name][0] == pytest.approx(both.columns[name][1], rel=1e-9)


def test_a_correlation_on_other_scales():
    r = eb.effect("r = −.856", n=64)
    assert np.exp(r.log_bf_positive) == pytest.approx(0.0185712415765, rel=1e-10)
    assert eb.effect("r(62) = −.856", scale="d").median == pytest.approx(2 * r.median / (1 - r.median**2) ** 0.5, 1e-9)
    assert eb.effect("r(62) = −.856", scale="rho2").mean == pytest.approx(r.mean**2 + r.sd**2, rel=1e-9)


def test_d_is_shown_only_for_an_f_with_one_df():
    assert eb.effect(["F(1, 38) = 6", "F(2, 38) = 6"], scale="d").effect.tolist() == ["d", "partial_eta2"]


def test_the_p_value_of_a_signed_statistic_is_two_sided():
    notes = eb.effect([f"t(23) = −2.50, p = {p}" for p in (".020", ".010", ".20")] + ["r(41) = .30, p = .05"]).note
    assert [note.split()[4] if note else "" for note in notes] == ["", "fits", "contradicts", ""]


def test_pooled_studies_keep_their_designs():
    t, prior = eb.models.NoncentralT, eb.Cauchy(0, 0.5**0.5)
    fit = t(23).per_observation(24).fit(3.55, prior).update(1.2, t(38).per_observation(10))
    result = eb.effect(["t(23) = 3.55", "F < 1", "t(38) = 1.2"], n=[24, 9, 40], pool=True)
    assert [result.mean, result.log_bf10] == pytest.approx([fit.posterior.mean(), fit.log_bayes_factor(effect=0)], 1e-9)
    assert "study 2: left out" in result.note


def test_a_long_table_of_one_design_equals_its_rows():
    texts = [f"t(30) = {t:.4f}" for t in np.random.default_rng(0).normal(1, 2, 9000)]
    whole, some = eb.effect(texts), eb.effect(texts[:5])
    for name in ("mean", "lower", "log_bf10", "log_bf_negative"):
        np.testing.assert_allclose(whole.columns[name][:5], some.columns[name], rtol=1e-9)
