"""What is asked of each kind of expression. Every check yields verdicts."""

import math
from functools import cache

import numpy as np
from flint import arb, ctx
from scipy import stats

import exactbayes as eb
from accuracy import oracle
from accuracy.judge import ROUNDING, judge, log_error, moment_error, quantile_error, rounding_effect
from accuracy.oracle.calculus import Divergent
from accuracy.oracle.special import balls

_OUR_NAMES = {name: getattr(eb, name) for name in eb.__all__} | {"stats": stats, "inf": math.inf}
_MANY = 10_000


def both(expression):
    """Functions that give the package's and the oracle's value of an expression, each worked out once."""
    return tuple(cache(lambda names=names: eval(expression, dict(names))) for names in (_OUR_NAMES, _ORACLE_NAMES))


_ORACLE_NAMES = oracle.NAMES | {"inf": math.inf}


def function(expression, rng, near_zero=False):
    """A special function that returns a logarithm."""
    ours, exact = both(expression)
    yield judge(expression, ours, lambda value: log_error(value, exact(), near_zero))


def series(expression, rng):
    """One whose logarithm keeps nine digits near 0."""
    with ctx.workprec(oracle.BITS + 32):
        yield from list(function(expression, rng, near_zero=True))


def signed_function(expression, rng):
    """One that may be negative. Beside a zero, the rounding of its last argument matters."""
    call = f"{expression[:-1]}, return_sign=True)"
    head, _, z = expression[:-1].rpartition(", ")
    exact = cache(lambda scale=1: both(f"{head}, ({z}) * {scale!r})")[1]())
    yield judge(
        call,
        both(call)[0],
        lambda value: log_error(value[0] if exact() * value[1] > 0 else math.nan, abs(exact())),
        lambda: abs(float(exact(1 + ROUNDING) / exact() - 1)),
    )


def plain_function(expression, rng):
    ours, exact = both(expression)
    yield judge(expression, ours, lambda value: moment_error(value, exact))


def _probability(rng, far):
    return float(f"{10 ** -rng.uniform(3, 300 if rng.random() < 0.5 else 20) if far else rng.uniform(0.001, 0.5):.3g}")


def _log_tail_error(value, tail, complement):
    """A probability near 1 is judged by the digits of its logarithm, which are those of the other tail."""
    if not complement:
        return log_error(value, tail)
    return moment_error(-value, lambda: -(-tail).log1p())


def _at_a_quantile(name, ours, exact, p, upper):
    """A quantile, and then the density and both tails there."""
    inverse, near, other = ("isf", "logsf", "logcdf") if upper else ("ppf", "logcdf", "logsf")
    tail = cache(lambda x: exact().tail(arb(x), upper))

    @cache
    def point():
        x = getattr(ours(), inverse)(p)
        # Far out on the line, a bump keeps its width.
        ctx.prec = oracle.BITS + 2 * max(math.frexp(x)[1], 0) * (exact().lower < 0)
        return x

    yield (verdict := judge(f"{name}.{inverse}({p})", point, lambda x: quantile_error(x, p, upper, exact(), tail)))
    if verdict.kind in ("refused", "unsettled") or not 1e-300 < abs(x := point()) < 1e300:
        return
    if not (exact().lower < x < exact().upper or exact().discrete):
        return
    density = "logpmf" if exact().discrete else "logpdf"
    if not exact().atoms or exact().discrete:
        yield judge(
            f"{name}.{density}({x!r})",
            lambda: getattr(ours(), density)(x),
            lambda value: log_error(value, exact().density(arb(x))),
            lambda: rounding_effect(exact().density, x),
        )
    for method, complement in ((near, False), (other, True)):
        if not complement or 0 < tail(x) < 0.9:
            yield judge(
                f"{name}.{method}({x!r})",
                lambda method=method: getattr(ours(), method)(x),
                lambda value, complement=complement: _log_tail_error(value, tail(x), complement),
                lambda: float(ROUNDING * abs(x) * exact().density(arb(x)) / tail(x)),
            )


def _moments(name, ours, exact):
    def spread():
        try:
            return exact().var().sqrt().mid()
        except Divergent:
            return exact().width

    def mean_error(value):
        return moment_error(value, exact().mean, spread if exact().lower < 0 else None)

    yield judge(f"{name}.mean()", lambda: ours().mean(), mean_error)
    yield judge(f"{name}.var()", lambda: ours().var(), lambda value: moment_error(value, exact().var))


def _law(name, ours, exact, rng, points=2, moments=True):
    if moments:
        yield from _moments(name, ours, exact)
    for far in (False, True)[:points] if points > 1 else [rng.random() < 0.6]:
        yield from _at_a_quantile(name, ours, exact, _probability(rng, far), bool(rng.integers(2)))


