"""The `replicate` workflow: a forecast for each published statistic, and its score if the replication is known."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from exactbayes.distributions.batched import in_chunks
from exactbayes.distributions.continuous import Continuous
from exactbayes.errors import DomainError, require
from exactbayes.inputs.status import Status
from exactbayes.inputs.tables import open_table
from exactbayes.numerics.arrays import Floats, Indices, Real, anywhere, as_number, quiet
from exactbayes.numerics.axis import Points
from exactbayes.workflows.analyses import analyses_of, check_reported_p, single_prior
from exactbayes.workflows.replication.common_scale import Designs
from exactbayes.workflows.replication.outlook import Assumptions, Outlook
from exactbayes.workflows.replication.pairs import Group, Pairs, pair_up, read_texts
from exactbayes.workflows.replication.wording import in_words
from exactbayes.workflows.result import Result, frame_for_table
from exactbayes.workflows.rows import check_level, empty_columns, require_any, solve_rows
from exactbayes.workflows.studies import read_counts, read_studies, statistics_in

_FORECAST = ("new_n", "p_significant", "p_face_value", "lower", "upper", "p_null")
_EFFECTS = ("effect_lower", "effect_upper", "true_median", "true_lower", "true_upper")
_SIZE = ("n_required", "ceiling")
_OBSERVED = ("observed_value", "observed_significant", "observed_quantile", "log_bf_replication")


class Scores(NamedTuple):
    """How the forecasts fared, over the `pairs` whose replication is known."""

    pairs: int
    predicted: float
    observed: float
    coverage: float
    """The share of replications inside their predictive interval."""
    brier: float
    face_value_predicted: float
    face_value_brier: float


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Forecasts(Result):
    """For each statistic, the chance that it replicates and what its replication will show."""

    presenter = "replicate"

    pairs: Pairs
    groups: list[Group]
    assumed: Assumptions
    level: float
    target: float | None

    def _source_row(self, row: int) -> int:
        if self.columns["status"][row] != "ok":
            raise DomainError(f"Row {row} has no result: {self.columns['status'][row]}.")
        return self.groups[0].rows[0] if self.pairs.pool else range(len(self))[row]

    def group(self, row: int = 0) -> Group:
        """The analysis of one row, as a group of its own."""
        source = self._source_row(row)
        return next(group for group in self.groups if source in group.rows)._replace(rows=np.array([source]))

    def new_design(self, row: int = 0) -> Designs:
        return self.pairs.new.at(self._source_row(row))

    @quiet
    def outlook(self, row: int = 0) -> Outlook:
        group = self.group(row)
        return Outlook.of(self.pairs.originals(group, group.rows if self.pairs.pool else group.rows[0]), self.assumed)

    def posterior(self, row: int = 0) -> Any:
        """The law of one row's average effect: a signed f with one numerator df, and otherwise f²."""
        return self.outlook(row).posterior

    @quiet
    def predictive(self, row: int = 0) -> Any:
        """The law of one row's replication: a signed t or z with one numerator df, and otherwise an F or χ²."""
        return self.outlook(row).predictive(self.new_design(row))

    def sensitivity(self, rows: Any = slice(None)) -> dict[str, Floats]:
        """`p_significant` of these `rows` with each assumption dropped, halved or doubled in turn."""
        alternatives, size = self.assumed.alternatives(), len(self.pairs.x)
        if all(f"p_if_{name}" in self.columns for name in alternatives):
            return {name: self.columns[f"p_if_{name}"][rows] for name in alternatives}
        rows = self.groups[0].rows if self.pairs.pool else np.arange(size)[rows]
        wanted = rows[self.pairs.studies.parsed.status.ok[rows]]
        groups = [group._replace(rows=np.intersect1d(group.rows, wanted)) for group in self.groups]
        chances = empty_columns(size, *alternatives)
        for name, (_, assumed) in alternatives.items():
            _solve(groups, partial(_chance, name, self.pairs, assumed), (name,), Status(size), chances)
        return {name: values[rows] for name, values in chances.items()}

    def _own_totals(self) -> Counter[str]:
        """The count and sum of each quantity that has an `average`, over the rows where it is known."""
        columns, ok = self.columns, self.columns["status"] == "ok"
        terms = {name: values[ok] for name, values in columns.items() if name.startswith(("p_", "n_required"))}
        if "observed_quantile" in columns:
            known = ~np.isnan(columns["observed_quantile"])
            success = columns["observed_significant"].compressed().astype(float)
            ours, theirs, quantile = (columns[name][known] for name in ("p_significant", "p_face_value", _OBSERVED[2]))
            inside = np.abs(quantile - 0.5) <= self.level / 2
            scored = ours, success, inside, (ours - success) ** 2, theirs, (theirs - success) ** 2
            terms |= dict(zip(Scores._fields[1:], scored, strict=True))
        counts = {f"count {name}": int(np.count_nonzero(~np.isnan(values))) for name, values in terms.items()}
        sums = {name: np.nansum(values).item() for name, values in terms.items()}
        return Counter(counts | sums | {"noted": int((ok & (columns["note"] != "")).sum())})

    def average(self, name: str) -> float:
        """Of a column of chances, over every part of the table."""
        totals = self.totals()
        return totals[name] / count if (count := totals[f"count {name}"]) else math.nan

    def scores(self) -> Scores | None:
        pairs = self.totals()["count brier"]
        return Scores(pairs, *map(self.average, Scores._fields[1:])) if pairs else None


