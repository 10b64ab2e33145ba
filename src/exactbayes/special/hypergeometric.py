"""The hypergeometric functions of one variable, as logarithms."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from exactbayes.errors import ConvergenceError, DomainError, require
from exactbayes.numerics.arrays import Floats, Real, anywhere, as_real, as_result, common_shape, flatten, quiet
from exactbayes.numerics.quadrature import Signed
from exactbayes.special import negative
from exactbayes.special.connection import NEAR_SINGULARITY, by_connection
from exactbayes.special.decimal_series import by_decimals
from exactbayes.special.negative import NEAR_ZERO
from exactbayes.special.series import Series
from exactbayes.special.tricomi import log_tricomi

Route: TypeAlias = Callable[[tuple[Floats, ...], tuple[Floats, ...], Floats], Signed]

# For z < 0, from the quickest route to the slowest.
_SLOW_ROUTES = partial(by_decimals, 1000), negative.by_contour, partial(by_decimals, 30_000)
_DIRECT_ROUTES: tuple[Route, ...] = negative.by_series, *_SLOW_ROUTES
_TRANSFORMING_ROUTES: tuple[Route, ...] = (
    negative.by_expectation,
    negative.by_series,
    negative.by_shortfall,
    negative.by_transformed_series,
    *_SLOW_ROUTES,
)


def finite(owner: str, name: str, value: Any) -> Real:
    real = as_real(value, f"{owner}'s {name}")
    require(np.isfinite(real), f"{owner} needs a finite {name}", **{name: real})
    return real


def positive(owner: str, **values: Any) -> tuple[Real, ...]:
    reals = {name: as_real(value, f"{owner}'s {name}") for name, value in values.items()}
    for name, real in reals.items():
        require((real > 0) & (real < np.inf), f"{owner} needs a finite {name} > 0", **{name: real})
    common_shape(*(real.shape for real in reals.values()))
    return tuple(reals.values())


def with_sign(log_value: Real, return_sign: bool) -> Real:
    """The result of a function that is always positive."""
    return (as_result(log_value), as_result(np.ones_like(log_value))) if return_sign else as_result(log_value)


def check_shapes(owner: str, a: Sequence[Real], b: Sequence[Real]) -> None:
    if not all(isinstance(row, Sequence) or np.ndim(row) for row in (a, b)):
        raise DomainError(f"{owner} needs sequences for a and b, such as [2, 3] and [].")
    if len(a) > len(b) + 1:
        raise DomainError(f"{owner} diverges with {len(a)} entries in a and only {len(b)} in b.")


def require_convergence(owner: str, a: tuple[Real, ...], b: tuple[Real, ...], z: Real) -> None:
    if len(a) > len(b) and anywhere(z >= 1):
        message = f"{owner} needs z < 1, or z = 1 and lower parameters that add up to more than the upper"
        require((z < 1) | ((z == 1) & (sum(b) > sum(a))), message, z=z)


def _log_sum(series: Series) -> Real:
    anchor, log_sum, _, _ = series.sums()
    return log_sum + series.log_terms(anchor) if anywhere(anchor) else log_sum


def _pick(rows: Any, a: tuple[Floats, ...], b: tuple[Floats, ...], z: Floats) -> tuple[Any, Any, Floats]:
    return tuple(part[rows] for part in a), tuple(part[rows] for part in b), z[rows]


def _by_positive_series(a: tuple[Floats, ...], b: tuple[Floats, ...], z: Floats) -> Signed:
    log_sum = _log_sum(Series(a, b, z, 1 - z))
    if len(near := np.flatnonzero(log_sum < NEAR_ZERO)):
        # F − 1 is its first term times another such series.
        a, b, z = _pick(near, a, b, z)
        rest = Series((*(part + 1 for part in a), 1.0), (*(part + 1 for part in b), 2.0), z, 1 - z)
        log_sum[near] = np.log1p(np.exp(np.log(z) + sum(map(np.log, a)) - sum(map(np.log, b)) + _log_sum(rest)))
    return log_sum, 1.0


def _elementary(a: tuple[Floats, ...], b: tuple[Floats, ...], z: Floats) -> Signed:
    return -a[0] * np.log1p(-z) if a else z, 1.0


def log_pfq(a: tuple[Real, ...], b: tuple[Real, ...], z: Real) -> Signed:
    """For checked arguments. The logarithm is NaN where no route gives nine digits."""
    shape = common_shape(*(part.shape for part in (*a, *b, z)))
    a, b, z = tuple(flatten(part, shape) for part in a), tuple(flatten(part, shape) for part in b), flatten(z, shape)
    log_abs, sign = np.full(z.size, np.nan), np.ones(z.size)

    def attempt(route: Route, argument: Floats, where: Any = True) -> bool:
        """Try `route` on what is still unknown, and say whether anything was."""
        unknown = np.isnan(log_abs)
        if (wanted := unknown & where).any():
            rows = slice(None) if wanted.all() else np.flatnonzero(wanted)
            log_abs[rows], sign[rows] = route(*_pick(rows, a, b, argument))
        return bool(unknown.any())

    if not b:
        attempt(_elementary, z)
    if (len(a), len(b)) == (2, 1):
        attempt(by_connection, z, (z > 1 - NEAR_SINGULARITY) | (z < 1 - 1 / NEAR_SINGULARITY))
    attempt(_by_positive_series, z, z >= 0)
    for route in _TRANSFORMING_ROUTES if a and len(b) == 1 else _DIRECT_ROUTES:
        if not attempt(route, -z):
            break
    return log_abs.reshape(shape)[()], sign.reshape(shape)[()]


def _log_hyper(owner: str, a: tuple[Real, ...], b: tuple[Real, ...], z: Any, return_sign: bool) -> Real:
    z = finite(owner, "z", z)
    common_shape(*(part.shape for part in (*a, *b, z)))
    require_convergence(owner, a, b, z)
    log_abs, sign = log_pfq(a, b, z)
    message = f"{owner} cannot be computed to nine digits so near one of its zeros, or so far into its oscillations"
    require(log_abs == log_abs, message, ConvergenceError, z=z)
    if return_sign:
        return as_result(log_abs), as_result(np.where(log_abs == -np.inf, 0.0, sign))
    require((sign > 0) | (log_abs == -np.inf), f"{owner} needs return_sign=True where its value is negative", z=z)
    return as_result(log_abs)


@quiet
def log_hyp1f1(a: Real, b: Real, z: Real, *, return_sign: bool = False) -> Real:
    """The logarithm of Kummer's 1F1(a; b; z) = Σ (a)_k z^k / ((b)_k k!), for a, b > 0 and any real z.

    It can be negative where z < 0 and a > b. With `return_sign` the result is `(log|F|, sign)`; without it a negative
    value is a `DomainError`. A value that cannot be computed to nine digits is a `ConvergenceError`.
    """
    a, b = positive("log_hyp1f1", a=a, b=b)
    return _log_hyper("log_hyp1f1", (a,), (b,), z, return_sign)


@quiet
def log_hyp2f1(a: Real, b: Real, c: Real, z: Real, *, return_sign: bool = False) -> Real:
    """The logarithm of Gauss's 2F1(a, b; c; z), for a, b, c > 0 and any z < 1, or z = 1 if c > a + b.

    It can be negative where z < 0 and both a and b exceed c. `return_sign` is as in `log_hyp1f1`.
    """
    a, b, c = positive("log_hyp2f1", a=a, b=b, c=c)
    return _log_hyper("log_hyp2f1", (a, b), (c,), z, return_sign)


@quiet
def log_hyper(a: Sequence[Real], b: Sequence[Real], z: Real, *, return_sign: bool = False) -> Real:
    """The logarithm of pFq(a; b; z), for p ≤ q + 1 positive parameters in `a` and q in `b`. Their entries broadcast.

    If p = q + 1, z must be below 1, or be 1 with sum(b) > sum(a). `return_sign` is as in `log_hyp1f1`.
    """
    check_shapes("log_hyper", a, b)
    a, b = tuple(positive("log_hyper", a=part)[0] for part in a), tuple(positive("log_hyper", b=part)[0] for part in b)
    return _log_hyper("log_hyper", a, b, z, return_sign)


@quiet
def log_hyperu(a: Real, b: Real, z: Real, *, return_sign: bool = False) -> Real:
    """The logarithm of Tricomi's U(a, b, z), the paper's ψ, for a, z > 0 and any real b. It is always positive."""
    a, z = positive("log_hyperu", a=a, z=z)
    log_value = log_tricomi(a, finite("log_hyperu", "b", b), z)
    require(np.isfinite(log_value), "log_hyperu needs (a + |b|) / z within 1e±300", ConvergenceError, a=a, z=z)
    return with_sign(log_value, return_sign)
