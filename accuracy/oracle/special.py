"""The special functions, from FLINT where it is quick and from their series or integrals elsewhere."""

import math

import numpy as np
from flint import acb, arb, ctx

from accuracy.oracle.calculus import INF, ONE, ZERO, Axis, Unsettled, total


def balls(*values):
    return [arb(value) for value in values]


def with_enough_bits(function, most=2048):
    """The first value of `function()` with 70 good bits, as the precision rises. None if there is none."""
    bits = ctx.prec
    while bits <= max(most, ctx.prec):
        with ctx.workprec(bits):
            if (value := function()).rel_accuracy_bits() > 70:
                return value
        bits *= 4
    return None


def settled(value):
    if value is None:
        raise Unsettled("too few bits")
    return value


def log_beta(a, b):
    return a.lgamma() + b.lgamma() - (a + b).lgamma()


def series_term(a, b, z):
    """Term k of pFq as a function of a real k, and where the terms may peak."""
    constant, log_z = sum(v.lgamma() for v in b) - sum(v.lgamma() for v in a), z.log()

    def term(k):
        return (constant + k * log_z + sum((v + k).lgamma() for v in a) - sum((v + k).lgamma() for v in [*b, 1])).exp()

    rising = [k for k in (4.0**n for n in range(40)) if _term_ratio(a, b, z, k) > 1]
    return term, balls(*rising[-1:])


def _term_ratio(a, b, z, k):
    return float(z) * math.prod(float(v) + k for v in a) / math.prod(float(v) + k for v in [*b, 1])


def _terms_needed(a, b, z):
    """How many terms hold the sum, or −1 if they are too many."""
    for count in (128, 1024, 8192):
        with np.errstate(all="ignore"):
            logs = np.cumsum(np.log(ratios := _term_ratio(a, b, z, np.arange(count))))
        if logs[-1] < max(logs.max(), 0) - 75 and ratios[-1] < 1:
            return int(np.flatnonzero(logs > max(logs.max(), 0) - 75).max(initial=0)) + 4
    return -1


def _flint_hyper(a, b, z, terms=-1):
    """The complex functions, which give up quickly where the real ones turn to slow quadrature."""
    a, b, z = [acb(v.mid()) for v in a], [acb(v.mid()) for v in b], acb(z.mid())
    return z.hypgeom(a, b, n=terms).real


def hyper(a, b, z):
    a, b, z = balls(*a), balls(*b), arb(z)
    if z > 0:
        terms = _terms_needed(a, b, z)
        is_quick = terms > 0 or (len(b) == 1 and max(a + b) < 100)
        value = with_enough_bits(lambda: _flint_hyper(a, b, z, terms), most=0) if is_quick else None
        return total(*series_term(a, b, z)) if value is None else value
    if len(a) == len(b) == 1 and a[0] < b[0] and -1e12 < z < 0:
        return z.exp() * hyper([b[0] - a[0]], b, -z)
    if len(a) == 2 and len(b) == 1 and z < 0 and (least := min(a)) < b[0]:
        return (1 - z) ** -max(a) * hyper([max(a), b[0] - least], b, z / (z - 1))
    series = _about_infinity if len(a) > max(len(b), 2) and z < -1 else _flint_hyper
    return settled(with_enough_bits(lambda: series(a, b, z), most=40_000))


def _about_infinity(a, b, z):
    """DLMF 16.8.8."""
    whole = ZERO
    for i, own in enumerate(a):
        others = a[:i] + a[i + 1 :]
        front = math.prod((v - own).gamma() / v.gamma() for v in others) * (-z) ** -own
        front *= math.prod(v.gamma() * (v - own).rgamma() for v in b)
        whole += front * _flint_hyper([own, *(1 + own - v for v in b)], [1 + own - v for v in others], 1 / z)
    return whole


def hyperu(a, b, z):
    a, b, z = balls(a, b, z)
    integral = Axis(ZERO, INF).integral(
        lambda t: ((a - 1) * t.log() + (b - a - 1) * t.log1p() - z * t).exp(), [ONE, a / (z + abs(b)), (a + abs(b)) / z]
    )
    return integral / a.gamma()


def _by_rows(a, c, x, row, farthest):
    term, marks = series_term(a, c, x)
    return total(lambda m: term(m) * row(m), [*marks, farthest])


