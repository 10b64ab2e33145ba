"""Appell's functions F2 and F4 of two variables, as logarithms."""

from __future__ import annotations

from typing import Any

import numpy as np

from exactbayes.errors import require
from exactbayes.numerics.arrays import Real, anywhere, common_shape, quiet
from exactbayes.special.double_series import DoubleSeries
from exactbayes.special.hypergeometric import finite, log_pfq, positive, with_sign
from exactbayes.special.negative import NEAR_ZERO


def _arguments(owner: str, x: Any, y: Any) -> tuple[Real, Real]:
    x, y = finite(owner, "x", x), finite(owner, "y", y)
    common_shape(x.shape, y.shape)
    require((x >= 0) & (y >= 0), f"{owner} needs x ≥ 0 and y ≥ 0", x=x, y=y)
    return x, y


def checked_f2(owner: str, a: Any, b1: Any, b2: Any, c1: Any, c2: Any, x: Any, y: Any) -> DoubleSeries:
    x, y = _arguments(owner, x, y)
    require(x + y < 1, f"{owner} converges only for x + y < 1", x=x, y=y)
    a, b1, b2, c1, c2 = positive(owner, a=a, b1=b1, b2=b2, c1=c1, c2=c2)
    return DoubleSeries.f2(a, b1, b2, c1, c2, x, y)


def checked_f4(owner: str, a: Any, b: Any, c1: Any, c2: Any, x: Any, y: Any) -> DoubleSeries:
    x, y = _arguments(owner, x, y)
    require(np.sqrt(x) + np.sqrt(y) < 1, f"{owner} converges only for √x + √y < 1", x=x, y=y)
    a, b, c1, c2 = positive(owner, a=a, b=b, c1=c1, c2=c2)
    return DoubleSeries.f4(a, b, c1, c2, x, y)


def _log_value(series: DoubleSeries) -> Real:
    sums = series.sums()
    log_value = series.log_terms(*sums.anchor, (0.0, 0.0)) + sums.log_sum
    series.require_digits(sums, np.maximum(log_value, 1.0))
    if not anywhere(near := log_value < NEAR_ZERO):
        return log_value
    first = series.row(0.0)
    return np.where(near, log_pfq(first.a, first.b, first.z)[0] - np.log1p(-sums.past_first_row), log_value)


@quiet
def log_appellf2(
    a: Real, b1: Real, b2: Real, c1: Real, c2: Real, x: Real, y: Real, *, return_sign: bool = False
) -> Real:
    """The logarithm of F2 = Σ (a)_(m+n) (b1)_m (b2)_n x^m y^n / ((c1)_m (c2)_n m! n!).

    The parameters are positive, x, y ≥ 0 and x + y < 1, so the sign that `return_sign` adds is always 1.
    """
    return with_sign(_log_value(checked_f2("log_appellf2", a, b1, b2, c1, c2, x, y)), return_sign)


@quiet
def log_appellf4(a: Real, b: Real, c1: Real, c2: Real, x: Real, y: Real, *, return_sign: bool = False) -> Real:
    """The logarithm of F4 = Σ (a)_(m+n) (b)_(m+n) x^m y^n / ((c1)_m (c2)_n m! n!): c1 goes with x, and c2 with y.

    The parameters are positive, x, y ≥ 0 and √x + √y < 1, so the sign that `return_sign` adds is always 1.
    """
    return with_sign(_log_value(checked_f4("log_appellf4", a, b, c1, c2, x, y)), return_sign)
