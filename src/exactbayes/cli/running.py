"""Runs a workflow for a command, and sends its result where the user asked."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from exactbayes.cli.options import Format
from exactbayes.report.text import printable

if TYPE_CHECKING:
    from exactbayes.workflows.result import Result


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def run(workflow: Callable[[], Result], source: str, printed: Format | None, output: Path | None) -> None:
    """`source` is the argument that may name an input file."""
    from exactbayes.report import export, files
    from exactbayes.report.page import page_of

    if output:
        files.check_destination(output, source)
    with _announcing_compilation():
        result = workflow()
        if output:
            files.save(result, output, shlex.join(["exactbayes", *sys.argv[1:]]))
    if printed is Format.table or (printed is None and (output is None or result.single)):
        print(result)
    else:
        if printed:
            (export.write_csv if printed is Format.csv else export.write_json)(result, sys.stdout.buffer)
        for line in [*page_of(result).answer, *result.assumptions]:
            say(line)
    sys.stdout.flush()
    if output:
        say(f"Wrote {output}.")


@contextmanager
def _announcing_compilation() -> Iterator[None]:
    from numba.core import event

    class Notice(event.Listener):  # type: ignore[misc]
        given = False

        def on_start(self, _: object) -> None:
            if not self.given:
                self.given = True
                say("Compiling for this machine. This happens once; later runs start at once.")

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Notice()):
        yield
