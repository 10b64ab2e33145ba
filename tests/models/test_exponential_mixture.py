"""Example 4.8 against plain quadrature and simulation."""

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import exactbayes as eb
from exactbayes.special.gamma_product import log_gamma_product_term

ExponentialMixture = eb.models.ExponentialMixture
X, FLAT = (4.5, 1.2), eb.Improper()
PRIOR = {"rate": eb.Gamma(3, 2), "location": FLAT}
FRAILTIES = {
    "gamma": eb.Gamma(5, 1.5),
    "inverse gamma": eb.InverseGamma(3.5, 2),
    "log-normal": eb.LogNormal(0, 0.5),
    "finite": eb.Finite([1, 6], [0.7, 0.3]),
}
each_frailty = pytest.mark.parametrize("frailty", FRAILTIES.values(), ids=FRAILTIES)
each_rate_prior = pytest.mark.parametrize("rate", [eb.Gamma(3, 2), eb.Improper(-0.5)], ids=["gamma", "improper"])


def numbers(fit):
    summaries = fit.summary(), fit.posterior.marginal("gap").summary()
    return np.hstack([*(column for summary in summaries for column in summary.as_dict().values()), fit.log_evidence])


def lifetimes(rng, size, n, frailty, rate, location):
    return location + rng.standard_exponential((size, n)) / (rate * frailty.sample((size, 1), rng))


@each_frailty
@each_rate_prior
def test_the_theorem_agrees_with_quadrature(frailty, rate):
    model, prior = ExponentialMixture(6, frailty), PRIOR | {"rate": rate}
    fit, plain = (model.fit(X, prior, method=method) for method in ("mixture", "quadrature"))
    assert_allclose(numbers(fit), numbers(plain), rtol=1e-9)
    assert fit.posterior.logpdf([0.4, 1.0]) == pytest.approx(plain.posterior.logpdf([0.4, 1.0]), rel=1e-9)


@pytest.mark.parametrize("name", ["gamma", "finite"])
def test_predictives_agree_with_quadrature(name):
    model, future = ExponentialMixture(6, FRAILTIES[name]), ExponentialMixture(4, eb.Gamma(4, 1))
    law, plain = (model.fit(X, PRIOR, method=method).predictive(future) for method in ("mixture", "quadrature"))
    assert_allclose(law.logpdf([[1.4, 1.3], [1.4, 1.1]]), plain.logpdf([[1.4, 1.3], [1.4, 1.1]]), rtol=1e-9)
    for key in ("s", "r"):
        assert law.marginal(key).cdf(1.1) == pytest.approx(plain.marginal(key).cdf(1.1), rel=1e-9)
    assert_allclose(law.cov(), plain.cov(), rtol=1e-8)


@pytest.mark.parametrize("name", ["gamma", "inverse gamma"])
@pytest.mark.parametrize("n", [6, 3000])
@each_rate_prior
def test_closed_form_mixing_laws_agree_with_the_engine(name, n, rate):
    # Truncation to the whole range hides the family.
    frailty, prior = FRAILTIES[name], PRIOR | {"rate": rate}
    closed, general = (ExponentialMixture(n, law).fit((0.8 * n, 1.2), prior) for law in (frailty, frailty.truncate(0)))
    k = closed.posterior.mixing.ppf([1e-6, 0.5, 0.999])
    assert type(closed.posterior.mixing) is not type(general.posterior.mixing)
    assert_allclose(closed.posterior.mixing.pdf(k), general.posterior.mixing.pdf(k), rtol=1e-9)
    assert_allclose(numbers(closed), numbers(general), rtol=1e-9)


@each_frailty
def test_simulation_from_the_definition(frailty):
    """A flat prior is exact for a location, so with the rate drawn from its prior every CDF below is uniform."""
    rng, size = np.random.default_rng(1), 300
    rate = rng.gamma(3, 1 / 2, (size, 1))
    x, y = (ExponentialMixture.statistic(lifetimes(rng, size, n, frailty, rate, 7.0)) for n in (6, 3))
    fit = ExponentialMixture(6, frailty).fit(x, PRIOR)
    future = fit[:60].predictive(ExponentialMixture(3, frailty))
    shares = [fit.posterior.marginal("rate").cdf(rate[:, 0]), fit.posterior.marginal("location").cdf(7.0)]
    shares += [future.marginal(index).cdf(y[:60, index]) for index in (0, 1)]
    assert min(stats.kstest(share, "uniform").pvalue for share in shares) > 0.001


