"""One suite for every joint law: public families, and the kinds of law that other objects produce."""

import itertools
import pickle
from functools import partial

import numpy as np
import pytest
from families import families, member
from numpy.testing import assert_allclose
from scipy import stats

import exactbayes as eb
from exactbayes.distributions.joint_laws.base import Joint

FAMILIES = families(Joint)
PAIRS = eb.models.BivariateGamma(3, 4, eb.NegativeBinomial(3, 0.5))
X = (3.1, 4.4)


def shifted_pair(k):
    return eb.Independent(eb.Normal(k, 1.0), eb.Gamma(2 + k, 1.0))


def pair_from_pair(k):
    return eb.Independent(eb.Gamma(2 + k[..., 0], 1.0), eb.Gamma(2 + k.sum(axis=-1), 3.0))


DERIVED = {
    "mixture": lambda: eb.Mixture(shifted_pair, eb.Gamma(3, 2)),
    "mixture by a pair": lambda: eb.Mixture(pair_from_pair, eb.Independent(eb.Poisson(2), eb.Finite([0, 3], [1, 2]))),
    "continuous mixing": lambda: eb.KibbleType(2, 3, 1, 2, eb.Uniform(-1, 3)),
    "McKay posterior": lambda: PAIRS.fit(X, eb.McKay(2, 1.5, 1)).posterior,
    "Kibble posterior": lambda: PAIRS.fit(X, eb.Kibble(2, 0.6, 1, 2)).posterior,
    "quadrature posterior": lambda: PAIRS.fit(X, {"rate1": eb.LogNormal(0, 1), "rate2": eb.Improper()}).posterior,
    "predictive": lambda: PAIRS.fit(X, eb.Independent(eb.Gamma(9, 4), eb.Gamma(8, 4))).predictive(),
}
BUILDERS = {kind.__name__: partial(member, kind) for kind in FAMILIES} | DERIVED
BY_NUMBERS = [kind for kind in FAMILIES if not kind.example]


@pytest.fixture(scope="module", params=BUILDERS)
def law(request):
    return BUILDERS[request.param]()


def log_density(law, x):
    return law.logpmf(x) if law.discrete else law.logpdf(x)


def rule(law):
    """Nodes and weights of a plain rule: every count, or Gauss-Legendre between quantiles."""
    if law.discrete:
        x = np.arange(law.isf(1e-15) + 1)
        return x, np.ones_like(x)
    p = np.geomspace(1e-13, 0.5, 24)
    edges = np.unique(np.concatenate([law.ppf(p), law.isf(p), law.ppf(np.linspace(0.1, 0.9, 9))]))
    nodes, weights = np.polynomial.legendre.leggauss(10)
    half = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + half * (1 + nodes)).ravel(), (half * weights).ravel()


def test_the_density_is_a_marginal_times_a_conditional(law):
    points = law.sample(3, rng=0)
    for index in range(law.event_shape[0]):
        held, rest = points[:, index], np.delete(points, index, axis=1).squeeze()
        chain = log_density(law.marginal(index), held) + log_density(law.conditional(index, held), rest)
        assert_allclose(chain, log_density(law, points), rtol=1e-9, atol=1e-9)


def test_a_marginal_is_the_integral_of_the_density(law):
    point = law.sample(rng=1)
    while law.event_shape[0] > 2:
        law, point = law.conditional(-1, point[-1]), point[:-1]
    for index in (0, 1):
        x, weights = rule(law.conditional(index, point[index]))
        total = weights @ np.exp(log_density(law, np.insert(x[:, None], index, point[index], axis=1)))
        assert np.log(total) == pytest.approx(log_density(law.marginal(index), point[index]), abs=1e-8)


def test_covariance(law):
    matrix, mean = law.cov(), law.mean()
    assert_allclose(np.diag(matrix), law.std() ** 2, rtol=1e-12)
    assert_allclose(matrix, matrix.T)
    if np.isfinite(matrix).all():
        x, weights = rule(law.marginal(0))
        others = np.reshape(law.conditional(0, x).mean(), (len(x), -1))
        expected = (weights * np.exp(log_density(law.marginal(0), x)) * (x - mean[0])) @ (others - mean[1:])
        # The rule stops where a power tail still holds a little of the second moment.
        assert_allclose(matrix[0, 1:], expected, rtol=1e-5, atol=1e-9)


