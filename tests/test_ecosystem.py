"""SciPy, ArviZ, Matplotlib, notebooks and data frames, as their users meet them."""

import inspect
import pickle
import sys
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from families import families, member
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from problems import PROBLEMS, as_data, observe, prior_law
from scipy import stats

import exactbayes as eb
from exactbayes import cli
from exactbayes.distributions.base import Distribution

F = eb.models.NoncentralF(2, 30)
STATISTIC = "t(20) = 2.5"
RESULTS = {
    "effect": lambda: eb.effect([STATISTIC, "<script>"]),
    "replicate": lambda: eb.replicate([STATISTIC, "<script>"], observed="t(40) = 1"),
    "tail": lambda: eb.tail([2, 3, 5, 9], threshold=1, by=["a", "a", "<script>", "<script>"]),
    "shrink": lambda: eb.shrink(np.arange(20.0), df=1, inflation=1, prior=eb.Gamma(2, 0.2)),
}


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (stats.gamma(2, scale=4), eb.Gamma(2, 0.25)),
        (stats.expon, eb.Gamma(1, 1)),
        (stats.poisson(2), eb.Poisson(2)),
        (stats.rv_discrete(values=([0, 1.5], [0.2, 0.8]))(loc=1), eb.Finite([1, 2.5], [0.2, 0.8])),
        (stats.Uniform(a=0, b=2), eb.Uniform(0, 2)),
        (stats.exp(stats.Normal()), eb.LogNormal(0, 1)),
        (stats.truncate(stats.Normal(), 0), eb.HalfNormal(1)),
        (
            stats.Mixture([stats.Uniform(a=0, b=9), stats.Uniform(a=3, b=3.001)], weights=[0.99, 0.01]),
            eb.Mixture(lambda k: eb.Uniform(3 * k, 9 - 5.999 * k), eb.Finite([0, 1], [0.99, 0.01])),
        ),
    ],
)
def test_a_scipy_prior_equals_ours(theirs, ours):
    fit, expected = F.fit(3, theirs), F.fit(3, ours)
    assert_allclose([fit.log_evidence, fit.posterior.mean()], [expected.log_evidence, expected.posterior.mean()], 1e-9)


def test_a_scipy_prior_whose_mass_is_not_found_is_refused():
    spiked = stats.rv_histogram(([33, 1, 66], [0, 3, 3 + 1e-12, 9]), density=False)
    with pytest.raises(eb.DomainError, match="narrow spike"):
        F.fit(3, spiked)


def test_scipy_priors_are_told_apart_by_their_keywords():
    result = eb.tail([2, 3, 5], threshold=1, prior=[stats.gamma(2, scale=1), stats.gamma(2, scale=5)])
    assert_allclose(result.mean, 5 / (np.log(30) + np.array([1, 0.2])), rtol=1e-9)
    assert "norm(0, scale=0.5)" in eb.effect(STATISTIC, prior=stats.norm(0, scale=0.5)).assumptions[-1]


def test_a_scipy_law_multiplies_ours():
    assert (eb.Gamma(2, 1) / stats.invgamma(3)).mean() == pytest.approx(6, rel=1e-9)


@pytest.mark.parametrize(("ours", "theirs"), [(eb.Gamma(2, 1), stats.gamma(2)), (eb.Poisson(3), stats.poisson(3))])
def test_an_exported_law_behaves_as_scipys_own(ours, theirs):
    frozen = pickle.loads(pickle.dumps(ours.to_scipy()))
    for ask in (lambda d: d.stats("mvsk"), lambda d: d.entropy(), lambda d: d.interval(0.9), lambda d: d.cdf(1.5)):
        assert_allclose(ask(frozen), ask(theirs), rtol=1e-9)


def test_an_exported_law_enters_scipys_new_interface():
    variable = stats.make_distribution(eb.Gamma(2, 1).to_scipy().dist)()
    assert (2 * variable).iccdf(1e-30) == pytest.approx(stats.gamma(2, scale=2).isf(1e-30), rel=1e-9)


@pytest.mark.parametrize("law", [eb.Improper(), eb.SpikeAndSlab(0.5, eb.Gamma(2, 1))])
def test_a_law_that_scipy_would_misread_is_not_exported(law):
    with pytest.raises(eb.DomainError, match="SciPy has no form"):
        law.to_scipy()


