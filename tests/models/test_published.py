"""Selection, heterogeneity and a point null, alone and together, against plain SciPy and simulation."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import exactbayes as eb
from exactbayes.inference.predictive import averaged

T, F = eb.models.NoncentralT(23), eb.models.NoncentralF(3, 40)


def quad(function, *edges):
    return integrate.quad(function, edges[0], edges[-1], points=edges[1:-1], epsabs=0, epsrel=1e-11, limit=200)[0]


def test_heterogeneous_t_averages_over_the_effects_of_studies():
    law = T.per_observation(24).heterogeneous(0.3).given(effect=0.4)
    expected = quad(lambda d: stats.nct.pdf(1.2, 23, d * 24**0.5) * stats.norm.pdf(d, 0.4, 0.3), -2, 0.4, 3)
    assert law.pdf(1.2) == pytest.approx(expected, rel=1e-9)


def test_heterogeneous_f_by_simulation():
    rng = np.random.default_rng(0)
    effects = np.array([0.3, 0, 0]) + rng.normal(0, 0.25 / 3**0.5, (20000, 3))
    draws = rng.noncentral_f(3, 40, 44 * (effects**2).sum(axis=1))
    assert stats.kstest(draws, F.per_observation(44).heterogeneous(0.25).given(effect=0.09).cdf).pvalue > 0.01


@pytest.mark.parametrize(
    ("model", "truth", "x", "prior"),
    [
        (T.per_observation(24).heterogeneous(0.1), {"effect": 0.2}, -2.9, eb.Cauchy(0, 0.7)),
        (eb.models.NoncentralT(np.inf), {"nc": -0.5}, 2.2, eb.Normal(0, 2)),
        (eb.models.Correlation(15), {"rho": 0.1}, 0.7, eb.Uniform(-1, 1)),
        (F.heterogeneous(1.0), {"nc": 3.0}, 4.0, eb.Gamma(2, 0.2)),
        (eb.models.RSquared(30, 2), {"rho2": 0.1}, 0.4, eb.Beta(1, 2)),
    ],
)
def test_selection_keeps_the_significant_draws(model, truth, x, prior):
    law, draws = model.selected(0.1).given(**truth), model.given(**truth).sample(40000, rng=1)
    kept = draws[np.abs(draws) > model.critical_value(0.1)]
    assert stats.kstest(kept, law.cdf).pvalue > 0.01
    assert law.mean() == pytest.approx(kept.mean(), abs=4 * stats.sem(kept))
    p = np.array([1e-9, 0.02, 0.2, 0.6, 0.97])
    assert_allclose(law.sf(law.isf(p)), p, rtol=1e-9)
    fit, (theta,) = model.selected(0.1).fit(x, prior), truth.values()
    assert prior.logpdf(theta) + law.logpdf(x) - fit.posterior.logpdf(theta) == pytest.approx(fit.log_evidence, 1e-9)


def test_the_critical_value_ignores_heterogeneity():
    assert T.heterogeneous(2).critical_value() == pytest.approx(stats.t.isf(0.025, 23), rel=1e-11)
    assert F.heterogeneous(2).critical_value(0.01) == pytest.approx(stats.f.isf(0.01, 3, 40), rel=1e-11)


def test_the_modifiers_compose_in_any_order():
    models = [
        T.per_observation(25).heterogeneous(0.1).selected(0.05),
        T.selected(0.05).per_observation(25).heterogeneous(0.06).heterogeneous(0.08),
        T.heterogeneous(0.5).selected(0.2).selected(0.05).per_observation(25),
    ]
    evidence = [pickle.loads(pickle.dumps(model)).fit(2.5, eb.Normal(0, 1)).log_evidence for model in models]
    assert_allclose(evidence, evidence[0], rtol=1e-12)
    assert repr(models[0]) == "NoncentralT(df=23).per_observation(25).heterogeneous(0.1).selected(0.05)"


def test_what_makes_no_sense_is_refused():
    with pytest.raises(eb.DomainError, match="Heterogeneity applies to"):
        eb.models.Correlation(20).heterogeneous(0.1)
    with pytest.raises(eb.DomainError, match="0 < alpha ≤ 1"):
        T.selected(0)
    with pytest.raises(eb.DomainError, match="proper, continuous slab"):
        eb.SpikeAndSlab(0.5, eb.Improper())


@pytest.mark.parametrize(("slab", "method"), [(eb.Gamma(2, 0.2), "mixture"), (eb.LogNormal(2, 1), "quadrature")])
def test_a_spike_is_weighed_by_the_bayes_factor(slab, method):
    x = np.array([0.4, 3.0, 30.0])
    fit, plain = F.fit(x, eb.SpikeAndSlab(0.8, slab)), F.fit(x, slab)
    p_null = 1 / (1 + np.exp(plain.log_bayes_factor(nc=0)) / 4)
    assert fit.method == method
    assert_allclose(fit.posterior.p_null, p_null, rtol=1e-10)
    assert_allclose(fit.posterior.mean(), (1 - p_null) * plain.posterior.mean(), rtol=1e-9)
    expected = p_null * stats.f.sf(2.5, 3, 40) + (1 - p_null) * plain.predictive().sf(2.5)
    assert_allclose(fit.predictive().sf(2.5), expected, rtol=1e-9)
    twice = F.fit(np.stack([x, x / 2]), eb.SpikeAndSlab(0.8, slab), pool=True)
    assert_allclose(fit.update(x / 2).posterior.p_null, twice.posterior.p_null, rtol=1e-9)
    assert_allclose(fit.update(x / 2).log_evidence, twice.log_evidence, rtol=1e-9)


@pytest.mark.parametrize("p_null", [0.0, 0.05, 0.6, 1.0])
@pytest.mark.parametrize("slab", [eb.Normal(-3, 1), eb.Normal(0.5, 2), eb.Gamma(2, 1)])
def test_spike_and_slab_as_a_law(p_null, slab):
    law, p = eb.SpikeAndSlab(p_null, slab), np.linspace(0.001, 0.999, 500)
    x = law.ppf(p)
    assert_allclose(law.cdf(x), p_null * (x >= 0) + (1 - p_null) * slab.cdf(x), rtol=1e-12)
    assert_allclose(law.cdf(x)[x != 0], p[x != 0], rtol=1e-9)
    assert np.mean(x == 0) == pytest.approx(p_null, abs=0.003)
    assert law.var() == pytest.approx(law.expect(np.square) - law.mean() ** 2, rel=1e-9)
    assert law.sample(20000, rng=0).mean() == pytest.approx(law.mean(), abs=0.05)
    lower, upper = law.hdi(0.7)
    assert law.cdf(upper) - law.cdf(lower - 1e-12) >= 0.7 - 1e-9
    assert upper - lower <= (x[350:] - x[:-350]).min() + 1e-9


def test_truncating_a_spike_and_slab():
    law = eb.SpikeAndSlab(0.5, eb.Normal(0, 1))
    assert law.truncate(0, np.inf).p_null == pytest.approx(2 / 3)
    assert law.truncate(1, 2).p_null == 0


@pytest.mark.parametrize("signed", [True, False])
def test_a_predictive_from_its_count_equals_the_integral_over_the_parameter(signed):
    rng = np.random.default_rng(0)
    df, df1 = np.exp(rng.uniform(1, 7, (2, 60))), np.exp(rng.uniform(-0.5, 4, 60))
    old, new = (
        (eb.models.NoncentralT(each) if signed else eb.models.NoncentralF(df1, each)).per_observation(each + 2)
        for each in df
    )
    new = new.heterogeneous(0.08 * rng.integers(0, 2, 60))
    prior = eb.SpikeAndSlab(0.5, eb.Cauchy(0, 0.4) if signed else eb.BetaPrime(df1 / 2, 0.5, 0.1))
    fit = old.selected(0.05).fit(old.given(effect=rng.random(60) ** 3).sample(rng=rng), prior)
    law, integral = fit.predictive(new), averaged(new, fit.posterior)
    p = np.array([[1e-20], [0.003], [0.6]])
    x = law.ppf(p)
    assert_allclose(integral.cdf(x), np.broadcast_to(p, x.shape), rtol=1e-9)
    assert_allclose(law.sf(x), integral.sf(x), rtol=1e-9)
    assert_allclose(law.pdf(x), integral.pdf(x), rtol=1e-9)


@pytest.mark.parametrize(("nc", "level"), [(0.5, 0.5), (0.1, 0.9), (-3, 0.8)])
def test_the_shortest_interval_of_a_significant_t(nc, level):
    law, below = T.selected(0.05).given(nc=nc), np.linspace(0.0005, 0.9995 - level, 200)
    lower, upper = law.hdi(level)
    assert law.cdf(upper) - law.cdf(lower) == pytest.approx(level, rel=1e-9)
    assert upper - lower <= (law.ppf(below + level) - law.ppf(below)).min()
