"""The H family against SciPy, against closed forms that its code does not use, and against plain integrals."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import exactbayes as eb
from exactbayes.distributions.h_laws.family import HLaw
from exactbayes.distributions.products import Product

PAIRS = [
    (eb.InverseGamma(3.5, 2), stats.invgamma(3.5, scale=2)),
    (eb.GeneralizedGamma(2, 1.7, 3), stats.gengamma(2, 1.7, scale=3)),
    (eb.Weibull(0.8, 3), stats.weibull_min(0.8, scale=3)),
    (eb.HalfNormal(2), stats.halfnorm(scale=2)),
    (eb.HalfCauchy(2), stats.halfcauchy(scale=2)),
    (eb.Burr(2, 3, 4), stats.burr12(2, 3, scale=4)),
    (eb.LogLogistic(3, 2), stats.fisk(3, scale=2)),
    (eb.Pareto(2.5, 3), stats.pareto(2.5, scale=3)),
    (eb.PositiveStable(0.5, 3), stats.levy(scale=1.5)),
    (eb.MittagLeffler(1, 2), stats.expon(scale=2)),
    (eb.FoxH(1, 0, [], [(0, 1)], alpha=2, c=3), stats.gamma(3, scale=1 / 3)),
    (eb.FoxH(1, 0, [(4.5, 1)], [(2, 1)], alpha=-1, c=0.5), stats.beta(2, 2.5, scale=2)),
    (eb.Gamma(3, 1) / eb.Gamma(4.5, 2), stats.betaprime(3, 4.5, scale=2)),
    (eb.Beta(2, 3) * eb.Gamma(5, 1), stats.gamma(2)),
    (eb.Beta(2, 0.5) * eb.Beta(2.5, 1), stats.beta(2, 1.5)),
    (eb.HalfNormal(1) / (eb.Gamma(2.5, 2.5) ** 0.5), eb.HalfStudentT(5, 1).to_scipy()),
    (1 / eb.Uniform(0, 2) ** 0.25, stats.pareto(4, scale=2**-0.25)),
    ((eb.Gamma(1, 1) / eb.PositiveStable(0.6, 1)) ** 0.6, stats.expon()),
]


@pytest.mark.parametrize(("law", "same"), PAIRS, ids=lambda each: type(each).__name__)
def test_against_scipy(law, same):
    assert isinstance(law, HLaw)
    p = np.array([1e-5, 0.1, 0.5, 0.99])
    x = same.ppf(p)
    assert_allclose(law.pdf(x), same.pdf(x), rtol=1e-9)
    assert_allclose([law.cdf(x), law.sf(x)], [same.cdf(x), same.sf(x)], rtol=1e-9)
    assert_allclose(law.ppf(p), x, rtol=1e-9)
    assert_allclose([law.mean(), law.var()], same.stats(), rtol=1e-9)


def test_a_product_of_gammas_is_the_k_law():
    x, a, b = np.geomspace(1e-8, 1e4, 9), np.array([[2.0], [0.4]]), 3.3
    bessel = np.log(2 * special.kve(a - b, 2 * np.sqrt(x))) - 2 * np.sqrt(x)
    expected = bessel + ((a + b) / 2 - 1) * np.log(x) - special.gammaln(a) - special.gammaln(b)
    assert_allclose((eb.Gamma(a, 1) * eb.Gamma(b, 1)).logpdf(x), expected, rtol=1e-11)


@pytest.mark.parametrize("alpha", [0.2, 0.7, 0.95])
def test_laplace_transforms(alpha):
    assert eb.PositiveStable(alpha, 2).expect(lambda x: np.exp(-x)) == pytest.approx(np.exp(-(2**alpha)), rel=1e-9)
    assert eb.MittagLeffler(alpha, 2).expect(lambda x: np.exp(-x)) == pytest.approx(1 / (1 + 2**alpha), rel=1e-9)


def test_the_contour_agrees_with_the_integral_over_one_factor():
    first, second = 2 * eb.Beta(2, 0.7), eb.Pareto(3, 0.5)
    x = np.array([1e-9, 0.4, 0.999, 1.0, 1.001, 50.0])
    for method in ("pdf", "cdf", "sf"):
        assert_allclose(getattr(first * second, method)(x), getattr(Product(first, second), method)(x), rtol=1e-9)


def test_a_product_outside_the_family():
    law, x = eb.Uniform(1, 2) * eb.Uniform(1, 3), np.array([1.5, 2.5, 5.0])
    assert law.support() == (1, 6)
    assert_allclose(law.pdf(x), np.log(np.minimum(x, 2) / np.maximum(x / 3, 1)) / 2, rtol=1e-10)


def test_tails_beyond_the_range_of_floats():
    assert eb.Weibull(50, 1).logcdf(1e-20) == pytest.approx(50 * np.log(1e-20), rel=1e-13)
    assert eb.Burr(40, 0.01, 1).sf(1e30) == pytest.approx(1e-12, rel=1e-11)
    assert eb.Burr(40, 0.01, 1).isf(1e-12) == pytest.approx(1e30, rel=1e-10)
    assert eb.GeneralizedGamma(1e-4, 1e4, 1).median() == pytest.approx(0.5 * special.gamma(1.0001), rel=1e-10)


def test_a_narrow_law_keeps_its_variance():
    assert eb.InverseGamma(1e8, 1e8).var() == pytest.approx(1e16 / (1e8 - 1) ** 2 / (1e8 - 2), rel=1e-9)


def test_scaling_keeps_a_conjugate_family():
    assert repr(3 * eb.Gamma(2, 6) / 2) == "Gamma(shape=2, rate=4)"
    assert repr(1 / eb.Gamma(2, 6)) == "InverseGamma(shape=2, scale=6)"


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ((1, 1, [(0, 1)], [(0, 1)]), "finite mass only"),
        ((1, 0, [], [(0, 1), (0, 1)]), "oscillates"),
        ((1, 0, [(1.5, 1)], [(2, 1)]), "no integral"),
        ((1, 0, [(-0.3, 0.5)], [(0, 1)]), "negative"),
        ((1, 1, [(0, 1)], [(0, 1), (0, 1.02)], -0.5), "negative"),
    ],
)
def test_fox_h_refuses_what_is_no_density(arguments, reason):
    with pytest.raises(eb.DomainError, match=reason):
        eb.FoxH(*arguments)


@pytest.mark.parametrize(
    ("family", "quantiles", "fixed"),
    [
        (eb.Gamma, {0.05: 1.2, 0.95: 3}, {}),
        (eb.Weibull, {0.9: 4e7, 0.1: 2e6}, {}),
        (eb.Beta, {0.05: 0.9999, 0.95: 0.99999}, {}),
        (eb.BetaPrime, {0.25: 1, 0.75: 4}, {}),
        (eb.Burr, {0.1: 0.5, 0.5: 1.3, 0.99: 9}, {}),
        (eb.HalfStudentT, {0.5: 2}, {"df": 3}),
        (eb.LogNormal, {0.5: 2, 0.975: 5}, {}),
        (eb.Normal, {0.05: 1e6, 0.95: 1e6 + 10}, {}),
        (eb.Cauchy, {0.75: 2}, {"location": 0}),
        (eb.Uniform, {0.1: -1, 0.6: 4}, {}),
    ],
)
def test_from_quantiles(family, quantiles, fixed):
    law = family.from_quantiles(quantiles, **fixed)
    assert_allclose(law.cdf(list(quantiles.values())), list(quantiles), rtol=1e-9)
    assert fixed.items() <= law.parameters.items()


@pytest.mark.parametrize(
    ("family", "quantiles", "reason"),
    [
        (eb.Gamma, {0.5: 1}, "one quantile for each free parameter"),
        (eb.Gamma, {0.1: 2, 0.9: 1}, "rise with the probability"),
        (eb.Gamma, {5: 1, 95: 2}, "0 < probability < 1"),
        (eb.HalfStudentT, {0.05: 1.2, 0.95: 3}, "No HalfStudentT law"),
        (eb.FoxH, {0.5: 1}, "cannot be built"),
    ],
)
def test_from_quantiles_refuses(family, quantiles, reason):
    with pytest.raises(eb.DomainError, match=reason):
        family.from_quantiles(quantiles)
