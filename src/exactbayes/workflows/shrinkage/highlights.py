"""What a report shows of a shrunken table of any length."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from exactbayes.inputs.names import folded
from exactbayes.inputs.tables import Columns, Table
from exactbayes.numerics.arrays import Floats, Indices, quiet

RATES = (0.01, 0.05, 0.1)

_STRONGEST_ROWS = 1000


class Highlights(NamedTuple):
    statuses: Counter[str]
    discoveries: Indices
    """The rows with a q-value of at most each of `RATES`."""
    rows: Columns
    """The strongest, in order of strength."""

    @staticmethod
    def of(columns: Columns, statistics: Floats, table: Table | None, inputs: Sequence[str]) -> Highlights:
        """`inputs` are the columns of `table` that were read, which would be of no use as labels."""
        kept, status = _strongest(columns), columns["status"]
        labels = {} if table is None else table.labels(kept)
        # The space keeps a user's heading apart from ours.
        labels = {f"{name} ": cells for name, cells in labels.items() if folded(name) not in map(folded, inputs)}
        rows = {"row": kept + 1, **labels, "statistic": statistics[kept]}
        rows |= {name: values[kept] for name, values in columns.items() if name != "status"}
        rows["remark"] = np.array(["", *status.labels[1:]], dtype=object)[status.codes[kept]]
        discoveries = np.array([np.count_nonzero(columns["q_value"] <= rate) for rate in RATES])
        return Highlights(status.counts(), discoveries, rows)

    def followed_by(self, other: Highlights) -> Highlights:
        later = {**other.rows, "row": other.rows["row"] + self.statuses.total()}
        rows = {name: np.concatenate([self.rows[name], later[name]]) for name in later}
        kept = _strongest(rows)
        rows = {name: values[kept] for name, values in rows.items()}
        return Highlights(self.statuses + other.statuses, self.discoveries + other.discoveries, rows)


@quiet
def _strongest(columns: Columns) -> Indices:
    """By p_null, and where that has underflowed, by mean over sd. Rows without a result come last."""
    p_null = columns["p_null"]
    rows = np.arange(len(p_null))
    if len(rows) > _STRONGEST_ROWS:
        rows = rows[~(p_null > np.partition(p_null, _STRONGEST_ROWS)[_STRONGEST_ROWS])]
    return rows[np.lexsort([-np.abs(columns["mean"][rows]) / columns["sd"][rows], p_null[rows]])[:_STRONGEST_ROWS]]
