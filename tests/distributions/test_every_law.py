"""One suite for every law of one number: public families, and the kinds of law that other objects produce."""

import itertools
import pickle
from functools import partial

import numpy as np
import pytest
from families import families, member
from numpy.testing import assert_allclose
from scipy import stats

import exactbayes as eb
from exactbayes.distributions.base import Univariate
from exactbayes.distributions.scipy_laws import as_law
from exactbayes.distributions.transforms import FromOdds, Odds
from exactbayes.numerics.interpolation import LEAST_POINTS

FAMILIES = families(Univariate)
F = eb.models.NoncentralF(3, 20)
DERIVED = {
    "noncentral chi-square": lambda: eb.models.NoncentralChiSquare(3).given(nc=900),
    "noncentral F": lambda: F.given(nc=7.5),
    "R squared": lambda: eb.models.RSquared(30, 3).given(rho2=0.4),
    "noncentral t": lambda: eb.models.NoncentralT(7).given(nc=-2.5),
    "sample correlation": lambda: eb.models.Correlation(12).given(rho=0.6),
    "significant F": lambda: F.heterogeneous(0.5).selected(0.05).given(nc=3),
    "conjugate posterior": lambda: F.fit(4.2, eb.Gamma(2, 0.2)).posterior,
    "quadrature posterior": lambda: F.fit(4.2, eb.LogNormal(1, 1)).posterior,
    "bounded posterior": lambda: eb.models.RSquared(12, 2).fit(0.9, eb.Beta(2, 0.7), method="quadrature").posterior,
    "predictive": lambda: eb.models.NoncentralChiSquare(4).fit(9.5, eb.Gamma(3, 0.25)).predictive(),
    "continuous mixture": lambda: eb.Mixture(partial(eb.Normal, 1.0), eb.Gamma(3, 2)),
    "finite mixture": lambda: eb.Mixture(partial(eb.Normal, sd=1.0), eb.Finite([-3, 4], [0.3, 0.7])),
    "count mixture": lambda: eb.Mixture(eb.Poisson, eb.LogNormal(1, 0.5)),
    "truncated": lambda: eb.Normal(0, 1).truncate(0.5, 4),
    "truncated counts": lambda: eb.Poisson(6).truncate(2, 40),
    "from odds": lambda: eb.BetaPrime(1.5, 2.5, 0.125).transform(FromOdds()),
    "odds": lambda: eb.Beta(2, 5).transform(Odds()),
    "power": lambda: eb.Uniform(1, 3) ** -0.5,
    "Pareto posterior": lambda: eb.models.Pareto(1).fit([1.5, 4], eb.PositiveStable(0.6, 1)).posterior,
    "Weibull predictive": lambda: eb.models.Weibull(2).fit([1, 2, 4], eb.HalfCauchy(1), method="mellin").predictive(),
    "H product": lambda: eb.Gamma(2, 1) * eb.HalfCauchy(1) ** 0.2,
    "bounded H product": lambda: 3 * eb.Beta(2, 0.7) * eb.Uniform(0, 1) ** 0.5,
    "raised stable": lambda: 2 * eb.PositiveStable(0.7, 1) ** -0.5,
    "other product": lambda: eb.Uniform(1, 2) * eb.LogNormal(0, 0.5),
    "scipy": lambda: as_law(stats.weibull_min(1.7, scale=2), "prior"),
    "scipy counts": lambda: as_law(stats.binom(40, 0.3), "prior"),
}
BUILDERS = {kind.__name__: partial(member, kind) for kind in FAMILIES} | DERIVED
TAILS = np.array([1e-12, 1e-6, 0.02, 0.3, 0.5])


@pytest.fixture(scope="module", params=BUILDERS)
def law(request):
    return BUILDERS[request.param]()


