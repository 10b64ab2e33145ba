"""Published results with their sample sizes and designs, from typed text or from a table."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactbayes.errors import DomainError, require
from exactbayes.inputs.statistics import LARGEST, Statistics, parse_statistics
from exactbayes.inputs.status import Status
from exactbayes.inputs.tables import Table
from exactbayes.numerics.arrays import Flags, Floats, Real, as_real, shape_of

DESIGNS = ("anova", "regression", "one-sample", "paired", "two-groups", "unequal-groups")
_MOST_REMARKS = 10


class Study(NamedTuple):
    """The numbers of one result, or of a batch. For R², `df1` is the number of predictors."""

    value: Real
    df1: Real
    df2: Real
    n: Real
    f_per_d: Real
    """Of a t: 1 for one sample or pairs, and √(n₁ n₂) / N for two groups."""


class Counts(NamedTuple):
    """A count for each row that was given beside the statistics, and the reasons for cells that hold none."""

    values: Floats
    status: Status


@dataclass(frozen=True)
class Studies:
    """Typed statistics, completed with what was given beside them. `parsed.n` is the N that a model uses."""

    texts: list[str]
    parsed: Statistics
    participants: Floats
    """As typed or given, or NaN. With repeated measures they are far fewer than N."""
    designs: NDArray[np.object_]
    f_per_d: Floats
    notes: NDArray[np.object_]
    """For each row, what its reader should know although it has a result."""

    def __getitem__(self, rows: Any) -> Study:
        parsed = self.parsed
        design = (parsed.df1, parsed.df2, parsed.n, self.f_per_d)
        return Study(parsed.value[rows], *(shared(column[rows]) for column in design))

    def note(self, rows: NDArray[Any], text: Any) -> None:
        earlier = self.notes[rows]
        self.notes[rows] = np.where(earlier == "", earlier, earlier + "; ") + text

    def title(self) -> str:
        return self.texts[0].strip() if len(self.texts) == 1 else f"{self.parsed.status.ok.sum():,} studies combined"

    def remarks(self) -> str:
        """The notes and refusals of all rows, for a result that combines them."""
        status = self.parsed.status
        texts = np.where(status.ok, self.notes, "left out, since " + status.texts())
        (rows,) = np.nonzero(texts != "")
        listed = [f"study {row + 1}: {texts[row]}" for row in rows[:_MOST_REMARKS]]
        return "; ".join(listed + [f"and {rows.size - _MOST_REMARKS:,} more"] * (rows.size > _MOST_REMARKS))


def shared(values: Real) -> Real:
    """One number if all `values` are the same, since what depends on them is then computed once."""
    if np.size(values) and ((values == values.flat[0]).all() or np.isnan(values).all()):
        return values.flat[0]
    return values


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


def statistics_in(source: Any, table: Table | None, column: str, pool: bool) -> list[str]:
    if table is None:
        return as_texts(source)
    require(not (pool and table.partial), "Pooling needs the whole table at once; compute the frame first")
    return table.texts(column)


def check_choice(option: str, choice: str | None, allowed: Iterable[str]) -> None:
    names = list(dict.fromkeys(allowed))
    if choice is not None and choice not in names:
        raise DomainError(f"The {option} cannot be {choice!r} here. Choose one of {', '.join(names)}.")


def table_with(name: str, given: Any, table: Table | None) -> Table:
    """The table from which the option `name` is to be read by row."""
    require(table is not None, f"--{name}-column names a column of a table; for a typed statistic use --{name}")
    require(given is None, f"Give --{name} or --{name}-column, not both")
    assert table is not None
    return table


def read_counts(name: str, given: Any, column: str | None, table: Table | None, size: int) -> Counts:
    """The option `name` for each row: from `column`, or `given` for all, or NaN."""
    if column is not None:
        cells, status = table_with(name, given, table).numbers(column, whole=True)
        status.refuse(cells > LARGEST, f"{column} is too large; the limit is {LARGEST:g}")
        return Counts(np.where(status.ok, cells, np.nan), status)
    values = np.nan if given is None else as_real(given, name)
    if given is not None:
        require(shape_of(values) in ((), (size,)), f"{name} must be one number, or one for each row")
        is_count = (values >= 1) & (values <= LARGEST) & (values == np.floor(values))
        require(is_count, f"{name} must be a positive whole number up to {LARGEST:g}", **{name: values})
    return Counts(np.broadcast_to(values, size), Status(size))


def read_studies(
    texts: list[str], n: Counts, predictors: Counts, n1: Counts, design: str | None, size_option: str = "--n"
) -> Studies:
    """`design` applies to the tests that can have it. `n1` is the size of a t's first group."""
    design = re.sub("[ _]", "-", design.lower()) if isinstance(design, str) else design
    check_choice("design", design, DESIGNS)
    parsed, size = parse_statistics(texts), len(texts)
    participants = np.where(np.isnan(parsed.n), n.values, parsed.n)
    studies = Studies(
        texts, parsed, participants, np.full(size, "", dtype=object), np.ones(size), np.full(size, "", dtype=object)
    )
    is_f, is_chi2, is_r2, is_r, is_z = (parsed.test == test for test in ("F", "chi2", "R2", "r", "z"))
    studies.designs[is_f] = "regression" if design == "regression" else "anova"
    for rows, name in ((is_chi2, "counts"), (is_r2, "regression"), (is_r, "correlation"), (is_z, "large-sample")):
        studies.designs[rows] = name

    from_df = (is_f | is_r2 | is_r) & ~np.isnan(parsed.df2)
    numerator = np.where(is_r, 1.0, parsed.df1)
    parsed.n[from_df] = (numerator + parsed.df2 + 1)[from_df]
    _complete(studies, parsed.n, n, is_chi2 | is_r2 | is_r | is_z, "N", size_option)
    _complete(studies, parsed.df1, predictors, is_r2, "number of predictors", "--predictors")
    parsed.df2[is_r2], parsed.df2[is_r] = (parsed.n - parsed.df1 - 1)[is_r2], parsed.n[is_r] - 2
    parsed.status.refuse(is_r2 & (parsed.df2 <= 0), "R² needs N greater than the number of predictors plus 1")
    parsed.status.refuse(is_r & (parsed.df2 <= 0), "r needs N greater than 2")
    _design_t(studies, n1, None if design == "anova" else design)
    return studies


