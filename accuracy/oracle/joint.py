"""Joint laws, and the models with two parameters. A posterior or a predictive is known by its first coordinate."""

from functools import cache

from flint import arb

from accuracy.oracle import laws, statistics
from accuracy.oracle.calculus import INF, ONE, ZERO, Axis, Unsettled
from accuracy.oracle.law import Counts, Law, Mixture
from accuracy.oracle.laws import Beta, BetaPrime, Gamma, family
from accuracy.oracle.models import Model
from accuracy.oracle.special import appellf2, appellf4, balls, hyper, series_term

_MOST_TERMS = 100_000


class Joint:
    """`density` takes the coordinates one by one. `marginal(index)` is a law."""

    def __init__(self, density, marginal, ordered=False):
        self.density, self.marginal, self._ordered = density, marginal, ordered

    def first_given(self, likelihood, marks):
        """The first coordinate's density, times the mean of `likelihood` at the second."""

        def density(first):
            axis = Axis(first if self._ordered else ZERO, INF)
            return axis.integral(lambda second: self.density(first, second) * likelihood(second), marks)

        return Law(density, self.marginal(0).marks)


def Independent(*parts):
    def density(*at):
        product = ONE
        for law, x in zip(parts, at, strict=True):
            product *= law.density(x)
        return product

    return Joint(density, parts.__getitem__)


def SphericalNormal(mean, sd):
    return Independent(*(laws.Normal(centre, sd) for centre in mean))


@family
def McKay(g1, g2, g3):
    first, gap = Gamma(g1, g3), Gamma(g2, g3)
    return Joint(lambda z1, z2: first.density(z1) * gap.density(z2 - z1), lambda i: Gamma(g1 + i * g2, g3), True)


@family
def GeneralizedMcKay(g1, g2, g3, g4, g5):
    """With z₁ = y z₂, the larger is gamma given y, and y has a beta density times (g3 + g5 y)^−shape."""
    shape = g1 + g2 + g4 - 1
    fraction = Beta(g1, g2).tilted(lambda y: (g3 + g5 * y) ** -shape, [g3 / (g3 + g5) / 2])

    def density(z1, z2):
        return fraction.density(y := z1 / z2) * Gamma(shape, g3 + g5 * y).density(z2) / z2

    def marginal(index):
        return Mixture(lambda y: Gamma(shape, (g3 + g5 * y) / (1 if index else y)), fraction)

    return Joint(density, marginal, True)


@family
def KibbleType(shape1, shape2, rate1, rate2, mixing):
    parts = (lambda k: Gamma(shape1 + k, rate1)), (lambda k: Gamma(shape2 + k, rate2))

    def density(x1, x2):
        return mixing.integral(lambda k: parts[0](k).density(x1) * parts[1](k).density(x2), [x1 * rate1])

    return Joint(density, lambda i: Mixture(parts[i], mixing, lambda x: [x * (rate1, rate2)[i]]))


@family
def Kibble(shape, rho, scale1, scale2):
    first, second = Gamma(shape, 1 / ((1 - rho) * scale1)), Gamma(shape, 1 / ((1 - rho) * scale2))

    def density(x1, x2):
        bessel = hyper([], [shape], rho * x1 * x2 / (scale1 * scale2 * (1 - rho) ** 2))
        return (1 - rho) ** shape * first.density(x1) * second.density(x2) * bessel

    return Joint(density, lambda i: Gamma(shape, 1 / (scale1, scale2)[i]))


@family
def MultivariateLomax(n, shape, location, scale):
    def density(*at):
        return shape.rising(n) / scale**n * (1 + sum(x - location for x in at) / scale) ** -(shape + n)

    one = BetaPrime(1, shape, scale)
    return Joint(density, lambda _: Law(lambda x: one.density(x - location), [location + scale], location))


def _appell(whole, rows):
    """`rows[i]` is a, c and z for the series in count i alone, and a function that gives the other's from its value."""

    def density(m, n):
        *own, other = rows[0]
        return series_term(*own)[0](m) * series_term(*other(m))[0](n) / whole

    def marginal(index):
        *own, other = rows[index]
        term, marks = series_term(*own)
        return Counts(cache(lambda k: term(k) * hyper(*other(k)) / whole), [*marks, arb(100)])

    return Joint(density, marginal)


@family
def AppellF2(a, b1, b2, c1, c2, x, y):
    rows = ([a, b1], [c1], x, lambda m: ([a + m, b2], [c2], y)), ([a, b2], [c2], y, lambda n: ([a + n, b1], [c1], x))
    return _appell(appellf2(a, b1, b2, c1, c2, x, y), rows)


