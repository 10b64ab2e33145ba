"""Example 4.7 against SciPy's laws, plain quadrature and simulation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

import exactbayes as eb

NormalMixture = eb.models.NormalMixture
PRIOR, SPHERICAL = eb.Normal(0.5, 2), eb.SphericalNormal([1, 2, -1], 1.5)
NAMED = {
    "student": (NormalMixture.student(5, 1.3), stats.t(5, scale=1.3)),
    "laplace": (NormalMixture.laplace(0.7), stats.laplace(scale=0.7)),
    "logistic": (NormalMixture.logistic(0.6), stats.logistic(scale=0.6)),
}
VARIANCES = {name: model.parameters["variance"] for name, (model, _) in NAMED.items()} | {
    "finite": eb.Finite([1, 25], [0.9, 0.1]),
    "gamma": eb.Gamma(2.5, 1),
    "log-normal": eb.LogNormal(0, 0.8),
}
each_variance = pytest.mark.parametrize("variance", VARIANCES.values(), ids=VARIANCES)


def numbers(fit):
    return [*np.ravel(list(fit.summary().as_dict().values())), fit.log_evidence]


@pytest.mark.parametrize(("model", "reference"), NAMED.values(), ids=NAMED)
def test_named_errors_are_the_mixtures_that_they_show(model, reference):
    law, x = model.given(mean=2.0), np.array([-30, -1, 1.9, 2.5, 25])
    for route in (law, eb.Mixture(law.component, law.mixing)):
        assert_allclose(route.logpdf(x), reference.logpdf(x - 2), rtol=1e-10)
        assert_allclose(route.sf(x), reference.sf(x - 2), rtol=1e-10)
        assert_allclose(route.ppf([1e-9, 0.3, 0.99]), 2 + reference.ppf([1e-9, 0.3, 0.99]), rtol=1e-9)
        assert route.var() == pytest.approx(reference.var(), rel=1e-10)


def test_vector_data_are_multivariate_student():
    x = np.array([[1, 2, 3], [0.5, 0, 0], [40, -9, 2]])
    law = NormalMixture.student(4, 1.5, dim=3).given(mean=[0.5, 0, 0])
    assert_allclose(law.logpdf(x), stats.multivariate_t([0.5, 0, 0], 2.25, df=4).logpdf(x), rtol=1e-11)


@each_variance
@pytest.mark.parametrize("prior", [PRIOR, eb.Improper()], ids=["normal", "flat"])
def test_the_theorem_agrees_with_quadrature(variance, prior):
    model = NormalMixture(variance)
    fit, plain = model.fit(2.7, prior), model.fit(2.7, prior, method="quadrature")
    assert fit.method == "mixture"
    assert_allclose(numbers(fit), numbers(plain), rtol=1e-9, atol=1e-11)
    shown, t = eb.Mixture(fit.posterior.component, fit.posterior.mixing), np.array([-6, 2, 11])
    assert_allclose(shown.logsf(t), plain.posterior.logsf(t), rtol=1e-9)
    future = NormalMixture.student(7)
    assert_allclose(fit.predictive(future).cdf(t), plain.predictive(future).cdf(t), rtol=1e-9)


@pytest.mark.parametrize("name", ["student", "finite", "gamma", "log-normal"])
def test_the_theorem_agrees_with_quadrature_in_the_plane(name):
    model, prior = NormalMixture(VARIANCES[name], dim=2), eb.SphericalNormal([1, -1], 1.5)
    fit, plain = (model.fit([3, 0.5], prior, method=method) for method in ("mixture", "quadrature"))
    assert_allclose(numbers(fit), numbers(plain), rtol=1e-9)
    assert fit.predictive().logpdf([2, 2]) == pytest.approx(plain.predictive().logpdf([2, 2]), rel=1e-9)


def test_a_posterior_with_two_modes():
    def kernel(t):
        return stats.norm.pdf(t, 1, 3) * stats.t.pdf(16, 3, t, 0.2)

    posterior = NormalMixture.student(3, 0.2).fit(16, eb.Normal(1, 3)).posterior
    below, above = (integrate.quad(kernel, *ends, epsabs=0, epsrel=1e-11)[0] for ends in ((-30, 12), (12, 30)))
    assert posterior.cdf(12) == pytest.approx(below / (below + above), rel=1e-9)
    assert posterior.pdf(12) < min(posterior.pdf(4), posterior.pdf(16))


@pytest.mark.parametrize("name", ["student", "logistic", "finite"])
def test_simulation_from_the_definition(name):
    """Where the mean is drawn from the prior, its posterior CDF is uniform, and so is that of the next datum."""
    rng, variance, size = np.random.default_rng(0), VARIANCES[name], 300
    mean = rng.normal([1, 2, -1], 1.5, (size, 3))
    x, y = mean + np.sqrt(variance.sample((2, size, 1), rng)) * rng.standard_normal((2, size, 3))
    fit = NormalMixture(variance, dim=3).fit(x, SPHERICAL)
    assert stats.kstest(fit.posterior.marginal(1).cdf(mean[:, 1]), "uniform").pvalue > 0.001
    assert stats.kstest(fit[:100].predictive().marginal(2).cdf(y[:100, 2]), "uniform").pvalue > 0.001


def test_predictive_draws_have_its_covariance():
    predictive = NormalMixture.laplace(dim=3).fit([6, -3, 4], SPHERICAL).predictive()
    assert_allclose(np.cov(predictive.sample(40_000, rng=0).T), predictive.cov(), atol=0.15)


@pytest.mark.parametrize("dim", [1, 2])
def test_updating_equals_pooling_by_quadrature(dim):
    x, prior = ([2.7, -0.4], PRIOR) if dim == 1 else ([[2.7, 1], [-0.4, 2]], eb.SphericalNormal([0, 1], 2))
    fit = NormalMixture.student(4, 1, dim).fit(x[0], prior).update(x[1], NormalMixture.student(6, 2, dim))
    both = NormalMixture.student([4, 6], [1, 2], dim)
    for method in (None, "quadrature"):
        assert_allclose(numbers(both.fit(x, prior, pool=True, method=method)), numbers(fit), rtol=1e-9)


def test_thousands_of_laplace_observations():
    """The log posterior is linear between observations, so its integral is a sum."""
    x = np.sort(np.random.default_rng(0).laplace(3, 1, 2000))
    log_height = -np.abs(x[:, None] - x).sum(axis=1) - 2000 * np.log(2)
    higher_end = np.exp(np.maximum(log_height[:-1], log_height[1:]) - log_height.max())
    pieces = np.diff(x) * higher_end * special.exprel(-abs(np.diff(log_height)))
    fit = NormalMixture.laplace().fit(x, eb.Improper(), pool=True)
    assert fit.log_evidence == pytest.approx(np.log(pieces.sum()) + log_height.max(), abs=1e-9)
    assert fit.posterior.cdf(x[980]) == pytest.approx(pieces[:980].sum() / pieces.sum(), rel=1e-9)


def test_pooled_observations_far_apart_keep_both_peaks():
    posterior = NormalMixture.student(30, 1e-3).fit([-5, 11], eb.Improper(), pool=True).posterior
    assert posterior.cdf(3) == pytest.approx(0.5, rel=1e-9)


@pytest.mark.parametrize("dim", [1, 3])
def test_data_far_from_zero_keep_their_digits(dim):
    def sd(origin):
        prior = eb.Normal(origin, 1) if dim == 1 else eb.SphericalNormal([origin] * 3, 1)
        return NormalMixture.student(3, 0.01, dim).fit(np.squeeze([origin + 0.25] * dim), prior).summary().sd

    assert_allclose(sd(2.0**30), sd(0.0), rtol=1e-10)


@pytest.mark.parametrize("name", ["student", "finite", "log-normal"])
def test_a_batch_equals_its_members(name):
    model, x, sd = NormalMixture(VARIANCES[name]), np.array([-3, 0.4, 4000]), np.array([[0.5], [3]])
    batch = model.fit(x, eb.Normal(1, sd)).summary()
    for i, j in np.ndindex(2, 3):
        assert batch.lower[i, j] == pytest.approx(model.fit(x[j], eb.Normal(1, sd[i, 0])).summary().lower, rel=1e-9)


def test_cauchy_errors_leave_no_mean():
    assert np.isnan(NormalMixture.student(1, dim=2).fit([1, 2], eb.Improper()).posterior.mean()).all()


def test_refusals():
    with pytest.raises(eb.DomainError, match="variance must be positive"):
        NormalMixture(eb.Poisson(2))
    with pytest.raises(eb.DomainError, match="3 coordinates"):
        NormalMixture.laplace(dim=3).fit([1, 2], SPHERICAL)
    with pytest.raises(eb.DomainError, match="at most two observations"):
        NormalMixture.student(4, dim=5).fit(np.eye(5), eb.Improper(), pool=True)
