"""Examples 3.4 and 3.5, against quadrature and against simulation from their definitions."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import decades
from scipy import stats

import exactbayes as eb
from exactbayes.distributions.mixtures import double_ladder
from exactbayes.distributions.mixtures.base import UnivariateMixture
from exactbayes.models import DoublyNoncentralF, GammaGamma, NoncentralF
from exactbayes.numerics.axis import Points

TAILS = np.array([1e-100, 1e-12, 0.025, 0.5])
DOUBLE, PRIORS = DoublyNoncentralF(4, 10), {"nc1": eb.Gamma(3, 0.4), "nc2": eb.Gamma(1.5, 0.6)}


def numbers(law, tails=TAILS):
    return [law.mean(), law.std(), *law.ppf(tails), *law.isf(tails)]


def follows(draws, law):
    """Kolmogorov's bound at the 0.1% level, at the deciles."""
    p = np.linspace(0.1, 0.9, 9)
    return np.abs(law.cdf(np.quantile(draws, p)) - p).max() < 1.95 / np.sqrt(len(draws))


def accepted(rng, density):
    return rng.random(len(density)) * density.max() < density


def doubly_noncentral_draws(rng, df1, df2, nc):
    return rng.noncentral_chisquare(df1, nc[0]) / df1 / (rng.noncentral_chisquare(df2, nc[1]) / df2)


@pytest.mark.parametrize(
    ("model", "f", "prior"),
    [
        (DOUBLE, 2.3, PRIORS),
        (DoublyNoncentralF(1, 30), 40.0, {"nc1": eb.Improper(-0.5), "nc2": eb.Gamma(4, 2)}),
    ],
)
def test_the_appell_mixture_agrees_with_quadrature(model, f, prior):
    mixture, quadrature = (model.fit(f, prior, method=method) for method in ("mixture", "quadrature"))
    assert isinstance(mixture.posterior.mixing, eb.AppellF2)
    for name in ("nc1", "nc2"):
        assert_allclose(*(numbers(fit.posterior.marginal(name), TAILS[2:]) for fit in (mixture, quadrature)), 1e-9)
    assert mixture.log_evidence == pytest.approx(quadrature.log_evidence, rel=1e-10)
    assert_allclose(*(fit.posterior.logpdf([[3, 1], [40, 0.1], [-1, 1]]) for fit in (mixture, quadrature)), 1e-10)


def test_the_negative_binomial_representation():
    """For prior shapes of df / 2, as noted under (3.13)."""
    counts = (
        DoublyNoncentralF(6, 3000).fit(800.0, {"nc1": eb.Gamma(3, 1e-3), "nc2": eb.Gamma(1500, 2)}).posterior.mixing
    )
    x, y = counts.parameters["x"], counts.parameters["y"]
    first = eb.NegativeBinomial(1503, 1 - x / (1 - y))
    k = first.ppf(TAILS)
    assert_allclose(counts.marginal(0).logpmf(k), first.logpmf(k), 1e-10)
    assert_allclose([counts.mean()[0], counts.var()[0]], [first.mean(), first.var()], 1e-10)


def test_the_doubly_noncentral_model_against_simulation():
    rng = np.random.default_rng(0)
    nc = np.array([prior.sample(60_000, rng) for prior in PRIORS.values()])
    assert follows(doubly_noncentral_draws(rng, 4, 10, nc), DOUBLE.prior_predictive(PRIORS))
    assert follows(doubly_noncentral_draws(rng, 4, 10, np.full_like(nc, 7)), DOUBLE.given(nc1=7, nc2=7))
    # Given the two counts, F is a ratio of central chi-squares.
    k = rng.poisson(nc / 2)
    kept = nc[:, accepted(rng, stats.betaprime.pdf(6.0, 2 + k[0], 5 + k[1], scale=2.5))]
    fit = DOUBLE.fit(6.0, PRIORS)
    predictive = fit.predictive(DoublyNoncentralF(2, 25))
    for index, draws in enumerate(fit.posterior.sample(4000, rng).T):
        assert follows(kept[index], fit.posterior.marginal(index))
        assert follows(draws, fit.posterior.marginal(index))
    assert follows(doubly_noncentral_draws(rng, 2, 25, kept), predictive)
    assert follows(predictive.sample(4000, rng), predictive)
    assert fit.posterior.cov()[0, 1] == pytest.approx(np.cov(kept)[0, 1], abs=0.4)


def test_the_predictive_is_a_ratio_of_evidences():
    fit, future = DOUBLE.fit(2.3, PRIORS), DoublyNoncentralF(3, 60)
    predictive = pickle.loads(pickle.dumps(fit.predictive(future)))
    for y in (1.1, 400.0):
        assert predictive.logpdf(y) == pytest.approx(fit.update(y, future).log_evidence - fit.log_evidence, rel=1e-9)
    pooled = DOUBLE.fit([2.3, 1.1], PRIORS, pool=True)
    assert pooled.log_evidence == pytest.approx(fit.log_evidence + fit.predictive().logpdf(1.1), rel=1e-10)


def test_the_limits_of_the_predictive_are_errors():
    predictive = DOUBLE.fit(2.3, PRIORS).predictive()
    assert predictive.sf(1e200) == 0
    assert predictive.logsf(predictive.isf(1e-290)) == pytest.approx(np.log(1e-290), rel=1e-10)
    with pytest.raises(eb.ConvergenceError, match="above 1e-300"):
        predictive.logsf(1e200)
    with pytest.raises(eb.ConvergenceError, match="narrow the prior"):
        DOUBLE.fit(2.3, dict.fromkeys(PRIORS, eb.Gamma(2, 1e-6))).predictive().cdf(2)


