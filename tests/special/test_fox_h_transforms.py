"""Gamma products as Mellin transforms of laws: their algebra, their inverses and their gamma-weighted integrals."""

import math
import pickle

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

from exactbayes.errors import ConvergenceError, DomainError
from exactbayes.special.mellin import (
    LOWER_TAIL,
    UPPER_TAIL,
    GammaProduct,
    gamma_weighted,
    inverse_mellin,
    weighted_moments,
)

HALF_CAUCHY = GammaProduct.of([(0.5, 0.5), (0.5, -0.5)]).normalized()
UNIFORM = GammaProduct.of([(1, 1)], [(2, 1)]).normalized()


def gamma(shape):
    return GammaProduct.of([(shape, 1)]).normalized()


def stable(alpha):
    return GammaProduct.of([(1, -1 / alpha)], [(1, -1)])


LEVY = stable(0.5)  # An inverse gamma law of shape ½ and scale ¼.


@pytest.mark.parametrize("s", [-7.3, -0.4, 0.0, 1.9, 250.25])
def test_algebra(s):
    def phi(t):
        return mpmath.gamma(300 + 0.7 * t) * mpmath.gamma(0.2 - t) * mpmath.rgamma(-1.4 + 2 * t)

    product = GammaProduct.of([(300, 0.7), (0.2, -1)], [(-1.4, 2)])
    for changed, expected in [
        (product, phi(s)),
        (product.scaled(0.3).shifted(2.25), phi(s + 2.25) * mpmath.exp(0.3 * (s + 2.25))),
        (product.scaled(0.3).stretched(-1.1), phi(-1.1 * s) * mpmath.exp(-0.33 * s)),
        (product * product.stretched(-1), phi(s) * phi(-s)),
        (product.normalized(), phi(s) / abs(phi(0))),
    ]:
        assert changed.log_at(s) == pytest.approx((float(mpmath.log(abs(expected))), mpmath.sign(expected)), abs=1e-10)


def test_values_at_poles():
    assert gamma(2).log_at(-2) == (math.inf, 0)
    assert GammaProduct.of([], [(0, 1)]).log_at(-3) == (-math.inf, 0)
    assert UNIFORM.log_at(-4) == pytest.approx((-math.log(3), -1))
    assert gamma(1e12).log_at(1) == pytest.approx((math.log(1e12), 1), rel=1e-15)


def test_is_a_value():
    one, other = UNIFORM * gamma(2), gamma(1)
    assert one.factors == other.factors
    assert {pickle.loads(pickle.dumps(other)), gamma(1)} == {other}


@pytest.mark.parametrize(
    ("product", "strip"),
    [
        (HALF_CAUCHY * gamma(0.25), (-0.25, 1)),
        (LEVY * UPPER_TAIL, (0, 0.5)),
        (GammaProduct.of([(0, 1)], [(0, 0.5)]), (-1, math.inf)),
        (GammaProduct.of([(0, 1)], [(-2, 1)]), (-math.inf, math.inf)),
        (GammaProduct.of([(0, 1)], [(-3, -1)]), (-4, math.inf)),
    ],
)
def test_strip_ignores_cancelled_poles(product, strip):
    assert product.strip == strip


def test_support():
    assert UNIFORM.scaled(2).log_support == (-math.inf, 2)
    assert UNIFORM.stretched(-1).log_support == (0, math.inf)


def test_density_and_both_tails_far_out():
    log_x = np.linspace(-700, 700, 1401)
    y = 0.25 * np.exp(-log_x)
    log_erfc = math.log(2) + special.log_ndtr(-np.sqrt(2 * y))
    for product, expected in [
        (LEVY, 0.5 * np.log(y / np.pi) - y),
        (LEVY * UPPER_TAIL, np.log(special.erf(np.sqrt(y)))),
        (LEVY * LOWER_TAIL, log_erfc),
        (HALF_CAUCHY * LOWER_TAIL, np.log(np.arctan(np.exp(log_x)) * 2 / np.pi)),
    ]:
        assert_allclose(inverse_mellin(product, log_x).log_abs, expected, rtol=3e-13, atol=1e-11)


