"""Integrals and sums with known values, chosen for the ways in which adaptive rules go wrong."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

import exactbayes as eb
from exactbayes.numerics.axis import Axis, Landmark, Span
from exactbayes.numerics.lattice import lattice_sum
from exactbayes.numerics.parallel import evaluate
from exactbayes.numerics.quadrature import Quadrature, plan
from exactbayes.numerics.roots import solve_increasing

HALF_LINE = Axis(Span.FROM_LOWER, 0.0, np.inf)


@pytest.fixture(autouse=True)
def _quiet():
    with np.errstate(all="ignore"):
        yield


def integral(log, *landmarks, size=1):
    return Quadrature.of(lambda rows, u: (log(rows, u), None), plan(size, HALF_LINE, landmarks))


def test_gamma_integrals_from_a_poor_landmark():
    a = np.array([0.01, 0.5, 3.0, 700.0, 1e5])
    whole = integral(lambda rows, u: a[rows] * u - np.exp(u), Landmark(1.0, 1.0), size=len(a))
    assert_allclose(whole.log_total(), special.gammaln(a), rtol=1e-11)
    rows = np.arange(1, 4)
    for upper, tail in ((0.0, special.gammainc), (1.0, special.gammaincc)):
        shares = whole.log_shares(rows, np.log(a[rows]), np.full(3, upper))
        assert_allclose(np.exp(shares), tail(a[rows], a[rows]), rtol=1e-10)


def test_a_narrow_second_mode_with_a_landmark():
    def log(_, u):
        return np.logaddexp(-0.5 * u**2, -0.5 * ((u - 5) / 1e-4) ** 2 - np.log(1e-4))

    whole = integral(log, Landmark(1.0, 1.0), Landmark(np.exp(5), 1e-4 * np.exp(5)))
    assert np.exp(whole.log_total()) == pytest.approx(2 * np.sqrt(2 * np.pi), rel=1e-10)


def test_a_kink_and_a_jump():
    whole = integral(lambda _, u: -np.abs(u - 0.3) + np.log(2) * (u > 1.3), Landmark(1.0, 1.0))
    assert np.exp(whole.log_total()) == pytest.approx(2 + np.exp(-1), rel=1e-10)


def test_noise_is_refused():
    with pytest.raises(eb.ConvergenceError):
        integral(lambda _, u: -u * u + 1e-5 * np.sin(1e12 * u), Landmark(1.0, 1.0))


def test_moments_that_the_first_mesh_cannot_see():
    sigma = np.array([0.1, 1.0, 6.0])
    law = eb.LogNormal(0, sigma).truncate(0)
    assert_allclose(law.mean(), np.exp(sigma**2 / 2), rtol=1e-10)
    assert_allclose(law.var(), np.exp(sigma**2) * np.expm1(sigma**2), rtol=1e-10)


def test_sums_with_power_tails():
    s = np.array([1.05, 2.0, 30.0])
    total = lattice_sum(lambda rows, k: (-s[rows] * np.log(k), None), np.ones(3), np.full(3, np.inf), np.ones(3))
    assert_allclose(np.exp(total[0]), special.zeta(s), rtol=1e-11)


def test_roots_far_from_their_start():
    targets = np.array([-1e100, 0.3, 1e250])
    roots = solve_increasing(lambda rows, u: (u - np.arcsinh(targets[rows]), np.ones_like(u)), np.zeros(3))
    assert_allclose(np.sinh(roots), targets, rtol=1e-12)


@pytest.mark.parametrize("shapes", [((), ()), ((0,), ()), ((50,), (50,)), ((3, 1), (40,)), ((9, 1, 9), (9, 1))])
def test_chunks_cover_any_broadcast(shapes):
    def kernel(inputs, results):
        results[:] = inputs[0] + inputs[1], inputs[0] * inputs[1]

    a, b = (np.random.default_rng(0).random(shape)[()] for shape in shapes)
    with eb.threads(2):
        assert_array_equal(evaluate(kernel, a, b, outputs=2, chunk=7), [a + b, a * b])


def test_a_signed_integrand_that_vanishes_at_an_outlying_landmark():
    posterior = eb.models.NormalMixture.student(10, 0.04).fit(0.0, eb.Normal(-44, 17), method="quadrature").posterior
    assert posterior.expect(lambda t: t) == pytest.approx(posterior.expect(lambda t: t + 1) - 1, rel=1e-7)


def test_mass_beyond_the_floats_is_added_only_if_it_is_a_pure_power():
    assert eb.Gamma(0.01, 1).expect(lambda x: np.exp(-x)) == pytest.approx(2**-0.01, rel=1e-10)
    with pytest.raises(eb.ConvergenceError):
        eb.LogLogistic(0.01, 1).expect(lambda x: np.exp(-x))


def test_a_peak_narrower_than_the_floats_is_refused():
    with pytest.raises(eb.ConvergenceError):
        integral(lambda _, u: -(((u - np.log(3.0)) / 1e-14) ** 2), Landmark(3.0, 1e-13))
