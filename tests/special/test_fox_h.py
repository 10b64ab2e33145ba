"""The H-function against residue series in ball arithmetic, Meijer's G and closed forms."""

import math

import mpmath
import numpy as np
import pytest
from flint import arb, ctx
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

from exactbayes.errors import ConvergenceError, DomainError
from exactbayes.special import foxh, log_foxh

EXPONENTIAL = (1, 0, [], [(0, 1)])
BESSEL_J0 = (1, 0, [], [(0, 1), (0, 1)])
ROOT2 = math.sqrt(2)


def residue_series(m, n, a, b, z, terms=250):
    """log|H| and its sign from simple poles on the side that converges, or None if `terms` are too few."""
    side = math.copysign(1, sum(scale for _, scale in b) - sum(scale for _, scale in a))
    with ctx.workprec(600):
        factors = [(arb(u), arb(e), 1) if j < m else (1 - arb(u), -arb(e), -1) for j, (u, e) in enumerate(b)]
        factors += [(1 - arb(u), -arb(e), 1) if i < n else (arb(u), arb(e), -1) for i, (u, e) in enumerate(a)]
        total, last = arb(0), arb(0)
        for source in [f for f in factors if f[2] > 0 and f[1] * side > 0]:
            for k in range(terms):
                s = -(source[0] + k) / source[1]
                term = (-1) ** k / (arb.fac_ui(k) * abs(source[1])) * arb(z) ** -s
                for u, e, power in (f for f in factors if f is not source):
                    term *= (u + e * s).gamma() if power > 0 else (u + e * s).rgamma()
                total += term
            last += abs(term)
        if not last < 1e-25 * abs(total) or total.rel_accuracy_bits() < 60:
            return None
        return float(abs(total).log()), 1.0 if total > 0 else -1.0


def random_functions(seed, count):
    """Functions with irrational scales and a* > −|Δ|/2, whether or not a line separates their poles."""
    rng = np.random.default_rng(seed)
    while count:
        a, b = ([(rng.uniform(-2, 3), rng.uniform(0.3, 2)) for _ in range(rng.integers(4))] for _ in "ab")
        m, n = rng.integers(len(b) + 1), rng.integers(len(a) + 1)
        excess = sum(e for _, e in b) - sum(e for _, e in a)
        decay = sum(e for _, e in b[:m] + a[:n]) - sum(e for _, e in b[m:] + a[n:])
        if abs(excess) > 0.5 and decay > -0.5 * abs(excess) and (m if excess > 0 else n):
            count -= 1
            yield m, n, a, b


def test_random_functions_match_their_residue_series():
    checked = 0
    for function, z in zip(random_functions(1, 150), 10 ** np.random.default_rng(2).uniform(-2, 2, 150), strict=True):
        if expected := residue_series(*function, z):
            assert log_foxh(*function, z, return_sign=True) == pytest.approx(expected, abs=1e-10), (function, z)
            checked += 1
    assert checked > 100


def test_arrays_agree_with_single_values():
    z = np.random.default_rng(3).permutation(np.geomspace(0.1, 10, 400))
    for function in random_functions(4, 30):
        together = np.array(log_foxh(*function, z, return_sign=True))[:, ::20]
        alone = np.array([log_foxh(*function, one, return_sign=True) for one in z[::20]]).T
        assert_allclose(together, alone, rtol=1e-13, atol=1e-10)


@pytest.mark.parametrize(
    ("m", "n", "a", "b"),
    [
        (3, 0, [], [1, 1, 1]),
        (3, 1, [0], [0.5, 0.5, 1.5]),
        (2, 2, [0.5, 0.5], [0, 0, -1]),
        (2, 1, [3.5], [0, 1]),
        (2, 0, [1], [0, 0]),
    ],
    ids=["triple", "triple with a right family", "double on both sides", "double and misplaced", "partly cancelled"],
)
@pytest.mark.parametrize("z", [1e-20, 0.3, 12.0])
def test_repeated_poles(m, n, a, b, z):
    with mpmath.workdps(30):
        expected = float(mpmath.meijerg([a[:n], a[n:]], [b[:m], b[m:]], z))
    assert foxh(m, n, [(u, 1) for u in a], [(u, 1) for u in b], z) == pytest.approx(expected, rel=1e-11, abs=0)


def test_the_whole_range_of_floats():
    z = np.geomspace(1e-300, 1e300, 2001)
    assert_allclose(log_foxh(*EXPONENTIAL, z), -z, rtol=2e-13, atol=1e-12)
    root = 2 * np.sqrt(z)
    assert_allclose(log_foxh(2, 0, [], [(0, 1), (0, 1)], z), np.log(2 * special.k0e(root)) - root, 2e-13, 1e-12)
    log_y = np.log(z) / ROOT2
    binomial = math.lgamma(1.25) - math.log(ROOT2) + 0.5 * log_y - 1.25 * np.logaddexp(0, log_y)
    assert_allclose(log_foxh(1, 1, [(0.25, ROOT2)], [(0.5, ROOT2)], z), binomial, rtol=1e-13, atol=1e-12)


@pytest.mark.parametrize(("p", "q"), [(2, 0.25), (2, 1), (0.5, 3.5), (3, -1.5), (1e6, 2)])
def test_bounded_support_up_to_its_edge(p, q):
    z = 1 - np.geomspace(1e-15, 0.9, 60)
    expected = p * np.log(z) + (q - 1) * np.log1p(-z) - math.lgamma(q)
    assert_allclose(log_foxh(1, 0, [(p + q, 1)], [(p, 1)], z), expected, rtol=1e-13, atol=1e-11)