def test_the_doubly_noncentral_density(monkeypatch):
    x = np.array([1e-8, 0.5, 30.0, 1e6])
    assert_allclose(DOUBLE.given(nc1=900, nc2=0).logpdf(x), NoncentralF(4, 10).given(nc=900).logpdf(x), 1e-11)
    for nc1, nc2 in ((0.01, 3), (900, 300), (30_000, 20_000)):
        law = DOUBLE.given(nc1=nc1, nc2=nc2)
        with np.errstate(all="ignore"):
            assert_allclose(law.logpdf(x), UnivariateMixture._log_density(law, Points(x)), 1e-10)
    huge, x = DOUBLE.given(nc1=4e11, nc2=1e11), np.array([10.0, 10.0001, 11.0])
    by_saddlepoint = huge.logpdf(x)
    monkeypatch.setattr(double_ladder, "_NORMAL_FROM", np.inf)
    assert_allclose(by_saddlepoint, huge.logpdf(x), 1e-10)


@pytest.mark.parametrize(
    ("shape", "mixing_shape", "x", "c", "b"), np.transpose(decades(0, 20, *[(-1, 4)] * 2, (-6, 6), (-1, 2), (-3, 2)))
)
def test_the_kummer_mixture_agrees_with_quadrature(shape, mixing_shape, x, c, b):
    model = GammaGamma(shape, mixing_shape)
    mixture, quadrature = (model.fit(x, eb.Gamma(c, b), method=method) for method in ("mixture", "quadrature"))
    assert_allclose(numbers(mixture.posterior), numbers(quadrature.posterior), 1e-9, atol=1e-290)
    assert mixture.log_evidence == pytest.approx(quadrature.log_evidence, rel=1e-9)


@pytest.mark.parametrize("prior", [eb.Gamma(3, 1.5), eb.Improper(-2)])
def test_the_shown_mixtures_are_the_laws(prior):
    model, x = GammaGamma(4.5, 4), np.array([0.2, 3.0, 25.0])
    fit = model.fit(1.7, prior)
    for law in (fit.posterior, fit.predictive(GammaGamma(2, 6))):
        assert_allclose(eb.Mixture(law.component, law.mixing).logpdf(x), law.logpdf(x), 1e-9)
    quadrature = model.fit(1.7, prior, method="quadrature")
    assert fit.log_evidence == pytest.approx(quadrature.log_evidence, rel=1e-10)
    assert fit.update(4.0).summary().mean == pytest.approx(model.fit([1.7, 4.0], prior, pool=True).summary().mean, 1e-9)


def test_the_gamma_gamma_model_against_simulation():
    rng, model, prior = np.random.default_rng(1), GammaGamma(2.5, 4), eb.Gamma(3, 1.5)
    rate = prior.sample(60_000, rng)
    k = rng.gamma(4, 1 / rate)
    assert follows(rng.gamma(2.5, 1 / k), model.prior_predictive(prior))
    keep, fit = accepted(rng, stats.gamma.pdf(1.7, 2.5, scale=1 / k)), model.fit(1.7, prior)
    assert follows(rate[keep], fit.posterior)
    assert follows(k[keep], fit.posterior.mixing)
    assert follows(rng.gamma(7, 1 / rng.gamma(2, 1 / rate[keep])), fit.predictive(GammaGamma(7, 2)))


def test_the_kummer_density_is_normalised_by_tricomi_u():
    a, b, c, y = decades(4, 50, (-1, 3), (-1, 3), (-4, 3), (-2, 2))
    b *= np.resize([1, -1], 50)
    kernel = stats.gamma.logpdf(y, a) + y - (a + b) * np.log1p(y) - c * y - np.log(3)
    assert_allclose(eb.KummerII(a, b, c, 3).logpdf(3 * y), kernel - eb.special.log_hyperu(a, 1 - b, c), 1e-10)


@pytest.mark.parametrize(
    ("build", "prior"),
    [(DoublyNoncentralF, PRIORS), (GammaGamma, eb.Gamma(3, 1.5))],
)
def test_a_batch_equals_its_members(build, prior):
    design, x = np.array([[3.0], [8.0]]), np.array([0.4, 2.0, 30.0])
    batch, one = build(design, 12).fit(x, prior), build(8, 12).fit(2.0, prior)
    assert_allclose(batch.summary().upper[1, 1], one.summary().upper, 1e-10)
    assert_allclose(batch.log_evidence[1, 1], one.log_evidence, 1e-10)
    assert_allclose(batch.predictive().ppf(0.3)[1, 1], one.predictive().ppf(0.3), 1e-9)
    assert_allclose(batch[1, 1].posterior.mean(), one.posterior.mean(), 1e-10)


@pytest.mark.parametrize(
    ("model", "prior", "condition"),
    [
        (DOUBLE, eb.Improper(), "at least one of them has a proper prior"),
        (DOUBLE, PRIORS | {"nc1": eb.Improper(-1)}, "power > -1"),
        (GammaGamma(2, 3), eb.Improper(1), r"power \+ 1 < shape"),
        (GammaGamma(2, 3), eb.Improper(-4), r"-mixing_shape < power \+ 1"),
    ],
)
def test_a_posterior_that_does_not_exist(model, prior, condition):
    with pytest.raises(eb.ImproperPosteriorError, match=condition):
        model.fit(2.0, prior)