def law(expression, rng):
    """The mean and variance, and two points: one in the bulk and one in a far tail."""
    yield from _law(expression, *both(expression), rng)


def predictive(expression, rng):
    """A law whose oracle is a nested integral, at one point."""
    yield from _law(expression, *both(expression), rng, points=1)


def tails(expression, rng):
    """The same, without the moments."""
    yield from _law(expression, *both(expression), rng, points=1, moments=False)


def fit(expression, rng):
    """The evidence and the posterior, or its first coordinate."""
    ours, exact = both(expression)
    evidence = judge(
        f"{expression}.log_evidence",
        lambda: ours().log_evidence,
        lambda value: log_error(value, exact().posterior.mass),
        lambda: ROUNDING * exact().events,
    )
    yield evidence
    if evidence.kind not in ("refused", "unsettled"):
        name = f"{expression}.posterior{'.marginal(0)' * len(ours().posterior.event_shape)}"
        posterior = cache(lambda: law.marginal(0) if (law := ours().posterior).event_shape else law)
        yield from _law(name, posterior, lambda: exact().posterior, rng)


def joint(expression, rng):
    """The density at a draw, and one marginal law."""
    ours, exact = both(expression)
    at, index = ours().sample(rng=rng).tolist(), int(rng.integers(2))
    density = "logpmf" if ours().discrete else "logpdf"
    if np.isfinite(getattr(ours(), density)(at)):
        yield judge(
            f"{expression}.{density}({at})",
            lambda: getattr(ours(), density)(at),
            lambda value: log_error(value, exact().density(*balls(*at))),
            lambda: rounding_effect(lambda x: exact().density(x, *balls(*at[1:])), at[0]),
        )
    yield from predictive(f"{expression}.marginal({index})", rng)


def many_points(expression, rng):
    """Quantiles and tails at so many points that they are interpolated."""
    ours, exact = both(expression)
    least, upper = _probability(rng, True), bool(rng.integers(2))
    inverse, forward = ("isf", "logsf") if upper else ("ppf", "logcdf")
    p, grid = np.geomspace(least, 0.5, _MANY), f"np.geomspace({least}, 0.5, {_MANY})"
    tail = cache(lambda x: exact().tail(arb(x), upper))
    points = cache(lambda: getattr(ours(), inverse)(p))
    logs = cache(lambda: getattr(ours(), forward)(points()))
    for i in map(int, rng.integers(_MANY, size=3)):
        call = f"(law := {expression}).{inverse}({grid})"
        verdict = judge(
            f"{call}[{i}]", lambda i=i: float(points()[i]), lambda x, i=i: quantile_error(x, p[i], upper, exact(), tail)
        )
        yield verdict
        if (
            verdict.kind == "right"
            and 1e-300 < abs(x := float(points()[i])) < 1e300
            and exact().lower < x < exact().upper
        ):
            yield judge(
                f"(law := {expression}).{forward}(law.{inverse}({grid}))[{i}]",
                lambda i=i: float(logs()[i]),
                lambda value, x=x: log_error(value, tail(x)),
                lambda x=x: float(ROUNDING * abs(x) * exact().density(arb(x)) / tail(x)),
            )


def large_batch(expression, rng):
    """One row of a fit to so many values that it is interpolated. The expression is (model, least x, most x, prior)."""
    (model, low, high, prior), (exact_model, _, _, exact_prior) = (side() for side in both(expression))
    x, i = np.geomspace(low, high, _MANY), int(rng.integers(_MANY))
    ours = cache(lambda: model.fit(x, prior))
    summary = cache(lambda: ours().summary())
    exact = cache(lambda: exact_model.fit(float(x[i]), exact_prior).posterior)

    def end(p, upper):
        return lambda value: quantile_error(value, p, upper, exact(), cache(lambda x: exact().tail(arb(x), upper)))

    def sd():
        return exact().var().sqrt()

    name = f"Row {i} of {_MANY} in {expression}"
    yield judge(f"{name}: log_evidence", lambda: ours().log_evidence[i], lambda value: log_error(value, exact().mass))
    for field, error_of in {
        "mean": lambda value: moment_error(value, exact().mean, sd if exact().lower < 0 else None),
        "sd": lambda value: moment_error(value, sd),
        "lower": end(0.025, False),
        "median": end(0.5, False),
        "upper": end(0.025, True),
    }.items():
        yield judge(f"{name}: {field}", lambda field=field: float(getattr(summary(), field)[i]), error_of)