@family
def AppellF4(a, b, c1, c2, x, y):
    first = [a, b], [c1], x, lambda m: ([a + m, b + m], [c2], y)
    second = [a, b], [c2], y, lambda n: ([a + n, b + n], [c1], x)
    return _appell(appellf4(a, b, c1, c2, x, y), (first, second))


def _poisson_average(mean, value):
    """E value(K), where the terms rise once and fall."""
    whole, weight = ZERO, (-mean).exp()
    for k in range(_MOST_TERMS):
        term = weight * value(k)
        whole, weight = whole + term, weight * mean / (k + 1)
        if term.mid() <= 1e-22 * whole.mid():
            return whole
    raise Unsettled("too many terms")


class Pair(Model):
    """`law` and `likely` are those of the first parameter and the first coordinate of the data."""

    def __init__(self, law, likely, given, reduce):
        super().__init__(law, likely)
        self._given, self._reduce = family(given), reduce

    def given(self, **parameters):
        return self._given(**parameters)

    def fit(self, x, prior):
        """`reduce` integrates the second parameter out, which leaves a likelihood and a prior for the first."""
        data = balls(*x) if isinstance(x, list) else balls(x)
        likelihood, first = self._reduce(prior, *data)
        return self._fit(likelihood, self._likely(data[0]), first)

    def prior_predictive(self, prior):
        return Joint(None, {0: super().prior_predictive(prior)}.__getitem__)


def _gamma_parameters(law):
    return law.mean() ** 2 / law.var(), law.mean() / law.var()


@family
def DoublyNoncentralF(df1, df2):
    def reduce(prior, x):
        shape, rate = _gamma_parameters(prior["nc2"])
        q, rest = 1 / (1 + 2 * rate), df2 / (df1 * x + df2)

        @cache
        def given_count(k):
            series = hyper([shape, (df1 + df2) / 2 + k], [df2 / 2], q * rest)
            return BetaPrime(df1 / 2 + k, df2 / 2, df2 / df1).density(x) * (1 - q) ** shape * series

        return lambda nc1: _poisson_average(nc1 / 2, given_count), prior["nc1"]

    return Pair(None, lambda x: [], lambda nc1, nc2: statistics.doubly_f(df1, df2, nc1, nc2), reduce)


@family
def BivariateGamma(shape1, shape2, mixing=None):
    """`mixing` is None or a Poisson law."""
    count = ZERO if mixing is None else mixing.mean()

    def reduce(prior, x1, x2):
        if isinstance(prior, Joint):
            first = prior.first_given(lambda rate: Gamma(shape2, rate).density(x2), [shape2 / x2])
            return lambda rate: Gamma(shape1, rate).density(x1), first
        shape, rate2 = _gamma_parameters(prior["rate2"])
        second = cache(lambda k: BetaPrime(shape2 + k, shape, rate2).density(x2) / (shape1 + k).gamma())

        def likelihood(rate):
            growth = count * rate * x1
            if rate * x1 > 1e6:
                return ZERO  # It is below e^−900,000.
            scale = (growth - count - rate * x1).exp() * (rate * x1) ** shape1 / x1
            return scale * _poisson_average(growth, second)

        return likelihood, prior["rate1"]

    def law(rate):
        return statistics.scaled(statistics.chi_square(2 * shape1, 2 * count), 1 / (2 * rate))

    def given(rate1, rate2):
        return KibbleType(shape1, shape2, rate1, rate2, mixing)

    return Pair(law, lambda x: [(shape1 + count) / x], given, reduce)


@family
def ExponentialMixture(n, frailty):
    """`frailty` is a gamma law, and the prior of the location is flat."""
    shape, scale = _gamma_parameters(frailty)

    def law(rate):
        return BetaPrime(n - 1, shape, scale / rate)

    def given(rate, location):
        def density(s, r):
            def given_frailty(k):
                return Gamma(n - 1, k * rate).density(s) * Gamma(1, n * k * rate).density(r - location)

            return frailty.integral(given_frailty, [n / (rate * s)])

        least = MultivariateLomax(1, shape, location, scale / (n * rate)).marginal(0)
        return Joint(density, (law(rate), least).__getitem__)

    def reduce(prior, s, r):
        return lambda rate: law(rate).density(s), prior["rate"]

    return Pair(law, lambda s: [n * scale / (shape * s)], given, reduce)
