"""What the commands for published statistics share."""

from collections.abc import Callable
from functools import partial
from typing import Any

from exactbayes.cli.running import by_parts, run


def run_on_statistics(workflow: Callable[..., Any], arguments: dict[str, Any]) -> None:
    """Run `workflow` with a command's `arguments`, which have the names of its own."""
    options = {
        name: value[0] if isinstance(value, list) and not value[1:] else value for name, value in arguments.items()
    }
    source, printed, output = (options.pop(name) for name in ("source", "printed", "output"))
    work = partial(workflow, source, **options)
    run(work if options["pool"] else by_parts(work), arguments["source"][0], printed, output)
