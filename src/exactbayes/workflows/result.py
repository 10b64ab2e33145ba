"""What every workflow returns: columns of results, and the assumptions behind them."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, ParamSpec, Self

import numpy as np

from exactbayes.inputs.tables import Columns, Table, as_series, is_dask
from exactbayes.workflows.partitions import map_partitions

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Options = ParamSpec("Options")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result:
    """Each column is also an attribute: a plain value if there is a `single` row, and otherwise an array."""

    presenter: ClassVar[str]
    """The module of `exactbayes.report` whose `page(result)` puts this kind of result in words and plots."""

    columns: Columns
    assumptions: list[str]
    table: Table | None = None
    """The input, if the columns belong beside its rows."""
    single: bool = False
    later_rows: Counter[str] = field(default_factory=Counter)
    """By status, the rows of a streamed table that follow these."""
    later_totals: Counter[str] = field(default_factory=Counter)

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("columns", ()):
            raise AttributeError(f"{type(self).__name__} has no column or attribute {name!r}")
        column = np.asanyarray(self.columns[name])
        return column.tolist()[0] if self.single else column

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.columns]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def statuses(self) -> Counter[str]:
        return Counter(self.status.tolist()) + self.later_rows

    def _own_totals(self) -> Counter[str]:
        return Counter()

    def totals(self) -> Counter[str]:
        """The sums that a report needs, over every part of the table."""
        return self._own_totals() + self.later_totals

    def followed_by(self, part: Self) -> Self:
        """What a report keeps of this part of a table and the next."""
        assumptions = list(dict.fromkeys(self.assumptions + part.assumptions))
        later_rows, later_totals = self.later_rows + part.statuses(), self.later_totals + part.totals()
        return replace(self, assumptions=assumptions, later_rows=later_rows, later_totals=later_totals)

    def to_frame(self) -> Any:
        """The input table with the results added, in its own library. Without such a table, a Polars frame."""
        if self.table is not None:
            return self.table.extended(self.columns)
        import polars as pl

        return pl.DataFrame([as_series(name, values, "polars").to_native() for name, values in self.columns.items()])

    def plot(self, ax: Axes | Sequence[Axes] | None = None) -> Any:
        """Draw the main plot of this result or, given several axes, as many of its plots."""
        from exactbayes.report.page import page_of
        from exactbayes.report.plots import axes_for

        axes = [axes_for(each) for each in np.ravel(np.array(ax, dtype=object))]
        for plot, each in zip(page_of(self).plots, axes, strict=False):
            plot.draw(each)
        return axes[0] if ax is None else ax

    def __repr__(self) -> str:
        from exactbayes.report.terminal import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from exactbayes.report.html import as_fragment

        return as_fragment(self)


def frame_for_table(workflow: Callable[Options, Result]) -> Callable[Options, Any]:
    """The public form of a workflow: where a table goes in, a data frame comes out."""

    @functools.wraps(workflow)
    def public(*arguments: Options.args, **options: Options.kwargs) -> Any:
        rest: dict[str, Any] = dict(options)
        source = arguments[0] if arguments else rest.pop("source", None)
        if is_dask(source) and not rest.get("pool"):  # Pooled rows are one problem.
            return map_partitions(lambda table: workflow(table, **rest), source)  # type: ignore[arg-type]
        result = workflow(*arguments, **options)
        return result if result.table is None else result.to_frame()

    return public
