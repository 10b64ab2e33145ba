"""The grammar of a typed statistic: which test it is, and where in the text each of its numbers stands.

The text is plain ASCII by now. Where its commas allow several readings, all are listed, and only a single one counts.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from exactbayes.inputs.numerals import COMMA, POINT, Notation

MAX_LENGTH = 500


class UnreadableError(Exception):
    """The text has no reading, or several. The message is the reason shown beside the row."""


class Numeral(NamedTuple):
    """The positions of a number's characters, without its grouping marks."""

    mantissa: tuple[int, ...]
    decimals: int
    exponent: tuple[int, ...]


class Layout(NamedTuple):
    """A test, the numerals of `value`, `df1`, `df2`, `n` and `p` that are present, and the sign after "p"."""

    test: str
    numerals: dict[str, Numeral]
    p_relation: str = "="


class _Test(NamedTuple):
    name: str
    symbol: str
    dfs: tuple[str, ...]
    """What the numbers in its brackets are, in order."""
    example: str
    needs_df: bool = True
    is_effect_size: bool = False
    """Beside another test it is that test's effect size."""


_SQUARED = r" ?(?:\^|\*\*)? ?2|\^\(2\)|[ _-]?(?i:sq(?:uared?)?)"
_NOUN = r"(?:[ _-]?(?i:value|score|stat(?:istic)?|obs|change|welch))?"
_TESTS = (
    _Test("F", rf"F(?:_?\d)?{_NOUN}|f(?= ?\()", ("df1", "df2"), "F(2, 92) = 4.36"),
    _Test("chi2", rf"(?i:(?:delta ?)?(?:x|chi)(?:{_SQUARED})){_NOUN}", ("df1",), "χ²(1, N = 120) = 4.80"),
    _Test("t", rf"[tT](?:_?\d(?= ?\())?{_NOUN}", ("df2",), "t(23) = 3.55"),
    _Test("z", rf"[zZ]{_NOUN}", (), "z = 2.45", needs_df=False),
    _Test("R2", rf"[rR](?:{_SQUARED})", ("df1", "df2"), "R²(2, 24) = .25", needs_df=False, is_effect_size=True),
    _Test("r", r"p?r", ("df2",), "r(41) = .30", needs_df=False, is_effect_size=True),
)

_NUMBER = r"[+-]? ?[.,]?\d(?:\d|[.,']\d| \d{3}(?!\d))*+(?:[eE][+-]?\d+)?"
_SYMBOLS = "|".join(f"(?P<{test.name}>{test.symbol})" for test in _TESTS)
# Neither t3 nor t₁ and t₂ are taken for df, since they usually name times or analyses.
_SUBSCRIPT = r"(?:(?<=F)|(?<=F[_ ]))\d[\d.]*, ?\d[\d.]*|(?:(?<=t)|(?<=[tr]_))\d[\d.]*\d|(?<=[tr]_)[3-9]|(?<=\D2_)\d+"
_STATISTIC = re.compile(
    rf"(?<![\w?^])(?:{_SYMBOLS})"
    rf"(?: ?_?\((?P<brackets>[^()]*)\)|_? ?(?P<subscript>{_SUBSCRIPT}))?"
    r" ?(?P<relation>[<>]=?|=[<>]?|:) ?"
)
_VALUE = re.compile(
    rf"({_NUMBER})\**(?=\.?$|\.? ?[;()]|(?:[.,:]| -) ?[A-Za-z?(]|, \d+(?:%| predictor| df)|,$| (?![xX] ?\d)[A-Za-z?])"
)
_END = r"(?=\**\.?$| ?[;)]|\.? \(|[.,] |,[A-Za-z]| [A-Za-z]+ ?[=<>]| with | and )"
_P_VALUE = re.compile(rf"\b[pP](?:[ _-]?val(?:ue)?)? ?(?P<relation>[<>=])=? ?({_NUMBER}){_END}")
_SAMPLE_SIZE = re.compile(rf"\b[nN] ?= ?({_NUMBER}){_END}")
_PREDICTORS = re.compile(rf"\b(?:k|predictors?) ?= ?({_NUMBER}){_END}|(?<![\d.])(\d+) predictors?\b")
_DF = r"(?i:d\.?f\.?)"
_BETWEEN_DFS = re.compile(rf"[,;/](?: ?(?:denom {_DF}|{_DF}_?2) ?=)?| and ")
_NAMED_DF = re.compile(
    rf"\b{_DF}(?:_?1 ?=| ?[=:]| (?=\d)) ?(\d(?:(?:[\d. ]|(?!/){_BETWEEN_DFS.pattern})*\d)?)"
    rf"|(?:\bon |, )(\d[\d.]*(?: and \d[\d.]*)?) (?:{_DF}(?!\w)|degrees? of freedom)"
)
_LABEL_IN_BRACKETS = re.compile(rf"[,; ]*\b(?:[nN]|k|predictors?|{_DF}(?:_?1)?) ?=.*")
_NOT_THE_PLAIN_ONE = re.compile(r"(?i)\b(?:adj|pseudo|delta|partial|change|spearman|kendall|nagelkerke|mcfadden)")
_NUMERALS = {notation: re.compile(notation.pattern) for notation in (POINT, COMMA)}

Span = tuple[int, int]
Reading = dict[str, Numeral]


