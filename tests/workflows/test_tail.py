"""`tail` on simulated claims. With a gamma prior every column has a closed form or a one-line integral."""

import json
import math

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from typer.testing import CliRunner

import exactbayes as eb
from exactbayes.cli import app

RNG = np.random.default_rng(3)
CLAIMS = 1 + RNG.pareto(1.5, 400)
FRAME = pl.DataFrame({"claim": np.minimum(CLAIMS, 20), "capped": CLAIMS > 20, "line": RNG.choice(["a", "<b>$"], 400)})
ABOVE = CLAIMS[CLAIMS >= 3]
N, SHAPE, RATE = len(ABOVE), 4 + len(ABOVE), 2 + np.log(ABOVE / 3).sum()
INDEX = stats.gamma(SHAPE, scale=1 / RATE)


@pytest.fixture(scope="module")
def result():
    return eb.tail(CLAIMS, threshold=3, prior="Gamma(4, 2)", years=8, layer="20 xs 10", exceed=50)


def test_the_index_and_its_predictions(result):
    assert (result.status, result.n, result.below) == ("ok", N, 400 - N)
    assert_allclose([result.lower, result.exponent_upper - 1], INDEX.interval(0.95), rtol=1e-10)
    following, rate = stats.lomax(SHAPE, scale=RATE), (N + 0.5) / 8
    assert result.p_exceed_50 == pytest.approx(following.sf(math.log(50 / 3)), rel=1e-10)
    assert getattr(result, "quantile_0.99") == pytest.approx(3 * math.exp(following.ppf(0.99)), rel=1e-9)
    assert result.return_level_200 == pytest.approx(3 * math.exp(following.isf(1 / (200 * rate))), rel=1e-9)
    assert (result.predictive_mean, result.p_index_at_most_1) == (math.inf, pytest.approx(INDEX.cdf(1), rel=1e-9))
    assert "predictive mean is infinite" in " ".join(repr(result).split())


def test_the_layer(result):
    index = np.linspace(0.3, 4, 371) + 1e-3
    weights, cost = INDEX.pdf(index) * 0.01, 3**index * (10 ** (1 - index) - 30 ** (1 - index)) / (index - 1)
    assert result.layer_per_year == pytest.approx((N + 0.5) / 8 * weights @ cost, rel=1e-9)
    assert weights @ stats.gamma.sf(result.layer_per_year_upper * 8 / cost, N + 0.5) == pytest.approx(0.025, rel=1e-9)
    assert result.p_no_loss == pytest.approx(weights @ (1 + 0.3**index / 8) ** -(N + 0.5), rel=1e-9)

    rng, years = np.random.default_rng(0), 400_000
    index = INDEX.rvs(years, random_state=rng)
    year = np.repeat(np.arange(years), rng.poisson(rng.gamma(N + 0.5, 1 / 8, years) * 0.3**index))
    totals = np.bincount(year, np.minimum(10 * rng.pareto(index[year]), 20), years)
    assert (totals > result.annual_loss_995).mean() == pytest.approx(0.005, abs=4e-4)


def test_an_unlimited_layer_has_a_finite_mean_only_if_the_prior_gives_it_one():
    result = eb.tail(CLAIMS, threshold=3, layer="unlimited xs 10", years=8, prior=["HalfCauchy(1)", "Uniform(1.2, 3)"])
    expected = result.fit(1).posterior.expect(lambda index: 10 * 0.3**index / (index - 1))
    assert list(result.layer_per_claim) == [math.inf, pytest.approx(expected, rel=1e-9)]
    assert np.isfinite(result.annual_loss_995).all()


def test_groups_thresholds_priors_and_censoring():
    priors = [eb.Gamma(4, 2), stats.lognorm(1), "Improper(-1)"]
    options = {"column": "claim", "by": "line", "threshold": [2, 5, 99], "prior": priors}
    result = eb.tail(FRAME, censored_column="capped", **options)
    assert list(result.status) == (["ok"] * 6 + ["no value reaches the threshold"] * 3) * 2
    for row in (0, 4, 13):
        part = FRAME.filter(pl.col("line") == result.group[row], pl.col("claim") >= result.threshold[row])
        fit = eb.models.Pareto(result.threshold[row]).fit(part["claim"], priors[row % 3], censored=part["capped"])
        assert_allclose([result.mean[row], result.log_evidence[row]], [fit.posterior.mean(), fit.log_evidence], 1e-9)
    assert result.prior_weight[0] == pytest.approx(1 / (1 + np.exp(result.log_evidence[1] - result.log_evidence[0])))
    assert np.isnan(result.prior_weight[2])
    flipped = eb.tail(
        FRAME.with_columns(exact=1 - pl.col("capped").cast(int)).to_pandas(), event_column="exact", **options
    )
    assert flipped.to_frame().equals(result.to_frame())


def test_without_a_threshold_it_sweeps_and_says_so():
    result = eb.tail(CLAIMS, layer="5 xs 4")
    assert (result.n[0], result.n[-1]) == (400, 10)
    assert list(result.n) == [(threshold <= CLAIMS).sum() for threshold in result.threshold]
    assert list(np.isnan(result.layer_per_claim)) == list(result.threshold > 4)
    assert "this is a sweep" in repr(result)


def test_the_check_of_fit_has_its_level_and_some_power():
    rng = np.random.default_rng(1)
    x, limits = 1 + rng.pareto(1.5, (2, 24_000))
    p = eb.tail(
        np.minimum(x, 4 * limits), censored=x > 4 * limits, by=np.arange(24_000) % 600, threshold=1, quantile=0.5
    ).fit_p
    assert stats.kstest(p, "uniform").pvalue > 0.001
    result = eb.tail(rng.lognormal(size=1000), threshold=0.3)
    assert result.misfit == "lighter"
    assert "contradict a Pareto tail" in repr(result)


def test_missing_values_are_counted_and_bad_ones_refused():
    assert "left out: 2" in repr(eb.tail(pl.DataFrame({"x": ["2", "", "5", "NA", "3"]}), threshold=1))
    with pytest.raises(eb.DomainError, match="In row 2, x is not a number"):
        eb.tail(pl.DataFrame({"x": ["2", "large", "5"]}), threshold=1)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"layer": "20 xs 2"}, "layer starts below the threshold"),
        ({"layer": "20m xs 10m"}, "LIMIT xs ATTACHMENT"),
        ({"exceed": 1}, "below the threshold"),
        ({"years": 0}, "≤ years ≤"),
        ({"threshold": 1e9}, "no value reaches"),
        ({"prior": "Normal(2, 1)"}, "truncate it"),
        ({"censored_column": "capped", "event_column": "capped"}, "not both"),
        ({"censored_column": "line"}, "not 0 or 1"),
        ({"column": None}, "Name the values"),
    ],
)
def test_refusals(options, reason):
    with pytest.raises(eb.DomainError, match=reason):
        eb.tail(FRAME, **{"column": "claim", "threshold": 3} | options)


def test_the_command(tmp_path):
    FRAME.write_csv(source := tmp_path / "claims.csv")
    command = ["tail", str(source), "--column", "claim", "--censored-column", "capped"]
    for options, plots in ((["--threshold", "3"], 3), (["--by", "line"], 2)):
        page = tmp_path / "report.html"
        outcome = CliRunner().invoke(app, [*command, *options, "--format", "json", "-o", str(page)])
        assert json.loads(outcome.stdout)[0]["prior"] == "HalfCauchy(1)"
        assert page.read_text(encoding="utf-8").count("<img") == plots
        assert "<b>" not in page.read_text(encoding="utf-8")
