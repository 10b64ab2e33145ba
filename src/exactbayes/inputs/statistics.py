"""Typed statistics, such as "F(2, 92) = 4.36, p = .016", to columns of numbers.

A table holds few distinct shapes of text once its digits are masked. The grammar reads each shape once, and the
numbers of all rows of that shape are cut out and converted together.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count

import numpy as np
from numpy.typing import NDArray

from exactbayes.inputs.grammar import Layout, Numeral, UnreadableError, layout
from exactbayes.inputs.numerals import MINUS_SIGNS
from exactbayes.inputs.status import Status
from exactbayes.numerics.arrays import Floats, Indices, Real

Bytes = NDArray[np.uint8]

LARGEST = 1e12
"""Of degrees of freedom, N, F and χ², and of the square of a t or z."""

_CHUNK = 200_000
# Unicode normalisation would turn the footnote mark in "4.36¹" into one more digit.
_SUPERSCRIPTS = {"²": "^2"} | dict.fromkeys("⁰¹³⁴⁵⁶⁷⁸⁹", "^")
_SPELLINGS = (
    {"Δ": "delta", "∆": "delta", "≤": "<=", "≥": ">=", "×": "x", "’": "'", "·": ".", "≈": "="}
    | dict.fromkeys("χΧꭓꭕ", "X")
    | dict.fromkeys("†‡", "*")
    | dict.fromkeys(MINUS_SIGNS, "-")
    | dict.fromkeys("[{", "(")
    | dict.fromkeys("]}", ")")
    | dict.fromkeys("\t\r\v\f\0\u2028\u2029", " ")
    | dict.fromkeys('\u200b\ufeff\u00ad$"“”', "")
)
_SUBSCRIPTS = re.compile("([₀-₉][₀-₉,.]*)")
# Markdown, HTML and LaTeX. Each pattern starts with a fixed character, which makes its search quick.
_MARKUP = {
    r"\*\*?([A-Za-z])\*\*?": r"\1",
    r"_(?<!\w_)([A-Za-z])_": r"\1",
    r"<sub>": "_",
    r"<sup>": "^",
    r"</?(?:i|b|em|strong|sub|sup)>": "",
    r"\\(?:text|math|emph)\w*\((\w+)\)": r"\1",
    r"\\[,; ]": " ",
    r"_(\d+|\(\d+\))(\^2)": r"\2_\1",
    r"  +": " ",
}


@dataclass(frozen=True)
class Statistics:
    """One entry per typed statistic in each column, and NaN where the text does not give that number."""

    status: Status
    test: NDArray[np.str_]
    """"F", "chi2", "R2", "t", "r" or "z", and "" for a text that could not be read."""
    value: Floats
    df1: Floats
    """Of F and χ². For R², the number of predictors."""
    df2: Floats
    """Of F, t and r. For R², n − predictors − 1."""
    n: Floats
    rounding: Floats
    """Half a unit in the last typed place of `value`."""
    p_lower: Floats
    p_upper: Floats
    """The p values that the reported one stands for: "p = .03" is 0.025 to 0.035, and "p < .05" is 0 to 0.05."""


def parse_statistics(texts: Sequence[str]) -> Statistics:
    """Read each text, or give a reason why it has no single reading."""
    size = len(texts)
    parsed = Statistics(Status(size), np.full(size, "", dtype="U4"), *np.full((7, size), np.nan))
    for first in range(0, size, _CHUNK):
        _parse_chunk(texts[first : first + _CHUNK], first, parsed)
    _check_ranges(parsed)
    return parsed


def _parse_chunk(texts: Sequence[str], first_row: int, parsed: Statistics) -> None:
    characters = _plain_lines(texts)
    starts = np.flatnonzero(characters == ord("\n"))[:-1] + 1
    code_of: dict[bytes, int] = defaultdict(count().__next__)
    shapes = _mask_digits(characters).tobytes().split(b"\n")[1:-1]
    codes = np.fromiter(map(code_of.__getitem__, shapes), dtype=np.intp, count=len(shapes))
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    for shape, rows in zip(code_of, groups, strict=True):
        found = _layout_or_reason(shape)
        if isinstance(found, str):
            parsed.status.refuse(first_row + rows, found)
        else:
            _fill(parsed, first_row + rows, found, characters, starts[rows])


def _plain_lines(texts: Sequence[str]) -> Bytes:
    """The texts in ASCII, with a line break before and after each. Other characters become "?"."""
    joined = "\n".join(["", *[text.replace("\n", " ") for text in texts], ""])
    for odd, plain in _SUPERSCRIPTS.items():
        joined = joined.replace(odd, plain)
    if not joined.isascii():
        joined = unicodedata.normalize("NFKC", _SUBSCRIPTS.sub(r"_\1", joined))
    for odd, plain in _SPELLINGS.items():
        joined = joined.replace(odd, plain)
    for markup, plain in _MARKUP.items():
        joined = re.sub(markup, plain, joined)
    return np.frombuffer(joined.replace(" \n", "\n").encode("ascii", errors="replace"), dtype=np.uint8)


def _mask_digits(characters: Bytes) -> Bytes:
    """Every digit as 9, but for the lone ones that the grammar must see, as in "0,125", "df1" and "X2"."""
    digit = (characters >= ord("0")) & (characters <= ord("9"))
    lone = ~np.roll(digit, 1) & ~np.roll(digit, -1)
    kept = lone & (characters <= ord("2"))
    return np.where(digit & ~kept, np.uint8(ord("9")), characters)


@lru_cache(maxsize=2**14)
def _layout_or_reason(shape: bytes) -> Layout | str:
    try:
        return layout(shape.decode())
    except UnreadableError as error:
        return str(error)


def _fill(parsed: Statistics, rows: Indices, found: Layout, characters: Bytes, starts: Indices) -> None:
    parsed.test[rows] = found.test
    for name, numeral in found.numerals.items():
        number, rounding = _convert(numeral, characters, starts)
        if name == "p":
            bounds: dict[str, Real] = {"=": (number - rounding, number + rounding), "<": (0, number), ">": (number, 1)}
            parsed.p_lower[rows], parsed.p_upper[rows] = np.clip(np.broadcast_arrays(*bounds[found.p_relation]), 0, 1)
        else:
            getattr(parsed, name)[rows] = number
        if name == "value":
            parsed.rounding[rows] = rounding


@np.errstate(all="ignore")
def _convert(numeral: Numeral, characters: Bytes, starts: Indices) -> tuple[Floats, Floats]:
    """The number in each row, and half a unit in its last place."""

    def floats(positions: tuple[int, ...]) -> Floats:
        cut = characters[starts[:, None] + positions]
        cut[cut == ord(",")] = ord(".")
        return cut.view(f"S{len(positions)}")[:, 0].astype(np.float64)

    if not numeral.exponent:
        return floats(numeral.mantissa), np.full(starts.size, 0.5 * 10.0**-numeral.decimals)
    whole = floats((*numeral.mantissa, numeral.exponent[0] - 1, *numeral.exponent))
    return whole, 0.5 * np.minimum(10.0 ** (floats(numeral.exponent) - numeral.decimals), 1e300)


def _check_ranges(parsed: Statistics) -> None:
    test, value, refuse = parsed.test, parsed.value, parsed.status.refuse
    too_large = "is too large; check it for a slip, as the limit is"
    refuse(((test == "t") | (test == "z")) & (np.abs(value) > LARGEST**0.5), f"the value {too_large} {LARGEST**0.5:g}")
    refuse(np.abs(value) > LARGEST, f"the value {too_large} {LARGEST:g}")
    refuse((parsed.df1 > LARGEST) | (parsed.df2 > LARGEST) | (parsed.n > LARGEST), f"a df or N {too_large} {LARGEST:g}")
    refuse((parsed.df1 <= 0) | (parsed.df2 <= 0), "degrees of freedom must be positive")
    refuse(parsed.n <= 0, "N must be positive")
    refuse(((test == "F") | (test == "chi2")) & (value < 0), "an F or χ² cannot be negative")
    refuse((test == "R2") & ((value < 0) | (value >= 1)), "R² must be at least 0 and less than 1")
    refuse((test == "r") & (np.abs(value) >= 1), "r must lie strictly between −1 and 1")