def rule(law, start=1e-17):
    """Nodes and probabilities of a plain rule: every count, or Gauss-Legendre between many quantiles."""
    if law.discrete:
        x = law.parameters["values"] if isinstance(law, eb.Finite) else np.arange(law.isf(start) + 1)
        return x, law.pmf(x)
    p = np.geomspace(start, 0.5, 50)
    kinks = [law.mode()] if isinstance(law, eb.BilateralPareto) else []
    edges = np.unique(np.concatenate([law.ppf(p), law.isf(p), law.ppf(np.linspace(0.05, 0.95, 19)), kinks]))
    nodes, weights = np.polynomial.legendre.leggauss(20)
    half = np.diff(edges)[:, None] / 2
    x = (edges[:-1, None] + half * (1 + nodes)).ravel()
    lower, upper = law.support()
    inside = (x > lower) & (x < upper)
    return x[inside], (half * weights).ravel()[inside] * law.pdf(x[inside])


def test_tails_are_integrals_of_the_density(law):
    x, mass = rule(law, 1e-19)
    for p in (0.05, 0.5):
        low, high = law.ppf(p), law.isf(p)
        assert law.cdf(low) == pytest.approx(mass[x <= low].sum(), rel=1e-9)
        assert law.sf(high) == pytest.approx(mass[x > high].sum(), rel=1e-9, abs=rounding_at_ends(law))


def rounding_at_ends(law):
    """The probability within rounding of a finite upper bound, which no rule in x can see."""
    upper = law.support()[1]
    return 0.0 if law.discrete or upper == np.inf else law.sf(upper - 1e-14 * abs(upper))


def test_quantiles_invert_both_tails(law):
    low, high = law.ppf(TAILS), law.isf(TAILS)
    if law.discrete:
        assert (law.cdf(low) >= TAILS * (1 - 1e-9)).all()
        assert (law.cdf(low - 1e-6) < TAILS).all()
        assert (law.sf(high) <= TAILS * (1 + 1e-9)).all()
        assert (law.sf(high - 1e-6) > TAILS).all()
        return
    # Nine digits in x, or in the probability, whichever the slope allows.
    for tail, x in ((law.cdf, low), (law.sf, high)):
        bounds = tail(x[:, None] * [1 - 1e-10, 1 + 1e-10])
        assert (bounds.min(axis=1) <= TAILS * (1 + 1e-9)).all()
        assert (bounds.max(axis=1) >= TAILS * (1 - 1e-9)).all()


def test_tails_sum_to_one(law):
    x = law.ppf(np.array([1e-4, 0.2, 0.5, 0.9, 0.9999]))
    assert_allclose(law.cdf(x) + law.sf(x), 1, rtol=1e-10)
    assert_allclose(np.exp(law.logcdf(x)), law.cdf(x), rtol=1e-10)
    assert_allclose(np.exp(law.logsf(x)), law.sf(x), rtol=1e-10)


def test_outside_the_support(law):
    lower, upper = law.support()
    x = np.array([-np.inf, lower - 1, upper + 1, np.inf])
    assert list(law.cdf(x)) == pytest.approx([0, 0, 1, 1], rel=1e-14, abs=0)
    assert list(law.sf(x)) == pytest.approx([1, 1, 0, 0], rel=1e-14, abs=0)
    assert not (law.pmf if law.discrete else law.pdf)(x).any()
    assert (law.ppf(0), law.ppf(1)) == (lower, upper)


def test_moments(law):
    x, mass = rule(law)
    assert law.expect(np.arctan) == pytest.approx(np.arctan(x) @ mass, rel=1e-9, abs=2 * rounding_at_ends(law))
    if np.isfinite(law.var()):
        assert law.mean() == pytest.approx(law.expect(lambda t: t), rel=1e-9)
        assert law.var() == pytest.approx(law.expect(lambda t: (t - law.mean()) ** 2), rel=1e-9)
        assert law.moment(2) == pytest.approx(law.var() + law.mean() ** 2, rel=1e-9)
    else:
        assert law.expect(np.square) == np.inf


def test_summary(law):
    summary = law.summary(0.9)
    expected = [law.mean(), law.std(), law.median(), *law.interval(0.9)]
    assert_allclose(list(summary.as_dict().values()), expected, rtol=1e-9)
    assert all(type(value) is float for value in (*expected, summary.mean, summary.lower))


