"""The options that every workflow's command has."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


Level = Annotated[float, Option(metavar="P", help="Probability inside the credible interval.")]
Printed = Annotated[Format | None, Option("--format", help="How to print the result.  [default: table]")]
Output = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Write a .csv, .tsv, .json, .parquet, .png, .svg or .html file."),
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="Of a text file that is not UTF-8, UTF-16 or Windows-1252.")
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="Of a workbook.  [default: the first]")]

# The options that describe published statistics.
Statistics = Annotated[
    list[str], Argument(metavar="STATISTIC...|FILE", help='As in "t(23) = 3.55" or "F(2, 92) = 4.36", or a table.')
]
StatisticColumn = Annotated[str, Option(metavar="NAME", help="The table's column of statistics.")]
ByRow = Annotated[str | None, Option(metavar="NAME", help="The same for each row.")]
Participants = Annotated[
    list[int] | None, Option(metavar="COUNT", help="Participants. Repeat it for several statistics.")
]
FirstGroup = Annotated[list[int] | None, Option(metavar="COUNT", help="In the first of a t's two unequal groups.")]
Predictors = Annotated[list[int] | None, Option(metavar="COUNT", help="For an R² that does not state them.")]
Design = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="Of a t: one-sample, paired, two-groups, unequal-groups or regression. Of an F: anova or regression.  "
        "[default: one-sample if n = df + 1, else two-groups; anova]",
    ),
]
EffectPrior = Annotated[
    str | None,
    Option(metavar="LAW", help='Of d (t), f² (F), ρ (r), f (z), w² (χ²) or ρ² (R²), as in "Normal(0, 0.5)".'),
]
Pool = Annotated[bool, Option("--pool", help="Combine the statistics as studies of one effect.")]
CensoredColumn = Annotated[str | None, Option(metavar="NAME", help="1 where a value is only a lower bound.")]
EventColumn = Annotated[str | None, Option(metavar="NAME", help="Its opposite: 1 where a value is exact.")]
