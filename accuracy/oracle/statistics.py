"""The sampling laws of test statistics."""

from functools import cache

import numpy as np
from flint import arb

from accuracy.oracle.calculus import INF, ONE, ZERO
from accuracy.oracle.law import Law, Mixture
from accuracy.oracle.laws import PI, Beta, BetaPrime, Gamma, NegativeBinomial, Normal, Poisson, finite_if
from accuracy.oracle.special import beta_tail, gamma_tail, hyper, log_beta, with_enough_bits

_MOST_TERMS = 100_000


def _mixed_tail(weight, weight_ratio, first, last, tail, step, step_ratio, upper):
    """Σ w_k tail(k), where the lower tails fall by step(k) from k to k + 1. None if the terms are too many.

    The weights are negligible outside `first` to `last`. Each tail is summed the way it grows, so nothing cancels.
    """
    if not last - first < _MOST_TERMS / 2:
        return None
    start = max(int(float(first)), 0) if upper else int(float(last))
    whole, w, value, d = ZERO, weight(arb(start)), tail(start), step(start)
    for k in range(start, start + _MOST_TERMS) if upper else range(start, start - _MOST_TERMS, -1):
        term = w * value
        whole += term
        if (k == 0 and not upper) or (k % 8 == 0 and term <= 1e-19 * whole):
            return whole
        if upper:
            w, value, d = w * weight_ratio(k), value + d, d * step_ratio(k)
        else:
            w, d = w / weight_ratio(k - 1), d / step_ratio(k - 1)
            value += d
    return None


def _with_tails(density, marks, upper_end, series, **moments):
    plain = Law(density, marks, upper=upper_end)

    def tail(x, upper):
        if (value := series(x, upper)) is not None:
            return value
        above = x > marks[0]
        outer = plain.tail(x, above)
        return outer if upper == above else 1 - outer

    return Law(density, marks, upper=upper_end, tail=tail, **moments)


def _poisson(mean):
    """The weights, their ratio, and the counts between which they matter."""
    return Poisson(mean).density, lambda k: mean / (k + 1), mean - 9 * mean.sqrt(), mean + 9 * mean.sqrt() + 25


def _beta_steps(a, b, y, rest, upper):
    return (
        lambda k: beta_tail(a + k, b, y, rest, upper),
        lambda k: ((a + k) * y.log() + b * rest.log() - log_beta(a + k, b)).exp() / (a + k),
        lambda k: y * (a + b + k) / (a + k + 1),
        upper,
    )


def chi_square(df, nc):
    a, central = df / 2, Gamma(df / 2, 0.5)
    if nc.is_zero():
        return central

    def series(x, upper):
        y = x / 2
        steps = lambda k: Poisson(y).density(a + k), lambda k: y / (a + k + 1)
        return _mixed_tail(*_poisson(nc / 2), lambda k: gamma_tail(a + k, y, upper), *steps, upper)

    def density(x):
        return central.density(x) * (-nc / 2).exp() * hyper([], [a], nc * x / 4)

    return _with_tails(density, [df + nc], INF, series, mean=lambda: df + nc, var=lambda: 2 * df + 4 * nc)


def _poisson_beta(central, a, b, nc, fractions, centre, **moments):
    """`central`, with a Poisson count added to its first shape. `fractions(x)` is its beta variable, and the rest."""
    if nc.is_zero():
        return central

    def density(x):
        y, rest = fractions(x)
        z = (nc * y / 2).mid()
        if z > 1e12:
            # Kummer's transformation takes out an exponential whose argument has too few bits.
            return central.density(x) * (-nc * rest / 2).exp() * (-z).hypgeom_1f1(-b.mid(), a.mid())
        return central.density(x) * (-nc / 2).exp() * hyper([a + b], [a], z)

    def series(x, upper):
        return _mixed_tail(*_poisson(nc / 2), *_beta_steps(a, b, *fractions(x), upper))

    return _with_tails(density, [centre], central.upper, series, **moments)


def _moments_from_the_top(moment):
    """`moment(r)` is E (1 − X)^r."""
    moment = cache(moment)
    return {"mean": lambda: 1 - moment(1), "var": lambda: moment(2) - moment(1) ** 2}


def beta(a, b, nc):
    moments = _moments_from_the_top(lambda r: b.rising(r) / (a + b).rising(r) * hyper([r], [a + b + r], -nc / 2))
    return _poisson_beta(Beta(a, b), a, b, nc, lambda x: (x, 1 - x), (a + nc / 2) / (a + b + nc / 2), **moments)


def f(df1, df2, nc):
    def mean():
        return finite_if(df2 > 2, df2 * (df1 + nc) / (df1 * (df2 - 2)))

    def var():
        spread = (df1 + nc) ** 2 + (df1 + 2 * nc) * (df2 - 2)
        return finite_if(df2 > 4, 2 * (df2 / df1) ** 2 * spread / ((df2 - 2) ** 2 * (df2 - 4)))

    def fractions(x):
        return df1 * x / (df1 * x + df2), df2 / (df1 * x + df2)

    central = BetaPrime(df1 / 2, df2 / 2, df2 / df1)
    return _poisson_beta(central, df1 / 2, df2 / 2, nc, fractions, 1 + nc / df1, mean=mean, var=var)


def doubly_f(df1, df2, nc1, nc2):
    numerator = chi_square(df1, nc1)
    return Mixture(
        lambda v: scaled(numerator, df2 / (df1 * v)), chi_square(df2, nc2), lambda x: [min((df1 + nc1) / x, arb(1e3))]
    )


