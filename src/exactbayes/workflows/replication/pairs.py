"""Originals with the designs and results of their replications, from typed text or from a table."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from exactbayes.errors import require
from exactbayes.inputs.status import Status
from exactbayes.inputs.tables import Table
from exactbayes.numerics.arrays import Flags, Floats, Indices, Real, quiet
from exactbayes.workflows.analyses import Analysis
from exactbayes.workflows.replication.common_scale import TYPED_WITH_SIGN, Designs, Shown, common_prior
from exactbayes.workflows.replication.outlook import Originals
from exactbayes.workflows.studies import Counts, Studies, as_texts, read_studies, table_with

DIRECTIONS = {"same": 1.0, "opposite": -1.0}
YES_OR_NO = dict.fromkeys(("yes", "true", "1", "1.0"), 1.0) | dict.fromkeys(("no", "false", "0", "0.0"), 0.0)


def read_texts(name: str, given: Any, column: str | None, table: Table | None, size: int) -> list[str] | None:
    """The option `name` for each row: from `column`, or `given` for all or for each."""
    if column is not None:
        return table_with(name, given, table).texts(column)
    if given is None:
        return None
    texts = [str(given)] * size if np.isscalar(given) else as_texts(given)
    require(len(texts) == size, f"{name} must be one value, or one for each row")
    return texts


def read_words(texts: list[str] | None, meanings: Mapping[str, float], size: int) -> tuple[Floats, Flags]:
    """The meaning of each text, or NaN, and which texts are neither empty nor understood."""
    if texts is None:
        return np.full(size, np.nan), np.zeros(size, dtype=bool)
    words = [text.strip().lower() for text in texts]
    values = np.array([meanings.get(word, np.nan) for word in words])
    return values, np.isnan(values) & np.array([word != "" for word in words], dtype=bool)


class Group(NamedTuple):
    """Rows that share an analysis and a family, and so are solved as one batch."""

    analysis: Analysis
    signed: bool
    rows: Indices

    @property
    def shown(self) -> Shown:
        return Shown.of(self.analysis, self.signed)


@dataclass(frozen=True)
class Pairs:
    """Arrays hold NaN where a row has no such number."""

    studies: Studies
    prior: Any
    old: Designs
    x: Floats
    preregistered: Flags
    participants: Floats
    """Of the original. Where they are not given, N stands for them."""
    new: Designs
    new_participants: Floats
    observed: Floats
    """The replication's statistic, on the common scale."""
    pool: bool

    def groups(self, analyses: list[tuple[Analysis, Indices]]) -> Iterator[Group]:
        """A pool is one group of one row: its first study, whose design the replication follows."""
        family, (usable,) = self.old.family, np.nonzero(self.studies.parsed.status.ok)
        for analysis, rows in analyses:
            rows = rows[rows == usable[0]] if self.pool else rows
            for kind in np.unique(family[rows]):
                chosen = rows[family[rows] == kind]
                yield Group(analysis, bool(self.old.df1[chosen[0]] == 1), chosen)

    def originals(self, group: Group, rows: Indices) -> Originals:
        studies = self.studies
        if not self.pool:
            prior = common_prior(group.analysis, self.prior, studies[rows], group.signed)
            return Originals(self.x[rows], self.old.at(rows), self.preregistered[rows], prior)
        prior = common_prior(group.analysis, self.prior, studies[rows[0]], group.signed)
        (rows,) = np.nonzero(studies.parsed.status.ok)
        unit = studies.f_per_d[rows] / studies.f_per_d[rows[0]] if self.share_d else 1.0
        return Originals(self.x[rows], self.old.at(rows), self.preregistered[rows], prior, pool=True, unit=unit)

    @quiet
    def resized(self, sizes: Real) -> "Pairs":
        """Replications that have no size yet get these `sizes`, or the original's where those are NaN."""
        unsized, sizes = np.isnan(self.new_participants), np.where(np.isnan(sizes), self.participants, sizes)
        new = self.old.resized(sizes / self.participants).where(unsized, self.new)
        return replace(self, new=new, new_participants=np.where(unsized, sizes, self.new_participants))

    @property
    def share_d(self) -> bool:
        parsed = self.studies.parsed
        return bool((parsed.test == "t")[parsed.status.ok].all())


