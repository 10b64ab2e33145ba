"""The same integral in the other models: rates, scales, and the JZS Bayes factors."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import exactbayes as eb

TIMES, CENSORED, COUNTS = np.array([0.4, 1.1, 2.0, 3.5]), np.array([0, 0, 1, 0], bool), np.array([3, 0, 5])
PRIORS = [eb.Gamma(2, 3), eb.HalfCauchy(1), eb.MittagLeffler(0.6, 1)]


SAMPLES = {
    "exponential": (eb.models.Exponential(), TIMES, lambda rate: stats.expon(scale=1 / rate)),
    "Weibull": (eb.models.Weibull(2.5), TIMES, lambda rate: stats.weibull_min(2.5, scale=1 / rate)),
    "Poisson": (eb.models.Poisson(), COUNTS, stats.poisson),
}


@pytest.mark.parametrize("prior", PRIORS, ids=lambda prior: type(prior).__name__)
@pytest.mark.parametrize("name", SAMPLES)
def test_rates_against_a_plain_rule(name, prior):
    model, x, law = SAMPLES[name]
    rate = np.exp(np.linspace(-12, 4, 800))
    given = law(rate[:, None])
    if name == "Poisson":
        options, likelihood = {}, given.pmf(x)
    else:
        options, likelihood = {"censored": CENSORED}, np.where(CENSORED, given.sf(x), given.pdf(x))
    mass = prior.pdf(rate) * likelihood.prod(axis=1) * rate * (16 / 799)
    weights = mass / mass.sum()
    expected = [math.log(mass.sum()), weights @ rate, weights @ given.sf(2)[:, 0], weights @ given.cdf(1e-3)[:, 0]]
    for method in (None, "mellin", "quadrature"):
        fit = model.fit(x, prior, method=method, **options)
        found = fit.log_evidence, fit.summary().mean, fit.predictive().sf(2), fit.predictive().cdf(1e-3)
        assert_allclose(found, expected, rtol=1e-9)


def test_statistics_stand_for_the_sample():
    prior, weibull, poisson = eb.HalfCauchy(1), eb.models.Weibull(2.5), eb.models.Poisson()
    statistics = {"n": 4, "sum_power": (TIMES**2.5).sum(), "prior": prior}
    for whole, reduced in [
        (eb.models.Exponential().fit(TIMES, prior), eb.models.Exponential().fit_statistics(n=4, total=7, prior=prior)),
        (weibull.fit(TIMES, prior), weibull.fit_statistics(**statistics, sum_log=np.log(TIMES).sum())),
        (
            poisson.fit(COUNTS, prior),
            poisson.fit_statistics(n=3, total=8, sum_log_factorial=math.log(720), prior=prior),
        ),
    ]:
        assert reduced.log_evidence == pytest.approx(whole.log_evidence, rel=1e-12)
    partial = weibull.fit_statistics(**statistics)
    assert partial.log_bayes_factor(rate=1) == pytest.approx(weibull.fit(TIMES, prior).log_bayes_factor(rate=1))
    with pytest.raises(eb.DomainError, match="not the evidence"):
        _ = partial.log_evidence


def test_exposure_and_jeffreys_prior():
    fit = eb.models.Poisson().fit(COUNTS, eb.Improper(-0.5), exposure=[1, 2, 4])
    assert fit.posterior.parameters == pytest.approx({"shape": 8.5, "rate": 7})
    with pytest.raises(eb.ImproperPosteriorError, match="more events"):
        eb.models.Poisson().fit([0, 0], eb.Improper(-1))


def test_powers_of_the_data_may_leave_the_range_of_floats():
    small, large = (eb.models.Weibull(40).fit(TIMES * unit, eb.HalfCauchy(1 / unit)).summary() for unit in (1, 1e20))
    assert large.upper * 1e20 == pytest.approx(small.upper, rel=1e-10)


@pytest.mark.parametrize("method", ["mellin", "quadrature"])
def test_scale_against_its_conjugate_cases(method):
    fit = eb.models.Scale(eb.Gamma(3, 1)).fit(2.0, eb.InverseGamma(2.5, 1.5), method=method)
    assert fit.log_evidence == pytest.approx(stats.betaprime(3, 2.5, scale=1.5).logpdf(2), rel=1e-10)
    assert_allclose([fit.posterior.moment(r) for r in (1, 4, 6)], [3.5 / 4.5, 3.5**4 / 59.0625, np.inf], rtol=1e-9)
    assert fit.predictive().sf(9) == pytest.approx(stats.betaprime(3, 5.5, scale=3.5).sf(9), rel=1e-9)

    bounded = eb.models.Scale(eb.Uniform(0, 1)).fit([0.5, 4.0], eb.Pareto(3, 1), method=method)
    assert_allclose(bounded.posterior.sf(5), stats.pareto(4, scale=[1, 4]).sf(5), rtol=1e-9)
    assert_allclose(bounded.log_evidence, np.log([3 / 4, 3 / 4**5]), rtol=1e-10)


def test_a_pooled_scale_starts_at_the_largest_value():
    model = eb.models.Scale(eb.Uniform(0, 1))
    assert model.fit(TIMES, eb.Pareto(3, 1), pool=True).posterior.ppf(1e-9) == pytest.approx(3.5, rel=1e-9)
    assert model.fit(TIMES, eb.Improper(-1), pool=True).posterior.mean() == pytest.approx(3.5 * 4 / 3, rel=1e-9)
    with pytest.raises(eb.DomainError, match="allow a scale"):
        model.fit(5.0, eb.Uniform(0, 2))


T_TESTS = [(0.0, 30, None), (2.5, 20, None), (-3.1, 12, 40), (15.0, 8, None), (1.2, 500, 500), (6.0, 200, None)]


def log_jzs(t, n1, n2):
    """By the Mellin route on t², and by quadrature on the signed t."""
    size, df = (n1, n1 - 1) if n2 is None else (n1 * n2 / (n1 + n2), n1 + n2 - 2)
    squared = eb.models.NoncentralF(1, df).fit(t * t, eb.BetaPrime(0.5, 0.5, size * 0.707**2), method="mellin")
    signed = eb.models.NoncentralT(df).fit(t, eb.Cauchy(0, 0.707 * math.sqrt(size)))
    return [squared.log_bayes_factor(nc=0), signed.log_bayes_factor(nc=0)]


def log_g_prior_factor(f, df1, df2, scale):
    """Zellner and Siow's integral over g, whose law is inverse gamma with shape ½."""
    unexplained = df2 / (df2 + df1 * f)

    def integrand(u):
        g = math.exp(u)
        log_ratio = df2 / 2 * math.log1p(g) - (df1 + df2) / 2 * math.log1p(g * unexplained)
        return math.exp(log_ratio - u / 2 - scale / 2 / g) * math.sqrt(scale / 2 / math.pi)

    return math.log(integrate.quad(integrand, -10, 60, epsabs=0, epsrel=1e-12, points=[0, 5, 10], limit=200)[0])


