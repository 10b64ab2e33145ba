"""A result as plain text."""

import io
import shutil
import textwrap

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from exactbayes.report.page import Grid, page_of
from exactbayes.report.text import printable
from exactbayes.workflows.result import Result

MAX_ROWS = 200
_MAX_CELL = 120


def as_text(result: Result) -> str:
    page = page_of(result)
    blocks = [printable(page.title), "\n".join(map(_wrapped, page.answer))]
    if not result.single:
        blocks.append(table_text(page.grid(MAX_ROWS)))
    blocks.append("\n".join(["Assumed:", *(_wrapped(line, "- ") for line in result.assumptions)]))
    return "\n\n".join(block for block in blocks if block)


def table_text(grid: Grid) -> str:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading, is_numeric in zip(grid.header, grid.is_numeric, strict=True):
        table.add_column(Text(printable(heading)), justify="right" if is_numeric else "left", max_width=_MAX_CELL)
    for row in grid.rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    text = io.StringIO()
    # Wider than any table, since Rich would cut digits off to fit a narrow one.
    Console(file=text, width=10_000, color_system=None, force_jupyter=False).print(table)
    lines = [line.rstrip() for line in text.getvalue().splitlines()]
    if grid.omitted:
        lines.append(f"and {grid.omitted:,} more rows; write them all with -o FILE or --format csv")
    return "\n".join(lines)


def _wrapped(line: str, bullet: str = "") -> str:
    width = max(40, min(shutil.get_terminal_size((120, 0)).columns, 120))
    indent = " " * len(bullet)
    return textwrap.fill(
        printable(line), width, initial_indent=bullet, subsequent_indent=indent, break_on_hyphens=False
    )