def scaled(law, factor):
    return Law(
        lambda x: law.density(x / factor) / factor,
        [mark * factor for mark in law.marks],
        law.lower,
        tail=lambda x, upper: law.tail((x / factor).mid(), upper),
        mean=lambda: factor * law.mean(),
        var=lambda: factor**2 * law.var(),
        width=law.width,
    )


def r_squared(n, predictors, rho2):
    a, h = predictors / 2, (n - 1) / 2
    central = Beta(a, h - a)
    if rho2.is_zero():
        return central
    b, rest = h - a, 1 - rho2

    def series(x, upper):
        if b.is_integer():
            # Gurland's finite form: the count is binomial, once the odds are shrunk by 1 − ρ².
            spread, whole = 9 * (b * rho2 * rest).sqrt() + 25, rest * x + (1 - x)
            counts = binomial, lambda k: (b - k) * rho2 / ((k + 1) * rest), b * rho2 - spread, min(b * rho2 + spread, b)
            return _mixed_tail(*counts, *_beta_steps(a, b, rest * x / whole, (1 - x) / whole, upper))
        mean, spread = h * rho2 / rest, 9 * (h * rho2).sqrt() / rest
        counts = NegativeBinomial(h, rest).density, lambda k: rho2 * (h + k) / (k + 1), mean - spread
        return _mixed_tail(*counts, mean + spread + 45 / rest, *_beta_steps(a, b, x, 1 - x, upper))

    def binomial(k):
        return (k * rho2.log() + (b - k) * rest.log() - log_beta(k + 1, b - k + 1)).exp() / (b + 1)

    def density(x):
        z, gap = rho2 * x, rest + rho2 * (1 - x)
        # Euler's transformation leaves about b terms, all positive.
        euler = (
            z.mid().hypgeom_2f1(-b, -b, a) * gap ** (a - 2 * h) if b < 3000 and (b.is_integer() or z < 0.7) else ZERO
        )
        is_good = euler > 0 and euler.rel_accuracy_bits() > 70
        return central.density(x) * rest**h * (euler if is_good else hyper([h, h], [a], z))

    def moment(r):
        return b.rising(r) / h.rising(r) * rest**r * hyper([r, r], [h + r], min(rho2, 1 - arb(1e-35)))

    return _with_tails(density, [1 - rest * (1 - a / h)], ONE, series, **_moments_from_the_top(moment))


def t(df, nc):
    if not df.is_finite():
        return Normal(nc, 1)
    # T = (Z + nc) / S, where S² is χ² over its df.
    constant = (df / 2 * (df / 2).log() - (df / 2).lgamma()).exp() * 2
    divisor = Law(lambda s: constant * ((df - 1) * s.log() - df * s * s / 2).exp(), [ONE])
    normal = Normal(nc, 1)

    def marks(x):
        return [ONE, (abs(nc) + df.sqrt()) / (abs(x) + df.sqrt())]

    def by_kummer(x):
        spread = df + x * x
        mu = x * nc / spread.sqrt()
        z, h = mu * mu / 2, (df + 1) / 2
        even, odd = z.hypgeom_1f1(h, 0.5) * h.gamma(), z.hypgeom_1f1(h + 0.5, 1.5) * (h + 0.5).gamma()
        front = (df / 2 * df.log() - (df / 2).lgamma() - h * spread.log() - nc * nc / 2).exp() / PI().sqrt()
        return front * (even + mu * arb(2).sqrt() * odd)

    def density(x):
        value = with_enough_bits(lambda: by_kummer(x), most=512) if abs(nc) * df.sqrt() < 300 else None
        return divisor.integral(lambda s: s * normal.density(x * s), marks(x)) if value is None else value

    def tail(x, upper):
        return divisor.integral(lambda s: normal.tail(x * s, upper), marks(x))

    def mean():
        return finite_if(df > 1, nc * (df / 2).sqrt() * (((df - 1) / 2).lgamma() - (df / 2).lgamma()).exp())

    def var():
        return finite_if(df > 2, df * (1 + nc * nc) / (df - 2)) - mean() * mean()

    return Law(density, [nc], -INF, tail=tail, mean=mean, var=var)


def correlation(n, rho):
    """Hotelling's form."""
    constant = (n - 2) * ((n - 1).lgamma() - (n - 0.5).lgamma()).exp() / (2 * PI()).sqrt()
    constant *= ((1 - rho) * (1 + rho)) ** ((n - 1) / 2)

    k = np.arange(300)
    ratios = (k + 0.5) ** 2 / ((k + float(n) - 0.5) * (k + 1))

    def density(r):
        rest = ((1 - r) * (1 + rho) + (1 + r) * (1 - rho)) / 2
        # This factor lies between 1 and 1.3, so floats will do while its terms fall quickly.
        terms = np.cumprod(ratios * float(1 - rest / 2))
        series = (
            1 + float(terms.sum()) if terms[-1] < 1e-17 else hyper([0.5, 0.5], [n - 0.5], 1 - max(rest / 2, arb(1e-35)))
        )
        return constant * ((1 - r) * (1 + r)) ** (n / 2 - 2) * rest ** (1.5 - n) * series

    return Law(density, [rho], -ONE, ONE)


def significant(law, critical):
    """`law`, given that its size exceeds `critical`."""
    signed = law.lower < 0
    power = law.tail(critical, True) + (law.tail(-critical, False) if signed else 0)
    return Law(lambda x: law.density(x) / power, law.marks, law.lower, law.upper)
