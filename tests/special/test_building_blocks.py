"""Gamma ratios, incomplete gamma and beta tails and series moments, against high-precision arithmetic."""

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import decades, logs_and_signs

import exactbayes as eb
from exactbayes.special import log_betainc, log_betaincc, log_gammainc, log_gammaincc
from exactbayes.special.gamma import log_pochhammer, log_poisson
from exactbayes.special.series import Series


def logs(function, *columns):
    return logs_and_signs(function, *columns)[0]


def test_rising_factorials():
    x, step = decades(0, 300, (-6, 12), (-14, 7))
    step = np.where((step < x) & (np.arange(300) % 2 == 0), -step, step)
    assert_allclose(log_pochhammer(x, step), logs(lambda x, s: ((x + s).lgamma() - x.lgamma()).exp(), x, step), 1e-11)


def test_poisson_probabilities():
    (mean,), deviate = decades(1, 200, (-3, 10)), np.linspace(-30, 30, 200)
    count = np.abs(mean + deviate * np.sqrt(mean)) // 1
    expected = logs(lambda k, m: (k * m.log() - m - (k + 1).lgamma()).exp(), count, mean)
    assert_allclose(log_poisson(count, mean), expected, 1e-11)


def check_tails(ours, oracles, is_upper, *arguments):
    """The oracle gives the tail away from the mean, since the other can be too near 1 for any precision."""
    for side, (direct, other), oracle in zip((~is_upper, is_upper), (ours, ours[::-1]), oracles, strict=True):
        some = [part[side] for part in arguments]
        with mpmath.workdps(40):
            expected = [float(mpmath.log(oracle(*map(mpmath.mpf, row)))) for row in zip(*some, strict=True)]
        assert_allclose(direct(*some), expected, 1e-11)
        assert_allclose(np.expm1(other(*some)), -np.exp(expected), 1e-10, atol=1e-300)


def test_gamma_tails():
    a, spread = decades(2, 300, (-8, 4), (-1.5, 1.5))
    x = (a + 0.1) * spread ** np.minimum(2, 8 / np.sqrt(a))
    oracles = (
        lambda a, x: mpmath.gammainc(a, 0, x, regularized=True),
        lambda a, x: mpmath.gammainc(a, x, regularized=True),
    )
    check_tails((log_gammainc, log_gammaincc), oracles, x > a, a, x)


def test_beta_tails():
    a, b, spread = decades(3, 200, (-6, 3), (-6, 3), (-2, 2))
    x = 1 / (1 + (b + 0.1) / (a + 0.1) * spread ** np.minimum(2, 4 / np.sqrt(np.minimum(a, b))))
    oracles = (
        lambda a, b, x: mpmath.betainc(a, b, 0, x, regularized=True),
        lambda a, b, x: mpmath.betainc(b, a, 0, 1 - x, regularized=True),
    )
    check_tails((log_betainc, log_betaincc), oracles, x > a / (a + b), a, b, x)


def test_tails_far_past_underflow_and_at_the_ends():
    assert log_gammaincc(1, 1e6) == pytest.approx(-1e6, rel=1e-14)
    assert log_betainc(5000, 1, 0.1) == pytest.approx(5000 * np.log(0.1), rel=1e-14)
    assert list(log_gammainc(2, [0, np.inf])) == list(log_betaincc(2, 3, [1, 0])) == [-np.inf, 0]
    with pytest.raises(eb.DomainError, match="0 ≤ x ≤ 1"):
        log_betainc(1, 1, 1.5)
    with pytest.raises(eb.DomainError, match="x ≥ 0"):
        log_gammainc(1, np.nan)


@pytest.mark.parametrize("uppers", [1, 2])
def test_series_moments_are_derivatives_of_the_sum(uppers):
    *a, c, t = decades(uppers, 100, *[(-2, 3)] * (uppers + 1), (-4, 4))
    z = t if uppers == 1 else t / (1 + t)

    def factorial_moment(order, z, c, *a):
        function = z.hypgeom_1f1 if uppers == 1 else z.hypgeom_2f1
        ratio = function(*(u + order for u in a), c + order) / function(*a, c)
        return ratio * z**order * np.prod([u.rising(order) for u in a]) / c.rising(order)

    def variance(*arguments):
        mean = factorial_moment(1, *arguments)
        return factorial_moment(2, *arguments) + mean - mean * mean

    sums = Series(tuple(a), (c,), z, 1 - z).sums()
    assert_allclose(sums.mean, np.exp(logs(lambda *arguments: factorial_moment(1, *arguments), z, c, *a)), 1e-10)
    assert_allclose(sums.variance, np.exp(logs(variance, z, c, *a)), 1e-10)
