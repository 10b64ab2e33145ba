"""A result in words, plots and a table. The terminal, the HTML page and the plot files all show the same `Page`."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from exactbayes.inputs.status import OK
from exactbayes.report.text import cell

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from exactbayes.workflows.result import Result


PLOTTED_ROWS = 25


class Plot(NamedTuple):
    caption: str
    draw: Callable[[Axes], object]


class Grid(NamedTuple):
    """The first rows of a table, as text."""

    header: list[str]
    is_numeric: list[bool]
    rows: list[list[str]]
    omitted: int


@dataclass(frozen=True, kw_only=True)
class Page:
    title: str
    answer: list[str]
    """Sentences that answer the user's question."""
    table: Mapping[str, Any]
    """The columns worth reading, by heading."""
    plots: list[Plot]
    """The main one comes first."""
    length: int | None = None
    """Of the whole table, if `table` is a selection."""

    def grid(self, limit: int) -> Grid:
        columns = list(self.table.values())
        rows = [[cell(value) for value in row] for row in zip(*(each[:limit] for each in columns), strict=True)]
        is_numeric = [not isinstance(each[0], str) for each in columns]
        return Grid(list(self.table), is_numeric, rows, (self.length or len(columns[0])) - len(rows))


def page_of(result: Result) -> Page:
    page: Page = importlib.import_module(f"exactbayes.report.{result.presenter}").page(result)
    if not result.later_rows:
        return page
    answer = [*page.answer, f"Any table or plot here is drawn from the first {len(result):,} rows."]
    return replace(page, answer=answer, length=result.statuses().total())


def rows_in_words(result: Result) -> str:
    statuses = result.statuses()
    others = " The others say why not." if statuses[OK] < statuses.total() else ""
    return f"{statuses[OK]:,} of {statuses.total():,} rows have a result.{others}"


def notes_in_words(result: Result) -> list[str]:
    noted = result.totals()["noted"]
    return [f"Rows with a note that is worth reading: {noted:,}."] if noted else []