@pytest.mark.parametrize(("t", "n1", "n2"), T_TESTS)
def test_jzs_against_the_integral_over_g(t, n1, n2):
    size, df = (n1, n1 - 1) if n2 is None else (n1 * n2 / (n1 + n2), n1 + n2 - 2)
    assert log_jzs(t, n1, n2) == pytest.approx([log_g_prior_factor(t * t, 1, df, size * 0.707**2)] * 2, abs=1e-10)


@pytest.mark.parametrize(("t", "n1", "n2"), T_TESTS)
def test_jzs_against_pingouin(t, n1, n2):
    pingouin = pytest.importorskip("pingouin")
    assert_allclose(np.exp(log_jzs(t, n1, n2)), float(pingouin.bayesfactor_ttest(t, n1, n2, r=0.707)), rtol=1e-8)


def test_jzs_beyond_the_range_of_floats():
    assert log_jzs(100.0, 10_000, None) == pytest.approx([3460.4030043] * 2, abs=1e-7)


def test_anova_and_regression_by_the_mellin_route():
    df1, df2, f, scale = np.array([2, 10]), np.array([92, 189]), np.array([4.36, 2.5]), np.array([95 / 12, 25])
    model, prior = eb.models.NoncentralF(df1, df2), eb.BetaPrime(df1 / 2, 0.5, scale)
    fit, direct = (model.fit(f, prior, method=method) for method in ("mellin", "quadrature"))
    assert_allclose(fit.log_bayes_factor(nc=0), list(map(log_g_prior_factor, f, df1, df2, scale)), rtol=1e-10)
    assert_allclose(list(fit.summary().as_dict().values()), list(direct.summary().as_dict().values()), rtol=1e-9)
    one, k = fit.posterior[0], np.arange(80)
    assert one.mixing.pmf(k) @ one.component(k).pdf(5.0) == pytest.approx(direct.posterior[0].pdf(5.0), rel=1e-9)
