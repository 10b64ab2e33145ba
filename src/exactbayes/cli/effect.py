"""`exactbayes effect`."""

from functools import partial
from typing import Annotated

from typer import Argument, Option

from exactbayes.cli.options import Encoding, Level, Output, Printed, Sheet
from exactbayes.cli.running import by_parts, run

_PRIOR = 'A law for f² (F), w² (χ²) or ρ² (R²), whatever the --scale, as in "Gamma(2, 20)".  [default: JZS]'
_SCALE = (
    "The effect size shown: partial_eta2, f or f2 for F; w or w2 for χ²; rho2, f or f2 for R².  [default: the first]"
)


def command(
    source: Annotated[str, Argument(metavar="STATISTIC|FILE", help='As in "F(2, 92) = 4.36", or a table of them.')],
    column: Annotated[str, Option(metavar="NAME", help="The table's column of statistics.")] = "statistic",
    n: Annotated[int | None, Option(metavar="COUNT", help="Participants, for a χ² or R² that states no N.")] = None,
    n_column: Annotated[str | None, Option(metavar="NAME", help="The same for each row.")] = None,
    predictors: Annotated[int | None, Option(metavar="COUNT", help="For an R² that does not state them.")] = None,
    predictors_column: Annotated[str | None, Option(metavar="NAME", help="The same for each row.")] = None,
    prior: Annotated[str | None, Option(metavar="LAW", help=_PRIOR)] = None,
    scale: Annotated[str | None, Option(metavar="NAME", help=_SCALE)] = None,
    design: Annotated[
        str | None, Option(metavar="NAME", help="Of an F: anova or regression.  [default: anova]")
    ] = None,
    level: Level = 0.95,
    printed: Printed = None,
    output: Output = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Effect size and Bayes factor from a published F, χ² or R².

    \b
    exactbayes effect "F(2, 92) = 4.36"
    exactbayes effect "χ²(1, N = 120) = 4.80"
    exactbayes effect "R² = .25" --n 27 --predictors 2
    exactbayes effect results.csv --column statistic -o effects.csv
    """
    from exactbayes.workflows.effect import estimate_effects

    workflow = partial(
        estimate_effects,
        source,
        column=column,
        n=n,
        n_column=n_column,
        predictors=predictors,
        predictors_column=predictors_column,
        prior=prior,
        scale=scale,
        design=design,
        level=level,
        encoding=encoding,
        sheet=sheet,
    )
    run(by_parts(workflow), source, printed, output)
