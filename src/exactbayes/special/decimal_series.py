"""pFq(a; b; −x) in decimal arithmetic, with as many digits as its terms cancel."""

from __future__ import annotations

import math
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext

import numpy as np

from exactbayes.numerics.arrays import Floats
from exactbayes.numerics.quadrature import Signed

_KEPT_DIGITS = 30


def _add_terms(a: list[Decimal], b: list[Decimal], z: Decimal, most_terms: int) -> tuple[Decimal, Decimal] | None:
    """F − 1 and its largest term, or None if the terms do not die out in time."""

    def may_grow(k: int) -> bool:
        return abs(z) * math.prod(abs(u) + k for u in a) >= (k + 1) * math.prod(u + k for u in b)

    if may_grow(most_terms) and not any(-most_terms < u <= 0 and u % 1 == 0 for u in a):
        return None
    term, total, largest = Decimal(1), Decimal(0), Decimal(0)
    for k in range(most_terms):
        term = term * math.prod((u + k for u in a), start=z) / math.prod((u + k for u in b), start=k + 1)
        total, largest = total + term, max(largest, abs(term))
        spent = term.adjusted() + _KEPT_DIGITS < min(total.adjusted(), (total + 1).adjusted())
        if not term or (spent and not may_grow(k)):
            return total, largest
    return None


def _log_value(uppers: list[float], lowers: list[float], argument: float, most_terms: int) -> tuple[float, float]:
    digits = 2 * _KEPT_DIGITS
    while digits < most_terms:
        with localcontext(Context(digits, Emin=MIN_EMIN, Emax=MAX_EMAX)) as context:
            a, b, x = sorted(map(Decimal, uppers)), list(map(Decimal, lowers)), Decimal(argument)
            z, log_factor = -x, 0.0
            if a and len(b) == 1:
                # After Kummer's or Pfaff's transformation only the first terms alternate.
                a[0] = b[0] - a[0]
                z, log_factor = (x / (1 + x), -float(a[1]) * math.log1p(argument)) if a[1:] else (x, -argument)
            if (sums := _add_terms(a, b, z, most_terms)) is None:
                break
            rest, largest = sums
            value = 1 + rest
            lost = largest.adjusted() - min(rest.adjusted(), value.adjusted()) if value else digits
            if lost + _KEPT_DIGITS <= digits or (not value and digits > most_terms / 4):
                context.prec = _KEPT_DIGITS
                log_abs = math.log1p(rest) if abs(rest) < 0.5 else float((+abs(value)).ln())
                return log_abs + log_factor, -1.0 if value < 0 else 1.0
            digits = max(2 * digits, largest.adjusted() + 2 * _KEPT_DIGITS)
    return math.nan, math.nan


def by_decimals(most_terms: int, a: tuple[Floats, ...], b: tuple[Floats, ...], x: Floats) -> Signed:
    """NaN where the sum would take more than `most_terms` terms or digits."""
    rows = np.array([*a, *b, x]).T.tolist()
    log_abs, sign = np.array([_log_value(row[: len(a)], row[len(a) : -1], row[-1], most_terms) for row in rows]).T
    return log_abs, sign
