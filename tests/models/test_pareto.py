"""The second paper's model: each route against the others, against mpmath, and against the paper's series."""

import math
import pickle

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import exactbayes as eb

MODEL = eb.models.Pareto(2.0)
SAMPLE = np.array([2.0, 2.3, 2.9, 3.4, 5.1, 8.0, 30.0])
PRIORS = [
    eb.Gamma(2, 1),
    eb.HalfCauchy(1),
    eb.Weibull(math.e, 2),
    eb.InverseGamma(3, 2),
    eb.Uniform(0, 3),
    2 * eb.Beta(2, 0.5),
    eb.Pareto(2, 0.8),
    eb.PositiveStable(0.7, 1),
    eb.Gamma(2, 1) * eb.HalfCauchy(1) ** 0.5,
]


def numbers(fit):
    posterior, following = fit.posterior, fit.predictive()
    x = 2 * np.exp(np.array([1e-6, 1.0, 20.0]) / posterior.mean())
    moments = posterior.mean(), posterior.std(), posterior.moment(-0.5), posterior.moment(2.5)
    return [*fit.summary().as_dict().values(), *moments, *following.pdf(x), *following.sf(x), *following.cdf(x)]


@pytest.mark.parametrize("prior", PRIORS, ids=lambda prior: type(prior).__name__)
@pytest.mark.parametrize(("n", "index"), [(1, 1.5), (40, 0.3), (1e6, 1.5), (1e6, 40.0)])
def test_routes_agree(prior, n, index):
    mellin, quadrature = (
        MODEL.fit_statistics(n=n, sum_log=n / index, prior=prior, method=method) for method in ("mellin", "quadrature")
    )
    assert (mellin.method, quadrature.method) == ("mellin", "quadrature")
    assert mellin.log_evidence == pytest.approx(quadrature.log_evidence, rel=1e-13, abs=1e-10)
    assert_allclose(numbers(mellin), numbers(quadrature), rtol=1e-9)


@pytest.mark.parametrize(("n", "sum_log"), [(3, 2.0), (1e6, 6e5), (1e6, 1e3)])
def test_against_mpmath(n, sum_log):
    fit = MODEL.fit_statistics(n=n, sum_log=sum_log, prior=eb.HalfNormal(0.5))
    summary = fit.summary()
    with mpmath.workdps(25):
        edges = [max(0, summary.mean + z * summary.sd) for z in (-12, -4, 0, 4, 12, 30)]

        def integral(order, ends=edges):
            def log_kernel(t):
                return n * mpmath.log(t) - sum_log * t - 2 * t * t

            peak = log_kernel(mpmath.mpf(summary.mean))
            return mpmath.quad(lambda t: t**order * mpmath.exp(log_kernel(t) - peak), ends) * mpmath.exp(peak)

        mass, first, second = map(integral, range(3))
        expected = first / mass, mpmath.sqrt(second / mass - (first / mass) ** 2)
        log_evidence = mpmath.log(mass * mpmath.sqrt(8 / mpmath.pi)) - sum_log - n * mpmath.log(2)
        assert float(integral(0, [summary.upper, *edges[3:]]) / mass) == pytest.approx(0.025, rel=1e-9)
    assert_allclose([summary.mean, summary.sd], np.array(expected, float), rtol=1e-10)
    assert fit.log_evidence == pytest.approx(float(log_evidence), rel=1e-13, abs=1e-11)


def test_the_compiled_summary_agrees_with_the_mesh():
    rng = np.random.default_rng(0)
    a, b, power, scale, rate = np.exp(rng.uniform(-2.5, 2.5, (5, 300)))
    n, power = np.floor(np.exp(rng.uniform(-1, 12, 300))), power * rng.choice([-1, 1], 300)
    for prior in (eb.GeneralizedGamma(a, power, scale), eb.GeneralizedBetaPrime(a, b, power, scale)):
        law = MODEL.fit_statistics(n=n, sum_log=(n + 1) / rate, prior=prior).posterior
        expected = [law.mean(), law.std(), law.median(), *law.interval(0.99)]
        assert_allclose(list(law.summary(0.99).as_dict().values()), expected, rtol=1e-9)


def half_cauchy_series(n, sum_log, v):
    """For the prior H^{1,1}_{1,1}[θ² | (0, 1); (0, 1)]: the factor in front, and the H of Theorem 4."""
    log_j = MODEL.fit_statistics(n=n, sum_log=sum_log, prior=eb.HalfCauchy(1)).log_evidence + sum_log + n * math.log(2)

    def log_h(upper, lower):
        return eb.special.log_foxh(1, 2, [(1 - upper, 2), (0, 1)], [(0, 1), (-lower, 2)], v * v)

    return math.log(2 / math.pi) - log_j + (n + 1) * math.log(v), log_h


def test_the_cdf_is_theorem_4_at_small_n():
    n, sum_log, v = 3, 2.0, 1.4
    front, log_h = half_cauchy_series(n, sum_log, v)
    terms = [(-sum_log * v) ** j / math.factorial(j) * math.exp(front + log_h(n + 1 + j, n + 1 + j)) for j in range(35)]
    assert MODEL.fit_statistics(n=n, sum_log=sum_log, prior=eb.HalfCauchy(1)).posterior.cdf(v) == pytest.approx(
        math.fsum(terms), rel=1e-10
    )


