"""The Fox H-function of a positive real argument."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from exactbayes.errors import DomainError, require
from exactbayes.numerics.arrays import Real, as_real, as_result, quiet
from exactbayes.special.mellin import GammaProduct, Inverse, inverse_mellin
from exactbayes.special.mellin.integrand import ROUNDING
from exactbayes.special.mellin.poles import Factors
from exactbayes.special.mellin.product import log_base_terms

Pairs = Sequence[tuple[float, float]]


def _row(pairs: Pairs, name: str) -> Pairs:
    try:
        row = tuple((float(value), float(scale)) for value, scale in pairs)
    except (TypeError, ValueError):
        raise DomainError(
            f"{name} must be a sequence of (value, scale) pairs of real numbers, got {pairs!r:.60}."
        ) from None
    for _, scale in row:
        require(scale > 0, f"The H-function needs every scale in {name} to be positive", scale=scale)
    return row


def _order(order: int, name: str, row: Pairs, row_name: str) -> int:
    if not isinstance(order, int | float | np.number) or order not in range(len(row) + 1):
        raise DomainError(f"{name} must be a whole number from 0 to len({row_name}) = {len(row)}, got {order!r:.60}.")
    return int(order)


@lru_cache(maxsize=256)
def _transform(m: int, n: int, a: Pairs, b: Pairs) -> GammaProduct:
    a, b = _row(a, "a"), _row(b, "b")
    m, n = _order(m, "m", b, "b"), _order(n, "n", a, "a")
    numerator = [*b[:m], *((1 - value, -scale) for value, scale in a[:n])]
    denominator = [*a[n:], *((1 - value, -scale) for value, scale in b[m:])]
    return GammaProduct.of(numerator, denominator)


def foxh_transform(m: int, n: int, a: Pairs, b: Pairs) -> GammaProduct:
    """The Mellin transform φ(s) of the H-function with these parameters."""
    try:
        return _transform(m, n, tuple(a), tuple(b))
    except TypeError:  # Pairs given as lists or arrays cannot be looked up as they are.
        a, b = _row(a, "a"), _row(b, "b")
        return _transform(_order(m, "m", b, "b"), _order(n, "n", a, "a"), a, b)


@lru_cache(maxsize=256)
def _constant_error(factors: Factors) -> float:
    """The rounding of `log_constant`, which matters when huge gamma functions nearly cancel."""
    return 2 * ROUNDING * sum(map(abs, log_base_terms(factors)))


def _evaluate(m: int, n: int, a: Pairs, b: Pairs, z: Real) -> Inverse:
    transform = foxh_transform(m, n, a, b)
    z = as_real(z, "z")
    require((z > 0) & (z < np.inf), "The H-function needs a finite z > 0", z=z)
    return inverse_mellin(transform, np.log(z), _constant_error(transform.factors))


def log_foxh(m: int, n: int, a: Pairs, b: Pairs, z: Real, *, return_sign: bool = False) -> Real:
    """The logarithm of the Fox H-function H^{m,n}_{p,q}[z], for real z > 0.

    H is (1/2πi) ∫ φ(s) z^(−s) ds, where `a` holds the p pairs (a_i, A_i), `b` holds the q pairs (b_j, B_j), and

                Π_{j≤m} Γ(b_j + B_j s) · Π_{i≤n} Γ(1 − a_i − A_i s)
        φ(s) = ─────────────────────────────────────────────────────
                Π_{j>m} Γ(1 − b_j − B_j s) · Π_{i>n} Γ(a_i + A_i s)

    The scales A_i and B_j are any positive reals. An array of z costs far less than its values one by one.

    With `return_sign` the result is `(log|H|, sign)`, and `(-inf, 0)` for an exact zero. Without it a negative H is
    a `DomainError`. A value that cannot be computed to nine digits is a `ConvergenceError`.
    """
    value = _evaluate(m, n, a, b, z)
    if return_sign:
        return as_result(value.log_abs), as_result(value.sign)
    require(value.sign >= 0, "log_foxh needs return_sign=True where H is negative", z=z)
    return as_result(value.log_abs)


@quiet
def foxh(m: int, n: int, a: Pairs, b: Pairs, z: Real) -> Real:
    """The Fox H-function, as defined in `log_foxh`. Use that one where the value may overflow or underflow."""
    value = _evaluate(m, n, a, b, z)
    return as_result(value.sign * np.exp(value.log_abs))