def test_draws_follow_the_law(law):
    draws = law.sample(2000, rng=2)
    assert draws.shape == (2000, *law.event_shape)
    # Rosenblatt's transform makes the first coordinate uniform, and the second uniform given the first.
    given = law.conditional(0, draws[:400, 0])
    for marginal, x in (
        (law.marginal(0), draws[:, 0]),
        (given.marginal(0) if given.event_shape else given, draws[:400, 1]),
    ):
        shares = marginal.cdf(x)
        if law.discrete:
            shares -= np.random.default_rng(0).random(len(x)) * marginal.pmf(x)
        assert np.abs(np.sort(shares) - np.linspace(0, 1, len(x))).max() < 1.95 / np.sqrt(len(x))


def test_summary_and_names(law):
    summary = law.summary(0.9)
    assert summary.labels == law.names
    assert_allclose(
        list(summary.as_dict().values()), [law.mean(), law.std(), law.median(), *law.interval(0.9)], rtol=1e-9
    )
    assert [law.marginal(name).median() for name in law.names] == list(law.median())
    assert law.names[-1] in repr(summary)


def test_derived_quantities_follow_the_draws(law):
    functions = {"ratio": lambda x: x[:, 0] / x[:, 1], "total": lambda x: x.sum(axis=1)}
    draws = law.sample(2000, rng=3)
    for name in law.derived_names:
        quantity = law.marginal(name)
        x = quantity.ppf(np.array([0.1, 0.5, 0.9]))
        assert_allclose((functions[name](draws)[:, None] <= x).mean(axis=0), quantity.cdf(x), atol=1.95 / np.sqrt(2000))


def test_outside_the_support(law):
    point = law.sample(rng=4)
    for index in range(len(point)):
        far = [-np.inf, law.marginal(index).support()[0] - 1, np.inf]
        assert (log_density(law, np.where(np.arange(len(point)) == index, np.c_[far], point)) == -np.inf).all()


def test_picklable_with_its_names(law):
    point, copy = law.sample(rng=5), pickle.loads(pickle.dumps(law))
    assert (copy.names, copy.derived_names) == (law.names, law.derived_names)
    assert log_density(copy, point) == log_density(law, point)
    assert type(log_density(law, point)) is float


@pytest.mark.parametrize("kind", BY_NUMBERS)
def test_a_batch_equals_its_members(kind):
    batch = member(kind, seed=3, size=3)
    x = batch.sample(2, rng=0)
    assert x.shape == (2, 3, *batch.event_shape)
    for i in range(3):
        one = kind(**{name: value[i] for name, value in batch.parameters.items()})
        for law in (one, batch[i]):
            assert_allclose(log_density(law, x[:, i]), log_density(batch, x)[:, i], rtol=1e-10)
            assert_allclose(law.cov(), batch.cov()[i], rtol=1e-9)
            assert_allclose(law.summary().lower, batch.summary().lower[i], rtol=1e-9)


@pytest.mark.parametrize("kind", BY_NUMBERS)
def test_bad_parameters_are_named(kind):
    good = dict(member(kind).parameters)
    for name, bad in itertools.product(kind.domains, (np.nan, -np.inf, "many")):
        with pytest.raises(eb.DomainError, match=f"{kind.__name__}.*{name}"):
            kind(**good | {name: bad})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda law: law.pdf([1, 2, 3]), "2 coordinates on the last axis"),
        (lambda law: law.pmf([1, 2]), "use pdf"),
        (lambda law: law.marginal("rate"), "one of x1, x2, ratio"),
        (lambda law: law.marginal(2), "position below 2"),
        (lambda law: law.conditional(0, -1), "inside the support of x1"),
        (lambda law: law.conditional("ratio", 1.5), "inside the support of ratio"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(eb.DomainError, match=message):
        call(eb.McKay(2, 3, 1))


def test_a_marginal_keeps_the_whole_batch():
    assert eb.McKay(2, [1, 2, 3], 1).marginal(0).mean().tolist() == [2, 2, 2]


def test_scipys_multivariate_normal_is_a_prior():
    model = eb.models.NormalMixture.student(4, dim=2)
    theirs, ours = (
        model.fit((1, 2), prior) for prior in (stats.multivariate_normal([0, 1], 4), eb.SphericalNormal([0, 1], 2))
    )
    assert_allclose(theirs.posterior.cov(), ours.posterior.cov(), rtol=1e-9)
    assert theirs.log_evidence == pytest.approx(ours.log_evidence, rel=1e-9)


def test_quadrature_refuses_many_coordinates():
    with pytest.raises(eb.DomainError, match="at most 3 coordinates"):
        eb.Independent(*[eb.Normal(0, 1)] * 4).expect(lambda x: x.sum(axis=-1))