@pytest.mark.parametrize(("n", "v"), [(10, 1.9), (100, 1.0), (2000, 2.0)])
def test_the_cdf_is_the_positive_series(n, v):
    front, log_h = half_cauchy_series(n, n / 2, v)
    terms = [math.exp(front - n / 2 * v + j * math.log(n / 2 * v) + log_h(n + 1, n + 1 + j)) for j in range(450)]
    cdf = MODEL.fit_statistics(n=n, sum_log=n / 2, prior=eb.HalfCauchy(1)).posterior.cdf(v)
    assert cdf == pytest.approx(math.fsum(terms), rel=1e-9)


@pytest.mark.parametrize("prior", [*PRIORS[:2], PRIORS[-1], eb.LogNormal(0, 1), eb.Improper(-1), stats.lognorm(1)])
def test_bayes_rule_holds_with_censoring_and_updates(prior):
    censored = SAMPLE > 6
    whole = MODEL.fit(SAMPLE, prior, censored=censored)
    stepwise = MODEL.fit(SAMPLE[:3], prior).update(SAMPLE[3]).update(SAMPLE[4:], censored=censored[4:])
    data = stats.pareto(0.9, scale=2)
    log_joint = prior.logpdf(0.9) + np.where(censored, data.logsf(SAMPLE), data.logpdf(SAMPLE)).sum()
    for fit in (whole, stepwise, pickle.loads(pickle.dumps(stepwise))):
        assert fit.log_evidence == pytest.approx(log_joint - fit.posterior.logpdf(0.9), abs=1e-10)
    assert whole.predictive().logpdf(7) == pytest.approx(whole.update(7).log_evidence - whole.log_evidence, abs=1e-10)


@pytest.mark.parametrize("method", ["mellin", "quadrature"])
def test_a_batch_equals_its_members(method):
    x, x_min, shape = np.array([SAMPLE, 2 * SAMPLE, SAMPLE**2]), np.array([2.0, 1.0, 3.0]), np.array([1.0, 2.0, 1.0])
    batch = eb.models.Pareto(x_min).fit(x, eb.Weibull(shape, 2), method=method, censored=x > 20)
    for i in range(3):
        one = eb.models.Pareto(x_min[i]).fit(x[i], eb.Weibull(shape[i], 2), censored=x[i] > 20)
        found = batch.log_evidence, batch.posterior.std(), batch.summary().upper, batch.predictive().isf(0.01)
        expected = one.log_evidence, one.posterior.std(), one.summary().upper, one.predictive().isf(0.01)
        assert_allclose([each[i] for each in found], expected, rtol=1e-9)


@pytest.mark.parametrize("method", [None, "mellin"])
def test_ties_at_the_threshold(method):
    # With no excess the likelihood is θ^n, which a Weibull prior outweighs and a half-Cauchy does not.
    fit = MODEL.fit([2, 2, 2], eb.Weibull(2, 1), method=method)
    assert fit.posterior.cdf(1.3) == pytest.approx(stats.gengamma(2.5, 2).cdf(1.3), rel=1e-10)
    assert fit.log_evidence == pytest.approx(math.lgamma(2.5) - 3 * math.log(2), abs=1e-10)
    for prior in (eb.HalfCauchy(1), eb.Improper()):
        with pytest.raises(eb.ImproperPosteriorError, match="lighter upper tail"):
            MODEL.fit([2], prior, method=method)


def test_the_predictive_mean_is_infinite_however_unlikely_a_low_index_is():
    assert MODEL.fit_statistics(n=1e6, sum_log=1e5, prior=eb.HalfCauchy(1)).predictive().mean() == math.inf
    assert MODEL.fit_statistics(n=1e6, sum_log=5e5, prior=eb.Uniform(1, 3)).predictive().mean() == math.inf
    fit = MODEL.fit(SAMPLE, eb.Uniform([0.5, 1.5, 2.5], 4))
    mean, variance = fit.predictive().mean(), fit.predictive().var()
    assert [mean[0], variance[0], variance[1]] == [math.inf] * 3
    assert_allclose(mean[1:], fit.posterior[1:].expect(lambda t: 2 * t / (t - 1)), rtol=1e-9)
    assert variance[2] + mean[2] ** 2 == pytest.approx(fit.posterior[2].expect(lambda t: 4 * t / (t - 2)), rel=1e-9)


@pytest.mark.parametrize(
    ("x", "options", "reason"),
    [
        ([3, 1.5], {}, "x ≥ x_min.*at index 1"),
        ([3, np.nan], {}, "finite x"),
        ([3, 4], {"censored": [0, 2]}, "censored"),
        ([3, 4], {"censored": [0, 1, 1]}, "do not broadcast"),
        ([3, 4], {"method": "mellin"}, "does not apply"),
    ],
)
def test_bad_input_is_named(x, options, reason):
    with pytest.raises(eb.DomainError, match=reason):
        MODEL.fit(x, eb.LogNormal(0, 1), **options)
