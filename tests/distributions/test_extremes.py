"""Results at the limits of floats, each against a closed form or an asymptote."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import exactbayes as eb


@pytest.mark.parametrize("x", [1e15, 1e20, 1e50, 1e100, 1e300])
def test_an_integral_with_a_huge_logarithm_still_finds_its_peak(x):
    # After two counts the next has a geometric tail with ratio 1/3, whatever power-law prior the rate had.
    predictive = eb.models.Poisson().fit([3, 4], eb.HalfCauchy(1)).predictive()
    assert_allclose([predictive.logsf(x), predictive.logpmf(x)], -x * math.log(3), rtol=1e-12)


def test_a_series_that_peaks_beyond_the_integers():
    z = np.array([1e30, 1e40, 1e100, 1e300])
    # 0F1(; 3/2; z) = sinh(2√z) / (2√z).
    assert_allclose(eb.special.log_hyper([], [1.5], z), 2 * np.sqrt(z) - np.log(4 * np.sqrt(z)), rtol=1e-13)
    posterior = eb.models.NoncentralChiSquare(3).fit(9, eb.HalfCauchy(1)).posterior
    assert_allclose(posterior.logsf([1e50, 1e300]), [-5e49, -5e299], rtol=1e-12)


def test_the_moments_of_a_law_pressed_against_a_bound():
    n, gap = 10_000, 2.0 ** -np.array([30, 40])
    law = eb.models.Correlation(n).given(rho=1 - gap)
    # As ρ nears 1, (1 − r) / (1 − ρ) becomes a ratio of χ² variables on n − 2 and n − 1 df.
    assert_allclose(law.var(), gap**2 * eb.BetaPrime((n - 2) / 2, (n - 1) / 2).var(), rtol=1e-8)
    assert_allclose(law.mean(), 1 - gap * (n - 2) / (n - 3), rtol=1e-15)


def test_the_variance_of_a_nearly_certain_value():
    assert eb.Finite([89.111, 8.5], [1, 1e-60]).var() == pytest.approx(1e-60 * 80.611**2, rel=1e-12, abs=0)


def test_a_prior_in_deep_conflict_with_a_sample_costs_no_digits():
    # With equal powers the prior is conjugate: rate² is Gamma(shape + n, 1 / scale² + the sum).
    n, total, prior = np.array([10, 1e6, 1e9]), 3.0, eb.GeneralizedGamma(2.5, 2, 0.01)
    posterior = eb.models.Weibull(2).fit_statistics(n=n, sum_power=total, prior=prior, method="quadrature").posterior
    exact = eb.Gamma(2.5 + n, 1e4 + total) ** 0.5
    x = exact.isf(0.01)
    assert_allclose(posterior.logpdf(x), exact.logpdf(x), rtol=0, atol=1e-9)
    assert_allclose(posterior.sf(x), 0.01, rtol=1e-9)


@pytest.mark.parametrize(
    "call",
    [
        lambda: eb.models.Exponential().fit_statistics(n=1e5, total=100, prior=stats.rice(1)).posterior.mean(),
        lambda: eb.models.NoncentralT(np.inf).fit([1, 100], stats.laplace(0, [1, 0.02])).log_evidence,
        lambda: eb.models.NoncentralT(np.inf).fit(30, stats.laplace(0, 0.02)).posterior.logsf(15),
        lambda: eb.models.NoncentralT(np.inf).fit(30, stats.laplace(0, 0.02)).posterior.pdf(15),
    ],
)
def test_a_scipy_prior_is_refused_where_its_logpdf_underflows(call):
    with pytest.raises(eb.ConvergenceError):
        call()


def test_such_a_prior_serves_elsewhere():
    # Far from the kink, a Laplace prior only shifts a normal likelihood.
    posterior = eb.models.NoncentralT(np.inf).fit([30, -60], stats.laplace(0, [0.5, 0.25])).posterior
    assert_allclose(posterior.logsf([40, -50]), eb.Normal(0, 1).logsf([12, 6]), rtol=1e-10)


def test_a_noisy_density_is_refused_but_its_quantiles_are_not():
    posterior = eb.models.NoncentralT(np.inf).fit(2e4, eb.Normal(0, 1).truncate(0, np.inf)).posterior
    assert_allclose([posterior.median(), posterior.mean()], 1e4, rtol=1e-11)
    for method in (posterior.pdf, posterior.sf, lambda _: posterior.var()):
        with pytest.raises(eb.ConvergenceError, match="fewer than nine digits"):
            method(1e4)
    x, prior = np.linspace(1, 2, 5000), eb.HalfNormal(1)
    assert_allclose(
        eb.models.NoncentralT(np.inf).fit(x, prior).posterior.cdf(x / 2), 1 - 0.5 / stats.norm.cdf(x / 2**0.5)
    )
    with pytest.raises(eb.ConvergenceError, match="fewer than nine digits"):
        eb.models.NoncentralT(np.inf).fit(np.r_[x, 2e4], prior).posterior.cdf(1e4)


def test_a_quantile_just_above_the_panels_that_a_mesh_neglects():
    law = eb.models.NoncentralBeta(2.2943, 45.096).fit(0.0056395, stats.lognorm(1.596, scale=46.826)).posterior
    p = np.geomspace(1e-22, 1e-12, 41)
    assert_allclose(law.sf(law.isf(p)), p, rtol=1e-8)


def test_either_observation_may_be_the_far_one():
    # Under a flat prior, the next value is the last one plus two Cauchy errors.
    predictive, x = eb.models.NormalMixture.student(1).fit(0, eb.Improper()).predictive(), 10.0 ** np.r_[3, 15, 20, 80]
    assert_allclose([predictive.sf(x), predictive.pdf(-x)], [eb.Cauchy(0, 2).sf(x), eb.Cauchy(0, 2).pdf(x)], rtol=1e-10)


@pytest.mark.parametrize("x", [1e12, 1e15, 1e20])
def test_a_likelihood_too_narrow_for_floats_is_refused(x):
    predictive = eb.models.NoncentralT(np.inf).prior_predictive(eb.Cauchy(0, 1))
    assert predictive.sf(x) == pytest.approx(1 / (math.pi * x), rel=1e-10, abs=0)
    with pytest.raises(eb.ConvergenceError):
        predictive.pdf(x)


def test_a_narrow_posterior_far_from_its_bound():
    # An exponential prior only shifts a normal likelihood.
    x, steps = np.array([50.0, 3e5, 2e6]), np.array([[-9.0], [0.5], [20.0]])
    posterior = eb.models.NoncentralT(np.inf).fit(x, eb.Gamma(1, 2.0**-10)).posterior
    at = x - 2.0**-10 + steps
    assert_allclose(posterior.sf(at) / eb.Normal(0, 1).sf(steps), 1, rtol=1e-9)
    assert_allclose(posterior.var(), 1, rtol=1e-9)
    with pytest.raises(eb.ConvergenceError):
        eb.models.NoncentralT(np.inf).fit(84553000.0, eb.HalfNormal(0.041775)).posterior.isf(0.154)
