"""Table files to Polars frames. Cells of text files stay text, so an identifier such as 007 is not changed."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import polars as pl

from exactbayes.errors import DomainError
from exactbayes.inputs.names import EXCEL_SUFFIXES, folded, unused_name

_TITLE_LINES = 100
_USUAL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_file(path: Path, column: str, *, encoding: str | None = None, sheet: str | None = None) -> pl.DataFrame:
    """The table in `path`. Its header is the first row that names `column`, so a title may stand above it."""
    if not path.is_file():
        raise DomainError(f"There is no file {path}." if not path.exists() else f"{path} is not an ordinary file.")
    suffix = path.suffix.lower()
    try:
        if suffix == ".parquet":
            return pl.read_parquet(path, glob=False)
        if suffix in EXCEL_SUFFIXES:
            return _read_workbook(path, column, sheet)
        text = _decode(path, encoding)
        return _read_json(text) if suffix == ".json" else _read_delimited(text, column)
    except (pl.exceptions.PolarsError, json.JSONDecodeError) as error:
        raise DomainError(f"Cannot read {path}: {str(error).splitlines()[0]}.") from None


def _decode(path: Path, encoding: str | None) -> str:
    from charset_normalizer import from_path

    candidates = [encoding] if encoding else _USUAL_ENCODINGS
    matches = from_path(path, cp_isolation=candidates, threshold=10, preemptive_behaviour=False)
    # Valid UTF-8 is UTF-8. The library ranks by how much a text looks like prose, which χ² and ≤ do not.
    match = min(matches, key=lambda each: each.encoding != "utf_8", default=None)
    if match is None:
        tried = encoding or "UTF-8, UTF-16 or Windows-1252"
        raise DomainError(f"{path} is not text in {tried}. Save it as UTF-8, or name its encoding with --encoding.")
    return str(match)


def _read_delimited(text: str, column: str) -> pl.DataFrame:
    stream = io.StringIO(text, newline=None)
    lines = list(islice(stream, _TITLE_LINES))
    if not text.strip():
        raise DomainError("The file is empty.")
    skipped = _header_position(([line, *re.split('[,;\t|"]', line)] for line in lines), column)
    separator = _separator(lines[skipped])
    body = "".join(lines[skipped:]) + stream.read()
    if f'{separator} "' in body:
        body = _without_padding(body, separator)
    try:
        grid = pl.read_csv(body.encode(), has_header=False, separator=separator, infer_schema=False)
    except pl.exceptions.PolarsError:
        raise DomainError(_malformed_line(body, separator, skipped)) from None
    return _named(grid.slice(1), grid.row(0))


def _separator(header: str) -> str:
    """The header decides, since the rows below are full of commas that separate nothing."""
    try:
        return csv.Sniffer().sniff(header, delimiters=",;\t|").delimiter
    except csv.Error:
        return "\t"  # A single column.


def _without_padding(body: str, separator: str) -> str:
    """Polars takes a quote after a space for text, and would split `1, "F(2, 92) = 4.36"` in three."""
    rewritten = io.StringIO()
    rows = csv.reader(io.StringIO(body), delimiter=separator, skipinitialspace=True)
    csv.writer(rewritten, delimiter=separator, lineterminator="\n").writerows(rows)
    return rewritten.getvalue()


def _malformed_line(body: str, separator: str, skipped: int) -> str:
    rows = csv.reader(io.StringIO(body), delimiter=separator)
    width = len(next(rows))
    for row in rows:
        if len(row) > width:
            return (
                f"Line {skipped + rows.line_num} has {len(row)} cells, but the header on line {skipped + 1} has "
                f"{width}. Check the name of the column, and put quotes around a cell that holds {separator!r}."
            )
    return "A quotation mark in the file is not closed. Put the whole cell in quotes, and double any quote inside it."


def _read_workbook(path: Path, column: str, sheet: str | None) -> pl.DataFrame:
    import fastexcel

    try:
        workbook = fastexcel.read_excel(path)
        if sheet is not None and sheet not in workbook.sheet_names:
            raise DomainError(f"{path} has no sheet {sheet!r}. Its sheets are {', '.join(workbook.sheet_names)}.")
        cells = workbook.load_sheet(
            sheet or 0, header_row=None, skip_rows=0, n_rows=_TITLE_LINES, dtypes="string"
        ).to_polars()
        if cells.is_empty():
            raise DomainError(f"The sheet is empty. Choose one of {', '.join(workbook.sheet_names)} with --sheet.")
        top = _header_position(cells.iter_rows(), column)
        body = workbook.load_sheet(sheet or 0, header_row=None, skip_rows=top + 1, schema_sample_rows=None).to_polars()
    except fastexcel.FastExcelError as error:
        raise DomainError(f"Cannot read {path} as a workbook: {str(error).splitlines()[0]}.") from None
    return _named(body, cells.row(top))


def _read_json(text: str) -> pl.DataFrame:
    content = json.loads(text)
    if not isinstance(content, list) or not all(isinstance(row, dict) for row in content):
        raise DomainError('A JSON table must be a list of rows, as in [{"statistic": "F(2, 92) = 4.36"}].')
    return pl.from_dicts(content, infer_schema_length=None, strict=False)


def _header_position(rows: Iterable[Sequence[str | None]], column: str) -> int:
    """The first row with a cell that is `column`, or else the first that is not empty."""
    names = [{folded(cell or "") for cell in row} - {""} for row in rows]
    filled = [position for position, row in enumerate(names) if row]
    return next((position for position in filled if folded(column) in names[position]), filled[0] if filled else 0)


def _named(body: pl.DataFrame, header: Sequence[str | None]) -> pl.DataFrame:
    """`body` under `header`, without its empty rows and without columns that have neither name nor content."""
    columns: dict[str, pl.Series] = {}
    for position, (name, cells) in enumerate(zip(header, body, strict=True), start=1):
        if name or cells.null_count() < len(cells):
            # A repeated name gets its position, so that neither column is taken for the other.
            label = name if name and header.count(name) == 1 else f"{name or 'column'}_{position}"
            columns[unused_name(label, columns, "_")] = cells
    blank = pl.all().cast(pl.String).str.strip_chars().fill_null("") == ""
    return pl.DataFrame(columns).filter(~pl.all_horizontal(blank)) if columns else pl.DataFrame()
