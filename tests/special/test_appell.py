"""Appell's functions against mpmath, and against their reductions where mpmath gives up."""

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import decades, logs_and_signs

import exactbayes as eb
from exactbayes.special import log_appellf2, log_appellf4, log_hyp2f1


def test_against_mpmath():
    *parameters, x, y = decades(0, 15, *[(-6, 1.5)] * 3, *[(-1, 1.5)] * 2, (-3, -0.5), (-3, -0.5))
    for ours, theirs, arguments in (
        (log_appellf2, mpmath.appellf2, (*parameters, x, y)),
        (log_appellf4, mpmath.appellf4, (*parameters[1:], x / 3, y / 3)),
    ):
        with mpmath.workdps(35):
            expected = [float(mpmath.log(theirs(*row))) for row in zip(*arguments, strict=True)]
        assert_allclose(ours(*arguments), expected, 1e-10)


@pytest.mark.parametrize("swap", [False, True])
def test_f2_reduces_to_2f1_up_to_the_edge(swap):
    a, b, c, same, gap, odds = decades(1, 200, (-1, 3.3), (-3, 3), (-2, 3), (-2, 3), (-5, -0.1), (-4, 4))
    x, y = (1 - gap) / (1 + odds), (1 - gap) / (1 + 1 / odds)
    expected = logs_and_signs(lambda a, b, c, x, y: (1 - y) ** -a * (x / (1 - y)).hypgeom_2f1(a, b, c), a, b, c, x, y)
    arguments = (a, same, b, same, c, y, x) if swap else (a, b, same, c, same, x, y)
    assert_allclose(log_appellf2(*arguments), expected[0], 1e-10)


def test_f4_factorises_up_to_the_edge():
    """Bailey's formula, for c1 + c2 = a + b + 1. Binary fractions keep that sum and the arguments exact."""
    a, b, share, gap, odds = decades(2, 200, (0, 3.7), (0, 3.7), (-3, -0.01), (-2.3, -0.1), (-2, 2))
    a, b, c1 = (np.ceil(part * 64) / 64 for part in (a, b, share * (a + b)))
    u, v = (np.floor((1 - gap) / (1 + part) * 2**24) / 2**24 for part in (odds, 1 / odds))
    c2 = a + b + 1 - c1
    expected = log_hyp2f1(a, b, c1, u) + log_hyp2f1(a, b, c2, v)
    assert_allclose(log_appellf4(a, b, c1, c2, u * (1 - v), v * (1 - u)), expected, 1e-10)


def test_f2_is_symmetric_even_with_two_humps():
    a, b1, b2, c1, c2, gap, odds = decades(3, 400, (-1, 4), *[(-8, 3)] * 2, *[(-2, 4)] * 2, (-4, -0.1), (-3, 3))
    x, y = (1 - gap) / (1 + odds), (1 - gap) / (1 + 1 / odds)
    assert_allclose(log_appellf2(a, b1, b2, c1, c2, x, y), log_appellf2(a, b2, b1, c2, c1, y, x), 1e-10)


def test_on_the_axes():
    assert_allclose(log_appellf4(2, 3, 4, 4, [0, 0.9, 0], [0.9, 0, 0]), log_hyp2f1(2, 3, 4, [0.9, 0.9, 0]), 1e-13)
    assert log_appellf2(1, 2, 3, 4, 5, 0, 0, return_sign=True) == (0, 1)
    assert log_appellf2(1, 2, 3, 4, 5, [], 0).shape == (0,)


def test_refusals():
    with pytest.raises(eb.DomainError, match=r"x \+ y < 1"):
        log_appellf2(1, 1, 1, 1, 1, 0.5, 0.5)
    with pytest.raises(eb.DomainError, match=r"√x \+ √y < 1"):
        log_appellf4(1, 1, 1, 1, 0.3, 0.3)
    with pytest.raises(eb.DomainError, match="x ≥ 0"):
        log_appellf4(1, 1, 1, 1, -0.1, 0.1)
    with pytest.raises(eb.ConvergenceError, match="edge of convergence"):
        log_appellf2(3, 1, 1, 1, 1, 0.5, 0.5 - 1e-13)
