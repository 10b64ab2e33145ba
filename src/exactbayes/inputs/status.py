"""Which rows of a table can be used, and why the others cannot."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

OK = "ok"


class Status:
    """For each row, "ok" or the first reason found against it. Reasons are stored once and rows hold their codes."""

    def __init__(self, size: int) -> None:
        self.codes = np.zeros(size, dtype=np.int32)
        self._code_of = {OK: 0}

    def __len__(self) -> int:
        return len(self.codes)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[np.object_]:
        return self.texts()

    @property
    def ok(self) -> NDArray[np.bool_]:
        return self.codes == 0

    @property
    def labels(self) -> list[str]:
        """The text of each code."""
        return list(self._code_of)

    def refuse(self, rows: NDArray[Any], reason: str) -> None:
        """Give `reason` to those of `rows`, a mask or positions, that have none yet."""
        positions = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows
        positions = positions[self.codes[positions] == 0]
        if positions.size:
            self.codes[positions] = self._code_of.setdefault(reason, len(self._code_of))

    def adopt(self, other: "Status", where: NDArray[np.bool_] | bool = True) -> None:
        """Take over the reasons that `other` has for the rows in `where`."""
        for code, reason in enumerate(other.labels[1:], start=1):
            self.refuse((other.codes == code) & where, reason)

    def texts(self) -> NDArray[np.object_]:
        return np.array(self.labels, dtype=object)[self.codes]

    def counts(self) -> Counter[str]:
        """How many rows have each text."""
        return +Counter(dict(zip(self.labels, np.bincount(self.codes).tolist(), strict=False)))