@pytest.mark.parametrize("problem", PROBLEMS.values(), ids=PROBLEMS)
def test_arviz_gets_draws_of_each_parameter(problem):
    pytest.importorskip("arviz_base")
    model, prior = problem.build(1.0)
    fit = model.fit(as_data(model, observe(model, prior_law(prior).sample(3, rng=0), 1)), prior)
    tree = fit.to_arviz(200, 2, rng=2)
    assert set(tree.children) == {"posterior", "posterior_predictive", "prior", "prior_predictive"}
    draws = [tree.posterior[name].transpose("chain", "draw", ...) for name in model.parameter_names]
    below = (np.stack(draws, axis=-1) if draws[1:] else draws[0].values) < fit.posterior.median()
    assert_allclose(below.mean(axis=(0, 1)), 0.5, atol=0.1)


def test_each_new_datum_follows_its_own_parameter_draw(monkeypatch):
    monkeypatch.setattr("exactbayes.inference.draws.data_tree", dict)
    fit, new = eb.models.NoncentralT(10).fit(1.5, eb.Improper()), eb.models.NoncentralT([np.inf, 4])
    groups = fit.to_arviz(model=new, rng=0)
    assert list(groups) == ["posterior", "posterior_predictive"]
    nc, x = groups["posterior"]["nc"], groups["posterior_predictive"]["x"]
    assert nc.shape == x.shape == (4, 1000, 2)
    for uniform in (fit.posterior.cdf(nc), new.given(nc=nc).cdf(x)):
        assert stats.kstest(uniform.ravel(), "uniform").pvalue > 1e-3


def test_without_arviz_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "arviz_base", None)
    with pytest.raises(ImportError, match=r"exactbayes\[arviz\]"):
        F.fit(3, eb.Gamma(2, 1)).to_arviz(1)


@pytest.mark.parametrize("kind", families(Distribution))
def test_a_law_plots_on_given_axes(kind):
    ax = Figure().add_subplot()
    assert member(kind).plot(ax=ax) is ax
    assert ax.lines[0].get_ydata().max() > 0


def test_atoms_show_in_a_plot():
    spike, finite, *pooled = Figure().subplots(4)
    eb.SpikeAndSlab(0.999, eb.Normal(1, 1)).plot(spike)
    assert spike.get_legend_handles_labels()[1] == ["P(0) = 0.999"]
    eb.Finite([[0.5, 1.5], [0.25, 2.5]], [1, 2]).plot(finite)
    assert [line.get_ydata().sum() for line in finite.lines] == pytest.approx([1, 1])
    eb.models.NoncentralT([9, 20]).fit([2, 1], eb.Normal(0, 2), pool=True).plot(pooled)
    assert [ax.has_data() for ax in pooled] == [True, False]


def parsed(display):
    """The tags and the text of a notebook display."""
    parser, tags, texts = HTMLParser(), set(), []
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    parser.feed(display._repr_html_())
    return tags, " ".join(texts)


def test_fits_and_summaries_show_as_tables():
    fit = eb.models.TypeI(lambda k: eb.Gamma(2 + k, 1), eb.Poisson).fit(3, eb.Gamma(2, 1))
    for tags, text in map(parsed, (fit, fit.summary())):
        assert "table" in tags
        assert f"{fit.posterior.mean():.6g}" in text
    assert "<lambda>" in parsed(fit)[1]
    assert "A batch of 1,000 fits" in parsed(F.fit(np.ones(1000), eb.Gamma(2, 1)))[1]


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_displays_plots_and_pickles(name):
    result, ax = RESULTS[name](), Figure().add_subplot()
    tags, text = parsed(result)
    assert "table" in tags
    assert "script" not in tags
    assert "<script>" in text or name == "shrink"
    assert result.plot(ax=ax) is ax
    assert ax.has_data()
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


@pytest.mark.parametrize("name", RESULTS)
def test_a_function_has_the_options_of_its_command(name):
    options, arguments = (inspect.signature(f).parameters for f in (getattr(cli, name).command, getattr(eb, name)))
    for option in options.keys() - {"source", "printed", "output"}:
        assert arguments[option].default == options[option].default


def test_a_success_is_true_false_or_missing():
    new = ["t(40) = 3", "t(40) = 1", None]
    frame = eb.replicate(pd.DataFrame({"statistic": STATISTIC, "new": new}), observed_column="new")
    assert frame["observed_significant"].array.equals(pd.array([True, False, None]))
    singles = [eb.replicate(STATISTIC, observed=each or "").observed_significant for each in new]
    assert list(map(repr, singles)) == ["True", "False", "None"]
