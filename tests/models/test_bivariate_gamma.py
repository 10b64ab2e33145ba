import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import exactbayes as eb
from exactbayes.models import BivariateGamma

MIXINGS = {
    "none": None,
    "Poisson": eb.Poisson(2),
    "Kibble": eb.NegativeBinomial(3, 0.3),
    "Hyp": eb.GeneralizedHypergeometric([2, 3], [1.5], 0.5),
    "continuous": eb.Uniform(-1, 3),
}
PRIORS = {
    "gammas": {"rate1": eb.Gamma(2, 1), "rate2": eb.Gamma(3, 2)},
    "improper": eb.Improper(-0.5),
    "McKay": eb.GeneralizedMcKay(2, 1.5, 1.2, 2.5, 0.4),
    "Kibble": eb.Kibble(2, 0.6, 1, 2),
    "Kibble type": eb.KibbleType(1.5, 3, 1, 2, eb.Poisson(4)),
}
PROPER = [name for name in PRIORS if name != "improper"]
X = np.array([[3.1, 4.4], [2.0, 5.0], [6.0, 3.0]])


def numbers(fit):
    return np.append(list(fit.summary().as_dict().values()), fit.log_evidence)


def assert_routes_agree(model, x, prior):
    exact, direct = model.fit(x, prior), model.fit(x, prior, method="quadrature")
    assert (exact.method, direct.method) == ("mixture", "quadrature")
    assert_allclose(numbers(exact), numbers(direct), rtol=1e-9)
    for key in ("rate1", "rate2", "ratio"):
        law = exact.posterior.marginal(key)
        p = 1e-4 if key == "ratio" else 1e-12
        other = direct.posterior.marginal(key)
        assert_allclose([other.cdf(law.ppf(p)), other.sf(law.isf(p))], p, rtol=1e-8)
    assert exact.predictive().logpdf(x) == pytest.approx(direct.predictive().logpdf(x), rel=1e-9)


@pytest.mark.parametrize("mixing", MIXINGS)
@pytest.mark.parametrize("prior", PRIORS)
def test_each_theorem_equals_quadrature(mixing, prior):
    assert_routes_agree(BivariateGamma(3, 4, MIXINGS[mixing]), X[0], PRIORS[prior])


@pytest.mark.parametrize("prior", PRIORS)
def test_thousands_of_observations_with_correlation_099(prior):
    model = BivariateGamma(2000, 2000, eb.NegativeBinomial(2000, 0.01))
    assert_routes_agree(model, model.given(rate1=1.5, rate2=2).sample(rng=0), PRIORS[prior])


@pytest.mark.parametrize("mixing", ["Poisson", "Kibble", "Hyp"])
def test_the_hyp_laws_of_example_4_9_equal_the_general_engine(mixing):
    law, k = MIXINGS[mixing], np.arange(30)
    # A truncation that removes nothing hides the law's series from the closed form.
    closed, general = (BivariateGamma(3, 4, each).fit(X[0], PRIORS["gammas"]) for each in (law, law.truncate(0)))
    assert isinstance(closed.posterior.mixing, eb.GeneralizedHypergeometric)
    assert_allclose(closed.posterior.mixing.pmf(k), general.posterior.mixing.pmf(k), rtol=1e-10)


def test_the_appell_law_of_example_4_11_equals_the_general_engine():
    law, k = MIXINGS["Kibble"], np.arange(30)
    closed, general = (
        BivariateGamma(3, 4, each).fit(X[0], PRIORS["Kibble"]).posterior for each in (law, law.truncate(0))
    )
    assert isinstance(closed.mixing, eb.AppellF4)
    assert_allclose(closed.mixing.marginal(0).pmf(k), general.mixing.pmf(k), rtol=1e-10)
    assert_allclose(closed.mixing.conditional(0, 2).pmf(k), general.component(2).mixing.pmf(k), rtol=1e-10)


@pytest.mark.parametrize("prior", PRIORS)
def test_the_mixture_that_is_shown_is_the_posterior(prior):
    posterior = BivariateGamma(3, 4, MIXINGS["Kibble"]).fit(X[0], PRIORS[prior]).posterior
    rebuilt = eb.Mixture(posterior.component, posterior.mixing)
    assert rebuilt.logpdf((1.2, 1.9)) == pytest.approx(posterior.logpdf((1.2, 1.9)), rel=1e-9)


