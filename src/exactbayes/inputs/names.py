"""Names of files and columns, as people type them."""

import re
import unicodedata
from collections.abc import Container, Sequence

from exactbayes.errors import DomainError

EXCEL_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".parquet", ".json", *EXCEL_SUFFIXES)


def folded(name: str) -> str:
    """`name` without what people vary freely: letter case, and spaces, hyphens or underscores between words."""
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", name).casefold())


def find_column(wanted: str, names: Sequence[str]) -> str:
    """The one of `names` that `wanted` means."""
    if wanted in names:
        return wanted
    matches = [name for name in names if folded(str(name)) == folded(str(wanted))]
    if len(matches) == 1:
        return matches[0]
    listed = ", ".join(repr(name) for name in (matches or names)[:30])
    if matches:
        raise DomainError(f"The column {wanted!r} could be any of {listed}. Spell it exactly.")
    raise DomainError(f"There is no column {wanted!r}. Choose one of {listed}.")


def unused_name(name: str, taken: Container[str], suffix: str) -> str:
    while name in taken:
        name += suffix
    return name
