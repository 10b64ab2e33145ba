"""A column of test statistics, with what is needed to read it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from exactbayes.errors import DomainError, require
from exactbayes.inputs.status import Status
from exactbayes.inputs.tables import Table
from exactbayes.numerics.arrays import Floats, Real, as_real, quiet, shape_of
from exactbayes.workflows.shrinkage.designs import Design

LARGEST_ROOT = 1e7

_LEAST_DF, _MOST_DF = 0.1, 1e6
_NEEDS = {"chi2": ("df",), "F": ("df", "df2"), "t": ("df",), "z": ()}


class Scores(NamedTuple):
    status: Status
    statistics: Floats
    """Of every row. The rest are of the usable rows alone."""
    design: Design
    roots: Floats
    units: Real
    """What a noncentrality is multiplied by: the sign of a t or z, times any standard error."""


@dataclass(frozen=True)
class Reader:
    """Each of `df`, `df2` and `se` is a number, an array, or None beside the name of its column."""

    column: str = "statistic"
    test: str | None = None
    df: Any = None
    df_column: str | None = None
    df2: Any = None
    df2_column: str | None = None
    se: Any = None
    se_column: str | None = None

    def __post_init__(self) -> None:
        for name in ("df", "df2", "se"):
            require(any(each is None for each in self._sources(name)), f"Give --{name} or --{name}-column, not both")
        for name in ("df", "df2"):
            if name in _NEEDS[self.kind] and not self.has(name):
                raise DomainError(f"{self.kind} statistics need --{name} or --{name}-column.")
            if name not in _NEEDS[self.kind] and self.has(name):
                raise DomainError(f"{self.kind} statistics take no --{name}. Leave it out, or change --test.")
        require(self.is_signed or not self.has("se"), "Estimates with standard errors need --test t or z")

    def _sources(self, name: str) -> tuple[Any, str | None]:
        return getattr(self, name), getattr(self, f"{name}_column")

    def has(self, name: str) -> bool:
        return any(each is not None for each in self._sources(name))

    @property
    def kind(self) -> str:
        if self.test is not None:
            kinds = {kind.lower(): kind for kind in _NEEDS}
            require(str(self.test).lower() in kinds, f"The test must be chi2, F, t or z, not {self.test!r}")
            return kinds[self.test.lower()]
        if self.has("se"):
            return "t" if self.has("df") else "z"
        cure = "--df for χ², --df and --df2 for F, --test t with --df, --test z, or --se-column for estimates"
        require(self.has("df") or self.has("df2"), f"Say what the statistics are: {cure}")
        return "F" if self.has("df2") else "chi2"

    @property
    def is_signed(self) -> bool:
        return self.kind in ("t", "z")

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.column, self.df_column, self.df2_column, self.se_column) if name is not None]

    @property
    def negative(self) -> str:
        """The status of a χ² or F below zero."""
        return f"{self.column} is negative"

    @quiet
    def read(self, source: Any) -> Scores:
        """`source` is a `Table`, or the statistics themselves."""
        values, status = source.numbers(self.column) if isinstance(source, Table) else _as_column(source, self.column)
        if not self.is_signed:
            status.refuse(values < 0, self.negative)
        se = self._beside("se", source, status, 1e-300, 1e300) if self.has("se") else 1.0
        df = {
            name: self._beside(
                name, source, status, _LEAST_DF, math.inf if self.is_signed or name == "df2" else _MOST_DF
            )
            for name in _NEEDS[self.kind]
        }
        if self.is_signed:
            design, roots = Design(1.0, df.get("df", math.inf)), np.abs(values / se)
        else:
            design = Design(df["df"], df.get("df2", math.inf))
            roots = np.sqrt(values * design.df1 if self.kind == "F" else values)
        status.refuse(
            roots > LARGEST_ROOT, f"the statistic is above the limit of {LARGEST_ROOT**2:g} on the scale of χ²"
        )
        rows = status.ok if status.codes.any() else slice(None)
        units = np.copysign(se, values)[rows] if self.is_signed else 1.0
        return Scores(status, values, design.take(rows), roots[rows], units)

    def _beside(self, name: str, source: Any, status: Status, least: float, most: float) -> Real:
        given, column = self._sources(name)
        limits = "positive" if name == "se" else f"at least {least:g}" + f" and at most {most:g}" * (most < math.inf)
        if column is not None:
            require(isinstance(source, Table), f"{name}_column names a column of a table; with an array, use {name}")
            values, reasons = source.numbers(column)
        elif shape_of(number := as_real(given, name)):
            values, reasons = _as_column(number, name)
            fits = len(values) == len(status) and not getattr(source, "partial", False)
            require(fits, f"{name} must be one number, or one for each row; for a Dask frame, use {name}_column")
        else:
            require((least <= number) & (number <= most), f"{name} must be {limits}", **{name: number})
            return float(number)
        status.adopt(reasons)
        status.refuse((values < least) | (values > most), f"{column or name} must be {limits}")
        return values


def _as_column(source: Any, name: str) -> tuple[Floats, Status]:
    if isinstance(source, str):
        raise DomainError(f"There is no file {source!r:.80}.")
    values = as_real(source, name)
    require(np.ndim(values) == 1 and values.size > 0, f"Give {name} as a list or array of one or more numbers")
    status = Status(len(values))
    status.refuse(~np.isfinite(values), f"{name} is not a number")
    return values, status