def forecast_replications(
    source: Any,
    *,
    column: str = "statistic",
    n: Any = None,
    n_column: str | None = None,
    n1: Any = None,
    n1_column: str | None = None,
    predictors: Any = None,
    predictors_column: str | None = None,
    design: str | None = None,
    new_n: Any = None,
    new_n_column: str | None = None,
    target: float | None = None,
    alpha: float = 0.05,
    observed: Any = None,
    observed_column: str | None = None,
    direction: Any = None,
    direction_column: str | None = None,
    prior: Any = None,
    selection: float = 0.05,
    preregistered: Any = None,
    preregistered_column: str | None = None,
    null_probability: float = 0.5,
    heterogeneity: float = 0.08,
    pool: bool = False,
    sensitivity: bool = False,
    level: float = 0.95,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Forecasts:
    """The chance that a replication is significant at `alpha` in the same direction, and what it will show.

    `source`, `n`, `n1`, `predictors`, `design`, `prior` and `pool` are as in `effect`. The replication has `new_n`
    participants, or the fewest whose chance reaches `target`, or as many as the original. If its `observed` statistic
    is given, the forecast is for that design and is scored; `direction` is "same" or "opposite".

    Results are assumed to be published only if significant at the level `selection`, unless `preregistered`. The
    average effect is zero with `null_probability`, and each study's own f varies about it with the standard deviation
    `heterogeneity`. `sensitivity` adds the forecasts under other assumptions.
    """
    assumed, prior = Assumptions(alpha, selection, null_probability, heterogeneity), single_prior(prior)
    _check(assumed, prior, target, level)
    table = open_table(source, column, encoding=encoding, sheet=sheet)
    texts = statistics_in(source, table, column, pool)
    counts, words = (
        partial(read_counts, table=table, size=len(texts)),
        partial(read_texts, table=table, size=len(texts)),
    )
    sizes = counts("n", n, n_column), counts("predictors", predictors, predictors_column), counts("n1", n1, n1_column)
    studies = read_studies(texts, *sizes, design)
    replications = words("observed", observed, observed_column)
    pairs = pair_up(
        studies,
        prior,
        new_n=counts("new-n", new_n, new_n_column),
        observed=replications,
        directions=words("direction", direction, direction_column),
        preregistered=words("preregistered", preregistered, preregistered_column),
        pool=pool,
    )
    status, analyses = studies.parsed.status, list(analyses_of(studies, prior))
    for analysis, rows in analyses:
        check_reported_p(analysis, studies, rows)
    groups = list(pairs.groups(analyses))

    sized = empty_columns(len(texts), *_SIZE) if target is not None else {}
    if target is not None:
        _solve(groups, partial(_size, pairs, assumed, target), _SIZE, status, sized)
    pairs = pairs.resized(sized.get("n_required", np.nan))
    names = (*_FORECAST, *_EFFECTS, *(_OBSERVED if replications else ()))
    numbers = empty_columns(len(texts), *names)
    _solve(groups, partial(_forecast, pairs, assumed, level), names, status, numbers)
    if pool and groups and not status.ok[groups[0].rows[0]]:
        raise DomainError(f"No result: {status.texts()[groups[0].rows[0]]}.")
    require_any(status, table)

    if replications:
        successes = numbers["observed_significant"]
        numbers["observed_significant"] = np.ma.array(successes == 1, mask=np.isnan(successes))
    scales = np.full(len(texts), "", dtype=object)
    for group in groups:
        scales[group.rows] = group.shown.name
    labels = {"design": studies.designs, "new_test": pairs.new.test, "effect": scales}
    labels = {name: np.where(status.ok, values, "") for name, values in labels.items()}
    columns = {"status": status.texts(), **labels, **numbers, **sized, "note": studies.notes}
    if pool:
        columns = {name: values[groups[0].rows] for name, values in columns.items()}
        columns["note"] = np.array([studies.remarks()])
    result = Forecasts(
        columns=columns,
        assumptions=in_words(pairs, [analysis for analysis, _ in analyses], assumed),
        table=None if pool else table,
        single=pool or (table is None and isinstance(source, str)),
        pairs=pairs,
        groups=groups,
        assumed=assumed,
        level=level,
        target=target,
    )
    if sensitivity:
        columns |= {f"p_if_{name}": values for name, values in result.sensitivity().items()}
    return result


replicate = frame_for_table(forecast_replications)


def _check(assumed: Assumptions, prior: Any, target: float | None, level: float) -> None:
    check_level(level)
    names = "alpha", "selection", "null_probability", "heterogeneity"
    alpha, selection, p_null, tau = (as_number(getattr(assumed, name), name) for name in names)
    require(0 < alpha < 1, "alpha must lie between 0 and 1; write 5% as 0.05", alpha=alpha)
    require(0 < selection <= 1, "selection is a level such as 0.05; --preregistered turns it off", selection=selection)
    require(0 <= p_null < 1, "The null probability must be at least 0 and less than 1", null_probability=p_null)
    require(0 <= tau <= 100, "heterogeneity is a standard deviation of f, from 0 to 100", heterogeneity=tau)
    if target is not None:
        target = as_number(target, "target")
        require(0 < target < 1, "The target must lie between 0 and 1; write 80% as 0.8", target=target)
    is_continuous = prior is None or isinstance(prior, Continuous)
    require(is_continuous, "The prior must be a continuous law; give the mass at zero with --null-probability")
    is_proper = getattr(prior, "proper", True)
    require(is_proper or not p_null, "An improper prior cannot be weighed against the null; set --null-probability 0")


Work = Callable[[Group, Indices], Mapping[str, Real]]


@quiet
def _solve(groups: list[Group], work: Work, names: tuple[str, ...], status: Status, columns: dict[str, Any]) -> None:
    """Store the numbers `names` from `work`, in chunks that keep their tables of quadrature."""

    def solve(group: Group, rows: Any) -> dict[str, Real]:
        def chunk(_: int, some: Indices) -> tuple[Real, ...]:
            numbers = work(group, some)
            return tuple(numbers.get(name, np.nan) for name in names)

        numbers = in_chunks(chunk, np.atleast_1d(rows))
        return {name: values.reshape(np.shape(rows)) for name, values in zip(names, numbers, strict=True)}

    for group in groups:
        solve_rows(partial(solve, group), group.rows[status.ok[group.rows]], status, columns)


def _size(pairs: Pairs, assumed: Assumptions, target: float, group: Group, rows: Indices) -> dict[str, Real]:
    outlook = Outlook.of(pairs.originals(group, rows), assumed)
    ceiling = outlook.ceiling(group.signed)
    required = outlook.participants_for(target, pairs.old.at(rows), pairs.participants[rows], ceiling)
    return {"n_required": required, "ceiling": ceiling}


def _chance(name: str, pairs: Pairs, assumed: Assumptions, group: Group, rows: Indices) -> dict[str, Real]:
    return {name: Outlook.of(pairs.originals(group, rows), assumed).chance(pairs.new.at(rows))}


def _forecast(pairs: Pairs, assumed: Assumptions, level: float, group: Group, rows: Indices) -> dict[str, Real]:
    originals, new, observed = pairs.originals(group, rows), pairs.new.at(rows), pairs.observed[rows]
    outlook = Outlook.of(originals, assumed)
    predictive, threshold = outlook.predictive(new), outlook.threshold(new)
    log_p, upper = np.log([[(1 - level) / 2], [(1 - level) / 2], [0.5]]), np.array([[0.0], [1.0], [0.0]])
    interval = predictive._quantile(log_p[:2], upper[:2])
    shown = partial(group.shown.of_effect, signed=group.signed, f_per_d=pairs.studies.f_per_d[rows])
    numbers = {
        "new_n": pairs.new_participants[rows],
        "p_significant": outlook.chance_under(predictive, threshold),
        "p_face_value": outlook.chance_under(new.model(0.0).given(effect=originals.at_face_value), threshold),
        "p_null": outlook.p_null,
    }
    numbers["lower"], numbers["upper"] = new.reported(interval)
    # The original's test says how the effect is estimated, as it says on which scale.
    estimates = new._replace(test=pairs.old.test[rows]).sample_effect(interval)
    numbers["effect_lower"], numbers["effect_upper"] = shown(estimates)
    numbers["true_lower"], numbers["true_upper"], numbers["true_median"] = shown(outlook.slab._quantile(log_p, upper))
    if not anywhere(known := ~np.isnan(observed)):
        return numbers
    x = np.where(known, observed, threshold)
    scored = (
        new.reported(x),
        np.where(outlook.upward, x > threshold, x < threshold),
        np.exp(np.minimum(predictive._log_tail_anywhere(Points(x), False), 0.0)),
        outlook.log_bayes_factor(new, x),
    )
    return numbers | {name: np.where(known, values, np.nan) for name, values in zip(_OBSERVED, scored, strict=True)}
