"""`fit.summary()` interpolates a large batch. `fit.posterior.summary()` never does, and is the second route."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import exactbayes as eb
from exactbayes.inference.shared import by_shared_design
from exactbayes.numerics.interpolation import LEAST_POINTS

SIZE = 3 * LEAST_POINTS
RNG = np.random.default_rng(0)
WIDE = np.r_[0.0, 1e-8, 1e5, np.exp(RNG.normal(1, 2, SIZE))]
SOME = np.r_[:3, RNG.integers(SIZE, size=200)]
DF = np.where(RNG.random(len(WIDE)) < 0.9, RNG.integers(1, 3, len(WIDE)), RNG.uniform(1, 9, len(WIDE)))
CASES = {
    "conjugate": (eb.models.NoncentralChiSquare(2), WIDE, eb.Gamma(0.7, 0.1)),
    "quadrature": (eb.models.NoncentralF(3, 40), WIDE, eb.BetaPrime(1.5, 0.5, 4)),
    "infinite moments": (eb.models.NoncentralF(3, 2), WIDE, eb.LogNormal(0, 2)),
    "bounded": (eb.models.RSquared(50, 2), WIDE / (1 + WIDE), eb.Beta(1, 3)),
    "two common designs and many rare": (eb.models.NoncentralChiSquare(DF), WIDE, eb.Gamma(DF / 2, 0.1)),
}


def columns(summary):
    return np.array(list(summary.as_dict().values()))


@pytest.mark.parametrize(("model", "x", "prior"), CASES.values(), ids=CASES)
def test_interpolated_results_keep_ten_digits(model, x, prior):
    fit = model.fit(x, prior)
    exact = fit[SOME]
    assert_allclose(columns(fit.summary(0.9))[:, SOME], columns(exact.posterior.summary(0.9)), rtol=1e-10)
    assert_allclose(fit.log_evidence[SOME], exact.log_evidence, rtol=1e-10)
    null = dict.fromkeys(model.parameter_names, 0)
    assert_allclose(fit.log_bayes_factor(**null)[SOME], exact.log_bayes_factor(**null), rtol=1e-10, atol=1e-11)


def test_few_rows_are_computed_exactly():
    rows = []

    def work(x, scale):
        rows.append(len(x))
        return (np.sqrt(1 + x) * scale,)

    x = np.tile(WIDE, (10, 1))
    values = by_shared_design(work, x, CASES["conjugate"][0].data_domain, np.full(len(WIDE), 2.0))
    assert_allclose(values, [2 * np.sqrt(1 + x)], rtol=1e-10)
    assert sum(rows) < 2000


def test_counts_are_not_interpolated():
    def work(x):
        return (np.where(x % 1 == 0, x, np.nan),)

    assert by_shared_design(work, np.round(WIDE), CASES["conjugate"][0].data_domain) is None


def test_a_large_fit_is_an_ordinary_fit():
    model, x, prior = CASES["conjugate"]
    fit = pickle.loads(pickle.dumps(model.fit(x, prior)))
    assert fit.method == "mixture"
    assert_allclose(
        fit.update(3.0).posterior[5].mean(), model.fit(x[5], prior).update(3.0).posterior.mean(), rtol=1e-12
    )
    with pytest.raises(eb.ImproperPosteriorError):
        model.fit(x, eb.Improper(-1))
    with pytest.raises(eb.DomainError, match="level"):
        fit.summary(2)


def test_threads_do_not_change_the_result():
    fit = CASES["conjugate"][0].fit(np.tile(WIDE, 6), eb.Gamma(2, 1))
    with eb.threads(1):
        alone = columns(fit.summary())
    with eb.threads(3):
        assert_array_equal(columns(fit.summary()), alone)
