"""What the commands for published statistics share."""

from collections.abc import Callable
from functools import partial
from typing import Any

from exactbayes.cli.running import by_parts, run
from exactbayes.errors import DomainError


def run_on_statistics(workflow: Callable[..., Any], arguments: dict[str, Any]) -> None:
    """Run `workflow` with a command's `arguments`, which have the names of its own."""
    from exactbayes.inputs.tables import is_path

    options = {
        name: value[0] if isinstance(value, list) and not value[1:] else value for name, value in arguments.items()
    }
    source, printed, output = (options.pop(name) for name in ("source", "printed", "output"))
    if isinstance(source, list) and any(map(is_path, source)):
        raise DomainError("Give one file, or typed statistics. To analyse several files, run the command on each.")
    work = partial(workflow, source, **options)
    run(work if options["pool"] else by_parts(work), arguments["source"][0], printed, output)
