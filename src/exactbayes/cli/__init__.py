"""Arguments in, text out. A command imports its workflow when it runs, so that `--help` is quick."""

import gc
import io
import sys

import typer

from exactbayes.cli import catalogue, effect, fit, replicate, shrink, tail
from exactbayes.cli.running import say
from exactbayes.errors import ConvergenceError, DomainError

app = typer.Typer(
    help="Exact Bayesian posteriors and predictions, without MCMC.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command("effect")(effect.command)
app.command("tail")(tail.command)
app.command("shrink")(shrink.command)
app.command("replicate")(replicate.command)
# Without this setting, a negative number would be taken for an option.
app.command("fit", context_settings={"ignore_unknown_options": True})(fit.command)
app.command("list")(catalogue.command)


def _in_words(error: Exception) -> str:
    match error:
        case ConvergenceError():
            return f"The result cannot be computed to nine digits; check the input for an extreme value. ({error})"
        case MemoryError():
            return "There is not enough memory; split the job into parts."
        case OSError(strerror=str() as reason):
            return f"{reason}: {error.filename}." if error.filename else f"{reason}."
    return str(error)


def main() -> None:
    # Imports make half a million lasting objects, and at the default rate a tenth of a short run goes on scanning them.
    gc.set_threshold(100_000)
    sys.stdout = sys.stdout or io.TextIOWrapper(io.BytesIO())  # It is None if the shell closed it.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # A console may have no χ.
    try:
        app(prog_name="exactbayes")
    except (DomainError, ConvergenceError, OSError, MemoryError) as error:
        say(f"Error: {_in_words(error)}")
        sys.exit(1)
    finally:
        gc.freeze()  # Likewise at exit.
