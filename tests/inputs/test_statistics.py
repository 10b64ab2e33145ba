import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactbayes.inputs.statistics import parse_statistics

_ = np.nan

READINGS = {
    "F(2, 92) = 4.36": ("F", 2, 92, 4.36, _),
    " F (1,268)=.01. ": ("F", 1, 268, 0.01, _),
    "f(1, 11) = 9.5": ("F", 1, 11, 9.5, _),
    "F1(1, 90) = .9": ("F", 1, 90, 0.9, _),
    "F₂[1, 90] = 3": ("F", 1, 90, 3, _),
    "F₂,₉₂ = 4.36": ("F", 2, 92, 4.36, _),
    "F_{2,92} = 4.36": ("F", 2, 92, 4.36, _),
    "F_change(1, 20) = 2": ("F", 1, 20, 2, _),
    "𝐹(２,\u00a092)\r\n=\u20094.36**": ("F", 2, 92, 4.36, _),
    "F(1.5, 70.25) = 19.4, MSE = 2.1, p < .001, ηp² = .2": ("F", 1.5, 70.25, 19.4, _),
    "F(1, 20) = 4.2, f = 0.4, R² = .17": ("F", 1, 20, 4.2, _),
    "F(1, 1,234) = 1,004.5": ("F", 1, 1234, 1004.5, _),
    "F(1,1,234) = 4.1": ("F", 1, 1234, 4.1, _),
    "F(3, 12 345) = 4.125": ("F", 3, 12345, 4.125, _),
    "F(1,28) = 0,635": ("F", 1, 28, 0.635, _),
    "F(1,5, 70,25) = 19,4; p = ,02": ("F", 1.5, 70.25, 19.4, _),
    "F(1; 1.234) = 4,36": ("F", 1, 1234, 4.36, _),
    "F(2, 1e6) = 1.5e-8": ("F", 2, 1e6, 1.5e-8, _),
    "F = 4.36, df = 2, 92, p = .02": ("F", 2, 92, 4.36, _),
    "t₂₃ = −3.55": ("t", _, 23, -3.55, _),
    "*t*(23) = 3.55, *p* = .002": ("t", _, 23, 3.55, _),
    "$t_{23} = 3.55$": ("t", _, 23, 3.55, _),
    "χ²(1, N = 1,146) = .38": ("chi2", 1, _, 0.38, 1146),
    "χ2(2,N=50)=7.1": ("chi2", 2, _, 7.1, 50),
    "X^2(3) = 7.1, n = 80": ("chi2", 3, _, 7.1, 80),
    "X2(1, 120) = 4.8": ("chi2", 1, _, 4.8, 120),
    "Chi-square (df = 4, N = 90) = 11": ("chi2", 4, _, 11, 90),
    "X-squared = 3.1, df = 1, p-value = 0.078": ("chi2", 1, _, 3.1, _),
    "Δχ²(14) = 20.5": ("chi2", 14, _, 20.5, _),
    "deltaX^2(14) = 20.5": ("chi2", 14, _, 20.5, _),
    "R²(2, 24) = .25": ("R2", 2, 24, 0.25, _),
    "R2 = 0.25, n = 27, k = 2": ("R2", 2, _, 0.25, 27),
    "R^2(n=27, predictors=2) = .25": ("R2", 2, _, 0.25, 27),
    "R-squared = .25 (N = 27, 2 predictors)": ("R2", 2, _, 0.25, 27),
    "t(23) = −3.55, d = 0.7": ("t", _, 23, -3.55, _),
    "t(3,511.1)= – 6.31": ("t", _, 3511.1, -6.31, _),
    "t(23,5) = 2,1": ("t", _, 23.5, 2.1, _),
    "b = 25.1, t(412) = 5.9, r = .28": ("t", _, 412, 5.9, _),
    "t = 2.1, df = 23.4, p-value = 0.04": ("t", _, 23.4, 2.1, _),
    "r(41) = -.3": ("r", _, 41, -0.3, _),
    "r = 0,456, N = 30": ("r", _, _, 0.456, 30),
    "Z=2.45 (p = .014)": ("z", _, _, 2.45, _),
    "χ²₁ = 4.2": ("chi2", 1, _, 4.2, _),
    "χ₁₂² = 4.2": ("chi2", 12, _, 4.2, _),
    r"$\chi^{2}_{3} = 4.2$": ("chi2", 3, _, 4.2, _),
    "χ<sup>2</sup><sub>3</sub> = 4.2†": ("chi2", 3, _, 4.2, _),
    "t₉ = 2.3": ("t", _, 9, 2.3, _),
    "r₂₀ = .4": ("r", _, 20, 0.4, _),
    "“<i>t</i>(23) ≈ 2.3”": ("t", _, 23, 2.3, _),
    "**t**(23) = 2.3: _p_ = .03": ("t", _, 23, 2.3, _),
    r"\emph{F}(1,\,23) = 2.3": ("F", 1, 23, 2.3, _),
    "t_Welch(23.4) = 2.3 – p = .03": ("t", _, 23.4, 2.3, _),
    "t-stat = 2.3, 23 df": ("t", _, 23, 2.3, _),
    "t = 2.3 on 23 degrees of freedom": ("t", _, 23, 2.3, _),
    "F = 4.2 (df 1, 20)": ("F", 1, 20, 4.2, _),
    "F(df1=3, df2=20) = 4.2": ("F", 3, 20, 4.2, _),
    "F = 4.2, num df = 2, denom df = 19.5, p-value = 0.03": ("F", 2, 19.5, 4.2, _),
    "F-statistic: 4.2 on 2 and 24 DF,  p-value: 0.027": ("F", 2, 24, 4.2, _),
}

