"""The public families, under their own names and from their definitions."""

from functools import wraps
from types import SimpleNamespace

from flint import acb, arb

from accuracy.oracle.calculus import INF, ONE, ZERO, Divergent, total
from accuracy.oracle.law import Counts, Law, Mixture
from accuracy.oracle.special import (
    balls,
    beta_tail,
    gamma_tail,
    hyperu,
    log_beta,
    series_term,
    settled,
    with_enough_bits,
)

PI = arb.pi


def family(function):
    """Floats become balls, which hold them exactly."""

    def exact(value):
        return arb(value) if isinstance(value, int | float) else value

    @wraps(function)
    def construct(*arguments, **named):
        return function(*map(exact, arguments), **{name: exact(value) for name, value in named.items()})

    return construct


def finite_if(holds, value):
    if not holds:
        raise Divergent
    return value


def _by_hazard(hazard, upper):
    return (-hazard).exp() if upper else -(-hazard).expm1()


@family
def Gamma(shape, rate):
    constant = shape * rate.log() - shape.lgamma()
    return Law(
        lambda x: (constant + (shape - 1) * x.log() - rate * x).exp(),
        [shape / rate],
        tail=lambda x, upper: _by_hazard(rate * x, upper) if shape == 1 else gamma_tail(shape, rate * x, upper),
        mean=lambda: shape / rate,
        var=lambda: shape / rate**2,
    )


@family
def Beta(a, b):
    constant = log_beta(a, b)
    return Law(
        lambda x: ((a - 1) * x.log() + (b - 1) * (1 - x).log() - constant).exp(),
        [a / (a + b)],
        upper=ONE,
        tail=lambda x, upper: beta_tail(a, b, x, 1 - x, upper),
    )


@family
def BetaPrime(a, b, scale=ONE):
    constant = log_beta(a, b)
    return Law(
        lambda x: (a * (x / scale).log() - (a + b) * (x / scale).log1p() - constant).exp() / x,
        [scale * a / b],
        tail=lambda x, upper: beta_tail(a, b, x / (x + scale), scale / (x + scale), upper),
        mean=lambda: finite_if(b > 1, scale * a / (b - 1)),
        var=lambda: finite_if(b > 2, scale**2 * a * (a + b - 1) / ((b - 2) * (b - 1) ** 2)),
    )


@family
def GeneralizedGamma(shape, power, scale):
    def moment(order):
        raised = shape + order / power
        return finite_if(raised > 0, scale**order * (raised.lgamma() - shape.lgamma()).exp())

    law = Gamma(shape, 1).powered(1 / power, scale)
    return Law(law.density, law.marks, tail=law.tail, mean=lambda: moment(1), var=lambda: moment(2) - moment(1) ** 2)


@family
def GeneralizedBetaPrime(a, b, power, scale):
    return BetaPrime(a, b).powered(1 / power, scale)


@family
def GeneralizedBeta(a, b, power, scale):
    def fractions(x):
        log_y = power * (((x - scale) / scale).log1p() if x > scale / 2 else (x / scale).log())
        return log_y.exp(), -log_y.expm1()

    def density(x):
        y, rest = fractions(x)
        return (a * y.log() + (b - 1) * rest.log() - log_beta(a, b)).exp() * abs(power) / x

    return Law(
        density,
        [scale * (a / (a + b)) ** (1 / power)],
        *((ZERO, scale) if power > 0 else (scale, INF)),
        tail=lambda x, upper: beta_tail(a, b, *fractions(x), upper == (power > 0)),
    )


def InverseGamma(shape, scale):
    return GeneralizedGamma(shape, -1, scale)


def Weibull(shape, scale):
    return GeneralizedGamma(1, shape, scale)


@family
def HalfNormal(scale):
    return GeneralizedGamma(0.5, 2, scale * arb(2).sqrt())


@family
def HalfStudentT(df, scale):
    return GeneralizedBetaPrime(0.5, df / 2, 2, scale * df.sqrt())


def HalfCauchy(scale):
    return HalfStudentT(1, scale)


def Burr(c, k, scale):
    return GeneralizedBetaPrime(1, k, c, scale)


def LogLogistic(shape, scale):
    return Burr(shape, 1, scale)


@family
def Pareto(index, x_min):
    return Law(
        lambda x: index / x * (x_min / x) ** index,
        [x_min * (1 + 1 / index)],
        x_min,
        tail=lambda x, upper: _by_hazard(index * ((x - x_min) / x_min).log1p(), upper),
        mean=lambda: finite_if(index > 1, x_min * index / (index - 1)),
        var=lambda: finite_if(index > 2, x_min**2 * index / ((index - 1) ** 2 * (index - 2))),
    )


@family
def PositiveStable(alpha, scale):
    """Kanter's representation: (X / scale)^−g is exponential given a uniform angle, where g = α / (1 − α)."""
    g = alpha / (1 - alpha)

    def given(t):
        sine = min(t, 1 - t).sin_pi()
        rate = ((alpha * t).sin_pi() / sine) ** (1 + g) * ((1 - alpha) * t).sin_pi() / (alpha * t).sin_pi()
        return Gamma(1, rate).powered(-1 / g, scale)

    return _without_a_mean(Mixture(given, Uniform(0, 1)), scale)


@family
def MittagLeffler(alpha, scale):
    """An exponential whose rate has Lamperti's law."""
    rates = Law(lambda r: alpha.sin_pi() / (PI() * r * (r**alpha + 2 * alpha.cos_pi() + r**-alpha)), [ONE])
    return _without_a_mean(Mixture(lambda r: Gamma(1, r / scale), rates, lambda x: [scale / x]), scale)


