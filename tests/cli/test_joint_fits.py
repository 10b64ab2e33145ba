import numpy as np
import pytest
from numpy.testing import assert_allclose

import exactbayes as eb
from exactbayes.report.fit import page
from exactbayes.report.plots import render
from exactbayes.workflows.fit import fit_model

PAIRS = "BivariateGamma(3, 4, Poisson(2))", "{rate1: Gamma(2, 1), rate2: Improper()}"


def fit_pairs(x, **options):
    prior = {"rate1": eb.Gamma(2, 1), "rate2": eb.Improper()}
    return eb.models.BivariateGamma(3, 4, eb.Poisson(2)).fit(x, prior, **options)


@pytest.fixture
def table(tmp_path):
    (tmp_path / "in.csv").write_text("id,x1,x2\n1,3.1,4.4\n2,2,5\n3,6,3\n")
    return [str(tmp_path / "in.csv")]


def test_a_typed_pair_gives_a_row_and_a_plot_for_each_quantity():
    result, posterior = fit_model(PAIRS[0], ["3.1", "4.4"], PAIRS[1]), fit_pairs((3.1, 4.4)).posterior
    assert list(result.columns["parameter"]) == ["rate1", "rate2", "ratio"]
    assert_allclose(result.columns["median"], [*posterior.median(), posterior.marginal("ratio").median()])
    plots = page(result).plots
    assert len(plots) == 6
    assert render(plots, "png").startswith(b"\x89PNG")


def test_rows_of_pairs_are_separate_or_pooled(table):
    x = [(3.1, 4.4), (2, 5), (6, 3)]
    assert_allclose(fit_model(PAIRS[0], table, PAIRS[1]).columns["rate2_mean"], fit_pairs(x).summary().mean[:, 1])
    pooled = fit_model(PAIRS[0], table, PAIRS[1], pool=True)
    assert_allclose(pooled.columns["mean"][:2], fit_pairs(x, pool=True).summary().mean)
    with pytest.raises(eb.DomainError, match="once for each of x1, x2"):
        fit_model(PAIRS[0], table, PAIRS[1], columns=["x1"])


def test_a_column_of_lifetimes_is_reduced(table):
    prior = "{rate: Gamma(2, 1), location: Improper()}"
    raw = fit_model("ExponentialMixture(3, Gamma(3, 3))", table, prior, columns=["x2"])
    assert_allclose(
        raw.columns["mean"], fit_model("ExponentialMixture(3, Gamma(3, 3))", ["3.4", "3"], prior).columns["mean"]
    )
    with pytest.raises(eb.DomainError, match="length of the column, 3"):
        fit_model("ExponentialMixture(5, Gamma(3, 3))", table, prior, columns=["x2"])


def test_a_kernel_can_be_typed():
    typed = fit_model("TypeII(lambda k, rate: Gamma(2 + sqrt(k), rate), Poisson(3))", ["4.2"], "Gamma(2, 1)")
    model = eb.models.TypeII(lambda k, rate: eb.Gamma(2 + np.sqrt(k), rate), eb.Poisson(3))
    assert_allclose(typed.columns["mean"], model.fit(4.2, eb.Gamma(2, 1)).summary().mean)


@pytest.mark.parametrize(
    "kernel", ["lambda k, t: k.__class__", "lambda k, t: t(k)", "lambda k, *t: Gamma(k, 1)", "lambda k, t: lambda j: j"]
)
def test_a_typed_kernel_reaches_only_the_catalogue(kernel):
    with pytest.raises(eb.DomainError):
        fit_model(f"TypeII({kernel}, Poisson(3))", ["4.2"], "Gamma(2, 1)")
