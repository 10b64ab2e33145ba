"""`exactbayes tail`."""

from functools import partial
from typing import Annotated

from typer import Argument, Option

from exactbayes.cli.options import CensoredColumn, Encoding, EventColumn, Level, Output, Printed, Sheet
from exactbayes.cli.running import run

_THRESHOLD = "Fit the values at or above this. Repeat it for several.  [default: a sweep over many]"
_LAYER = 'An excess-of-loss layer in the units of the data, as in "200 xs 50" or "unlimited xs 50".'
_PRIOR = 'A law for the index, as in "Gamma(4, 2)". Repeat it to compare priors.  [default: HalfCauchy(1)]'
_QUANTILE = "Of the next value above the threshold. Repeat it for several.  [default: 0.9, 0.99, 0.999]"
_PERIOD = "In years, or without --years in values. Repeat it for several.  [default: 10, 100, 200 years]"


def command(
    source: Annotated[str, Argument(metavar="FILE", help="A table with a row for each value.")],
    column: Annotated[str | None, Option(metavar="NAME", help="The column of values.")] = None,
    threshold: Annotated[list[float] | None, Option(metavar="X", help=_THRESHOLD)] = None,
    years: Annotated[float | None, Option(metavar="T", help="The time that the data cover.")] = None,
    layer: Annotated[str | None, Option(metavar="TEXT", help=_LAYER)] = None,
    prior: Annotated[list[str] | None, Option(metavar="LAW", help=_PRIOR)] = None,
    by: Annotated[str | None, Option(metavar="NAME", help="Fit each group in this column on its own.")] = None,
    censored_column: CensoredColumn = None,
    event_column: EventColumn = None,
    exceed: Annotated[
        list[float] | None, Option(metavar="X", help="Add the chance that the next value is above this.")
    ] = None,
    quantile: Annotated[list[float] | None, Option(metavar="P", help=_QUANTILE)] = None,
    return_period: Annotated[list[float] | None, Option(metavar="T", help=_PERIOD)] = None,
    level: Level = 0.95,
    printed: Printed = None,
    output: Output = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Pareto tail index, return levels and layer costs from large values.

    \b
    exactbayes tail claims.csv --column total
    exactbayes tail claims.csv --column total --threshold 10 --years 11 --layer "200 xs 50" -o report.html
    exactbayes tail claims.csv --column total --threshold 10 --prior "Gamma(4, 2)" --prior "Uniform(1, 3)"
    """
    from exactbayes.workflows.tail import tail

    workflow = partial(
        tail,
        source,
        column=column,
        threshold=threshold,
        years=years,
        layer=layer,
        prior=prior,
        by=by,
        censored_column=censored_column,
        event_column=event_column,
        exceed=exceed,
        quantile=quantile,
        return_period=return_period,
        level=level,
        encoding=encoding,
        sheet=sheet,
    )
    run(workflow, source, printed, output)
