"""Which of many test statistics are real, and how large are they really?"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from exactbayes.distributions.spike import SpikeAndSlab
from exactbayes.errors import DomainError, require
from exactbayes.inference.model import prior_within
from exactbayes.inputs.tables import is_dask, is_path, open_table, read_parts
from exactbayes.models.noncentral import Noncentral
from exactbayes.numerics.arrays import Floats
from exactbayes.numerics.caching import cached_property
from exactbayes.workflows.partitions import sum_partitions
from exactbayes.workflows.result import Result, frame_for_table
from exactbayes.workflows.rows import as_prior, check_level, require_some
from exactbayes.workflows.shrinkage.digest import Digest
from exactbayes.workflows.shrinkage.highlights import Highlights
from exactbayes.workflows.shrinkage.learning import genomic_control, learn
from exactbayes.workflows.shrinkage.scores import Reader
from exactbayes.workflows.shrinkage.solver import Solver


def shrink(
    source: Any,
    *,
    column: str = "statistic",
    test: str | None = None,
    df: Any = None,
    df_column: str | None = None,
    df2: Any = None,
    df2_column: str | None = None,
    se: Any = None,
    se_column: str | None = None,
    inflation: float | str = "auto",
    prior: Any = None,
    level: float = 0.95,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Any:
    """Empirical Bayes for many χ², F, t or z statistics: learn a prior from them all, and apply it to each.

    `source` is an array of statistics, which gives a `Shrunk`; or a data frame or path with them in `column`, which
    gives that table with the results added. A Dask frame is read once now, and its result is lazy.

    `test` is "chi2", "F", "t" or "z". Without it, `df` alone means χ², `df` with `df2` means F, and `se` means that
    the values are estimates. `inflation` is the factor by which the null is too wide on the scale of χ². `prior` is a
    law for the noncentrality of real effects (its square, for t and z), to use in place of a learned one.
    """
    reader = Reader(column, test, df, df_column, df2, df2_column, se, se_column)
    if not is_dask(source):
        source = open_table(source, column, encoding=encoding, sheet=sheet) or source
    return Learner.of(reader, inflation, prior, level).from_source(source).shrink(source)


def learn_prior(
    source: Any,
    *,
    inflation: float | str = "auto",
    prior: Any = None,
    level: float = 0.95,
    encoding: str | None = None,
    sheet: str | None = None,
    **reading: Any,
) -> Learned:
    """The first half of `shrink`, with the same options. A file is read in bounded memory."""
    reader = Reader(**reading)
    learner = Learner.of(reader, inflation, prior, level)
    if is_path(source):
        parts = read_parts(source, reader.column, encoding=encoding, sheet=sheet, only=reader.columns)
        return learner.from_parts(parts)
    return learner.from_source(source)


class Learner(NamedTuple):
    """The user's choices, checked before any row is read."""

    reader: Reader
    inflation: float | None
    prior: Any
    level: float

    @staticmethod
    def of(reader: Reader, inflation: float | str, prior: Any, level: float) -> Learner:
        check_level(level)
        return Learner(reader, _as_inflation(inflation), None if prior is None else _as_effects(prior), level)

    def from_source(self, source: Any) -> Learned:
        if is_dask(source):
            return self._from_digest(sum_partitions(self._digest, source))
        return self.from_parts([open_table(source, self.reader.column) or source])

    def from_parts(self, parts: Iterable[Any]) -> Learned:
        return self._from_digest(sum(map(self._digest, parts), Digest()))

    def _digest(self, part: Any) -> Digest:
        scores = self.reader.read(part)
        return Digest.of(scores.design, scores.roots, scores.status.counts())

    def _from_digest(self, digest: Digest) -> Learned:
        require_some(digest.statuses)
        if (negative := digest.statuses[self.reader.negative]) > max(digest.size / 4, 2):
            cure = "For signed statistics, give --test t or --test z"
            raise DomainError(f"{negative:,} of the statistics are negative, which a χ² or F never is. {cure}.")
        population = learn(digest.histogram(coarse=True), self.inflation, self.prior)
        return Learned(self, digest, Solver.for_table(digest, population, self.level, self.reader.is_signed))