def test_mode_and_shortest_interval(law):
    density = law.pmf if law.discrete else law.pdf
    assert density(law.mode()) >= density(law.ppf(np.linspace(0.01, 0.99, 50))).max() * (1 - 1e-12)
    lower, upper = law.hdi(0.8)
    if law.discrete:
        assert law.cdf(upper) - law.cdf(lower - 1e-6) >= 0.8
    else:
        assert law.cdf(upper) - law.cdf(lower) == pytest.approx(0.8, rel=1e-9)
    below = np.linspace(0.001, 0.199, 25)
    assert upper - lower <= (law.ppf(below + 0.8) - law.ppf(below)).min() * (1 + 1e-9)


def test_draws_follow_the_law(law):
    draws = law.sample(4000, rng=1)
    x = law.ppf(np.linspace(0.05, 0.95, 10))
    # Kolmogorov's bound at the 0.1% level.
    assert np.abs((draws[:, None] <= x).mean(axis=0) - law.cdf(x)).max() < 1.95 / np.sqrt(4000)
    assert type(law.sample(rng=1)) is float


def test_immutable_and_picklable(law):
    x = law.median()
    assert pickle.loads(pickle.dumps(law)).cdf(x) == law.cdf(x)
    with pytest.raises(AttributeError, match="immutable"):
        law.shape = 1


def test_to_scipy(law):
    frozen, x = law.to_scipy(), law.ppf(0.3)
    assert frozen.sf(x) == pytest.approx(law.sf(x), rel=1e-12)
    assert frozen.rvs(size=3, random_state=0).shape == (3,)


@pytest.mark.parametrize("kind", [kind for kind in FAMILIES if not kind.example])
def test_a_batch_equals_its_members(kind):
    batch, p = member(kind, seed=3, size=4), np.array([[1e-9], [0.6]])
    x = batch.ppf(p)
    assert batch.sample(5, rng=0).shape == (5, 4)
    for i in range(4):
        one = kind(**{name: value[i] for name, value in batch.parameters.items()})
        for law in (one, batch[i]):
            assert_allclose(law.ppf(p), x[:, [i]], rtol=1e-10)
            assert_allclose(law.logsf(x[:, i]), batch.logsf(x)[:, i], rtol=1e-10)
            assert_allclose([law.mean(), law.var()], [batch.mean()[i], batch.var()[i]], rtol=1e-10)


@pytest.mark.parametrize("kind", [kind for kind in FAMILIES if not kind.example])
def test_bad_parameters_are_named(kind):
    good = dict(member(kind).parameters)
    for name, bad in itertools.product(kind.domains, (np.nan, -np.inf, "many")):
        with pytest.raises(eb.DomainError, match=f"{kind.__name__}.*{name}"):
            kind(**good | {name: bad})


def test_bad_arguments_are_named():
    law = eb.Gamma([1, 2, 3], 1)
    with pytest.raises(eb.DomainError, match=r"ppf needs 0 ≤ p ≤ 1, got p=1.5 at index 1"):
        law.ppf([0.5, 1.5, 0.1])
    with pytest.raises(eb.DomainError, match="cdf needs a number for x, got x=nan"):
        law.cdf(np.nan)
    with pytest.raises(eb.DomainError, match="do not broadcast"):
        law.pdf([1, 2])


def test_very_many_points_equal_a_few(law):
    if law.discrete:
        return
    p = np.r_[0.0, 1e-13, 1.0, np.random.default_rng(0).random(LEAST_POINTS)]
    x = law.ppf(p)
    assert_allclose(
        x[:9], law.ppf(p[:9]), rtol=1e-9, atol=1e-10 * (law.ppf(0.6) - law.ppf(0.4)) * (law.support()[0] < 0)
    )
    for tail in (law.cdf, law.logsf):
        assert_allclose(tail(x)[:9], tail(x[:9]), rtol=1e-9)
