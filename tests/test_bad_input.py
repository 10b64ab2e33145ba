"""Bad input through the library. Each case gets a DomainError that names its cause."""

import math

import numpy as np
import pytest
from families import families, member
from scipy import stats

import exactbayes as eb
from exactbayes import models
from exactbayes.distributions.base import Univariate

GAMMA, F, TWO_FS = eb.Gamma(2, 1), models.NoncentralF(2, 30), models.NoncentralF([1, 2], 30)
THREE, STATISTIC = [1, 2, 3], "t(20) = 2.5"
CASES = [
    (lambda: eb.Gamma(10**400, 1), "below 1e308"),
    (lambda: F.fit(np.ma.array([1, 2], mask=[0, 1]), GAMMA), "x=nan at index 1"),
    (lambda: models.Pareto(10).fit([5], GAMMA), "got x=5, x_min=10; leave out"),
    (lambda: models.Pareto(10).fit([], GAMMA), "sample is empty"),
    (lambda: GAMMA.sample("many"), "size must be a real number"),
    (lambda: GAMMA.sample((10**5, 10**5)), "in parts"),
    (lambda: GAMMA.sample(rng=-1), "rng must be"),
    (lambda: GAMMA.expect(math.log), "np.log and not math.log"),
    (lambda: eb.McKay(1, 1, 1).expect(3), "function of arrays"),
    (lambda: GAMMA.plot(ax=3), "Matplotlib axes"),
    (lambda: F.heterogeneous(1e300), "sd < 1e"),
    (lambda: models.TypeII(lambda k, t: eb.Normal(t, k), eb.Gamma([], 1)), "empty batch"),
    (lambda: math.prod([eb.LogNormal(0, 1)] * 3, start=GAMMA), "3 nested integrals"),
    (lambda: F.fit(3, eb.Mixture(eb.Poisson, eb.Mixture(eb.HalfNormal, GAMMA * eb.Uniform(1, 2)))), "nested integrals"),
    (lambda: GAMMA.transform(np.log), "Bijection"),
    (lambda: eb.Mixture(eb.Gamma, GAMMA), "from k alone"),
    (lambda: eb.Mixture(lambda k: eb.Finite([k, k + 0.5], [1, 1]), eb.Poisson(1)), "whole values"),
    (lambda: F.fit(3, stats.poisson(2, loc=0.5)), "whole"),
    (lambda: models.NormalMixture.student(3, dim=10**9), "dim ≤ 10000"),
    (lambda: eb.MultivariateLomax(10**9, 3), "n ≤ 10000"),
    (lambda: eb.SphericalNormal(np.zeros(10**5), 1), "coordinates ≤ 10000"),
    (lambda: eb.effect(STATISTIC, level=[0.9, 0.95]), "level must be one number"),
    (lambda: eb.effect(STATISTIC, scale=[]), "scale cannot be"),
    (lambda: eb.effect("z = 2", n=1e13), "up to 1e"),
    (lambda: eb.effect("z = 0", n=1, prior="Normal(1e7, 1)"), "nine digits; check"),
    (lambda: eb.replicate(STATISTIC, alpha=None), "alpha must be a real number"),
    (lambda: eb.replicate(STATISTIC, prior=eb.Poisson(2)), "continuous law"),
    (lambda: eb.tail([0, -1]), "no values above zero"),
    (lambda: eb.tail(THREE, threshold=np.linspace(1, 2, 100_001)), "at most 100,000 fits"),
]


@pytest.mark.parametrize(("call", "message"), CASES, ids=[message for _, message in CASES])
def test_the_cause_is_named(call, message):
    with pytest.raises(eb.DomainError, match=message):
        call()


@pytest.mark.parametrize(
    "call",
    [
        lambda: TWO_FS.given(nc=THREE),
        lambda: TWO_FS.heterogeneous(THREE),
        lambda: TWO_FS.prior_predictive(eb.Gamma(THREE, 1)),
        lambda: TWO_FS.fit(1, GAMMA).log_bayes_factor(nc=THREE),
        lambda: TWO_FS.fit(1, GAMMA).predictive(models.NoncentralF(THREE, 9)),
        lambda: models.Pareto([1, 2]).fit(np.full((3, 4), 5), GAMMA),
        lambda: models.Pareto(1).fit_statistics(n=[1, 2], sum_log=THREE, prior=GAMMA),
        lambda: models.NormalMixture.student([3, 4], THREE),
        lambda: eb.Gamma([1, 2], 1) * THREE,
        lambda: eb.Gamma([1, 2], 1) * eb.Gamma(THREE, 1),
    ],
)
def test_shapes_that_do_not_broadcast(call):
    with pytest.raises(eb.DomainError, match="do not broadcast"):
        call()


@pytest.mark.parametrize("kind", [kind for kind in families(Univariate) if not kind.example])
def test_an_empty_batch_has_empty_results(kind):
    law = member(kind, size=0)
    results = law.summary().upper, law.cdf(1), law.mode(), law.expect(np.cos), law.sample(rng=0)
    assert {each.shape for each in results} == {(0,)}


def test_participants_that_do_not_fit_a_t_get_a_note():
    assert ["does not fit" in note for note in eb.effect([STATISTIC] * 3, n=[21, 22, 90]).note] == [False, False, True]
