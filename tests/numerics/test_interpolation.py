import numpy as np
from numpy.testing import assert_allclose
from scipy import special

from exactbayes.numerics.interpolation import Interpolant

POINTS = np.random.default_rng(0).uniform(-30, 30, 100_000)


def test_smooth_outputs_keep_ten_digits_without_further_calls():
    calls = []

    def function(u):
        calls.append(len(u))
        return np.array([special.ndtr(u / 4), special.j0(u), np.full_like(u, np.inf), np.full_like(u, np.nan)])

    interpolant = Interpolant.fit(function, -30, 30)
    spent = sum(calls)
    values = interpolant(POINTS)
    assert sum(calls) == spent < 5000
    assert_allclose(values[0], special.ndtr(POINTS / 4), rtol=1e-10)
    assert_allclose(values[1:], function(POINTS)[1:], rtol=1e-10, atol=1e-11)


def test_kinks_noise_and_outside_points_get_the_function_itself():
    def function(u):
        return np.array([1 + np.abs(u - 0.3) + (u > 7.1), 1 + 1e-7 * np.sin(1e9 * u) * (u > 15)])

    assert_allclose(Interpolant.fit(function, -20, 20)(POINTS), function(POINTS), rtol=1e-10)


def test_a_range_of_one_point():
    assert_allclose(Interpolant.fit(lambda u: [np.exp(u)], 2.0, 2.0)(np.array([2.0, 3.0])), np.exp([[2, 3]]))
