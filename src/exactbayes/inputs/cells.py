"""A column of cells to numbers, with a reason for each cell that is not one."""

import numpy as np
import polars as pl

from exactbayes.inputs.numerals import COMMA, MINUS_SIGNS, POINT, Notation
from exactbayes.inputs.status import Status
from exactbayes.numerics.arrays import Floats

_GROUPED_BY_POINT = r"^[1-9]\d{0,2}\.\d{3}$"


def to_numbers(cells: pl.Series, *, whole: bool = False) -> tuple[Floats, Status]:
    """The finite numbers in `cells`, and NaN elsewhere. With `whole` they are counts, so "1,250" has one reading."""
    status = Status(len(cells))
    if cells.dtype == pl.String:
        cells = cells.str.strip_chars().replace("", None)
    status.refuse(cells.is_null().to_numpy(), f"{cells.name} is empty")
    two_ways = f"{cells.name} can be read in two ways; write it as 1250 or as 1.25"
    numbers = cells.cast(pl.Float64, strict=False)
    if cells.dtype == pl.String and numbers.null_count() > cells.null_count():
        numbers, undecided = _read_notations(cells, numbers, whole)
        status.refuse(undecided.to_numpy(), two_ways)
    if cells.dtype == pl.String and (whole or _points_may_group(cells, numbers)):
        status.refuse(cells.str.contains(_GROUPED_BY_POINT).fill_null(False).to_numpy(), two_ways)
    values = numbers.to_numpy()
    status.refuse(~np.isfinite(values), f"{cells.name} is not a number")
    if whole:
        status.refuse((values != np.floor(values)) | (values < 1), f"{cells.name} is not a positive whole number")
    return np.where(status.ok, values, np.nan), status


def _points_may_group(cells: pl.Series, numbers: pl.Series) -> bool:
    """Whether the column runs like 263, 940, 1.530: whole hundreds, and a point only ever before three digits."""
    if not ((numbers >= 100) & (numbers == numbers.floor())).any():  # Far quicker than the patterns.
        return False
    return cells.str.contains(r"^\d{3}$").any() and cells.str.contains(rf"^\d{{1,3}}$|{_GROUPED_BY_POINT}|^\D*$").all()


def _read_notations(cells: pl.Series, plain: pl.Series, whole: bool) -> tuple[pl.Series, pl.Series]:
    """Read separators and decimal commas. A cell such as "1,250" follows the cells that have only one reading."""
    cells = cells.str.normalize("NFKC").str.replace_all(f"[{MINUS_SIGNS}]", "-")
    by_point, by_comma = _read(cells, POINT).fill_null(plain), _read(cells, COMMA)
    shows_point = (by_point.is_not_null() & by_comma.is_null()).any()
    shows_comma = (by_comma.is_not_null() & by_point.is_null()).any()
    two_ways = by_point.ne(by_comma).fill_null(False)
    with_comma = cells.str.contains(",", literal=True).fill_null(False)
    if shows_comma and not shows_point:
        # "1.250" stays undecided, or one stray comma would multiply a column of three decimals by a thousand.
        return by_comma.fill_null(by_point), two_ways & ~with_comma
    if shows_comma:
        return by_point.fill_null(by_comma), two_ways & with_comma
    return by_point, two_ways & with_comma & (not (shows_point or whole))


def _read(cells: pl.Series, notation: Notation) -> pl.Series:
    written = cells.str.extract(f"^({notation.pattern})$")
    plain = written.str.replace_all(notation.grouping_marks, "").str.replace(",", ".", literal=True)
    return plain.cast(pl.Float64, strict=False)
