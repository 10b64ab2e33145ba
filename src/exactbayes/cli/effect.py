"""`exactbayes effect`."""

from typing import Annotated

from typer import Option

from exactbayes.cli import options as o
from exactbayes.cli.studies import run_on_statistics

_SCALE = "The effect size shown: d, r, f, f2, partial_eta2, w, w2 or rho2.  [default: the usual one for the test]"


def command(
    source: o.Statistics,
    column: o.StatisticColumn = "statistic",
    n: o.Participants = None,
    n_column: o.ByRow = None,
    n1: o.FirstGroup = None,
    n1_column: o.ByRow = None,
    predictors: o.Predictors = None,
    predictors_column: o.ByRow = None,
    design: o.Design = None,
    prior: o.EffectPrior = None,
    scale: Annotated[str | None, Option(metavar="NAME", help=_SCALE)] = None,
    pool: o.Pool = False,
    level: o.Level = 0.95,
    printed: o.Printed = None,
    output: o.Output = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
) -> None:
    """Effect size and Bayes factor from a published t, F, r, z, χ² or R².

    \b
    exactbayes effect "F(2, 92) = 4.36"
    exactbayes effect "t(23) = 3.55" --design paired
    exactbayes effect "R² = .25" --n 27 --predictors 2
    exactbayes effect results.csv --column statistic -o effects.csv
    """
    arguments = dict(locals())
    from exactbayes.workflows.effect import estimate_effects

    run_on_statistics(estimate_effects, arguments)
