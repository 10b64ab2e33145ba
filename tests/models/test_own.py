"""Models written by the user, against the built-in models and plain quadrature."""

import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import exactbayes as eb

TypeI, TypeII, NormalMixture = eb.models.TypeI, eb.models.TypeII, eb.models.NormalMixture
CHI_SQUARE, ATOMS = eb.models.NoncentralChiSquare(4), eb.Finite([1, 9], [0.9, 0.1])


def numbers(fit):
    return [*np.ravel(list(fit.summary().as_dict().values())), *np.ravel(fit.log_evidence)]


def half_poisson(nc):
    return eb.Poisson(nc / 2)


def normal(k, mean):
    return eb.Normal(mean, np.sqrt(k))


LADDER = TypeI(lambda k: eb.Gamma(2 + k, 0.5), half_poisson)
DISGUISED = TypeI(lambda k: eb.Gamma(2 + abs(k), 0.5), half_poisson)
STUDENT = TypeII(normal, eb.InverseGamma(2.5, 2.5))
TWINS = {
    "ladder": (LADDER, CHI_SQUARE, 9.5, eb.Gamma(3, 0.25), "mixture"),
    "ladder, flat": (LADDER, CHI_SQUARE, 9.5, eb.Improper(), "mixture"),
    "any kernel": (DISGUISED, CHI_SQUARE, 9.5, eb.Gamma(3, 0.25), "mixture"),
    "far peak": (DISGUISED, CHI_SQUARE, 1e5, eb.LogNormal(1, 1), "quadrature"),
    "negative binomial": (
        TypeI(lambda k: eb.Beta(1 + abs(k), 12), lambda rho2: eb.NegativeBinomial(13, 1 - rho2)),
        eb.models.RSquared(27, 2),
        0.25,
        eb.Beta(3, 5),
        "mixture",
    ),
    "continuous": (
        TypeI(lambda k: eb.Gamma(3, k), lambda rate: eb.Gamma(4, rate)),
        eb.models.GammaGamma(3, 4),
        2.0,
        eb.Gamma(2, 1),
        "mixture",
    ),
    "normal": (STUDENT, NormalMixture.student(5), 2.7, eb.Normal(0.5, 2), "mixture"),
    "flat": (STUDENT, NormalMixture.student(5), 1e4, eb.Improper(), "quadrature"),
    "hidden mode": (
        TypeII(normal, eb.InverseGamma(50, 50)),
        NormalMixture.student(100),
        1e4,
        eb.Normal(0, 100),
        "mixture",
    ),
    "far mode": (STUDENT, NormalMixture.student(5), 1e4, eb.Cauchy(0, 1), "quadrature"),
    "floats only": (
        TypeII(lambda k, mean: eb.Normal(mean, math.sqrt(k)), ATOMS),
        NormalMixture(ATOMS),
        2.7,
        eb.Normal(0.5, 2),
        "quadrature",
    ),
    "a batch inside": (
        TypeII(lambda k, mean: normal(k * np.array([1, 4]), mean), eb.InverseGamma(2.5, 2.5)),
        NormalMixture.student(5, [1, 2]),
        np.array([1.0, 3.0]),
        eb.Normal(0.5, 2),
        "quadrature",
    ),
}


@pytest.mark.parametrize(("own", "built_in", "x", "prior", "method"), TWINS.values(), ids=TWINS)
def test_a_built_in_model_written_out(own, built_in, x, prior, method):
    fit, expected = own.fit(x, prior), built_in.fit(x, prior)
    assert fit.method == method
    assert_allclose(numbers(fit), numbers(expected), rtol=1e-9, atol=1e-11)
    assert_allclose(fit.predictive().cdf(x), expected.predictive().cdf(x), rtol=1e-9)


