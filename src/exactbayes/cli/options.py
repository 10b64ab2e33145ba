"""The options that every workflow's command has."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option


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
