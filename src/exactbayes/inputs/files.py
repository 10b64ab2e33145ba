"""Table files to Polars frames. Text and Parquet files come in parts, so that any length fits in memory."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import polars as pl

from exactbayes.errors import DomainError
from exactbayes.inputs.delimited import read_delimited
from exactbayes.inputs.headers import TITLE_LINES, header_position, under_header
from exactbayes.inputs.names import EXCEL_SUFFIXES, find_column

PART_ROWS = 2**19

_PART_CELLS = 2**23
_SAMPLE_BYTES = 2**23
_USUAL_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


class Part(NamedTuple):
    frame: pl.DataFrame
    share_read: float = 1.0


def read_file(
    path: Path, column: str, encoding: str | None, sheet: str | None, only: Sequence[str] | None
) -> Iterator[Part]:
    """The table in `path`, which has `column`. Given `only`, other columns may be left out."""
    if not path.is_file():
        raise DomainError(
            f"There is no file {path}." if not path.exists() else f"{path} is a folder or a stream. Name a file."
        )
    suffix = path.suffix.lower()
    try:
        if suffix == ".parquet":
            yield from _read_parquet(path, only)
        elif suffix in EXCEL_SUFFIXES:
            yield Part(_read_workbook(path, column, sheet))
        else:
            with path.open("rb") as file:
                text, size = (
                    _as_text(gzip.GzipFile(fileobj=file) if suffix == ".gz" else file, encoding),
                    path.stat().st_size,
                )
                frames = [_read_json(text)] if suffix == ".json" else read_delimited(text, column)
                yield from (Part(frame, file.tell() / size) for frame in frames)
    except UnicodeError:
        tried = encoding or "UTF-8, UTF-16 or Windows-1252"
        cure = "Save it as UTF-8, or name its encoding with --encoding"
        raise DomainError(f"{path} is not text in {tried} throughout. {cure}.") from None
    except (pl.exceptions.PolarsError, json.JSONDecodeError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise _unreadable(path, error) from None


def _unreadable(path: Path, error: Exception) -> DomainError:
    return DomainError(f"Cannot read {path}: {str(error).splitlines()[0].rstrip('.')}.")


def _as_text(file: Any, encoding: str | None) -> TextIO:
    import chardet

    sample = file.read(_SAMPLE_BYTES)
    file.seek(0)
    name = encoding or chardet.detect(sample, max_bytes=_SAMPLE_BYTES, include_encodings=_USUAL_ENCODINGS)["encoding"]
    try:
        return io.TextIOWrapper(file, "utf-8" if name in ("ascii", None) else name)
    except LookupError:
        raise DomainError(f"There is no encoding {encoding!r}. Give a name such as utf-8 or windows-1251.") from None


def _read_parquet(path: Path, only: Sequence[str] | None) -> Iterator[Part]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        # Without a buffer, a file that is one huge row group would be read whole.
        with pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
            names, done = file.schema_arrow.names, 0
            wanted = only and list(dict.fromkeys(find_column(name, names) for name in only))
            for batch in file.iter_batches(min(PART_ROWS, _PART_CELLS // max(len(names), 1)), columns=wanted):
                done += len(batch)
                yield Part(pl.DataFrame(batch), done / file.metadata.num_rows)
    except pa.ArrowException as error:
        raise _unreadable(path, error) from None


def _read_workbook(path: Path, column: str, sheet: str | None) -> pl.DataFrame:
    import fastexcel

    try:
        workbook = fastexcel.read_excel(path)
        if sheet is not None and sheet not in workbook.sheet_names:
            raise DomainError(f"{path} has no sheet {sheet!r}. Its sheets are {', '.join(workbook.sheet_names)}.")
        cells = workbook.load_sheet(
            sheet or 0, header_row=None, skip_rows=0, n_rows=TITLE_LINES, dtypes="string"
        ).to_polars()
        if cells.is_empty():
            raise DomainError(f"The sheet is empty. Choose one of {', '.join(workbook.sheet_names)} with --sheet.")
        top = header_position(cells.iter_rows(), column)
        body = workbook.load_sheet(sheet or 0, header_row=None, skip_rows=top + 1, schema_sample_rows=None).to_polars()
    except fastexcel.FastExcelError as error:
        raise DomainError(f"Cannot read {path} as a workbook: {str(error).splitlines()[0]}.") from None
    return under_header(body, cells.row(top))


def _read_json(text: TextIO) -> pl.DataFrame:
    content = json.load(text)
    if not isinstance(content, list) or not all(isinstance(row, dict) for row in content):
        raise DomainError('A JSON table must be a list of rows, as in [{"statistic": "F(2, 92) = 4.36"}].')
    return pl.from_dicts(content, infer_schema_length=None, strict=False)