def _without_a_mean(law, scale):
    return Law(law.density, [scale], tail=law.tail, mean=lambda: finite_if(False, None))


def FoxH(m, n, a, b, alpha, c, d):
    """Only H^{2,0}_{0,2} with unit scales, which is the Bessel function K."""
    assert (m, n, a, [scale for _, scale in b]) == (2, 0, [], [1, 1])
    (b1, _), (b2, _), (alpha, c, d) = *b, balls(alpha, c, d)
    b1, b2 = balls(b1, b2)
    shape1, shape2 = b1 + (alpha + 1) / d, b2 + (alpha + 1) / d

    def density(z):
        bessel = settled(with_enough_bits(lambda: acb(2 * z.mid().sqrt()).bessel_k(b1 - b2).real))
        return 2 * z ** ((shape1 + shape2) / 2 - 1) * bessel / (shape1.gamma() * shape2.gamma())

    return Law(density, [shape1 * shape2]).powered(1 / d, c ** (-1 / d))


@family
def Normal(mean, sd):
    root = sd * arb(2).sqrt()
    return Law(
        lambda x: (-(z := (x - mean) / root) * z).exp() / (root * PI().sqrt()),
        [mean],
        -INF,
        tail=lambda x, upper: ((x - mean if upper else mean - x) / root).erfc() / 2,
        mean=lambda: mean,
        var=lambda: sd * sd,
        width=sd.mid(),
    )


@family
def LogNormal(mu, sigma):
    normal = Normal(mu, sigma)
    mean = (mu + sigma * sigma / 2).exp()
    return Law(
        lambda x: normal.density(x.log()) / x,
        [mu.exp()],
        tail=lambda x, upper: normal.tail(x.log(), upper),
        mean=lambda: mean,
        var=lambda: mean * mean * (sigma * sigma).expm1(),
    )


def symmetric(size, centre):
    """centre ± X, for a positive X."""

    def tail(x, upper):
        if x == centre:
            return ONE / 2
        outer = size.tail(abs(x - centre), True) / 2
        return outer if upper == (x > centre) else 1 - outer

    def density(x):
        return size.density(max(abs(x - centre).mid(), arb(1e-300))) / 2

    def var():
        return size.var() + size.mean() ** 2

    return Law(density, [centre], -INF, tail=tail, mean=lambda: centre + 0 * size.mean(), var=var, width=size.marks[0])


@family
def Cauchy(location, scale):
    def tail(x, upper):
        return arb.atan2(scale, x - location if upper else location - x) / PI()

    return Law(
        lambda x: scale / (PI() * (scale**2 + (d := x - location) * d)), [location], -INF, tail=tail, width=scale
    )


@family
def Uniform(lower, upper):
    return Law(lambda x: 1 / (upper - lower), [(lower + upper) / 2], lower, upper)


@family
def BilateralPareto(index, left, right, location):
    def density(x):
        return index / (left + right) * (1 + abs(x - location) / (right if x > location else left)) ** (-index - 1)

    return Law(density, [location], -INF, width=min(left, right))


@family
def KummerII(a, b, c, scale):
    constant = a.gamma() * hyperu(a, 1 - b, c) * scale
    return Law(
        lambda x: ((a - 1) * (y := x / scale).log() - (a + b) * y.log1p() - c * y).exp() / constant,
        [scale * a / (c + abs(b)), scale * (a + abs(b)) / c],
    )


@family
def GaussHypergeometric(a, b, c, z):
    return Beta(a, b).tilted(lambda x: (1 + z * x) ** -c, [1 / (1 + abs(z))])


@family
def Improper(power=ZERO):
    """Over the whole line, until a model cuts it to the range of its parameter."""
    return Law(lambda x: x**power if power != 0 else ONE, [ONE / 2], -INF)


@family
def Poisson(mean):
    return Counts(
        lambda k: (k * mean.log() - mean - (k + 1).lgamma()).exp(),
        [mean],
        tail=lambda k, upper: gamma_tail(k + 1, mean, not upper),
        mean=lambda: mean,
        var=lambda: mean,
    )


@family
def NegativeBinomial(r, p):
    q = 1 - p
    return Counts(
        lambda k: (r * p.log() + k * q.log() - log_beta(r, k + 1)).exp() / (r + k),
        [r * q / p],
        tail=lambda k, upper: beta_tail(r, k + 1, p, q, upper),
    )


def GeneralizedHypergeometric(a, b, z):
    term, marks = series_term(balls(*a), balls(*b), arb(z))
    whole = total(term, marks)
    return Counts(lambda k: term(k) / whole, marks or [ONE])


def Finite(values, weights):
    atoms = [(arb(value), weight / sum(balls(*weights))) for value, weight in zip(values, weights, strict=True)]
    return Law(None, balls(*values), ZERO if min(values) > 0 else -INF, atoms=atoms)


@family
def SpikeAndSlab(p_null, slab):
    return Law(
        lambda x: (1 - p_null) * slab.density(x),
        slab.marks,
        slab.lower,
        slab.upper,
        width=slab.width,
        atoms=[(ZERO, p_null)],
    )


stats = SimpleNamespace(
    gamma=family(lambda a, scale: Gamma(a, 1 / scale)),
    lognorm=family(lambda s, scale: LogNormal(scale.log(), s)),
    weibull_min=Weibull,
    nakagami=family(lambda nu, scale: GeneralizedGamma(nu, 2, scale / nu.sqrt())),
    beta=Beta,
    laplace=family(lambda centre, scale: symmetric(Gamma(1, 1 / scale), centre)),
)