def layout(text: str) -> Layout:
    """The one reading of `text`, or `UnreadableError`."""
    if len(text) > MAX_LENGTH:
        raise UnreadableError(f"longer than {MAX_LENGTH} characters; keep only the statistic")
    test, match = _main_statistic(text)
    if match["relation"] not in ("=", ":"):
        raise UnreadableError("an inequality gives no exact value")
    value = _VALUE.match(text, match.end())
    if value is None:
        raise UnreadableError(f"the value is not a plain number; write it as in {test.example}")
    dfs = _df_span(text, match)
    if match[test.name] == "pr" and dfs is None:
        raise UnreadableError("a partial correlation needs its degrees of freedom, as in pr(41) = .30")
    numerals = _only_reading(text, test, value.span(1), dfs)
    if (size := _only(_SAMPLE_SIZE, text)) and (count := _count(text, size.span(1))):
        numerals["n"] = count
    if test.name == "R2" and (named := _only(_PREDICTORS, text)) and (count := _count(text, _last_group(named))):
        numerals.setdefault("df1", count)
    if (p := _only(_P_VALUE, text)) and (reported := _numeral(text, p.span(2), COMMA if "," in p[2] else POINT)):
        return Layout(test.name, numerals | {"p": reported}, p["relation"])
    return Layout(test.name, numerals)


def _main_statistic(text: str) -> tuple[_Test, re.Match[str]]:
    found = [(test, match) for match in _STATISTIC.finditer(text) for test in _TESTS if match[test.name]]
    found = [(test, match) for test, match in found if not test.is_effect_size] or found
    if not found:
        fault = "no F, χ², R², t, r or z statistic found" if text.strip() else "no statistic given"
        raise UnreadableError(f"{fault}; write one as in t(23) = 3.55")
    if len(found) > 1:
        raise UnreadableError("holds more than one statistic; give one at a time")
    test, match = found[0]
    is_partial_with_df = test.name == "r" and match["brackets"] and "partial" in text.lower()
    if test.is_effect_size and _NOT_THE_PLAIN_ONE.search(text) and not is_partial_with_df:
        raise UnreadableError("only a plain R² or Pearson r can be used; give the F or t of this test instead")
    return test, match


def _df_span(text: str, match: re.Match[str]) -> Span | None:
    """Where the degrees of freedom stand: first in the brackets, in a subscript, or beside "df"."""
    if match["subscript"]:
        return match.span("subscript")
    if unlabelled := _LABEL_IN_BRACKETS.sub("", match["brackets"] or "").rstrip():
        return match.start("brackets"), match.start("brackets") + len(unlabelled)
    named = _only(_NAMED_DF, text)
    return _last_group(named) if named else None


def _only_reading(text: str, test: _Test, value: Span, dfs: Span | None) -> Reading:
    if dfs is None and test.needs_df:
        raise UnreadableError(f"the degrees of freedom are missing; write it as in {test.example}")
    readings: list[Reading] = []
    for notation in (POINT, COMMA):
        # A lone point in the value is a decimal point: nobody means 4360 by "F = 4.360".
        if notation is COMMA and "." in text[slice(*value)] and "," not in text[slice(*value)]:
            continue
        if number := _numeral(text, value, notation):
            found = _df_readings(text, test, dfs, notation) if dfs else [{}]
            readings += [each for df in found if (each := df | {"value": number}) not in readings]
    if not readings:
        raise UnreadableError(f"the numbers do not fit this test; write it as in {test.example}")
    if len(readings) > 1:
        raise UnreadableError("can be read in two ways; use a decimal point and no thousands separator")
    return readings[0]


def _df_readings(text: str, test: _Test, span: Span, notation: Notation) -> Iterator[Reading]:
    # "χ²(1, 120)" is a common short form of "χ²(1, N = 120)".
    for names in (test.dfs, ("df1", "n")) if test.name == "chi2" else (test.dfs,):
        for parts in _splits(text, span, len(names)):
            numerals = [numeral for part in parts if (numeral := _numeral(text, part, notation))]
            if len(numerals) == len(names):
                yield dict(zip(names, numerals, strict=True))


def _splits(text: str, span: Span, count: int) -> list[tuple[Span, ...]]:
    """Every way to cut `span` into `count` parts at a separator."""
    start, end = span
    if count == 2:
        return [((start, cut.start()), (cut.end(), end)) for cut in _BETWEEN_DFS.finditer(text, start, end)]
    return [(span,)] if count == 1 else []


def _numeral(text: str, span: Span, notation: Notation) -> Numeral | None:
    written = text[slice(*span)]
    if not _NUMERALS[notation].fullmatch(written.strip()):
        return None
    mantissa, _, _ = written.lower().partition("e")
    mark = span[0] + len(mantissa)
    kept = [position for position in range(*span) if text[position] not in f"{notation.grouping} '"]
    return Numeral(
        mantissa=tuple(position for position in kept if position < mark),
        decimals=len(mantissa.strip().partition(notation.decimal)[2]),
        exponent=tuple(position for position in kept if position > mark),
    )


def _count(text: str, span: Span) -> Numeral | None:
    """A count has no decimals, so either mark in it groups thousands."""
    numerals = (_numeral(text, span, notation) for notation in (POINT, COMMA))
    return next((numeral for numeral in numerals if numeral and not numeral.decimals), None)


def _only(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    matches = list(pattern.finditer(text))
    return matches[0] if len(matches) == 1 else None


def _last_group(match: re.Match[str]) -> Span:
    return match.span(match.lastindex or 0)
