"""The Appell count laws, and gamma mixtures over them, against a plain table of their terms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import gammaln, softmax

import exactbayes as eb
from exactbayes.distributions.mixtures.base import Ladder

K = np.arange(900.0)
M, N = K[:, None], K
LAWS = {
    "F2": eb.AppellF2(7, 3, 1.5, 2, 5, 0.45, 0.3),
    "F2 with a spike at zero": eb.AppellF2(60, 1e-9, 2, 3, 40, 0.3, 0.2),
    "F2 with a second count of zero": eb.AppellF2(7, 3, 1.5, 2, 5, 0.5, 0),
    "F4": eb.AppellF4(5, 5, 3, 2, 0.25, 0.12),
    "F4 away from zero": eb.AppellF4(300, 300, 295, 5, 0.1, 0.02),
}


def table(law):
    p = law.parameters
    logs = gammaln(p["a"] + M + N) + M * np.log(p["x"]) + N * np.log(p["y"] or 1e-320)
    logs += gammaln(p["b"] + M + N) if "b" in p else gammaln(p["b1"] + M) + gammaln(p["b2"] + N)
    return softmax(logs - gammaln(p["c1"] + M) - gammaln(p["c2"] + N) - gammaln(M + 1) - gammaln(N + 1))


@pytest.fixture(scope="module", params=LAWS)
def case(request):
    law = LAWS[request.param]
    joint = table(law)
    marginals = {"k1": joint.sum(axis=1), "k2": joint.sum(axis=0)}
    if law.derived_names:
        marginals["total"] = np.bincount((M + N).astype(int).ravel(), joint.ravel())[: len(K)]
    return law, joint, marginals


def test_joint_probabilities_and_covariance(case):
    law, joint, marginals = case
    pairs = np.argwhere(joint > 1e-8)[::37]
    assert_allclose(law.pmf(pairs), joint[tuple(pairs.T)], 1e-10)
    assert not law.pmf([[-1, 0], [0.5, 1], [np.inf, 0]]).any()
    mean1, mean2 = K @ marginals["k1"], K @ marginals["k2"]
    assert law.cov()[0, 1] == pytest.approx((K - mean1) @ joint @ (K - mean2), rel=1e-10)
    assert_allclose(law.conditional("k1", 3).pmf(K[:9]), joint[3, :9] / joint[3].sum(), 1e-10, atol=1e-300)


def test_marginals(case):
    law, _, marginals = case
    for key, expected in marginals.items():
        marginal, mean = law.marginal(key), K @ expected
        assert_allclose(marginal.pmf(K), expected, 1e-10, atol=1e-25)
        assert_allclose([marginal.mean(), marginal.var()], [mean, (K - mean) ** 2 @ expected], 1e-10, atol=1e-300)
        draws = marginal.sample(5000, rng=0).astype(int)
        assert np.abs(np.cumsum(np.bincount(draws, minlength=len(K)) / 5000 - expected)).max() < 1.95 / np.sqrt(5000)


def test_gamma_mixtures_in_the_bulk_and_far_tails(case):
    law, _, marginals = case
    p, rungs = np.array([1e-14, 1e-8, 0.025, 0.5]), stats.gamma(2.5 + M, scale=1 / 3)
    for key, weights in marginals.items():
        mixture = eb.Mixture(Ladder(eb.Gamma(2.5, 3)), law.marginal(key))
        low, high = mixture.ppf(p), mixture.isf(p)
        assert_allclose([weights @ rungs.cdf(low), weights @ rungs.sf(high), mixture.sf(high)], [p] * 3, 1e-9)
        assert_allclose(mixture.pdf(high), weights @ rungs.pdf(high), 1e-9)


def test_a_wide_total_has_the_moments_of_the_pair():
    total = eb.AppellF4(4000, 4000, 2000, 2000, 0.2475, 0.2474).marginal("total")
    k = total.mean() // 1 + np.arange(-70_000, 70_000, 100)
    mass = 100 * total.pmf(k)
    assert_allclose([mass.sum(), mass @ k, mass @ (k - total.mean()) ** 2], [1, total.mean(), total.var()], 1e-10)


def test_a_long_batch_equals_its_members():
    batch = eb.AppellF4(5, 5, 3, 2, np.linspace(0, 0.3, 1100), 0.1)
    mixture = eb.Mixture(Ladder(eb.Gamma(2.5, 3)), batch.marginal("total"))
    medians, draws = mixture.median(), batch.sample(3, rng=0)
    assert_allclose([mixture[i].median() for i in (0, 1099)], medians[[0, 1099]], 1e-11)
    assert np.abs(((draws - batch.mean())[:, 1:] / batch.std()[1:]).mean(axis=(0, 1))).max() < 4 / np.sqrt(3300)
