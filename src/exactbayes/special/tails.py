"""The regularised incomplete gamma and beta functions and their complements, as logarithms."""

from __future__ import annotations

import math

from exactbayes.errors import require
from exactbayes.numerics.arrays import Real, as_real, as_result, quiet
from exactbayes.special.hypergeometric import positive
from exactbayes.special.rungs import Rungs, log_tails


@quiet
def _gamma(owner: str, a: Real, x: Real, upper: bool) -> Real:
    (a,), x = positive(owner, a=a), as_real(x, f"{owner}'s x")
    require(x >= 0, f"{owner} needs x ≥ 0", x=x)
    return as_result(log_tails(Rungs(a, math.inf, x, 1.0), upper))


@quiet
def _beta(owner: str, a: Real, b: Real, x: Real, upper: bool) -> Real:
    (a, b), x = positive(owner, a=a, b=b), as_real(x, f"{owner}'s x")
    require((x >= 0) & (x <= 1), f"{owner} needs 0 ≤ x ≤ 1", x=x)
    return as_result(log_tails(Rungs(a, b, x, 1 - x), upper))


def log_gammainc(a: Real, x: Real) -> Real:
    """log P(a, x): the probability that a standard gamma variable of shape a is below x. It does not underflow."""
    return _gamma("log_gammainc", a, x, upper=False)


def log_gammaincc(a: Real, x: Real) -> Real:
    """log Q(a, x), where Q = 1 − P is computed directly."""
    return _gamma("log_gammaincc", a, x, upper=True)


def log_betainc(a: Real, b: Real, x: Real) -> Real:
    """log I_x(a, b): the probability that a beta variable is below x. It does not underflow."""
    return _beta("log_betainc", a, b, x, upper=False)


def log_betaincc(a: Real, b: Real, x: Real) -> Real:
    """log(1 − I_x(a, b)), computed directly."""
    return _beta("log_betaincc", a, b, x, upper=True)
