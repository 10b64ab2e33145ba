"""Runs a workflow for a command, and sends its result where the user asked."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from exactbayes.cli.options import Format
from exactbayes.report.text import printable

if TYPE_CHECKING:
    from exactbayes.inputs.tables import Table
    from exactbayes.workflows.result import Result


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def run(
    workflow: Callable[[], Result | Iterator[Result]], source: str, printed: Format | None, output: Path | None
) -> None:
    """`workflow` gives a result, or one for each part of a table. `source` is the argument that may name a file."""
    from exactbayes.report import files
    from exactbayes.report.page import page_of

    if output:
        files.check_destination(output, source)
    table_writer = output and files.TABLE_WRITERS.get(output.suffix.lower())
    with ExitStack() as stack:
        results, writers = workflow(), []
        if output and table_writer:
            writers.append(stack.enter_context(table_writer(stack.enter_context(files.replacing(output)))))
        if printed and printed is not Format.table:
            writers.append(stack.enter_context(files.TABLE_WRITERS[f".{printed}"](sys.stdout.buffer)))
        result = _write_parts(results if isinstance(results, Iterator) else iter([results]), writers)
        if output and not table_writer:
            files.save(result, output, shlex.join(["exactbayes", *sys.argv[1:]]))
    if printed is Format.table or (printed is None and (output is None or result.single)):
        print(result)
    else:
        for line in [*page_of(result).answer, *result.assumptions]:
            say(line)
    sys.stdout.flush()
    if output:
        say(f"Wrote {output}.")


def by_parts(workflow: partial[Any]) -> Callable[[], Result | Iterator[Result]]:
    """A workflow whose rows are separate problems, made to read a file one part at a time."""
    from exactbayes.inputs.tables import is_path

    (source,), options = workflow.args, workflow.keywords
    if not is_path(source):
        return workflow
    return lambda: (workflow.func(part, **options) for part in file_parts(source, options["column"], options))


def file_parts(source: str, column: str, options: Mapping[str, Any], label: str = "Solving") -> Iterator[Table]:
    """The parts of a file, read as `options` say, with a bar on stderr if there are several."""
    from exactbayes.inputs.tables import read_parts

    parts = read_parts(source, column, **{name: options.get(name) for name in ("encoding", "sheet", "only")})
    bar = None
    with ExitStack() as stack:
        for part in parts:
            if part.partial and bar is None:
                from rich.console import Console
                from rich.progress import Progress

                bar = stack.enter_context(Progress(console=Console(stderr=True), redirect_stdout=False))
                task = bar.add_task(label, total=1)
            yield part
            if bar is not None:
                bar.update(task, completed=part.share_read)


def _write_parts(results: Iterator[Result], writers: list[Callable[[Result], None]]) -> Result:
    """Write each result, and return what a report needs of them all."""
    from exactbayes.workflows.rows import require_some

    whole = None
    for result in results:
        for write in writers:
            write(result)
        whole = result if whole is None else whole.followed_by(result)
    assert whole is not None
    if whole.later_rows:
        require_some(whole.statuses())
    return whole