@pytest.mark.parametrize(
    ("kernel", "mixing", "prior"),
    [
        (lambda k, rate: eb.Gamma(2 + k, rate), eb.Poisson(3), eb.Gamma(2, 1)),
        (lambda k, rate: eb.Poisson(k * rate), eb.LogNormal(0, 0.5), eb.Gamma(2, 0.5)),
        (lambda k, q: eb.NegativeBinomial(k, 1 - q), ATOMS, eb.Beta(2, 5)),
        (lambda k, slope: eb.Normal(k - 2 * slope * k, 1), eb.Gamma(4, 2), eb.Normal(1, 2)),
        (
            lambda k, rate: eb.Gamma(2 + k[..., 0], rate * k[..., 1]),
            eb.Independent(eb.Poisson(3), eb.Gamma(4, 4)),
            eb.Gamma(2, 1),
        ),
    ],
)
def test_each_rule_agrees_with_quadrature(kernel, mixing, prior):
    fit, plain = (TypeII(kernel, mixing).fit(3, prior, method=method) for method in ("mixture", "quadrature"))
    assert_allclose(numbers(fit), numbers(plain), rtol=1e-9)
    assert fit.predictive().cdf(2) == pytest.approx(plain.predictive().cdf(2), rel=1e-9)


@pytest.mark.parametrize(
    "mean",
    [
        lambda t: np.minimum(t, 1e5),
        lambda t: np.where(t < 1e5, t, 2 * t),
        lambda t: t if t < 1e5 else 2 * t,
        lambda t: np.asarray(t).clip(max=1e5),
        lambda t: t + 1e-14 * t * t,
        lambda t: t + 1e-300,
    ],
)
def test_a_near_miss_is_not_taken_for_conjugate(mean):
    assert (
        TypeI(lambda k: eb.Gamma(2 + k, 1), lambda t: eb.Poisson(mean(t))).fit(3, eb.Gamma(2, 1)).method == "quadrature"
    )


def check_by_scipy(fit, kernel, lower, upper):
    mass, first = (
        integrate.quad(lambda t, r=r: t**r * kernel(t), lower, upper, epsabs=0, epsrel=1e-11)[0] for r in (0, 1)
    )
    assert fit.log_evidence == pytest.approx(np.log(mass), rel=1e-9)
    assert fit.posterior.mean() == pytest.approx(first / mass, rel=1e-9)


def test_a_pair_as_the_data():
    def kernel(k):
        return eb.Independent(eb.Gamma(3 + k, 2), eb.Gamma(3 + k, 1))

    k = np.arange(200)
    densities = stats.gamma.pdf(2.4, 3 + k, scale=0.5) * stats.gamma.pdf(5, 3 + k)
    fit = TypeI(kernel, lambda size: eb.NegativeBinomial(size, 0.5)).fit([2.4, 5], eb.Gamma(2, 1))
    check_by_scipy(fit, lambda size: size * np.exp(-size) * (stats.nbinom.pmf(k, size, 0.5) @ densities), 0, 50)


def test_a_parameter_on_the_log_scale():
    k = np.arange(200)
    fit = TypeI(lambda k: eb.Normal(k, 1), lambda t: eb.Poisson(np.exp(t))).fit(40, eb.Normal(0, 2))
    check_by_scipy(
        fit, lambda t: stats.norm.pdf(t, 0, 2) * (stats.poisson.pmf(k, np.exp(t)) @ stats.norm.pdf(40, k)), 1, 5
    )


def test_weights_as_the_parameter():
    fit = TypeI(lambda k: eb.Normal(k, 1), lambda p: eb.Finite([0, 3], [1 - p, p])).fit(2, eb.Improper())
    check_by_scipy(fit, lambda p: (1 - p) * stats.norm.pdf(2) + p * stats.norm.pdf(1), 0, 1)


