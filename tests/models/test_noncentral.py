"""Theorem 3.1's four models, each by a second route."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

import exactbayes as eb
from exactbayes.models import NoncentralBeta, NoncentralChiSquare, NoncentralF, RSquared

TAILS = np.array([1e-300, 1e-30, 1e-6, 0.003, 0.005, 0.025, 0.5])
ORDINARY = {
    "chi-square": (NoncentralChiSquare(3.5), 11.0, eb.Gamma(2, 0.2)),
    "beta": (NoncentralBeta(2, 15), 0.4, eb.Gamma(0.6, 0.05)),
    "F": (NoncentralF(2, 92), 4.36, eb.Gamma(1.5, 0.1)),
    "F per observation": (NoncentralF(2, 92).per_observation(95), 4.36, eb.Gamma(1.5, 10)),
    "R squared": (RSquared(27, 2), 0.25, eb.Beta(3, 5)),
}
ordinary = pytest.mark.parametrize(("model", "x", "prior"), ORDINARY.values(), ids=ORDINARY)


def given(model, value):
    return model.given(**{model.parameter_names[0]: value})


def extreme_case(seed):
    rng = np.random.default_rng(seed)

    def between(low, high):
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    statistic, share = between(1e-8 if seed % 3 == 0 else 0.1, 1e5), 1 / (1 + between(1e-6, 1e6))
    prior, predictors = eb.Gamma(between(0.05, 50), between(1e-3, 10)), round(between(1, 50))
    return [
        (NoncentralChiSquare(between(0.1, 1e6)), statistic, prior),
        (NoncentralF(between(0.1, 300), between(0.5, 1e6)), statistic, prior),
        (NoncentralBeta(between(0.1, 1e3), between(0.3, 1e5)), share, prior),
        (RSquared(predictors + 1 + round(between(1, 1e6)), predictors), share, eb.Beta(*rng.uniform(0.2, 20, 2))),
    ][seed % 4]


@pytest.mark.parametrize("seed", range(60))
def test_the_mixture_agrees_with_quadrature(seed):
    model, x, prior = extreme_case(seed)
    fits = [model.fit(x, prior, method=method) for method in ("mixture", "quadrature")]
    laws = [fit.posterior for fit in fits]
    assert_allclose(*([law.mean(), law.std(), *law.ppf(TAILS), *law.isf(TAILS)] for law in laws), 1e-9, atol=1e-290)
    assert fits[0].log_evidence == pytest.approx(fits[1].log_evidence, rel=1e-10, abs=1e-10)


def test_sampling_laws_agree_with_scipy():
    x, nc = np.array([0.02, 1.5, 9.0, 60.0]), np.array([[0.3], [7.0], [45.0]])
    for ours, theirs in (
        (NoncentralChiSquare(2.5).given(nc=nc), stats.ncx2(2.5, nc)),
        (NoncentralF(3, 17.5).given(nc=nc), stats.ncf(3, 17.5, nc)),
    ):
        assert_allclose([ours.pdf(x), ours.cdf(x), ours.sf(x)], [theirs.pdf(x), theirs.cdf(x), theirs.sf(x)], 1e-10)
        assert_allclose([ours.ppf(0.1), ours.mean(), ours.var()], [theirs.ppf(0.1), *theirs.stats()], 1e-10)
    ratio = x / (1 + x)
    assert_allclose(NoncentralBeta(1.5, 4).given(nc=nc).cdf(ratio), stats.ncf.cdf(x * 8 / 3, 3, 8, nc), 1e-10)


@pytest.mark.parametrize(("n", "predictors", "rho2"), [(8, 3, 0.0), (27, 2, 0.3), (12, 1, 0.9)])
def test_simulated_regressions_follow_the_r_squared_law(n, predictors, rho2):
    rng = np.random.default_rng(n)
    x = rng.standard_normal((20_000, n, predictors))
    y = np.sqrt(rho2) * x[..., 0] + np.sqrt(1 - rho2) * rng.standard_normal(x.shape[:2])
    x, y = x - x.mean(axis=1, keepdims=True), y - y.mean(axis=1, keepdims=True)
    explained = (np.einsum("snp,sn->sp", np.linalg.qr(x).Q, y) ** 2).sum(axis=1)
    assert stats.kstest(explained / (y**2).sum(axis=1), RSquared(n, predictors).given(rho2=rho2).cdf).pvalue > 0.001


@ordinary
@pytest.mark.parametrize("method", ["mixture", "quadrature"])
def test_prior_times_likelihood_over_posterior_is_the_evidence(model, x, prior, method):
    fit = model.fit(x, prior, method=method)
    at = fit.posterior.ppf(np.array([1e-9, 0.4, 1 - 1e-9]))
    assert_allclose(prior.logpdf(at) + given(model, at).logpdf(x) - fit.posterior.logpdf(at), fit.log_evidence, 1e-10)
    assert model.prior_predictive(prior).logpdf(x) == pytest.approx(fit.log_evidence, rel=1e-10)
    null = fit.log_bayes_factor(**{model.parameter_names[0]: 0})
    assert null == pytest.approx(fit.log_evidence - given(model, 0).logpdf(x), rel=1e-10)


@ordinary
def test_two_updates_equal_one(model, x, prior):
    data = x * np.array([1.0, 0.4, 1.7])
    stepwise, pooled = model.fit(data[0], prior).update(data[1]).update(data[2]), model.fit(data, prior, pool=True)
    for fit in (stepwise, model.fit(data[2], prior).update(data[:2], pool=True)):
        assert_allclose(list(fit.summary().as_dict().values()), list(pooled.summary().as_dict().values()), 1e-9)
        assert fit.log_evidence == pytest.approx(pooled.log_evidence, rel=1e-10)
    likelihood = lambda value: prior.pdf(value) * given(model, value).pdf(data).prod()  # noqa: E731
    evidence = integrate.quad(likelihood, 0, prior.isf(1e-14), epsabs=0, epsrel=1e-11, limit=200)[0]
    assert pooled.log_evidence == pytest.approx(np.log(evidence), rel=1e-9)


def test_studies_of_different_sizes_pool():
    df2, f, prior = np.array([20.0, 200.0]), np.array([3.1, 12.0]), eb.Gamma(1, 5)
    first, second = (NoncentralF(2, df).per_observation(df + 3) for df in df2)
    pooled = NoncentralF(2, df2).per_observation(df2 + 3).fit(f, prior, pool=True)
    assert pooled.posterior.mean() == pytest.approx(first.fit(f[0], prior).update(f[1], second).posterior.mean(), 1e-10)
    with pytest.raises(eb.DomainError, match="several designs"):
        pooled.predictive()


@ordinary
def test_the_papers_mixtures_are_visible_and_sum_to_the_laws(model, x, prior):
    fit, k = model.fit(x, prior), np.arange(1500.0)
    assert isinstance(fit.posterior.mixing, eb.GeneralizedHypergeometric)
    for law in (fit.posterior, fit.predictive()):
        at = law.ppf(0.3)
        assert law.mixing.pmf(k) @ law.component(k).pdf(at) == pytest.approx(law.pdf(at), rel=1e-9)


@ordinary
def test_the_predictive_is_the_ratio_of_two_evidences(model, x, prior):
    fit, new = model.fit(x, prior), x * np.array([1e-6, 0.7, 2.2])
    assert_allclose(fit.predictive().logpdf(new), fit.update(new).log_evidence - fit.log_evidence, 1e-9)


@pytest.mark.parametrize("power", [0.0, -0.5, 2.0])
def test_improper_priors(power):
    fit = NoncentralChiSquare(4).fit(9.0, eb.Improper(power))
    ratio = special.hyp1f1(power + 2, 2, 4.5) / special.hyp1f1(power + 1, 2, 4.5)
    assert fit.posterior.mean() == pytest.approx(2 * (power + 1) * ratio, rel=1e-12)
    for model, x in ((NoncentralF(3, 12), 5.0), (RSquared(15, 3), 0.6)):
        routes = [model.fit(x, eb.Improper(power), method=method) for method in ("mixture", "quadrature")]
        assert_allclose(*([route.log_evidence, route.posterior.std()] for route in routes), 1e-10)
    with pytest.raises(eb.DomainError, match="needs a proper prior"):
        fit.log_bayes_factor(nc=0)


def test_a_posterior_that_does_not_exist():
    for method in (None, "quadrature"):
        with pytest.raises(eb.ImproperPosteriorError):
            NoncentralF(3, 12).fit(5.0, eb.Improper(-1), method=method)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (stats.gamma(1.5, scale=10), eb.Gamma(1.5, 0.1)),
        (stats.lognorm(0.2, scale=np.e), eb.LogNormal(1, 0.2)),
        (stats.uniform(2, 8), eb.Uniform(2, 10)),
        (stats.make_distribution(stats.gamma)(a=0.4), eb.Gamma(0.4, 1)),
    ],
)
@pytest.mark.parametrize("x", [0.0, 4.36, 900.0])
def test_scipy_priors(theirs, ours, x):
    fits = [NoncentralF(2, 92).fit(x, prior) for prior in (theirs, ours)]
    assert_allclose(*([*fit.summary().as_dict().values(), fit.log_bayes_factor(nc=0)] for fit in fits), 1e-9)


@pytest.mark.parametrize("method", ["mixture", "quadrature"])
def test_every_argument_broadcasts(method):
    df1, x, shape = np.array([1.0, 4.5])[:, None, None], np.array([0.2, 7.0, 800.0])[:, None], np.array([0.5, 3.0])
    fit = NoncentralF(df1, 30).fit(x, eb.Gamma(shape, 0.1), method=method)
    summary, tail = fit.summary(), fit.predictive().sf(5.0)
    for i, j, k in np.ndindex(2, 3, 2):
        one = NoncentralF(df1[i, 0, 0], 30).fit(x[j, 0], eb.Gamma(shape[k], 0.1), method=method)
        expected = [one.summary().lower, one.summary().sd, one.log_evidence, one.predictive().sf(5.0)]
        assert_allclose(
            [part[i, j, k] for part in (summary.lower, summary.sd, fit.log_evidence, tail)], expected, 1e-10
        )
