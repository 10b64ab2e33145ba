"""Solves the rows of a table in batches, so that one row that fails costs only itself."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from exactbayes.errors import ConvergenceError, DomainError, require
from exactbayes.inputs.expressions import parse_prior
from exactbayes.inputs.status import OK, Status
from exactbayes.inputs.tables import Columns, Table
from exactbayes.numerics.arrays import Indices, Real, as_number

SUMMARY = ("mean", "sd", "median", "lower", "upper")

INEXACT = "it cannot be computed to nine digits; check the numbers and the prior for an extreme value"
_BATCH = 2**17


def solve_rows(solve: Callable[[Any], Mapping[str, Real]], rows: Indices, status: Status, columns: Columns) -> None:
    """Store `solve(batch)` in `columns` for `rows`. A batch that raises is halved until the rows at fault stand alone.

    A lone row is passed as a number, not an array, so that its error message names no index.
    """
    pending = [rows[start : start + _BATCH] for start in range(0, rows.size, _BATCH)]
    while pending:
        batch = pending.pop()
        try:
            solution = solve(batch if batch.size > 1 else batch[0])
        except (DomainError, ConvergenceError) as error:
            if batch.size > 1:
                pending += np.array_split(batch, 2)
            else:
                status.refuse(batch, INEXACT if isinstance(error, ConvergenceError) else str(error).rstrip("."))
        else:
            for name, values in solution.items():
                columns[name][batch] = values


def empty_columns(size: int, *names: str) -> dict[str, Any]:
    return {name: np.full(size, np.nan) for name in names}


def check_level(level: float) -> None:
    require(0 < as_number(level, "level") < 1, "The level must lie between 0 and 1; write 95% as 0.95", level=level)


def as_prior(prior: Any) -> Any:
    """A prior given as an expression or as an object, as an object."""
    return parse_prior(prior) if isinstance(prior, str) else prior


def require_any(status: Status, table: Table | None = None) -> None:
    """Raise unless some row has a result, or may have one in another part of the `table`."""
    if table is None or not table.partial:
        require_some(status.counts())


def require_some(statuses: Counter[str]) -> None:
    if not statuses[OK]:
        opening = "No result" if statuses.total() == 1 else "No row has a result. The commonest reason"
        raise DomainError(f"{opening}: {max(statuses, key=statuses.__getitem__, default='there are no rows')}.")