@each_frailty
def test_given_is_the_law_of_the_statistic(frailty):
    x = ExponentialMixture.statistic(lifetimes(np.random.default_rng(2), 500, 5, frailty, 0.7, 3.0))
    law = ExponentialMixture(5, frailty).given(rate=0.7, location=3)
    assert min(stats.kstest(x[:, index], law.marginal(index).cdf).pvalue for index in (0, 1)) > 0.001
    assert_allclose(law.logpdf(x[:5]), eb.Mixture(law.component, law.mixing).logpdf(x[:5]), rtol=1e-10)
    assert not law.pdf([[1, 2.9], [-1, 4]]).any()


def test_updating_equals_pooling():
    frailty = FRAILTIES["gamma"]
    updated = ExponentialMixture(6, frailty).fit(X, PRIOR).update((5, 1.1), ExponentialMixture(8, frailty))
    pooled = ExponentialMixture([6, 8], frailty).fit([X, (5, 1.1)], PRIOR, pool=True)
    assert_allclose(numbers(updated), numbers(pooled), rtol=1e-9)
    assert updated.posterior.marginal("gap").mean() == pytest.approx(1.1 - updated.summary().mean[1], rel=1e-9)


def test_a_rare_frailty_keeps_its_peak_in_the_predictive():
    """Given K′ and J′, the predictive is the paper's; here the two atoms put narrow peaks far apart in J′."""
    frailty, future = eb.Finite([1, 10], [1, 1]), ExponentialMixture(1400, eb.InverseGamma(160, 40))
    fit, y = ExponentialMixture(1900, frailty).fit((49, 0), PRIOR | {"rate": eb.Improper(-1)}), [330, 1e-5]
    single = (ExponentialMixture(1900, eb.Finite([k], [1])).fit((49, 0), fit.prior) for k in (1, 10))
    expected = np.logaddexp(*(each.predictive(future).logpdf(y) for each in single)) - np.log(2)
    assert fit.predictive(future).logpdf(y) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize(
    ("frailty", "power", "condition"),
    [
        (eb.Gamma(2, 1), -6, "power > -n"),
        (eb.Gamma(2, 1), 1, r"power \+ 1 < shape"),
        (eb.InverseGamma(2, 1), -3, r"power \+ 1 > -shape"),
        (eb.HalfCauchy(1), 0, "finite integral"),
    ],
)
def test_an_improper_posterior_names_its_condition(frailty, power, condition):
    model = ExponentialMixture(6, frailty)
    with pytest.raises(eb.ImproperPosteriorError, match=condition):
        model.fit(X, PRIOR | {"rate": eb.Improper(power)})
    inside = power + (0.5 if power < 0 else -0.5)
    assert np.isfinite(model.fit(X, PRIOR | {"rate": eb.Improper(inside)}).log_evidence)


def test_refusals():
    with pytest.raises(eb.DomainError, match="two or more lifetimes"):
        ExponentialMixture.statistic([3.0])
    with pytest.raises(eb.DomainError, match="location below the least lifetime"):
        ExponentialMixture(6, eb.Gamma(5, 1)).fit(X, PRIOR | {"location": eb.Uniform(2, 5)})


def test_multivariate_lomax_is_its_defining_mixture():
    def given(k):
        return eb.Independent(*[eb.Gamma(1, k / 2)] * 3)

    law, mixture, z = eb.MultivariateLomax(3, 4.5, 1, 2), eb.Mixture(given, eb.Gamma(4.5, 1)), np.array([0.3, 2, 0.1])
    assert law.logpdf(1 + z) == pytest.approx(mixture.logpdf(z), rel=1e-10)
    assert law.conditional(1, 3).logpdf([1.3, 1.1]) == pytest.approx(
        mixture.conditional(1, 2).logpdf([0.3, 0.1]), rel=1e-10
    )
    assert_allclose(law.cov(), mixture.cov(), rtol=1e-9)


@pytest.mark.parametrize(
    ("a", "b", "z"), [(0.5, 1, 1e-40), (3, 3, 1e-9), (0.1, 0.2, 5), (900, 2.5, 2e3), (40, 7, 1e25)]
)
def test_the_product_of_gammas_is_a_bessel_function(a, b, z):
    with mpmath.workdps(30):
        z = mpmath.mpf(z)
        density = 2 * z ** ((a + mpmath.mpf(b)) / 2) * mpmath.besselk(a - mpmath.mpf(b), 2 * mpmath.sqrt(z))
        expected = float(mpmath.log(density / mpmath.gamma(a) / mpmath.gamma(b)))
    assert log_gamma_product_term(a, b, float(mpmath.log(z))) == pytest.approx(expected, rel=1e-12)