@pytest.mark.parametrize("alpha", [0.05, 0.7, 0.99])
def test_tails_of_stable_and_mittag_leffler_laws_sum_to_one(alpha):
    log_x = np.concatenate([np.linspace(-700, 700, 300), np.linspace(-1, 1, 300)])
    for law in (stable(alpha), stable(alpha) * GammaProduct.of([(1, 1 / alpha)])):
        tails = [inverse_mellin(law * tail, log_x).log_abs for tail in (LOWER_TAIL, UPPER_TAIL)]
        assert_allclose(np.logaddexp(*tails), 0, atol=1e-11)


def test_a_concentrated_law_keeps_its_digits():
    x = np.linspace(0.97e6, 1.03e6, 7)
    with mpmath.workdps(30):
        expected = [float(1e6 * mpmath.log(v) - v - mpmath.loggamma(1e6)) for v in x]
    assert_allclose(inverse_mellin(gamma(1e6), np.log(x)).log_abs, expected, rtol=0, atol=2e-10)


def test_averages_are_derivatives_of_the_logarithm():
    log_x = np.linspace(-5, 5, 500)
    result = inverse_mellin(gamma(2), log_x)
    assert_allclose(result.mean, np.exp(log_x) - 2, atol=1e-10)
    assert_allclose(result.variance, -np.exp(log_x), atol=1e-9)


def test_gamma_prior_is_conjugate_at_any_sample_size():
    nu = np.array([-1.5, 0, 0.5, 10, 1e3, 1e6, 1e9])[:, None]
    rate = np.maximum(nu, 1) * np.geomspace(1e-3, 1e3, 40)
    base = np.maximum(nu, 1)
    log_abs, mean, variance = weighted_moments(gamma(2), nu, np.log(rate))
    expected = np.log(special.poch(base, nu + 2 - base)) - nu * np.log1p(1 / rate) - 2 * np.log1p(rate)
    assert_allclose(log_abs, expected, rtol=1e-12, atol=1e-11)
    assert_allclose(mean, (nu + 2) / (1 + rate), rtol=1e-10)
    assert_allclose(variance, (nu + 2) / (1 + rate) ** 2, rtol=1e-9)


def test_moments_under_a_weight_that_says_nothing():
    assert weighted_moments(gamma(2), 3, -30)[1:] == pytest.approx((5, 5), rel=1e-10)


def test_stable_law_has_its_laplace_transform():
    log_rate = np.linspace(-20, 20, 50)
    assert_allclose(gamma_weighted(stable(0.6), 0, log_rate).log_abs, -np.exp(0.6 * log_rate), 1e-13, 1e-12)


@pytest.mark.parametrize(("nu", "rate"), [(1, 0.3), (100, 60), (100, 400)])
@pytest.mark.parametrize(("product", "prior"), [(HALF_CAUCHY, stats.halfcauchy), (UNIFORM, stats.uniform)])
def test_weighted_integral_against_quadrature(product, prior, nu, rate):
    weight = stats.gamma(nu + 1, scale=1 / rate)
    end = min(prior.support()[1], weight.isf(1e-20))
    integral, _ = integrate.quad(lambda x: weight.pdf(x) * prior.pdf(x), 0, end, epsabs=0, epsrel=1e-12)
    assert gamma_weighted(product, nu, math.log(rate)).log_abs == pytest.approx(
        math.log(integral * nu / rate), abs=1e-10
    )


def test_refusals():
    with pytest.raises(DomainError, match="-2 < nu"):
        gamma_weighted(gamma(2), -2, 0)
    with pytest.raises(DomainError, match="normalised"):
        UPPER_TAIL.normalized()
    with pytest.raises(ConvergenceError, match="variance"):
        weighted_moments(UNIFORM, 1e6, 0)


def test_density_closer_to_the_edge_than_a_float_can_be():
    log_x = -np.geomspace(1e-140, 1e-20, 13)
    beta = GammaProduct.of([(0.001, 1)], [(9.501, 1)])
    assert_allclose(inverse_mellin(beta, log_x).log_abs, 8.5 * np.log(-log_x) - math.lgamma(9.5), rtol=1e-13)
