"""Compares one value of the package with the oracle's."""

import math
import sys
from typing import NamedTuple

from flint import arb

import exactbayes as eb
from accuracy.oracle.calculus import Divergent, Unsettled, certain

TOLERANCE = 1e-9
LARGE_LOG = 1e5
"""A logarithm beyond this size is held to 14 digits of its own, since a float soon has no room for nine decimals."""
ROUNDING = 4 * sys.float_info.epsilon
"""The relative change in a point whose effect is not held against a value."""
_LEAST, _MOST = 1e-300, 1e300


class Verdict(NamedTuple):
    call: str
    kind: str
    """One of "right", "excused" (right but for the rounding of its point), "miss", "refused" and "unsettled"."""
    error: float = 0.0
    note: str = ""


def judge(call, ours, error_of, allowance=None):
    """`error_of(ours())` is a relative error. A failure of either side is a verdict too."""
    try:
        value = ours()
    except (eb.ConvergenceError, eb.DomainError) as refusal:
        return Verdict(call, "refused", note=f"{type(refusal).__name__}: {refusal}")
    try:
        error, expected = error_of(value)
        if error <= TOLERANCE:
            return Verdict(call, "right", error)
        if allowance and error <= TOLERANCE + allowance():
            return Verdict(call, "excused")
    except (Unsettled, Divergent) as failure:
        return Verdict(call, "unsettled", note=repr(failure))
    return Verdict(call, "miss", error if error == error else math.inf, f"gives {value!r}, not {expected}")


def log_error(value, expected, near_zero=False):
    """Of a logarithm, against the number `expected`. With `near_zero`, a small logarithm needs nine digits too."""
    if expected.is_zero():
        return (0.0 if value == -math.inf else math.inf), -math.inf
    log = certain(expected).log()
    size = abs(float(log))
    unit = max(min(size, 1.0), 1e-12) if near_zero and size < 1 else max(1.0, size / LARGE_LOG)
    return abs(float(log - value)) / unit, float(log)


def moment_error(value, moment, unit=None):
    """A mean that may be zero is measured against `unit()`, if that is the larger."""
    try:
        expected = moment()
    except Divergent:
        return (math.inf if math.isfinite(value) else 0.0), "a divergence"
    if not _LEAST < abs(expected) < _MOST and not unit:
        agrees = value >= _MOST if expected > 1 else abs(value) <= _LEAST
        return (0.0 if agrees else math.inf), expected
    size = max(abs(expected).mid(), unit()) if unit else certain(expected)
    return abs(float((expected - value) / size)), float(expected)


def quantile_error(x, p, upper, law, tail):
    """The relative error in x, or in its tail probability if that is less. `tail(x)` is the oracle's."""
    expected = f"the point whose tail is {p}"
    if x != x:
        return math.inf, expected
    if law.discrete and abs(x) < 2**53:
        before = math.nextafter(x, -math.inf) if law.atoms else x - 1
        below, at = (tail(k) if k >= law.lower else arb(int(upper)) for k in (before, x))
        low, high = (at, below) if upper else (below, at)
        return max(0.0, float(low / p - 1), float(1 - high / p)), expected
    if _LEAST < abs(x) < _MOST and law.lower < x < law.upper and (density := law.density(arb(x))) > 0:
        error = abs((certain(tail(x)) / p).log()) * min(arb(1), (tail(x) / (density * abs(x))).mid())
        return float(error), f"{expected}: its own is {tail(x).str(12, radius=False)}"
    # On a bound or past the floats, the quantile need only lie beyond the nearest point that can be told apart.
    margin = max(abs(x) * ROUNDING, _LEAST)
    ends = (math.copysign(_MOST, x), x * math.inf) if abs(x) >= _MOST else (x - margin, x + margin)
    low, high = sorted(tail(end).mid() if math.isfinite(end) else arb(int(upper == (end < 0))) for end in ends)
    return (0.0 if low <= p <= high else math.inf), expected


def rounding_effect(function, x):
    """How far the logarithm of `function` moves when x does by a few units in its last place."""
    here = function(arb(x))
    moved = (function(arb(x * (1 + side * ROUNDING))) for side in (-1, 1))
    return max(abs(float((value / here).log())) if value > 0 else math.inf for value in moved)
