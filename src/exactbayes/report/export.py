"""Results as CSV, JSON or Parquet, with every digit. A writer takes the parts of a table one after another."""

import codecs
import csv
import json
import math
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import count
from typing import IO, Any, TypeAlias

from exactbayes.errors import DomainError
from exactbayes.workflows.result import Result

Write: TypeAlias = Callable[[Result], None]

# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. A signed number is harmless.
_FORMULA = r"^\s*[=+\-@]"
_HARMLESS = r"^\s*[+\-]?[0-9.,]*(?:[eE][+\-]?[0-9]+)?%?\s*$"


@contextmanager
def csv_writer(file: IO[bytes], separator: str = ",") -> Iterator[Write]:
    parts = count()
    yield lambda result: _write_csv(result, file, separator, is_first=next(parts) == 0)


def _write_csv(result: Result, file: IO[bytes], separator: str, is_first: bool) -> None:
    if result.single:  # Importing Polars would take longer than the analysis.
        (row,) = _records(result)
        writer = csv.writer(codecs.getwriter("utf-8")(file), delimiter=separator, lineterminator="\n")
        cells = (json.dumps(value) if isinstance(value, bool) else _inert(value) for value in row.values())
        writer.writerows([map(_inert, row), cells])
        return
    import polars as pl

    frame = result.to_frame()
    if nested := [name for name, dtype in frame.schema.items() if dtype.is_nested() or dtype == pl.Binary]:
        raise DomainError(f"CSV cannot hold the column {nested[0]!r}. Write a .parquet or .json file instead.")
    text = pl.col(pl.String)
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)
    frame = frame.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))
    frame = frame.with_columns(pl.when(is_formula).then("'" + text).otherwise(text).name.keep())
    # Given the file itself, some versions of Polars overlook a full disk.
    file.write(frame.rename(_inert).write_csv(separator=separator, include_header=is_first).encode())


@contextmanager
def json_writer(file: IO[bytes]) -> Iterator[Write]:
    """A list of rows. JSON has no infinite number, so that is the text "Infinity", and what is missing is null."""
    encode, rows = json.JSONEncoder(ensure_ascii=False, default=str).encode, count()

    def write(result: Result) -> None:
        for row in _records(result):
            line = encode({name: _finite(value) for name, value in row.items()})
            file.write(f"{',' if next(rows) else '['}\n{line}".encode())

    yield write
    file.write(b"\n]\n")


@contextmanager
def parquet_writer(file: IO[bytes]) -> Iterator[Write]:
    import pyarrow.parquet as pq

    writer = pending = None

    def write(result: Result) -> None:
        nonlocal writer, pending
        frame = result.to_frame()
        table = frame.to_arrow()
        if writer is None:
            # Numbers seldom repeat, and trying a dictionary on them doubles the time.
            repeating = [name for name, dtype in frame.schema.items() if not dtype.is_numeric()]
            writer = stack.enter_context(pq.ParquetWriter(file, table.schema, use_dictionary=repeating))
        # One part is written while the next is computed.
        if pending is not None:
            pending.result()
        pending = background.submit(writer.write_table, table)

    with ExitStack() as stack, ThreadPoolExecutor(1) as background:
        yield write
        if pending is not None:
            pending.result()


def _records(result: Result) -> Iterator[dict[str, Any]]:
    if not result.single:
        return result.to_frame().iter_rows(named=True)
    values = {name: column.tolist()[0] for name, column in result.columns.items()}
    return iter([{name: None if value == "" or value != value else value for name, value in values.items()}])


def _inert(value: Any) -> Any:
    is_formula = isinstance(value, str) and re.match(_FORMULA, value) and not re.match(_HARMLESS, value)
    return f"'{value}" if is_formula else value


def _finite(value: Any) -> Any:
    if not isinstance(value, float) or math.isfinite(value):
        return value
    return None if math.isnan(value) else json.dumps(value)
