"""McKay's and Kibble's laws against their textbook formulas."""

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import exactbayes as eb

# The third has g5 > g3, beyond the power series of (4.35), and the last is a queue with thousands of observations.
GAMMAS = [(2, 1.5, 1.2, 2.5, 0.4), (2, 1.5, 1.2, -0.7, -0.5), (22, 1, 15, 23, 25.5), (2001.5, 0.6, 1986, 2001, 2010)]


def constant(g1, g2, g3, g4, g5):
    """Equation (4.35), after Pfaff's transformation."""
    s, g3 = mpmath.mpf(g1) + g2 + g4 - 1, mpmath.mpf(g3)
    series = mpmath.hyp2f1(g2, s, g1 + g2, g5 / (g3 + g5), maxterms=10**6)
    return mpmath.beta(g1, g2) * mpmath.gamma(s) / (g3 + g5) ** s * series


@pytest.mark.parametrize("gammas", GAMMAS)
def test_mckay_density_marginals_and_moments(gammas):
    g1, g2, g3, g4, g5 = gammas
    law = eb.GeneralizedMcKay(*gammas)
    with mpmath.workdps(30):
        (u, v), c, s = map(mpmath.mpf, law.sample(rng=0)), constant(*gammas), mpmath.mpf(g1) + g2 + g4 - 1
        joint = u ** (g1 - 1) * (v - u) ** (g2 - 1) * v ** (g4 - 1) * mpmath.exp(-g3 * v - g5 * u)
        tricomi = mpmath.hyperu(g2, mpmath.mpf(g2) + g4, g3 * u, maxprec=20000, maxterms=10**6)
        first = mpmath.gamma(g2) * u ** (s - 1) * mpmath.exp(-(g3 + g5) * u) * tricomi
        second = mpmath.beta(g1, g2) * v ** (s - 1) * mpmath.exp(-(g3 + g5) * v) * mpmath.hyp1f1(g2, g1 + g2, g5 * v)
        product = constant(g1 + 1, g2, g3, g4 + 1, g5)
        expected = [float(value / c) for value in (joint, first, second, product)]
    u, v = float(u), float(v)
    assert_allclose(
        [law.pdf((u, v)), law.marginal(0).pdf(u), law.marginal(1).pdf(v), law.moment(1, 1)], expected, rtol=1e-9
    )
    assert law.cov()[0, 1] + law.mean().prod() == pytest.approx(expected[-1], rel=1e-9)


def test_mckay_conditionals_are_those_of_the_appendix():
    g1, g2, g3, g4, g5 = GAMMAS[0]
    law, x = eb.GeneralizedMcKay(*GAMMAS[0]), np.array([0.01, 1.0, 30.0])
    assert_allclose(law.conditional(0, 2).sf(2 + x), eb.KummerII(g2, 1 - g2 - g4, g3 * 2, 2).sf(x), rtol=1e-9)
    given_ratio = stats.gamma(g1 + g2 + g4 - 1, scale=1 / (g3 + g5 * 0.3))
    assert_allclose(law.conditional("ratio", 0.3).sf(x), given_ratio.sf(x), rtol=1e-9)


def test_mckay_is_the_case_with_gamma_marginals():
    plain, general = eb.McKay(2, 0.7, 3), eb.GeneralizedMcKay(2, 0.7, 3, 1, 0)
    for key in (0, 1, "ratio"):
        assert_allclose(
            general.marginal(key).ppf([1e-12, 0.5, 0.999]), plain.marginal(key).ppf([1e-12, 0.5, 0.999]), rtol=1e-9
        )
    assert_allclose(general.cov(), plain.cov(), rtol=1e-9)


def test_ordered_gammas_are_the_case_g2_equal_to_one():
    first, second, (u, v) = stats.gamma(2, scale=1 / 0.5), stats.gamma(3, scale=1 / 1.5), (1.0, 2.5)
    in_order = stats.beta(2, 3).cdf(0.5 / (0.5 + 1.5))
    assert eb.GeneralizedMcKay(2, 1, 1.5, 3, 0.5).pdf((u, v)) == pytest.approx(first.pdf(u) * second.pdf(v) / in_order)


@pytest.mark.parametrize("z", [-0.95, 0, 0.3, 1e6])
def test_gauss_hypergeometric(z):
    law = eb.GaussHypergeometric(2.5, 0.7, 4, z)

    def integral(order, upper=1):
        return mpmath.quad(
            lambda t: t ** (1.5 + order) * (1 - t) ** -0.3 * (1 + z * t) ** -4, [0, *(upper * 10.0 ** np.arange(-8, 1))]
        )

    with mpmath.workdps(50):
        expected = [float(part / integral(0)) for part in (integral(1), integral(0, 1e-7))]
    assert_allclose([law.mean(), law.cdf(1e-7)], expected, rtol=1e-9)


@pytest.mark.parametrize(("shape", "rho"), [(0.5, 0.3), (3, 0.99), (2000, 0.99)])
def test_kibble_is_the_bessel_density(shape, rho):
    law = eb.Kibble(shape, rho, 2, 5)
    points = law.sample(5, rng=0)
    expected = []
    with mpmath.workdps(30):
        for x, y in points / (2, 5):
            x, y, rest = mpmath.mpf(x), mpmath.mpf(y), 1 - mpmath.mpf(rho)
            bessel = mpmath.besseli(shape - 1, 2 * mpmath.sqrt(rho * x * y) / rest, maxterms=10**6)
            expected.append(float(mpmath.log((x * y / rho) ** ((shape - 1) / 2) * bessel / rest / 10) - (x + y) / rest))
    assert_allclose(law.logpdf(points), np.array(expected) - special.gammaln(shape), rtol=1e-10)
    assert law.cov()[0, 1] / law.std().prod() == pytest.approx(rho)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: eb.GeneralizedMcKay(1, 1, 1, 1, -1), r"g3 \+ g5 > 0"),
        (lambda: eb.GeneralizedMcKay(1, 1, 1, -1, 0), r"g1 \+ g2 \+ g4 > 1"),
        (lambda: eb.KibbleType(1, 2, 1, 1, eb.Normal(0, 1)), r"shape \+ K > 0"),
        (lambda: eb.KibbleType(1, 2, 1, 1, eb.Improper()), "proper law"),
    ],
)
def test_impossible_laws_are_refused(build, message):
    with pytest.raises(eb.DomainError, match=message):
        build()