@quiet
def pair_up(
    studies: Studies,
    prior: Any,
    *,
    new_n: Counts,
    observed: list[str] | None,
    directions: list[str] | None,
    preregistered: list[str] | None,
    pool: bool,
) -> Pairs:
    parsed, status, size = studies.parsed, studies.parsed.status, len(studies.texts)
    is_preregistered, unclear = read_words(preregistered, YES_OR_NO, size)
    status.refuse(unclear, "whether it was preregistered must be yes or no")
    old = Designs.of(studies)
    x = old.common(parsed.value)
    participants = np.where(np.isnan(studies.participants), old.n, studies.participants)
    new, new_participants = old.resized(new_n.values / participants), new_n.values
    replications = np.full(size, np.nan)
    if pool and status.ok.any():
        require(observed is None, "A pool is forecast, not scored; add the observed replication to its studies")
        families = np.unique(old.family[status.ok])
        require(
            families.size == 1, "Pool either tests with one numerator df, or F and R² with several, or χ² with several"
        )
        x = _directed(studies, old, x, x[status.ok][0], parsed.test[status.ok][0], directions, status)
    elif observed is not None:
        seen, reported, values = _replications(studies, old, x, observed, new_n, directions)
        new, replications = reported.where(seen, new), np.where(seen, values, np.nan)
        new_participants = np.where(seen & np.isnan(new_participants), new.n / old.n * participants, new_participants)
    status.adopt(new_n.status, np.isnan(replications))
    status.refuse(new.df2 <= 0, "the replication is too small for this design; raise --new-n")
    return Pairs(studies, prior, old, x, is_preregistered == 1, participants, new, new_participants, replications, pool)


def _replications(
    originals: Studies, old: Designs, x: Floats, texts: list[str], new_n: Counts, directions: list[str] | None
) -> tuple[Flags, Designs, Floats]:
    """Which rows have a replication that can be scored, with its design and its statistic."""
    unknown = Counts(np.full(len(texts), np.nan), Status(len(texts)))
    predictors = unknown._replace(values=np.where(old.test == "R2", old.df1, np.nan))
    studies = read_studies(texts, new_n, predictors, unknown, None, size_option="--new-n")
    status, new = studies.parsed.status, Designs.of(studies)
    # A replication's t has the design of the original's.
    new = new._replace(
        n=np.where((new.test == "t") & (old.test == "t"), new.df2 + np.where(originals.f_per_d == 1, 1, 2), new.n)
    )
    status.refuse(new.family != old.family, "its test cannot be compared with the original's")
    values = _directed(originals, new, new.common(studies.parsed.value), x, old.test, directions, status)
    unscored = ~status.ok & np.array([text.strip() != "" for text in texts], dtype=bool) & originals.parsed.status.ok
    originals.note(unscored, "the replication is not scored: " + status.texts()[unscored])
    return status.ok, new, values


def _directed(
    studies: Studies, designs: Designs, x: Floats, first: Any, first_test: Any, words: list[str] | None, status: Status
) -> Floats:
    """`x` with the sign that its direction from the statistic `first` gives it."""
    direction, unclear = read_words(words, DIRECTIONS, len(x))
    counts = designs.df1 == 1
    status.refuse(unclear & counts, "the direction must be same or opposite")
    typed = np.isin(designs.test, TYPED_WITH_SIGN) & np.isin(first_test, TYPED_WITH_SIGN) & np.isnan(direction)
    guessed = counts & ~typed & np.isnan(direction) & status.ok & studies.parsed.status.ok
    if not np.ndim(first):
        guessed[status.ok.argmax()] = False  # This is the first study of a pool.
    studies.note(guessed, "no direction is given, and F, χ² and R² have no sign, so it is taken to be the same")
    return np.where(counts & ~typed, np.abs(x) * np.nan_to_num(direction, nan=1.0) * np.where(first < 0, -1, 1), x)
