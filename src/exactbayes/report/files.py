"""Output files. Each appears whole or not at all, and never in place of an input."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from exactbayes.errors import DomainError
from exactbayes.report import export
from exactbayes.report.page import page_of
from exactbayes.workflows.result import Result

TABLE_WRITERS: dict[str, Callable[[IO[bytes]], AbstractContextManager[export.Write]]] = {
    ".csv": export.csv_writer,
    ".tsv": partial(export.csv_writer, separator="\t"),
    ".json": export.json_writer,
    ".parquet": export.parquet_writer,
}
SUFFIXES = (*TABLE_WRITERS, ".png", ".svg", ".html")


def check_destination(path: Path, *sources: str) -> None:
    """Refuse a `path` that `save` could not or must not write, before any work is done."""
    if path.suffix.lower() not in SUFFIXES:
        raise DomainError(f"The name of the output file must end in one of {', '.join(SUFFIXES)}; got {path}.")
    if not path.parent.is_dir():
        raise DomainError(f"There is no folder {path.parent} to write {path.name} in.")
    if path.exists() and not path.is_file():
        raise DomainError(f"{path} is not an ordinary file. Choose another name.")
    if path.exists() and any(os.path.exists(source) and path.samefile(source) for source in sources):  # noqa: PTH110
        raise DomainError(f"Writing {path} would replace the input. Choose another name.")


def save(result: Result, path: Path, command: str) -> None:
    """Write the table, the plots or the page that the suffix of `path` asks for."""
    suffix = path.suffix.lower()
    with replacing(path) as file:
        if suffix in TABLE_WRITERS:
            with TABLE_WRITERS[suffix](file) as write:
                write(result)
        elif suffix == ".html":
            from exactbayes.report.html import as_page

            file.write(as_page(result, command).encode(errors="replace"))
        else:
            from exactbayes.report.plots import render

            file.write(render(page_of(result).plots, suffix[1:]))


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only if the block finishes."""
    path = path.resolve()
    # A folder of its own, because a named temporary file would be readable by its owner alone.
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".exactbayes-") as folder:
        draft = Path(folder, path.name)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
