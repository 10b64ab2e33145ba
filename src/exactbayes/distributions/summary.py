"""The five numbers that describe a law."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from exactbayes.numerics.arrays import Real

_COLUMNS = ("mean", "sd", "median", "lower", "upper")
_ROWS_AT_EACH_END = 5


@dataclass(frozen=True, repr=False)
class Summary:
    """Each is a float, or an array for a batch. `lower` and `upper` leave equal tails around `level`."""

    mean: Real
    sd: Real
    median: Real
    lower: Real
    upper: Real
    level: float
    labels: tuple[str, ...] = ()
    """The names along the last axis, when that runs over the coordinates of a joint law."""

    def as_dict(self) -> dict[str, Real]:
        return {name: getattr(self, name) for name in _COLUMNS}

    def _rows(self) -> Iterator[list[str]]:
        tail = 50 * (1 - self.level)
        yield ["", "mean", "sd", "median", f"{tail:.6g}%", f"{100 - tail:.6g}%"]
        columns = [np.asarray(column) for column in self.as_dict().values()]
        size, end = columns[0].size, _ROWS_AT_EACH_END
        for row in range(size) if size <= 2 * end + 1 else [*range(end), -1, *range(size - end, size)]:
            if row < 0:
                yield ["…"] * 6
                continue
            index = [str(i) for i in np.unravel_index(row, columns[0].shape)]
            if self.labels:
                index[-1] = self.labels[int(index[-1])]
            yield [",".join(index), *(f"{column.flat[row]:.6g}" for column in columns)]

    def _repr_html_(self) -> str:
        from exactbayes.report.notebook import summary_fragment

        return summary_fragment(self)

    def __repr__(self) -> str:
        rows = list(self._rows())
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        return "\n".join("  ".join(c.rjust(w) for c, w in zip(row, widths, strict=True) if w) for row in rows)