REASONS = {
    "": "no statistic",
    "F < 1": "inequality",
    "F(1, 20) ≤ 1": "inequality",
    "F = 21": "missing",
    "T = 1.97": "missing",
    "χ² = 4, N = 20": "missing",
    "F(20) = 4.1": "do not fit",
    "t(1, 23) = 2.1": "do not fit",
    "F(1, 20) = 4,360": "two ways",
    "F(2,123,456) = 4.1": "two ways",
    "F(1,5,20) = 3,2": "two ways",
    "χ²(1,120) = 4.8": "two ways",
    "F(1, 20) = 4, F(1, 30) = 5": "more than one",
    "r=.-11": "not a plain number",
    "F(1, 20) = 4.36¹": "not a plain number",
    "F(1, 20) = 4.3 × 10^3": "not a plain number",
    "F(1, 20) = 4. 36": "not a plain number",
    "F(1, 20) = 4, 36": "not a plain number",
    "F(1, 20) = 3-5": "not a plain number",
    "R² = 25%": "not a plain number",
    "adjusted R² = .2": "plain R²",
    "ΔR² = .2": "no F",
    "pr = .21": "degrees of freedom",
    "B(444) = -.06": "no F",
    "X3(1) = 4": "no F",
    "F(1, 20) = -4": "negative",
    "F(0, 20) = 4": "positive",
    "F(1, 20) = 1e999": "too large",
    "F(2, 30) = 1e200": "too large",
    "t(30) = -1e7": "too large",
    "r(1e18) = .3": "too large",
    "t₁ = 2.3": "no F",
    "t3 = 2.3": "no F",
    "F = 4.2, df2 = 20, df1 = 1": "do not fit",
    "R²(2, 24) = 1": "less than 1",
    "r = 1.2": "between",
    "F(1, 20) = " + "1" * 600: "longer",
}


def row(parsed, i):
    return parsed.test[i], parsed.df1[i], parsed.df2[i], parsed.value[i], parsed.n[i]


@pytest.mark.parametrize("text", READINGS)
def test_reads(text):
    parsed = parse_statistics([text])
    assert parsed.status.texts()[0] == "ok"
    np.testing.assert_equal(row(parsed, 0), READINGS[text])


@pytest.mark.parametrize("text", REASONS, ids=lambda text: text[:30])
def test_gives_a_reason(text):
    assert REASONS[text] in parse_statistics([text]).status.texts()[0]


@pytest.mark.parametrize(
    ("report", "bounds"),
    [
        ("p = .03", (0.025, 0.035)),
        ("P = 0,030", (0.0295, 0.0305)),
        ("p < .05, d = 1", (0, 0.05)),
        ("p > .1", (0.1, 1)),
        ("p = .000", (0, 0.0005)),
        ("p-value = 1.2e-5", (1.15e-5, 1.25e-5)),
        ("p = 1.2 × 10^-5", (_, _)),
    ],
)
def test_keeps_the_reported_p_value_and_precision(report, bounds):
    parsed = parse_statistics([f"t(23) = 2.30, {report}"])
    np.testing.assert_allclose([parsed.p_lower[0], parsed.p_upper[0], parsed.rounding[0]], [*bounds, 0.005])


def test_a_table_equals_its_rows(monkeypatch):
    monkeypatch.setattr("exactbayes.inputs.statistics._CHUNK", 50)
    texts = [*READINGS, *REASONS] * 2
    together = parse_statistics(texts)
    for i, text in enumerate(texts):
        alone = parse_statistics([text])
        np.testing.assert_equal(row(together, i), row(alone, 0))
        assert together.status.texts()[i] == alone.status.texts()[0]


def test_keeps_every_digit():
    rng = np.random.default_rng(1)
    values, df2 = np.exp(rng.uniform(-18, 11, 2000)), rng.integers(1, 10**6, 2000)
    parsed = parse_statistics([f"F(3, {df}) = {value}" for df, value in zip(df2, values, strict=True)])
    np.testing.assert_array_equal([parsed.value, parsed.df2], [values, df2])


PIECES = ["F", "t", "r", "χ²", "R2", "z", "(", ")", "(1,", "2)", ") = ", "=", "<", ",", ".", " ", "-", "e", "0", "125"]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.text() | st.lists(st.sampled_from([*PIECES, ", p = ", "N=", "\n"])).map("".join))
def test_any_text_gives_a_number_or_a_reason(text):
    for candidate in (text, f"F({text}) = 2", f"t(5) = {text}", f"t(5) = 1, p = {text}"):
        parsed = parse_statistics([candidate])
        assert not parsed.status.ok[0] or np.isfinite(parsed.value[0])
