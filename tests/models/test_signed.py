"""t, z and r against closed forms in ball arithmetic, against their unsigned squares, and against simulation."""

import numpy as np
import pytest
from flint import arb, ctx
from numpy.testing import assert_allclose
from scipy import stats

import exactbayes as eb
from exactbayes.distributions.tilted import Tilted

T, R = eb.models.NoncentralT, eb.models.Correlation


def resolved(formula, *arguments):
    """The logarithm of `formula`, at whatever precision survives its cancellation."""
    for bits in (200, 2000, 20000):
        with ctx.workprec(bits):
            value = formula(*map(arb, arguments)).log()
            if value.rad() < 1e-13:
                return float(value)
    raise AssertionError(f"No oracle for {arguments}")


def t_density(t, df, nc):
    x = nc * t * (2 / (df + t * t)).sqrt()
    even = ((df + 1) / 2).gamma() * (x * x / 4).hypgeom_1f1((df + 1) / 2, 0.5)
    odd = x * (df / 2 + 1).gamma() * (x * x / 4).hypgeom_1f1(df / 2 + 1, 1.5)
    central = (1 + t * t / df) ** (-(df + 1) / 2) / (arb.pi() * df).sqrt() / (df / 2).gamma()
    return central * (-nc * nc / 2).exp() * (even + odd)


def r_density(r, n, rho):
    constant = (n - 2) * (n - 1).gamma() / (2 * arb.pi()).sqrt() / (n - 0.5).gamma()
    powers = (1 - rho * rho) ** ((n - 1) / 2) * (1 - r * r) ** ((n - 4) / 2) * (1 - rho * r) ** (1.5 - n)
    return constant * powers * ((1 + rho * r) / 2).hypgeom_2f1(0.5, 0.5, n - 0.5)


def log_uniform(rng, low, high, size, signed=False):
    return np.exp(rng.uniform(np.log(low), np.log(high), size)) * (rng.choice([-1, 1], size) if signed else 1)


def test_t_density():
    rng = np.random.default_rng(0)
    t, nc = log_uniform(rng, 1e-6, 1e6, 200, True), log_uniform(rng, 0.01, 50, 200, True)
    df = log_uniform(rng, 0.05, 1e4, 200)
    expected = [resolved(t_density, *case) for case in zip(t, df, nc, strict=True)]
    assert_allclose(T(df).given(nc=nc).logpdf(t), expected, rtol=1e-11, atol=1e-11)


def test_t_tails_are_integrals_of_the_density():
    rng = np.random.default_rng(1)
    df, nc = log_uniform(rng, 0.2, 1e7, 400), log_uniform(rng, 0.01, 1e4, 400, True)
    t = np.where(rng.random(400) < 0.5, nc * rng.lognormal(0, 0.3, 400), log_uniform(rng, 1e-4, 1e5, 400, True))
    law = T(df).given(nc=nc)
    assert_allclose(law.logsf(t), Tilted(law).logsf(t), rtol=1e-9, atol=1e-10)
    assert_allclose(law.logcdf(t), Tilted(law).logcdf(t), rtol=1e-9, atol=1e-10)


def test_t_squared_is_f():
    rng = np.random.default_rng(2)
    t, df, nc = (log_uniform(rng, *ends, 500) for ends in ((1e-3, 1e3), (0.05, 1e6), (0.01, 300)))
    law = T(df).given(nc=nc)
    expected = eb.models.NoncentralF(1, df).given(nc=nc**2).logsf(t**2)
    assert_allclose(np.logaddexp(law.logsf(t), law.logcdf(-t)), expected, rtol=1e-10, atol=1e-11)


@pytest.mark.parametrize("df", [1e15, 1e19, np.inf])
def test_z_is_the_limit(df):
    law, z = T(df).given(nc=2.0), np.array([-20, -1, 2.0, 4.5, 20])
    assert_allclose(law.logpdf(z), stats.norm.logpdf(z, 2), rtol=1e-10)
    assert_allclose(law.logsf(z), stats.norm.logsf(z, 2), rtol=1e-9)
    assert_allclose([law.mean(), law.var()], [2, 1], rtol=1e-12)


def test_z_with_a_normal_prior():
    fit = T(np.inf).per_observation(25).fit(-2.5, eb.Normal(0.1, 0.3))
    precision = 25 + 1 / 0.09
    assert fit.posterior.mean() == pytest.approx((-12.5 + 0.1 / 0.09) / precision, rel=1e-10)
    assert fit.log_evidence == pytest.approx(stats.norm.logpdf(-2.5, 0.5, np.hypot(1, 1.5)), rel=1e-10)


def test_t_moments():
    df = np.array([2.5, 30, 9999, 10001])
    law = T(df).given(nc=40.0)
    assert_allclose([law.mean(), law.var()], [Tilted(law).mean(), Tilted(law).var()], rtol=1e-9)
    assert np.isnan(T(1).given(nc=1).mean())
    assert T(2).given(nc=1).var() == np.inf


def test_correlation_density():
    rng = np.random.default_rng(3)
    r, rho = np.tanh(rng.normal(0, 4, (2, 150)))
    n = np.round(log_uniform(rng, 3, 300, 150))
    expected = [resolved(r_density, *case) for case in zip(r, n, rho, strict=True)]
    assert_allclose(R(n).given(rho=rho).logpdf(r), expected, rtol=1e-11, atol=1e-11)


def test_correlation_squared_is_r_squared():
    rng = np.random.default_rng(4)
    r, rho, n = rng.random(100), rng.uniform(-1, 1, 100), np.round(log_uniform(rng, 3, 1e6, 100))
    law, expected = R(n).given(rho=rho), eb.models.RSquared(n, 1).given(rho2=rho**2).logsf(r**2)
    assert_allclose(np.logaddexp(law.logsf(r), law.logcdf(-r)), expected, rtol=1e-9, atol=1e-10)


def test_simulated_correlations():
    x, noise = np.random.default_rng(5).normal(size=(2, 20000, 6))
    r = stats.pearsonr(x, -0.6 * x + 0.8 * noise, axis=1).statistic
    assert stats.kstest(r, R(6).given(rho=-0.6).cdf).pvalue > 0.01


def test_one_sided_bayes_factor_against_the_data():
    fit = R(64).fit(-0.856, eb.Uniform(0, 1))
    assert np.exp(fit.log_bayes_factor(rho=0)) == pytest.approx(0.0185712415765, rel=1e-10)


@pytest.mark.parametrize("sd", [1e-7, 1e-9, 1e-12, 1e-20, 1e-100])
def test_a_prior_far_narrower_than_the_likelihood(sd):
    summary = eb.models.NoncentralT(9).fit(2, eb.Normal(0, sd)).summary()
    assert summary.sd == pytest.approx(sd, rel=1e-10, abs=0)
