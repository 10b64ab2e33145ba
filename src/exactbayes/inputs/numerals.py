"""The two ways in which people write numbers: 1,234.5 and 1.234,5.

The patterns mean the same to Python's `re` and to Polars, so typed statistics and table cells share them.
"""

from typing import NamedTuple


class Notation(NamedTuple):
    """A decimal mark, and the mark that groups thousands beside it. Spaces and apostrophes group in either."""

    decimal: str
    grouping: str

    @property
    def grouping_marks(self) -> str:
        return f"[{self.grouping} ']"

    @property
    def pattern(self) -> str:
        whole = f"(?:[1-9][0-9]{{0,2}}(?:{self.grouping_marks}[0-9]{{3}})+|[0-9]+)"
        fraction = f"[{self.decimal}][0-9]+"
        return f"[+-]? ?(?:{whole}(?:{fraction})?|{fraction})(?:[eE][+-]?[0-9]+)?"


POINT = Notation(".", ",")
COMMA = Notation(",", ".")

MINUS_SIGNS = "−‐‑‒–—"