def test_a_pair_of_counts_as_the_mixing_variable():
    model = TypeI(lambda k: eb.Normal(k[..., 0] - k[..., 1], 1), lambda t: eb.Independent(eb.Poisson(t), eb.Poisson(2)))
    k = np.arange(-8, 16)
    check_by_scipy(
        model.fit(4, eb.Gamma(2, 1)),
        lambda t: t * np.exp(-t) * (stats.skellam.pmf(k, t, 2) @ stats.norm.pdf(4, k)),
        0,
        40,
    )


def test_narrow_peaks_are_found_unaided():
    """One atom's peak is a million times narrower than the prior, and the parameter's sign is not identified."""
    model = TypeII(lambda k, t: eb.Normal(t * t + k, np.where(k > 0, 1e-4, 5.0)), eb.Finite([0, 500], [1, 1]))
    posterior = model.fit(3000, eb.Normal(0, 100)).posterior
    assert posterior.cdf(0) == pytest.approx(0.5, rel=1e-9)
    assert 0.2 < posterior.cdf(50.1) - posterior.cdf(49.9) < 0.3


def test_laws_from_scipy():
    own = TypeII(lambda k, mean: stats.norm(mean, np.sqrt(k)), stats.rv_discrete(values=([1, 9], [0.9, 0.1])))
    assert_allclose(
        numbers(own.fit(2, eb.Cauchy(0, 1))), numbers(NormalMixture(ATOMS).fit(2, eb.Cauchy(0, 1))), rtol=1e-9
    )


def test_a_predictive_under_a_scipy_kernel():
    own, prior = TypeII(lambda k, mean: stats.norm(mean, np.sqrt(k)), eb.InverseGamma(2.5, 2.5)), eb.Normal(0, 1)
    laws = (model.fit(1, prior).predictive() for model in (own, NormalMixture.student(5)))
    assert_allclose(*(law.sf([1, 40]) for law in laws), rtol=1e-9)


def test_two_parameters_and_pooled_data():
    x, prior = np.array([1, 2, 2.5, 4, 7]), {"mean": eb.Normal(0, 10), "sd": eb.LogNormal(0, 1)}
    fit = TypeII(lambda k, mean, sd: eb.Normal(mean, sd * np.sqrt(k)), ATOMS).fit(x, prior, pool=True)
    log_sd = np.linspace(-5, 5, 101)
    each = NormalMixture(eb.Finite(np.exp(2 * log_sd)[:, None] * [1, 9], [0.9, 0.1])).fit(
        x[:, None], prior["mean"], pool=True
    )
    weights = np.exp(each.log_evidence) * stats.norm.pdf(log_sd) * 0.1
    assert fit.log_evidence == pytest.approx(np.log(weights.sum()), rel=1e-9)
    assert fit.posterior.marginal("mean").mean() == pytest.approx(
        weights @ each.posterior.mean() / weights.sum(), rel=1e-9
    )


def test_updating_and_pickling():
    fit = pickle.loads(pickle.dumps(STUDENT.fit(1.0, eb.Normal(0, 2)))).update(4.0)
    assert_allclose(numbers(fit), numbers(NormalMixture.student(5).fit([1, 4], eb.Normal(0, 2), pool=True)), rtol=1e-9)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: TypeI(eb.Gamma(2, 1), half_poisson), "kernel must be a function"),
        (lambda: TypeI(normal, half_poisson), "use TypeII"),
        (lambda: TypeII(lambda k: eb.Normal(k, 1), ATOMS), "needs 1 to 3 parameters"),
        (lambda: TypeII(lambda k, t: k * t, ATOMS), "must be a law"),
        (lambda: LADDER.fit(3, eb.Normal(0, 1)), "prior must keep to a finite nc ≥ 0"),
        (lambda: DISGUISED.fit(-3, eb.Gamma(2, 1)), "impossible"),
        (lambda: DISGUISED.fit(-3, eb.LogNormal(0, 1)), "impossible"),
        (lambda: TypeII(lambda k, rate: eb.Gamma(k, rate), ATOMS).given(rate=0), "rate > 0"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(eb.DomainError, match=message):
        mistake()
