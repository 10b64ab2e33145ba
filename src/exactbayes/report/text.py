"""Numbers and users' text, made fit to be read."""

import math
import re
from decimal import Decimal
from typing import Any

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """`text` without the characters that a terminal would obey."""
    return _CONTROLS.sub(" ", text)


def cell(value: Any) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else number(value)
    return str(value)


def number(value: float) -> str:
    """Three significant digits, and more only to keep a value apart from 1 or to finish a whole number."""
    if 100 <= abs(value) < 1e6:
        return f"{value:.0f}"
    gap = abs(1 - abs(value))
    digits = 1 - math.floor(math.log10(gap)) if abs(value) < 1 and 1e-14 < gap < 0.001 else 3
    return f"{value:#.{digits}g}" if value else "0"


def percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def exponential(logarithm: float) -> str:
    """exp(`logarithm`), also where that is beyond a float."""
    if abs(logarithm) < 700 or not math.isfinite(logarithm):
        return number(math.exp(logarithm))
    exponent, fraction = divmod(logarithm / math.log(10), 1)
    if abs(exponent) >= 1e6:  # Nine digits of the logarithm no longer fix the leading figures.
        return f"10^({exponent:.3g})"
    return f"{Decimal(10**fraction).scaleb(int(exponent)):.2e}"