@pytest.mark.parametrize("mixing", ["none", "Kibble", "continuous"])
@pytest.mark.parametrize("prior", PROPER)
def test_against_simulation_from_the_definition(mixing, prior):
    rng, size, law = np.random.default_rng(0), 100_000, MIXINGS[mixing]
    fit = BivariateGamma(3, 4, law).fit(X[0], PRIORS[prior])
    rates, k = fit.prior.sample(size, rng), np.c_[law.sample(size, rng)] if law else 0
    weights = stats.gamma.pdf(X[0], np.array([3, 4]) + k, scale=1 / rates).prod(axis=1)
    future = rng.gamma(np.array([2, 5]) + rng.poisson(1, (size, 1)), 1 / rates)
    predictive = fit.predictive(BivariateGamma(2, 5, eb.Poisson(1)))
    laws = [fit.posterior.marginal(key) for key in (0, 1, "ratio")] + [predictive.marginal(key) for key in (0, 1)]
    below = np.c_[rates, rates[:, 0] / rates[:, 1], future] < [each.ppf(0.3) for each in laws]
    error = np.linalg.norm(weights) / weights.sum()
    assert_allclose(weights @ below / weights.sum(), 0.3, atol=2 * error)
    assert np.log(weights.mean()) == pytest.approx(fit.log_evidence, abs=4 * error)


@pytest.mark.parametrize("mixing", ["none", "Kibble"])
@pytest.mark.parametrize("prior", PRIORS)
def test_updating_pooling_and_batches_agree(mixing, prior):
    model, prior = BivariateGamma(3, 4, MIXINGS[mixing]), PRIORS[prior]
    first = model.fit(X[0], prior)
    second = first.update(X[1])
    assert_allclose(numbers(second.update(X[2])), numbers(model.fit(X, prior, pool=True)), rtol=1e-9)
    assert second.log_evidence - first.log_evidence == pytest.approx(first.predictive().logpdf(X[1]), rel=1e-9)
    batch = BivariateGamma([5, 3], 4, MIXINGS[mixing]).fit(X[1::-1], prior)
    assert_allclose(batch.summary().upper[1], first.summary().upper, rtol=1e-9)
    assert batch[1].posterior.names == ("rate1", "rate2")


def test_many_pooled_pairs_obey_bayes_rule():
    model, prior = BivariateGamma(3, 3, eb.NegativeBinomial(3, 0.05)), PRIORS["McKay"]
    x = model.given(rate1=2, rate2=3).sample(1000, rng=0)
    fit = model.fit(x, prior, pool=True)
    for rate1, rate2 in fit.posterior.sample(3, rng=0):
        joint = prior.logpdf((rate1, rate2)) + model.given(rate1=rate1, rate2=rate2).logpdf(x).sum()
        assert fit.posterior.logpdf((rate1, rate2)) == pytest.approx(joint - fit.log_evidence, abs=1e-9)


@pytest.mark.parametrize("index", [0, 1])
def test_a_rate_with_few_possible_values(index):
    model, values, laws = BivariateGamma(3, 4), np.array([1.0, 2.0]), [eb.Gamma(2, 1)] * 2
    laws[index] = eb.Finite(values, [1, 1])
    weights = stats.gamma.pdf(X[0, index], 3 + index, scale=1 / values)
    other = stats.gamma(6 - index, scale=1 / (1 + X[0, 1 - index]))
    below = other.cdf(0.8 * values) if index else other.sf(values / 0.8)
    ratio = model.fit(X[0], eb.Independent(*laws)).posterior.marginal("ratio")
    assert ratio.cdf(0.8) == pytest.approx(weights @ below / weights.sum(), rel=1e-9)


def test_the_usual_improper_prior_leaves_the_mixing_law_alone():
    law, k = MIXINGS["Kibble"], np.arange(20)
    assert_allclose(
        BivariateGamma(3, 4, law).fit(X[0], eb.Improper(-1)).posterior.mixing.pmf(k), law.pmf(k), rtol=1e-12
    )


@pytest.mark.parametrize(
    ("mixing", "powers", "message"),
    [
        (None, (-2.5, -1), r"shape \+ power \+ 1 \+ K > 0"),
        (eb.GeneralizedHypergeometric([2, 3], [6], 1), (0, 0), "tail of K"),
        (eb.BetaPrime(2, 1.5), (0, 0), "finite integral"),
    ],
)
def test_a_posterior_that_does_not_exist(mixing, powers, message):
    with pytest.raises(eb.ImproperPosteriorError, match=message):
        BivariateGamma(1, 3, mixing).fit((1, 1), eb.Independent(*map(eb.Improper, powers)))


@pytest.mark.parametrize(
    ("x", "prior", "message"),
    [
        (3, eb.Improper(), "2 coordinates"),
        ((3, 0), eb.Improper(), "x2 > 0"),
        ((3, 4), eb.Gamma(1, 1), "a joint law of rate1, rate2"),
        ((3, 4), {"rate1": eb.Gamma(1, 1)}, "has the parameters rate1, rate2"),
        ((3, 4), eb.SphericalNormal([1, 1], 1), "rate1 > 0"),
    ],
)
def test_bad_input_is_named(x, prior, message):
    with pytest.raises(eb.DomainError, match=message):
        BivariateGamma(1, 3).fit(x, prior)
