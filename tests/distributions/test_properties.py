"""Every family at random parameters, from a thirtieth of the ordinary ones to thirty times them."""

import pickle

import numpy as np
import pytest
from families import families
from hypothesis import given, reject
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import exactbayes as eb
from exactbayes.distributions.base import Univariate

FAMILIES = [kind for kind in families(Univariate) if not kind.example]
ROWS, TAILS = 3, np.array([[1e-30], [1e-6], [0.4]])
seeds = st.integers(0, 2**32)


def stretched(domain, rng):
    value = rng.uniform(*domain.typical, ROWS)
    if domain.upper == np.inf:
        anchor = 0.0 if domain.lower == -np.inf else domain.lower
        value = anchor + (value - anchor) * 30 ** rng.uniform(-1, 1, ROWS)
    return np.ceil(value) if domain.whole else value


def batch_of(kind, seed):
    rng = np.random.default_rng(seed)
    try:
        return kind(**{name: stretched(domain, rng) for name, domain in kind.domains.items()})
    except eb.DomainError:  # Some families tie their parameters together.
        reject()


@pytest.mark.parametrize("kind", FAMILIES)
@given(seed=seeds)
def test_tails_invert_sum_to_one_and_equal_their_scalars(kind, seed):
    law = batch_of(kind, seed)
    low, high = law.ppf(TAILS), law.isf(TAILS)
    for tail, x, outward in ((law.cdf, low, -1), (law.sf, high, 1)):
        x = np.clip(x, -1e300, 1e300)
        step = outward * (0.5 if law.discrete else 1e-9 * np.abs(x) + 1e-300)
        beyond, within = tail(x + step), tail(x - step)
        assert ((beyond <= TAILS * (1 + 1e-9)) & (within >= TAILS * (1 - 1e-9)))[np.abs(x) < 1e300].all()
        assert_allclose(law.cdf(x) + law.sf(x), 1, rtol=1e-9)
    for row in range(ROWS):
        alone = pickle.loads(pickle.dumps(law[row]))
        assert_allclose(alone.isf(TAILS[:, 0]), high[:, row], rtol=1e-9)
        assert_allclose([alone.mean(), alone.var()], [law.mean()[row], law.var()[row]], rtol=1e-9)


@pytest.mark.parametrize("kind", [kind for kind in FAMILIES if not kind.discrete])
@given(seed=seeds, digits=st.integers(-30, 30))
@np.errstate(over="ignore")
def test_a_change_of_units_changes_nothing(kind, seed, digits):
    law, unit = batch_of(kind, seed), 1.7 * 10.0**digits
    other, p = unit * law, np.array([[0.01], [0.6]])
    assert_allclose(other.ppf(p), unit * law.ppf(p), rtol=1e-9, atol=1e-270)
    assert_allclose([other.mean(), other.var()], [unit * law.mean(), unit**2 * law.var()], rtol=1e-9)
