"""One suite for every public model. Its data are drawn from the model and prior themselves."""

import pickle

import numpy as np
import pytest
from families import public_classes
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from problems import PROBLEMS, as_data, by_name, log_density, marginals, numbers, observe, prior_law
from scipy import stats

import exactbayes as eb
from exactbayes.inference.model import Model

every_problem = pytest.mark.parametrize("problem", PROBLEMS.values(), ids=PROBLEMS)
seeds = st.integers(0, 2**32)


def simulate(problem, seed, size=()):
    rng = np.random.default_rng(seed)
    theta = np.asarray(prior_law(problem.prior).sample(size, rng))
    return theta, observe(problem.model, theta, rng)


def fit_of(problem, x, unit=1.0):
    model, prior = problem.build(unit)
    return model.fit(as_data(model, x), prior)


def assert_same(numbers, expected):
    """Nine digits of each number, or of the sd where a number is near zero."""
    assert_allclose(numbers / expected[1], expected / expected[1], rtol=2e-9, atol=2e-9)


@pytest.mark.parametrize("kind", public_classes(eb.models, Model))
def test_every_public_model_has_a_problem(kind):
    assert any(isinstance(problem.model, kind) for problem in PROBLEMS.values())


@every_problem
@given(seed=seeds)
def test_prior_times_likelihood_over_posterior_is_the_evidence(problem, seed):
    model, prior = problem.build(1.0)
    _, x = simulate(problem, seed)
    fit = fit_of(problem, x)
    theta = fit.posterior.sample(4, seed)
    log_joint = prior_law(prior).logpdf(theta) + log_density(model.given(**by_name(model, theta)), x)
    assert_allclose(log_joint - fit.posterior.logpdf(theta), fit.log_evidence, rtol=1e-9, atol=1e-9)
    assert log_density(model.prior_predictive(prior), x) == pytest.approx(fit.log_evidence, rel=1e-9, abs=1e-9)


@every_problem
@given(seed=seeds)
def test_updates_in_either_order_equal_pooling(problem, seed):
    model, prior = problem.build(1.0)
    x = observe(model, simulate(problem, seed)[0], seed + 1, 2)
    pooled = model.fit(x, prior, pool=not hasattr(model, "fit_statistics"))
    for first, second in (x, x[::-1]):
        fit = fit_of(problem, first)
        updated = fit.update(second)
        assert_same(numbers(updated), numbers(pooled))
        assert updated.log_evidence == pytest.approx(pooled.log_evidence, rel=1e-9, abs=1e-9)
    chained = fit.log_evidence + log_density(fit.predictive(), second)
    assert chained == pytest.approx(pooled.log_evidence, rel=1e-9, abs=1e-9)


@every_problem
@given(seed=seeds)
def test_a_batch_equals_its_scalars(problem, seed):
    _, x = simulate(problem, seed, 2)
    batch = fit_of(problem, x)
    together = numbers(batch)
    for row in range(2):
        for alone in (fit_of(problem, x[row]), batch[row]):
            assert_same(numbers(alone), together[:, row])
            assert alone.log_evidence == pytest.approx(batch.log_evidence[row], rel=1e-9, abs=1e-9)


@every_problem
def test_an_empty_batch_has_empty_results(problem):
    _, x = simulate(problem, 0, 1)
    fit = fit_of(problem, x[:0])
    assert len(fit.summary().mean) == len(fit.log_evidence) == len(fit.posterior.sample(rng=0)) == 0


@every_problem
def test_a_fit_survives_pickling(problem):
    fit = fit_of(problem, simulate(problem, 1)[1])
    expected, copy = numbers(fit), pickle.loads(pickle.dumps(fit))
    assert (repr(copy), copy.log_evidence) == (repr(fit), fit.log_evidence)
    assert_allclose(numbers(copy), expected, rtol=1e-13)


@pytest.mark.parametrize("name", [name for name, each in PROBLEMS.items() if np.any(each[1]) or np.any(each[2])])
@given(seed=seeds, digits=st.integers(-12, 12).filter(bool))
def test_a_change_of_units_changes_nothing(name, seed, digits):
    problem, unit = PROBLEMS[name], 1.7 * 10.0**digits
    _, x = simulate(problem, seed)
    fit, other = fit_of(problem, x), fit_of(problem, x * unit**problem.data_power, unit)
    assert_same(numbers(other) / unit**problem.parameter_power, numbers(fit))
    log_jacobian = x.size * problem.data_power * np.log(unit)
    assert other.log_evidence + log_jacobian == pytest.approx(fit.log_evidence, rel=1e-9, abs=1e-9)


@every_problem
@given(seed=seeds)
def test_the_tails_of_posterior_and_predictive_agree_with_their_quantiles(problem, seed):
    fit, p = fit_of(problem, simulate(problem, seed)[1]), np.array([1e-5, 0.3])
    for law in (*marginals(fit.posterior), *marginals(fit.predictive())):
        low, high = law.ppf(p), law.isf(p)
        assert_allclose(law.cdf(low) + law.sf(low), 1, rtol=1e-9)
        if not law.discrete:
            assert_allclose([law.cdf(low), law.sf(high)], [p, p], rtol=1e-8)


@every_problem
def test_simulation_based_calibration(problem):
    """With the truth drawn from the prior, its posterior CDF is uniform, also among the low and the high data."""
    theta, x = simulate(problem, 2, 200 * settings().max_examples)
    is_low = (first := x.reshape(len(x), -1)[:, 0]) <= np.median(first)
    for law, truth in zip(marginals(fit_of(problem, x).posterior), theta.reshape(len(x), -1).T, strict=True):
        ranks = law.cdf(truth)
        assert min(stats.kstest(ranks[rows], "uniform").pvalue for rows in (is_low, ~is_low)) > 1e-4
