"""`exactbayes replicate`."""

from typing import Annotated

from typer import Option

from exactbayes.cli import options as o
from exactbayes.cli.studies import run_on_statistics

_NEW_N = "Participants in the replication.  [default: as in the original]"
_DIRECTION = "Of the replication: same or opposite. With --pool, of each study against the first."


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
    new_n: Annotated[int | None, Option(metavar="COUNT", help=_NEW_N)] = None,
    new_n_column: o.ByRow = None,
    target: Annotated[float | None, Option(metavar="P", help="Find the fewest participants with this chance.")] = None,
    alpha: Annotated[float, Option(metavar="P", help="The level of the replication's test.")] = 0.05,
    observed: Annotated[str | None, Option(metavar="STATISTIC", help="The replication's result, to score.")] = None,
    observed_column: o.ByRow = None,
    direction: Annotated[list[str] | None, Option(metavar="WORD", help=_DIRECTION)] = None,
    direction_column: o.ByRow = None,
    prior: o.EffectPrior = None,
    selection: Annotated[float, Option(metavar="P", help="The level that a result needs to be published.")] = 0.05,
    preregistered: Annotated[bool | None, Option("--preregistered", help="It was published regardless.")] = None,
    preregistered_column: Annotated[str | None, Option(metavar="NAME", help="Yes or no for each row.")] = None,
    null_probability: Annotated[float, Option(metavar="P", help="Prior chance of no average effect.")] = 0.5,
    heterogeneity: Annotated[float, Option(metavar="SD", help="Of the true f between studies.")] = 0.08,
    pool: o.Pool = False,
    sensitivity: Annotated[bool, Option("--sensitivity", help="Also forecast under other assumptions.")] = False,
    level: Annotated[float, Option(metavar="P", help="Probability inside each interval.")] = 0.95,
    printed: o.Printed = None,
    output: o.Output = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
) -> None:
    """The chance that a published result replicates, and the sample that it needs.

    \b
    exactbayes replicate "t(23) = 3.55" --n 24 --new-n 60
    exactbayes replicate "F(2, 92) = 4.36" --n 95 --target 0.8 -o report.html
    exactbayes replicate "t(23) = 3.55" "t(31) = 2.40" --design paired --pool
    exactbayes replicate pairs.csv --column original --observed-column replication
    """
    arguments = dict(locals())
    from exactbayes.workflows.replication.forecast import forecast_replications

    run_on_statistics(forecast_replications, arguments)
