"""1F1, 2F1, pFq and U against ball arithmetic. Tolerances are relative to the logarithm, however near 0 it is."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import decades, log_and_sign, logs_and_signs

import exactbayes as eb
from exactbayes.special import log_hyp1f1, log_hyp2f1, log_hyper, log_hyperu, negative
from exactbayes.special.decimal_series import by_decimals

ORACLES = {
    log_hyp1f1: lambda a, b, z: z.hypgeom_1f1(a, b),
    log_hyp2f1: lambda a, b, c, z: z.hypgeom_2f1(a, b, c),
    log_hyperu: lambda a, b, z: z.hypgeom_u(a, b),
}
# The function, the decades of some random numbers, and the arguments that they give.
REGIONS = {
    "1F1, z > 0": (log_hyp1f1, [(-10, 4), (-4, 4), (-10, 5)], lambda a, b, z: (a, b, z)),
    "1F1, z < 0": (log_hyp1f1, [(-10, 3.5), (-3, 4), (-6, 7)], lambda a, more, x: (a, a + more, -x)),
    "1F1, oscillating": (log_hyp1f1, [(-2, 3), (-3, 2.5), (-3, 4)], lambda b, more, x: (b + more, b, -x)),
    "1F1, Laguerre": (log_hyp1f1, [(0, 2.5), (-1, 3.5)], lambda n, x: (1.5 + n // 1, 1.5 + 0 * n, -x)),
    "2F1, z > 0": (log_hyp2f1, [(-8, 3), (-3, 3), (-3, 3), (-12, 8)], lambda a, b, c, t: (a, b, c, 1 / (1 + t))),
    "2F1, near 1": (log_hyp2f1, [(-1, 2), (-1, 2), (-1, 2), (-9, -1)], lambda a, b, c, gap: (a, b, c, 1 - gap)),
    "2F1, whole": (log_hyp2f1, [(0, 1.5)] * 3 + [(-9, -1)], lambda a, b, c, gap: (a // 1, b // 1, c // 1, 1 - gap)),
    "2F1, z < 0": (log_hyp2f1, [(-5, 3), (-10, 3), (-3, 3.5), (-6, 9)], lambda a, b, more, x: (a, b, b + more, -x)),
    "2F1, oscillating": (log_hyp2f1, [(-3, 2), (-3, 2), (-2, 3), (-3, 4)], lambda a, b, c, x: (a + c, b + c, c, -x)),
    "U, b > 0": (log_hyperu, [(-9, 3), (-3, 3), (-8, 5)], lambda a, b, z: (a, b, z)),
    "U, b < 0": (log_hyperu, [(-9, 3), (-3, 3), (-8, 5)], lambda a, b, z: (a, -b, z)),
    "U, z near b": (log_hyperu, [(-3, 1), (0, 3), (-0.05, 0.05)], lambda a, b, ratio: (a, b, b * ratio)),
    "U, b near 1": (log_hyperu, [(-4, 2), (-0.002, 0.002), (-250, 250)], lambda a, b, z: (a, b, z)),
}


@pytest.mark.parametrize(("function", "ranges", "arrange"), REGIONS.values(), ids=REGIONS)
def test_against_ball_arithmetic(function, ranges, arrange):
    arguments = arrange(*decades(0, 150, *ranges))
    assert_allclose(function(*arguments, return_sign=True), logs_and_signs(ORACLES[function], *arguments), 3e-10)


@pytest.mark.parametrize(("p", "q"), [(0, 0), (1, 0), (0, 1), (1, 2), (2, 2), (3, 2), (5, 4)])
def test_any_orders_against_ball_arithmetic(p, q):
    *parameters, size = decades(p + q, 40, *[(-2, 2)] * (p + q), (-8, -0.02) if p > q else (-8, 4))
    z = size * np.resize([1, -1], 40)
    expected = logs_and_signs(lambda z, *rest: z.hypgeom(list(rest[:p]), list(rest[p:])), z, *parameters)
    assert_allclose(log_hyper(parameters[:p], parameters[p:], z, return_sign=True), expected, 1e-10)


def test_the_slow_routes_agree():
    a, b, x = (np.array([12.3, 40.2]), np.array([7.7, 3.1])), (np.array([2.5, 0.4]),), np.array([0.8, 3.0])
    assert_allclose(negative.by_contour(a, b, x), by_decimals(5000, a, b, x), 1e-10)


def test_gauss_sum_at_one():
    expected, _ = log_and_sign(
        lambda a, b, c: c.gamma() * (c - a - b).gamma() / (c - a).gamma() / (c - b).gamma(), 2, 3, 5.5
    )
    assert log_hyp2f1(2, 3, 5.5, 1) == pytest.approx(expected, rel=1e-11)


def test_beside_a_zero_and_on_it():
    assert log_hyp1f1(2, 1, -1, return_sign=True) == (-np.inf, 0)
    z = -1 - 2.0**-50
    assert log_hyp1f1(2, 1, z, return_sign=True) == pytest.approx((z + np.log(2.0**-50), -1), rel=1e-13)


def test_shapes():
    assert log_hyp1f1([[1], [2]], 3, [-50, 0, 4]).shape == (2, 3)
    assert log_hyp2f1(1, 2, 3, []).shape == (0,)
    assert log_hyp1f1(1, 2, 0) == 0
    assert [type(part) for part in (log_hyper([], [2], 3), *log_hyperu(1, -2, 3, return_sign=True))] == [float] * 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: log_hyp1f1(9, 8.5, -355), "return_sign=True"),
        (lambda: log_hyp1f1([1, -1], 2, 3), "a > 0, got a=-1 at index 1"),
        (lambda: log_hyp1f1(1, 2, np.nan), "finite z"),
        (lambda: log_hyp1f1([1, 2], 2, [1, 2, 3]), "do not broadcast"),
        (lambda: log_hyp2f1(1, 2, 3, 1), "needs z < 1"),
        (lambda: log_hyper([1, 2, 3], [4], 0.1), "diverges"),
        (lambda: log_hyper(1, 2, 3), "sequences"),
        (lambda: log_hyperu(1, 2, 0), "z > 0"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(eb.DomainError, match=message):
        call()


def test_a_lost_phase_is_an_error():
    with pytest.raises(eb.ConvergenceError, match="nine digits"):
        log_hyper([], [1], -1e40, return_sign=True)
