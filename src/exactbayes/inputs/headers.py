"""Finds the header among the top rows of a sheet or a text file, and names the columns by it."""

from collections.abc import Iterable, Sequence

import polars as pl

from exactbayes.inputs.names import folded, unused_name

TITLE_LINES = 100


def header_position(rows: Iterable[Sequence[str | None]], column: str) -> int:
    """The first row with a cell that is `column`, or else the first that is not empty."""
    names = [{folded(cell or "") for cell in row} - {""} for row in rows]
    filled = [position for position, row in enumerate(names) if row]
    return next((position for position in filled if folded(column) in names[position]), filled[0] if filled else 0)


def under_header(body: pl.DataFrame, header: Sequence[str | None], *, is_whole: bool = True) -> pl.DataFrame:
    """`body` without its empty rows. If it `is_whole`, a column with neither name nor content goes too."""
    columns: dict[str, pl.Series] = {}
    for position, (name, cells) in enumerate(zip(header, body, strict=True), start=1):
        if name or not is_whole or cells.null_count() < len(cells):
            # A repeated name gets its position, so that neither column is taken for the other.
            label = name if name and header.count(name) == 1 else f"{name or 'column'}_{position}"
            columns[unused_name(label, columns, "_")] = cells
    filled = pl.all().cast(pl.String).str.contains(r"\S")
    return pl.DataFrame(columns).filter(pl.any_horizontal(filled)) if columns else pl.DataFrame()