def test_edge_of_the_support_when_no_scales_match():
    # By the duplication formula this is 2 Γ(1 + s) / (√π Γ(2 + s)) once z is scaled by δ = 4.
    z = 4 * (1 - np.geomspace(1e-4, 0.9, 20))
    assert_allclose(foxh(1, 0, [(1.5, 1), (2, 1)], [(2, 2)], z), z / (2 * math.sqrt(math.pi)), rtol=1e-10)


def test_exact_zeros():
    beta = (1, 0, [(4.5, 1)], [(2, 1)])
    assert log_foxh(*beta, 1.5, return_sign=True) == (-math.inf, 0)
    assert_array_equal(foxh(*beta, [0.5, 1, 1e300]) == 0, [False, True, True])
    assert foxh(0, 1, [(-1, 1)], [(-2, 1)], 0.5) == 0
    assert foxh(0, 0, [], [(0, 1)], 2) == 0
    assert foxh(1, 0, [(0, 2)], [(0, 1)], 2) == 0


def test_at_the_radius_of_convergence():
    assert foxh(1, 1, [(-1.5, 1)], [(0, 1)], 1) == pytest.approx(math.gamma(2.5) * 2**-2.5, rel=1e-12)
    # The transform is 1 / (s (2 − s)), and a* = 0.
    assert foxh(1, 1, [(-1, 1), (1, 1)], [(0, 1), (-2, 1)], 1) == pytest.approx(0.5, rel=1e-12)


def test_a_cancelled_pole_is_no_edge_of_the_strip():
    # Γ(s)² / Γ(2s) keeps a simple pole at zero, and Γ(s) Γ(3 + s) / Γ(s − 1) has none before −3.
    z = np.array([1e-200, 1e-30, 0.5])
    assert_allclose(foxh(2, 0, [(0, 2)], [(0, 1), (0, 1)], z / 4), 2 / np.sqrt(1 - z), rtol=1e-12)
    log_abs, sign = log_foxh(2, 0, [(-1, 1)], [(0, 1), (3, 1)], z, return_sign=True)
    assert_allclose(log_abs, 3 * np.log(z) - z + np.log(4 - z), rtol=1e-13)
    assert_array_equal(sign, -1)


@pytest.mark.parametrize("power", [-0.5, -2.5, -20.3])
def test_no_separating_line(power):
    z = np.geomspace(1e-30, 1e10, 41)
    assert_allclose(foxh(1, 1, [(1 - power, 1)], [(0, 1)], z), math.gamma(power) * (1 + z) ** -power, rtol=1e-11)


def test_many_oscillations():
    x = np.array([0.5, 7, 30, 200, 1000])
    assert_allclose(foxh(*BESSEL_J0, x**2 / 4), special.j0(x), rtol=1e-9)
    assert_allclose(foxh(1, 1, [(0, 1)], [(0, 1), (0, 2)], x**2), np.cos(x), rtol=1e-9)


@pytest.mark.parametrize(
    ("function", "z"),
    [
        ((1, 0, [], [(0, 1), (0, 0.5)]), 1000.0),
        ((1, 1, [(0, 1)], [(0, 1), (0, 1.9)]), 5000.0),
        ((1, 1, [(0, 1)], [(0, 1), (0, 1.5)]), 300.0),
        ((1, 0, [(1.63, 1)], [(1.34, 1), (0.35, 1)]), 60.0),
    ],
    ids=["Wright", "Mittag-Leffler, wave on top", "Mittag-Leffler, power on top", "exponential growth"],
)
def test_saddles_far_from_the_crossing(function, z):
    expected = residue_series(*function, z, terms=600)
    assert log_foxh(*function, z, return_sign=True) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("k", [1e3, 1e6, 1e9])
def test_huge_parameters(k):
    with mpmath.workdps(40):
        z = 2 / k
        expected = float(mpmath.loggamma(k + 4) + 3 * mpmath.log(z) - (k + 4) * mpmath.log1p(z))
    assert log_foxh(1, 1, [(-k, 1)], [(3, 1)], z) == pytest.approx(expected, rel=1e-14)


def test_shapes():
    assert type(foxh(*EXPONENTIAL, 2)) is float
    assert foxh(*EXPONENTIAL, np.ones((2, 3))).shape == (2, 3)
    assert foxh(*EXPONENTIAL, []).shape == (0,)
    assert foxh(1.0, 0.0, np.empty((0, 2)), np.array([[0.0, 1.0]]), 1e4) == 0


@pytest.mark.parametrize(
    "arguments",
    [(*BESSEL_J0, special.jn_zeros(0, 1)[0] ** 2 / 4), (*BESSEL_J0, 1e40), (1, 0, [(2.5, 1)], [(2, 1)], 1.0)],
    ids=["at a zero", "phase lost", "singular point"],
)
def test_raises_in_place_of_a_wrong_number(arguments):
    with pytest.raises(ConvergenceError, match="nine digits"):
        foxh(*arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((*EXPONENTIAL, [1, 0]), "z > 0, got z=0 at index 1"),
        ((*EXPONENTIAL, math.nan), "z > 0"),
        ((*EXPONENTIAL, 1j), "real number"),
        ((2, 0, [], [(0, 1)], 1), "m must be a whole number from 0 to"),
        ((1, 0.5, [(0, 1)], [(0, 1)], 1), "n must be a whole number"),
        ((1, 0, [], [0, 1], 1), "pairs"),
        ((1, 0, [], [(0, -1)], 1), "scale in b"),
        ((1, 0, [], [(math.inf, 1)], 1), "offset"),
        ((1, 1, [(2, 1)], [(0, 1)], 1), "poles? meet"),
        ((*BESSEL_J0, 4), "return_sign=True"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(DomainError, match=message):
        log_foxh(*arguments)
