"""`exactbayes shrink`."""

from collections.abc import Iterator
from typing import Annotated, Any

from typer import Argument, Option

from exactbayes.cli.options import ByRow, Encoding, Level, Output, Printed, Sheet
from exactbayes.cli.running import file_parts, run

_TEST = "chi2, F, t or z.  [default: chi2 with --df, F with --df2 too, z or t with --se-column]"
_INFLATION = "How many times too large the null χ² are. 1 trusts the theoretical null."
_PRIOR = "A law for the noncentrality of real effects (its square, for t and z).  [default: learned]"


def command(
    source: Annotated[str, Argument(metavar="FILE", help="A table with one test in each row.")],
    column: Annotated[str, Option(metavar="NAME", help="The column of statistics or estimates.")] = "statistic",
    test: Annotated[str | None, Option(metavar="NAME", help=_TEST)] = None,
    df: Annotated[float | None, Option("--df", "--df1", metavar="DF", help="Of a χ², a t or an F's numerator.")] = None,
    df_column: ByRow = None,
    df2: Annotated[float | None, Option(metavar="DF", help="Of an F's denominator.")] = None,
    df2_column: ByRow = None,
    se_column: Annotated[
        str | None, Option(metavar="NAME", help="Standard errors, if --column holds estimates.")
    ] = None,
    inflation: Annotated[str, Option(metavar="auto|NUMBER", help=_INFLATION)] = "auto",
    prior: Annotated[str | None, Option(metavar="LAW", help=_PRIOR)] = None,
    level: Level = 0.95,
    printed: Printed = None,
    output: Output = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Shrunken effects and q-values for a table of many tests.

    \b
    exactbayes shrink scan.parquet --column chisq --df 1 -o shrunk.parquet
    exactbayes shrink genes.csv --column t --test t --df-column df -o report.html
    exactbayes shrink experiments.csv --column lift --se-column se --inflation 1
    """
    from exactbayes.workflows.shrink import Learner
    from exactbayes.workflows.shrinkage.scores import Reader

    def workflow() -> Iterator[Any]:
        reader = Reader(column, test, df, df_column, df2, df2_column, se_column=se_column)
        learner = Learner.of(reader, inflation, prior, level)
        saved_as = {"encoding": encoding, "sheet": sheet}
        learned = learner.from_parts(file_parts(source, column, {**saved_as, "only": reader.columns}, "Learning"))
        return map(learned.result, file_parts(source, column, saved_as, "Shrinking"))

    run(workflow, source, printed, output)
