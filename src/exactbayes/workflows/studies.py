"""Published results with their sample sizes, from typed text or from a table."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactbayes.errors import DomainError, require
from exactbayes.inputs.statistics import Statistics, parse_statistics
from exactbayes.inputs.status import Status
from exactbayes.inputs.tables import Table
from exactbayes.numerics.arrays import Floats, Real, as_real, shape_of


class Study(NamedTuple):
    """The numbers of one result, or of a batch. For R², `df1` is the number of predictors."""

    value: Real
    df1: Real
    df2: Real
    n: Real


class Counts(NamedTuple):
    """A count for each row that was given beside the statistics, and the reasons for cells that hold none."""

    values: Floats
    status: Status


@dataclass(frozen=True)
class Studies:
    """Typed statistics, completed with the sample sizes and predictors that were given beside them."""

    texts: list[str]
    parsed: Statistics
    notes: NDArray[np.object_]
    """For each row, what its reader should know although it has a result."""

    def __getitem__(self, rows: Any) -> Study:
        return Study(*(getattr(self.parsed, name)[rows] for name in Study._fields))

    def note(self, rows: NDArray[Any], text: Any) -> None:
        earlier = self.notes[rows]
        self.notes[rows] = np.where(earlier == "", earlier, earlier + "; ") + text


def as_texts(source: Any) -> list[str]:
    """One typed statistic or several, as a list. A missing entry is an empty text."""
    if isinstance(source, str):
        return [source]
    if not isinstance(source, Iterable) or isinstance(source, bytes | dict):
        raise DomainError(
            f"Give a statistic as text, such as 'F(2, 92) = 4.36', a list or a table; got {source!r:.60}."
        )
    texts = [text if isinstance(text, str) else "" if text is None else str(text) for text in source]
    require(len(texts) > 0, "There are no statistics in the list")
    return texts


def read_counts(name: str, given: Any, column: str | None, table: Table | None, size: int) -> Counts:
    """The option `name` for each row: from `column`, or `given` for all, or NaN."""
    if column is not None:
        require(table is not None, f"--{name}-column names a column of a table; for a typed statistic use --{name}")
        require(given is None, f"Give --{name} or --{name}-column, not both")
        assert table is not None
        return Counts(*table.numbers(column, whole=True))
    values = np.nan if given is None else as_real(given, name)
    if given is not None:
        require(shape_of(values) in ((), (size,)), f"{name} must be one number, or one for each row")
        is_count = np.isfinite(values) & (values >= 1) & (values == np.floor(values))
        require(is_count, f"{name} must be a positive whole number", **{name: values})
    return Counts(np.broadcast_to(values, size), Status(size))


def read_studies(texts: list[str], n: Counts, predictors: Counts) -> Studies:
    parsed = parse_statistics(texts)
    studies = Studies(texts, parsed, np.full(len(texts), "", dtype=object))
    is_f, is_chi2, is_r2 = (parsed.test == test for test in ("F", "chi2", "R2"))

    from_df = is_f | (is_r2 & ~np.isnan(parsed.df2))
    parsed.n[from_df] = (parsed.df1 + parsed.df2 + 1)[from_df]
    _complete(studies, parsed.n, n, is_chi2 | is_r2, "N", "--n")
    _complete(studies, parsed.df1, predictors, is_r2, "number of predictors", "--predictors")
    parsed.df2[is_r2] = (parsed.n - parsed.df1 - 1)[is_r2]
    parsed.status.refuse(is_r2 & (parsed.df2 <= 0), "R² needs N greater than the number of predictors plus 1")
    return studies


def _complete(
    studies: Studies, typed: Floats, given: Counts, needed: NDArray[np.bool_], name: str, option: str
) -> None:
    """Fill the gaps in `typed` where it is `needed`. What the statistic itself says comes first."""
    status = studies.parsed.status
    missing = needed & np.isnan(typed)
    studies.note(needed & (np.abs(typed - given.values) > 0), f"used the statistic's own {name}, not the one beside it")
    typed[missing] = given.values[missing]
    status.adopt(given.status, missing)
    status.refuse(needed & np.isnan(typed), f"the {name} is missing; give it with {option} or {option}-column")
