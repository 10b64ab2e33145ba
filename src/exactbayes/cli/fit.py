"""`exactbayes fit`."""

from functools import partial
from typing import Annotated

from typer import Argument, Option

from exactbayes.cli.options import CensoredColumn, Encoding, EventColumn, Level, Output, Printed, Sheet
from exactbayes.cli.running import file_parts, run

_PRIOR = 'A law, as in "Beta(3, 5)", or one for each parameter: "{rate1: Gamma(2, 1), rate2: Gamma(3, 1)}".'
_COLUMN = "The table's column of data. Repeat it for the coordinates of a pair or vector."


def command(
    model: Annotated[str, Argument(metavar="MODEL", help="See `exactbayes list`.")],
    data: Annotated[list[str], Argument(metavar="DATA...", help="Numbers, a list in brackets, or a table file.")],
    prior: Annotated[str, Option(metavar="LAW", help=_PRIOR)],
    column: Annotated[list[str] | None, Option(metavar="NAME", help=_COLUMN)] = None,
    censored_column: CensoredColumn = None,
    event_column: EventColumn = None,
    pool: Annotated[bool, Option("--pool", help="Treat all observations as evidence on one parameter.")] = False,
    level: Level = 0.95,
    printed: Printed = None,
    output: Output = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """The posterior of any model's parameters under any prior.

    \b
    exactbayes fit "RSquared(n=27, predictors=2)" 0.25 --prior "Beta(3, 5)"
    exactbayes fit "NoncentralF(2, 92).per_observation(95)" 4.36 2.1 --pool --prior "Gamma(2, 20)"
    exactbayes fit "BivariateGamma(20, 20)" 25 14 --prior "McKay(2, 1, 1)"
    exactbayes fit "TypeII(lambda k, rate: Gamma(2 + k, rate), Poisson(3))" 4.2 --prior "Gamma(2, 1)"
    """
    from exactbayes.inputs.expressions import parse_model
    from exactbayes.inputs.tables import is_path
    from exactbayes.workflows.fit import fit_model, takes_a_sample

    workflow = partial(
        fit_model,
        model,
        prior_text=prior,
        columns=column or (),
        censored_column=censored_column,
        event_column=event_column,
        pool=pool,
        level=level,
        encoding=encoding,
        sheet=sheet,
    )
    if is_path(data[0]) and not (pool or censored_column or event_column or takes_a_sample(parse_model(model))):
        parts = file_parts(data[0], column[0] if column else "", workflow.keywords)
        run(lambda: (workflow([part, *data[1:]]) for part in parts), data[0], printed, output)
    else:
        run(partial(workflow, data), data[0], printed, output)
