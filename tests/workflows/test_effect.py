import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats

import exactbayes as eb
from exactbayes.inputs.status import Status
from exactbayes.workflows.rows import empty_columns, solve_rows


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
    assert status.texts()[37] == "No nine digits"
    np.testing.assert_array_equal(columns["double"], np.where(np.arange(100) == 37, np.nan, 2 * np.arange(100)))