def appellf2(*arguments):
    a, b1, b2, c1, c2, x, y = balls(*arguments)
    return _by_rows([a, b1], [c1], x, lambda m: hyper([a + m, b2], [c2], y), (a + b1) * x / (1 - x - y))


def appellf4(*arguments):
    a, b, c1, c2, x, y = balls(*arguments)
    farthest = (a + b) * x.sqrt() / (1 - x.sqrt() - y.sqrt())
    return _by_rows([a, b], [c1], x, lambda m: hyper([a + m, b + m], [c2], y), farthest)


def _continued_fraction(first, level):
    """1 / (first + p₁ / (q₁ + p₂ / (q₂ + …))), where `level(n)` is (pₙ, qₙ), by Lentz's recurrence."""
    value, c, d = first, first, ZERO
    for n in range(1, 10**6):
        p, q = level(n)
        c, d = (q + p / c).mid(), (1 / (q + p * d)).mid()
        value *= c * d
        if n % 2 and abs(c * d - 1) < 1e-24:
            return 1 / value
    raise Unsettled("a continued fraction is too long")


def gamma_tail(a, x, upper):
    """DLMF 8.9.1 below the mean and 8.9.2, contracted, above it."""
    front, above = (a * x.log() - x - a.lgamma()).exp(), x > a + 0.5
    if above:
        tail = front * _continued_fraction(x + 1 - a, lambda n: (n * (a - n), x + (2 * n + 1) - a))
    else:
        tail = front * _continued_fraction(a, lambda n: (-(a + n // 2) * x if n % 2 else n // 2 * x, a + n))
    return tail if above == upper else 1 - tail


def beta_tail(a, b, x, rest, upper):
    """DLMF 8.17.22. `rest` is 1 − x."""
    if x * (b + 1) > rest * (a + 1):
        a, b, x, rest, upper = b, a, rest, x, not upper

    def level(n):
        m = n // 2
        return (-(a + m) * (a + b + m) if n % 2 else m * (b - m)) * x / ((a + n - 1) * (a + n)), 1

    tail = (a * x.log() + b * rest.log() - log_beta(a, b)).exp() / a * _continued_fraction(ONE, level)
    return 1 - tail if upper else tail


def foxh(m, n, a, b, z):
    """The residues on the side where their series converges. The poles must be simple."""
    side = math.copysign(1, sum(scale for _, scale in b) - sum(scale for _, scale in a))

    def residues():
        factors = [(arb(u), arb(e), 1) if j < m else (1 - arb(u), -arb(e), -1) for j, (u, e) in enumerate(b)]
        factors += [(1 - arb(u), -arb(e), 1) if i < n else (arb(u), arb(e), -1) for i, (u, e) in enumerate(a)]
        sources = [factor for factor in factors if factor[2] > 0 and factor[1] * side > 0]
        whole, small = ZERO, 0
        for k in range(3000):
            terms = [residue(source, factors, k) for source in sources]
            whole += sum(terms)
            small = small + 1 if sum(map(abs, terms)) < 1e-30 * whole.abs_upper() else 0
            if small == 8:
                return whole
        raise Unsettled("too many residues")

    def residue(source, factors, k):
        s = -(source[0] + k) / source[1]
        term = (-1) ** k / (arb.fac_ui(k) * abs(source[1])) * arb(z) ** -s
        for u, e, power in (factor for factor in factors if factor is not source):
            term *= (u + e * s).gamma() if power > 0 else (u + e * s).rgamma()
        return term

    return settled(with_enough_bits(residues))


# Each public function, as the number whose logarithm it returns.
FUNCTIONS = {
    "log_hyp1f1": lambda a, b, z: hyper([a], [b], z),
    "log_hyp2f1": lambda a, b, c, z: hyper([a, b], [c], z),
    "log_hyper": hyper,
    "log_hyperu": hyperu,
    "log_appellf2": appellf2,
    "log_appellf4": appellf4,
    "log_gammainc": lambda a, x: gamma_tail(arb(a), arb(x), False),
    "log_gammaincc": lambda a, x: gamma_tail(arb(a), arb(x), True),
    "log_betainc": lambda a, b, x: beta_tail(*balls(a, b, x), 1 - arb(x), False),
    "log_betaincc": lambda a, b, x: beta_tail(*balls(a, b, x), 1 - arb(x), True),
    "log_foxh": foxh,
    "foxh": foxh,
}
