"""CSV and its relatives, a block of lines at a time. Cells stay text, so an identifier such as 007 is not changed."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import TextIO

import polars as pl

from exactbayes.errors import DomainError
from exactbayes.inputs.headers import TITLE_LINES, header_position, under_header
from exactbayes.inputs.names import folded

BLOCK_CHARACTERS = 2**23

_LINES_IN_A_CELL = 10_000


def read_delimited(stream: TextIO, column: str) -> Iterator[pl.DataFrame]:
    """The table in parts. Its header is the first row that names `column`, so a title may stand above it."""
    lines = list(islice(stream, TITLE_LINES))
    if not "".join(lines).strip():
        raise DomainError("The file is empty.")
    top = header_position(([line, *re.split('[,;\t|"]', line)] for line in lines), column)
    rest = iter(lines[top + 1 :])
    header = _with_quotes_closed(lines[top], rest)
    separator, line_number = _separator(header, column), top + header.count("\n")
    block = _next_block("".join(rest), stream)
    following = _next_block("", stream)
    is_whole = not following
    while block:
        grid = _grid(header, block, separator, line_number)
        yield under_header(grid.slice(1), grid.row(0), is_whole=is_whole)
        line_number += block.count("\n")
        block, following = following, _next_block("", stream)


def _next_block(start: str, stream: TextIO) -> str:
    return _with_quotes_closed(start + stream.read(BLOCK_CHARACTERS) + stream.readline(), stream)


def _with_quotes_closed(text: str, lines: Iterator[str]) -> str:
    """`text` with as many more of `lines` as finish a quoted cell that it ends in."""
    more = []
    if text.count('"') % 2:
        for line in islice(lines, _LINES_IN_A_CELL):
            more.append(line)
            if line.count('"') % 2:
                break
    return text + "".join(more)


def _separator(header: str, column: str) -> str:
    """The header decides, since the rows below are full of commas that separate nothing."""
    try:
        return csv.Sniffer().sniff(header, delimiters=",;\t|").delimiter
    except csv.Error:
        # Spaces separate only if the column's name is one word among others. Otherwise there is a single column.
        words = [folded(word) for word in header.replace('"', "").split()]
        return " " if len(words) > 1 and folded(column) in words else "\t"


def _grid(header: str, block: str, separator: str, lines_before: int) -> pl.DataFrame:
    text = header + block
    try:
        if separator == " ":
            text = re.sub(r"(?m)^ +| +$|(?<= ) +", "", text)
        elif f'{separator} "' in text:
            text = _without_padding(text, separator)
        return pl.read_csv(text.encode(), has_header=False, separator=separator, infer_schema=False)
    except (pl.exceptions.PolarsError, csv.Error):
        raise DomainError(_malformed_line(text, separator, lines_before - header.count("\n"))) from None


def _without_padding(text: str, separator: str) -> str:
    """Polars takes a quote after a space for text, and would split `1, "F(2, 92) = 4.36"` in three."""
    rewritten = io.StringIO()
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    csv.writer(rewritten, delimiter=separator, lineterminator="\n").writerows(rows)
    return rewritten.getvalue()


def _malformed_line(text: str, separator: str, lines_before: int) -> str:
    rows = csv.reader(io.StringIO(text), delimiter=separator)
    with suppress(csv.Error):  # An open quote makes a cell longer than the reader allows.
        width = len(next(rows))
        for row in rows:
            if len(row) > width:
                return (
                    f"Line {lines_before + rows.line_num} has {len(row)} cells, but the header has {width}. "
                    f"Check the name of the column, and put quotes around a cell that holds {separator!r}."
                )
    return "A quotation mark in the file is not closed. Put the whole cell in quotes, and double any quote inside it."
