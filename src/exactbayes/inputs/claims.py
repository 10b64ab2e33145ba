"""The values of a tail analysis, with their groups and censoring, and a layer as it is typed."""

from __future__ import annotations

import math
import re
from typing import Any, NamedTuple

import numpy as np

from exactbayes.errors import DomainError, require
from exactbayes.inputs.numerals import POINT
from exactbayes.inputs.tables import Table, open_table
from exactbayes.numerics.arrays import Flags, Floats, as_real

_FLAG_WORDS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False, "1.0": True, "0.0": False}
_MISSING = ("", "na", "n/a", "nan", "null")
_LAYER = re.compile(rf"\s*(unlimited|inf|{POINT.pattern})\s*xs\s*({POINT.pattern})\s*", re.IGNORECASE)


class Sample(NamedTuple):
    """One group's values in rising order. Among equal values the censored come last, as they last longer."""

    group: str
    values: Floats
    censored: Flags

    def above(self, threshold: float) -> Sample:
        start = np.searchsorted(self.values, threshold)
        return Sample(self.group, self.values[start:], self.censored[start:])


class Claims(NamedTuple):
    name: str
    samples: list[Sample]
    missing: int


def parse_layer(layer: Any) -> tuple[float, float]:
    """The limit and the attachment, from "200 xs 50" or from the pair itself."""
    if isinstance(layer, str) and (match := _LAYER.fullmatch(layer)):
        layer = [
            float(re.sub(POINT.grouping_marks, "", part.lower().replace("unlimited", "inf"))) for part in match.groups()
        ]
    if isinstance(layer, str) or as_real(layer, "layer").shape != (2,):
        raise DomainError(
            f'Write the layer as LIMIT xs ATTACHMENT in the units of the data, as in "200 xs 50"; got {layer!r:.60}.'
        )
    limit, attachment = map(float, as_real(layer, "layer"))
    require(
        limit > 0 and 0 < attachment < math.inf,
        "A layer needs a positive limit and attachment",
        limit=limit,
        attachment=attachment,
    )
    return limit, attachment


def _refuse_rows(bad: Flags, reason: str) -> None:
    """A sample is one problem, so leaving a row out could change the answer in silence."""
    if bad.any():
        raise DomainError(f"In row {bad.argmax() + 1}, {reason} (such rows: {bad.sum():,}). Correct or remove them.")


def _words(table: Table, name: str) -> Any:
    return np.strings.lower(np.strings.strip(np.array(table.texts(name), dtype=np.dtypes.StringDType())))


def _read_values(table: Table, name: str) -> Floats:
    values, status = table.numbers(name)
    if not status.ok.all():
        bad = ~status.ok & ~np.isin(_words(table, name), _MISSING)
        _refuse_rows(bad, status.labels[status.codes[bad.argmax()]])
    table.check_no_total(values)
    return values


def read_censored(table: Table, censored_column: str | None, event_column: str | None, needed: Any = True) -> Any:
    """Which rows are only lower bounds. A row that is not `needed` may be blank."""
    require(censored_column is None or event_column is None, "Name a censored column or an event column, not both")
    if (name := censored_column if event_column is None else event_column) is None:
        return False
    words = _words(table, name)
    _refuse_rows(needed & ~np.isin(words, list(_FLAG_WORDS)), f"{name} is not 0 or 1, true or false, yes or no")
    return np.isin(words, [word for word, flag in _FLAG_WORDS.items() if flag == (event_column is None)])


def _from_table(table: Table, column: str | None, by: Any, censored: str | None, event: str | None) -> tuple[Any, ...]:
    if column is None and len(table.frame.columns) > 1:
        raise DomainError(f"Name the values with --column. The columns are {', '.join(table.frame.columns[:30])}.")
    require(by is None or isinstance(by, str), "With a table, by is the name of a column")
    values = _read_values(table, name := column or table.frame.columns[0])
    return (
        name,
        values,
        read_censored(table, censored, event, values == values),
        None if by is None else table.texts(by),
    )


def read_claims(
    source: Any,
    column: str | None,
    by: Any,
    censored: Any,
    censored_column: str | None,
    event_column: str | None,
    **reading: str | None,
) -> Claims:
    """`source` is a table or an array. Empty cells and NaN are counted and left out."""
    table = open_table(source, column or "", **reading)
    if table is not None:
        require(censored is None, "With a table, name the flags with censored_column or event_column")
        name, values, flags, groups = _from_table(table, column, by, censored_column, event_column)
    elif isinstance(source, str):
        raise DomainError(f"There is no file {source:.200}.")
    else:
        named = isinstance(by, str) or any(option is not None for option in (column, censored_column, event_column))
        require(not named, "Columns can be named only when the data are a table")
        name, values, groups = "value", as_real(source, "The data"), by
        require(values.ndim == 1, "The data must be a table or a one-dimensional array")
        _refuse_rows(np.isinf(values), "the value is infinite")
        flags = False if censored is None else as_real(censored, "censored")
        require(np.isin(flags, (0, 1)), "censored takes only 0 and 1, or True and False")
        require(
            all(np.shape(each) in ((), values.shape) for each in (flags, by)), "censored and by need one entry a value"
        )
    present = values == values
    require((values > 0).any(), "The data hold no values above zero; a Pareto tail needs positive ones")
    flags = np.broadcast_to(flags, values.shape)[present] != 0
    return Claims(name, _by_group(values[present], flags, groups, present), int((~present).sum()))


def _by_group(values: Floats, censored: Flags, groups: Any, present: Flags) -> list[Sample]:
    """In order of first appearance."""
    codes: dict[str, int] = {}
    if groups is None:
        codes, owners = {"": 0}, np.zeros(len(values), np.intp)
    else:
        labels = np.broadcast_to(np.asarray(groups, dtype=object), present.shape)[present]
        owners = np.array([codes.setdefault(str(label).strip() or "(empty)", len(codes)) for label in labels])
    order, ends = np.lexsort((censored, values, owners)), np.cumsum(np.bincount(owners))[:-1]
    return list(map(Sample, codes, np.split(values[order], ends), np.split(censored[order], ends)))
