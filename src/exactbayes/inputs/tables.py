"""A user's table, from a file or a data frame. Columns are read from it, and results are added to it."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from exactbayes.errors import DomainError, require
from exactbayes.inputs.names import TABLE_SUFFIXES, find_column, unused_name
from exactbayes.inputs.status import Status
from exactbayes.numerics.arrays import Floats, Indices

if TYPE_CHECKING:
    import narwhals.stable.v2 as nw
    import polars as pl

Columns = Mapping[str, Any]
"""Arrays of results by name. A missing number is NaN and a missing text is "", and both are written as empty cells.
A missing flag is masked. A `Status` may stand for its texts, which is quicker for a long table."""

_NO_ROWS = "The table has no rows"


def open_table(source: Any, column: str, *, encoding: str | None = None, sheet: str | None = None) -> Table | None:
    """`source` as a table if it is a path or a data frame, and None if it is the data itself.

    `column` is one that the table must have. Data frame libraries are imported only for a table.
    """
    if isinstance(source, Table):
        return source
    if is_path(source):
        import polars as pl

        parts = read_parts(source, column, encoding=encoding, sheet=sheet)
        return as_table(pl.concat(part.frame.to_native() for part in parts))
    if is_dask(source):
        return as_table(source.compute())
    return as_table(source) if hasattr(source, "collect_schema") or hasattr(source, "columns") else None


def read_parts(
    path: Any, column: str, *, encoding: str | None = None, sheet: str | None = None, only: Sequence[str] | None = None
) -> Iterator[Table]:
    """The table in a file as consecutive tables of bounded size. Given `only`, they may lack other columns."""
    from exactbayes.inputs.files import read_file

    parts = (part for part in read_file(Path(path), column, encoding, sheet, only) if len(part.frame))
    first = list(islice(parts, 2))
    require(len(first) > 0, _NO_ROWS)
    for frame, share_read in chain(first, parts):
        yield as_table(frame, partial=len(first) > 1, share_read=share_read)


def as_table(native: Any, *, partial: bool = False, share_read: float = 1.0) -> Table:
    import narwhals.stable.v2 as nw

    try:
        frame = nw.from_native(native)
    except TypeError:
        raise DomainError(f"Give a pandas, Polars, Arrow or Dask table, not a {type(native).__name__}.") from None
    except nw.exceptions.DuplicateError:
        raise DomainError("Two columns of the table have the same name. Rename one.") from None
    is_lazy = isinstance(frame, nw.LazyFrame)
    table = Table(
        frame.collect() if is_lazy else frame, partial, share_read, is_lazy and frame.implementation.is_polars()
    )
    require(partial or len(table) > 0, _NO_ROWS)
    return table


def is_dask(source: Any) -> bool:
    return isinstance(source, getattr(sys.modules.get("dask.dataframe"), "DataFrame", ()))


def is_path(source: Any) -> bool:
    return isinstance(source, os.PathLike) or (isinstance(source, str) and _names_a_file(source))


def _names_a_file(text: str) -> bool:
    return text.lower().endswith(TABLE_SUFFIXES) or os.path.exists(text)  # noqa: PTH110, as Path raises on long text


@dataclass(frozen=True)
class Table:
    frame: nw.DataFrame[Any]
    partial: bool = False
    """Whether the user's table has other parts. Then this one may have no usable row, or no row at all."""
    share_read: float = 1.0
    """Of a file, by the end of this part."""
    was_lazy: bool = False

    def __len__(self) -> int:
        return len(self.frame)

    def texts(self, name: str) -> list[str]:
        """The cells of a column as text, with "" for an empty one."""
        return self._cells(name).cast(str).fill_null("").to_list()

    def numbers(self, name: str, *, whole: bool = False) -> tuple[Floats, Status]:
        """The numbers in a column, with NaN and a reason for each cell that holds none."""
        from exactbayes.inputs.cells import to_numbers

        return to_numbers(self._cells(name), whole=whole)

    def check_no_total(self, values: Floats) -> None:
        """Refuse a sample that ends in a spreadsheet's row of totals, which would count as its largest value."""
        last = values[-1]
        others = values[:-1][np.isfinite(values[:-1])]
        if len(others) > 1 and last > others.max() and np.isclose(last, others.sum(), rtol=1e-6, atol=0):
            cells = (
                Table(self.frame[-1:]).texts(name)[0]
                for name, kind in self.frame.schema.items()
                if not kind.is_nested()
            )
            if any(re.match(r"(?i)\s*($|(grand )?total|sum)", cell) for cell in cells):
                raise DomainError(f"The last row holds {last:.10g}, the total of the rows above it. Remove that row.")

    def labels(self, rows: Indices) -> dict[str, NDArray[np.object_]]:
        """The first column's cells in `rows`, by its name, if they are of a kind that can say what each row is."""
        import narwhals.stable.v2 as nw

        name, kind = next(iter(self.frame.schema.items()))
        if not (kind.is_integer() or kind in (nw.String, nw.Categorical, nw.Enum)):
            return {}
        return {str(name): np.array(Table(self.frame[rows, :1]).texts(name), dtype=object)}

    def extended(self, columns: Columns) -> Any:
        """The user's kind of frame with `columns` added. An input column of the same name gets the suffix "_input"."""
        taken = {*self.frame.columns, *columns}
        renamed = {name: unused_name(name, taken, "_input") for name in self.frame.columns if name in columns}
        backend = self.frame.implementation
        added = [as_series(name, values, backend) for name, values in columns.items()]
        extended = self.frame.rename(renamed).with_columns(added)
        return (extended.lazy() if self.was_lazy else extended).to_native()

    def _cells(self, name: str) -> pl.Series:
        import polars as pl

        series = self.frame.get_column(find_column(name, self.frame.columns))
        if series.dtype.is_nested():
            raise DomainError(f"The column {name!r} holds {series.dtype}, not one value in each row.")
        if series.dtype.is_numeric() and not series.implementation.is_polars():
            return pl.Series(name, series.to_numpy(), dtype=pl.Float64, nan_to_null=True)
        if series.implementation.is_polars():
            cells = series.to_native().alias(name)
            return cells if series.dtype.is_numeric() else cells.cast(pl.String)
        # Cell by cell, because a pandas column may mix numbers and text.
        pairs = zip(series.to_list(), series.is_null().to_list(), strict=True)
        return pl.Series(name, [None if empty else str(cell) for cell, empty in pairs], dtype=pl.String)


def as_series(name: str, values: NDArray[Any] | Status, backend: Any) -> nw.Series[Any]:
    """A result column for a data frame library, with that library's null for what is missing."""
    import narwhals.stable.v2 as nw

    if isinstance(values, Status):
        labels = nw.new_series(name, values.labels, nw.String(), backend=backend)
        return labels[values.codes]
    if values.dtype.kind == "b":
        flags = nw.new_series(name, values.tolist(), backend=backend)
        if flags.implementation.is_pandas_like():  # Its plain Boolean type cannot be missing.
            return nw.from_native(flags.to_native().astype("boolean"), series_only=True)
        return flags.cast(nw.Boolean())
    if values.dtype.kind in "OU":
        return nw.new_series(name, np.where(values == "", None, values).tolist(), nw.String(), backend=backend)  # type: ignore[call-overload]
    series = nw.new_series(name, values, backend=backend)
    return series.fill_nan(None) if values.dtype.kind == "f" and np.isnan(values).any() else series
