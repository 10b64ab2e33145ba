"""A result as CSV, JSON or Parquet, with every digit."""

import codecs
import csv
import json
import math
import re
from collections.abc import Iterator
from typing import IO, Any

from exactbayes.errors import DomainError
from exactbayes.workflows.result import Result

# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. A signed number is harmless.
_FORMULA = r"^\s*[=+\-@]"
_HARMLESS = r"^\s*[+\-]?[0-9.,]*(?:[eE][+\-]?[0-9]+)?%?\s*$"


def write_csv(result: Result, file: IO[bytes], separator: str = ",") -> None:
    if result.single:  # Importing Polars would take longer than the analysis.
        (row,) = _records(result)
        writer = csv.writer(codecs.getwriter("utf-8")(file), delimiter=separator, lineterminator="\n")
        writer.writerows([map(_inert, row), map(_inert, row.values())])
        return
    import polars as pl

    frame = result.to_frame()
    if nested := [name for name, dtype in frame.schema.items() if dtype.is_nested() or dtype == pl.Binary]:
        raise DomainError(f"CSV cannot hold the column {nested[0]!r}. Write a .parquet or .json file instead.")
    text = pl.col(pl.String)
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)
    frame = frame.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))
    frame = frame.with_columns(pl.when(is_formula).then("'" + text).otherwise(text).name.keep())
    frame.rename(_inert).write_csv(file, separator=separator)


def write_json(result: Result, file: IO[bytes]) -> None:
    """A list of rows. JSON has no infinite number, so that is the text "Infinity", and what is missing is null."""
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    opening = "["
    for row in _records(result):
        file.write(f"{opening}\n{encode({name: _finite(value) for name, value in row.items()})}".encode())
        opening = ","
    file.write(b"\n]\n")


def write_parquet(result: Result, file: IO[bytes]) -> None:
    import polars as pl

    try:
        result.to_frame().write_parquet(file)
    except pl.exceptions.ComputeError as error:  # How Polars reports a full disk.
        raise OSError(str(error)) from None


def _records(result: Result) -> Iterator[dict[str, Any]]:
    if not result.single:
        return result.to_frame().iter_rows(named=True)
    values = {name: column.item() for name, column in result.columns.items()}
    return iter([{name: None if value == "" or value != value else value for name, value in values.items()}])


def _inert(value: Any) -> Any:
    is_formula = isinstance(value, str) and re.match(_FORMULA, value) and not re.match(_HARMLESS, value)
    return f"'{value}" if is_formula else value


def _finite(value: Any) -> Any:
    if not isinstance(value, float) or math.isfinite(value):
        return value
    return None if math.isnan(value) else json.dumps(value)