def _design_t(studies: Studies, n1: Counts, design: str | None) -> None:
    parsed, designs, participants = studies.parsed, studies.designs, studies.participants
    is_t, status = parsed.test == "t", parsed.status
    has_n1 = ~np.isnan(n1.values)
    designs[is_t] = design or "two-groups"
    if design is None:
        designs[is_t & (participants == parsed.df2 + 1)] = "one-sample"
    if design in (None, "two-groups"):
        designs[is_t & has_n1] = "unequal-groups"
    single = (designs == "one-sample") | (designs == "paired")
    parsed.n[is_t] = (parsed.df2 + np.where(single, 1, 2))[is_t]
    studies.f_per_d[is_t & ~single] = 0.5

    unequal = designs == "unequal-groups"
    misfit = is_t & ~unequal & (np.abs(participants - parsed.n) >= 1)
    studies.note(misfit, "the number of participants does not fit the df of this design, so N comes from the df")
    status.adopt(n1.status, unequal)
    status.refuse(unequal & ~has_n1, "the size of the first group is missing; give it with --n1 or --n1-column")
    # Welch's df understate N, so the participants come first here.
    parsed.n[unequal] = np.where(np.isnan(participants), parsed.n, participants)[unequal]
    status.refuse(unequal & (n1.values >= parsed.n), "the first group leaves nobody for the second; check --n1 and --n")
    unequal &= status.ok
    first, total = n1.values[unequal], parsed.n[unequal]
    studies.f_per_d[unequal] = np.sqrt(first * (total - first)) / total


def _complete(studies: Studies, typed: Floats, given: Counts, needed: Flags, name: str, option: str) -> None:
    """Fill the gaps in `typed` where it is `needed`. What the statistic itself says comes first."""
    status = studies.parsed.status
    missing = needed & np.isnan(typed)
    studies.note(needed & (np.abs(typed - given.values) > 0), f"used the statistic's own {name}, not the one beside it")
    typed[missing] = given.values[missing]
    status.adopt(given.status, missing)
    status.refuse(needed & np.isnan(typed), f"the {name} is missing; give it with {option} or {option}-column")