def _as_inflation(inflation: Any) -> float | None:
    if str(inflation).strip().lower() == "auto":
        return None
    try:
        number = float(inflation)
    except (TypeError, ValueError):
        number = math.nan
    require(0.01 <= number <= 100, f"The inflation must be auto or a number from 0.01 to 100, not {inflation!r:.40}")
    return number


def _as_effects(prior: Any) -> Any:
    law = prior_within(as_prior(prior), "nc", Noncentral.parameter_domains["nc"])
    require(not law.batch_shape and law.proper and not law.discrete, "The prior must be one proper, continuous law")
    if isinstance(law, SpikeAndSlab):
        require(0 < law.p_null < 1, "The prior's null share must lie between 0 and 1", p_null=law.p_null)
    return law


@dataclass(frozen=True, repr=False, eq=False)
class Learned:
    """What a table says as a whole. `shrink` applies it to the rows of that table, or of another like it."""

    learner: Learner
    digest: Digest
    solver: Solver

    @property
    def prior(self) -> SpikeAndSlab:
        """The law of the noncentrality; for t and z, of its square."""
        return self.solver.population.prior

    @property
    def inflation(self) -> float:
        return self.solver.population.inflation

    @cached_property
    def lambda_gc(self) -> float:
        """The median statistic over that of the null. Real effects raise it too."""
        return genomic_control(self.digest.histogram())

    def __repr__(self) -> str:
        shares = f"p_null={self.prior.p_null:.4g}, inflation={self.inflation:.4g}, lambda_gc={self.lambda_gc:.4g}"
        return f"Learned(rows={self.digest.size}, {shares})"

    def shrink(self, source: Any) -> Any:
        """As `eb.shrink`, with nothing more learned."""
        return frame_for_table(self.result)(source)

    def result(self, source: Any) -> Shrunk:
        reader = self.learner.reader
        table = open_table(source, reader.column)
        status, statistics, design, roots, units = reader.read(source if table is None else table)
        numbers = self.solver(design, roots)
        if reader.is_signed:
            mean, sd, lower, upper = numbers[:4] * units + 0.0  # Adding zero turns −0 into 0.
            numbers[:4] = mean, np.abs(sd), np.minimum(lower, upper), np.maximum(lower, upper)
        if len(roots) < len(status):
            numbers, solved = np.full((len(numbers), len(status)), np.nan), numbers
            numbers[:, status.ok] = solved
        status.refuse(np.isnan(numbers[0]), "the posterior could not be computed to nine digits")
        columns = {"status": status, **dict(zip(self.solver.names, numbers, strict=True))}
        return Shrunk(columns=columns, assumptions=self._in_words(), table=table, learned=self, statistics=statistics)

    def _in_words(self) -> list[str]:
        reader, inflation, prior, _ = self.learner
        subject = "Estimates over their standard errors" if reader.has("se") else "The rows"
        learned = "a point null plus a mixture of gammas, learned from the table with doubts settled for the null"
        return [
            f"{subject} are {reader.kind.replace('chi2', 'χ²')} statistics whose noncentralities share one prior.",
            f"Prior: {learned}." if prior is None else f"Your prior: {prior}.",
            *["Positive and negative effects of one size are equally likely."] * reader.is_signed,
            *["The inflation is estimated, and taken one standard error high."] * (inflation is None),
        ]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Shrunk(Result):
    """The posterior of each row's noncentrality under the learned `prior`."""

    presenter = "shrink"

    learned: Learned
    statistics: Floats
    whole: Highlights | None = None
    """Of all the parts so far, if this is the first of several."""

    @property
    def prior(self) -> SpikeAndSlab:
        return self.learned.prior

    @property
    def inflation(self) -> float:
        return self.learned.inflation

    @property
    def lambda_gc(self) -> float:
        return self.learned.lambda_gc

    def highlights(self) -> Highlights:
        inputs = self.learned.learner.reader.columns
        return self.whole or Highlights.of(self.columns, self.statistics, self.table, inputs)

    def followed_by(self, part: Self) -> Self:
        return replace(self, whole=self.highlights().followed_by(part.highlights()))
