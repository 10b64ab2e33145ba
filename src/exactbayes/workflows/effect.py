"""How large is the effect behind a published statistic?"""

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest
from typing import Any

import numpy as np

from exactbayes.distributions.batched import in_chunks
from exactbayes.errors import DomainError, require
from exactbayes.inference.shared import by_shared_design, is_large
from exactbayes.inputs.tables import open_table
from exactbayes.numerics.arrays import Indices, Real, quiet
from exactbayes.numerics.axis import Points
from exactbayes.workflows.analyses import ANALYSES, Analysis, Scale, analyses_of, check_reported_p, single_prior
from exactbayes.workflows.result import Result, frame_for_table
from exactbayes.workflows.rows import SUMMARY, check_level, empty_columns, require_any, solve_rows
from exactbayes.workflows.studies import Studies, Study, check_choice, read_counts, read_studies, statistics_in

CLEAR_EVIDENCE = 3

_NUMBERS = (*SUMMARY, "log_bf10", "log_bf_positive", "log_bf_negative")


@dataclass(frozen=True, eq=False)
class Plan:
    """An analysis with the user's choices applied, and the rows that it is for."""

    analysis: Analysis
    scale_name: str
    prior: Any
    """None for the default."""
    rows: Indices
    pool: bool = False
    """Whether the rows are studies of one effect. The first then gives the default prior and the scale."""

    @property
    def scale(self) -> Scale:
        return self.analysis.scales[self.scale_name]

    def reference(self, study: Study) -> Study:
        return Study(*(np.ravel(column)[0] for column in study)) if self.pool else study

    def fit(self, study: Study) -> Any:
        prior = self.analysis.prior(self.prior, self.reference(study))
        return self.analysis.model(study).fit(study.value, prior, pool=self.pool)

    def shown(self, law: Any, study: Study) -> Any:
        return self.scale.of(law, self.reference(study))


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Effects(Result):
    """The posterior effect size and Bayes factors for each statistic."""

    presenter = "effect"

    studies: Studies
    plans: list[Plan]
    level: float

    def plan(self, row: int = 0) -> Plan:
        if self.columns["status"][row] != "ok":
            raise DomainError(f"Row {row} has no result: {self.columns['status'][row]}.")
        return next(plan for plan in self.plans if plan.pool or range(len(self))[row] in plan.rows)

    def _own_totals(self) -> Counter[str]:
        ok, log_bf10 = self.columns["status"] == "ok", self.columns["log_bf10"]
        clear = math.log(CLEAR_EVIDENCE)
        rows = {"favour": log_bf10 > clear, "against": log_bf10 < -clear, "between": np.abs(log_bf10) <= clear}
        rows["noted"] = ok & (self.columns["note"] != "")
        return Counter({name: int(each.sum()) for name, each in rows.items()})

    def study(self, row: int = 0) -> Study:
        plan = self.plan(row)
        return self.studies[plan.rows if plan.pool else row]

    def fit(self, row: int = 0) -> Any:
        """The `Fit` of one row. Its parameter is the one that a prior describes."""
        return self.plan(row).fit(self.study(row))

    def posterior(self, row: int = 0) -> Any:
        """The posterior law of one row's effect size, on the scale shown."""
        return self.plan(row).shown(self.fit(row).posterior, self.study(row))


def estimate_effects(
    source: Any,
    *,
    column: str = "statistic",
    n: Any = None,
    n_column: str | None = None,
    n1: Any = None,
    n1_column: str | None = None,
    predictors: Any = None,
    predictors_column: str | None = None,
    prior: Any = None,
    scale: str | None = None,
    design: str | None = None,
    pool: bool = False,
    level: float = 0.95,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Effects:
    """The exact posterior of the effect size behind t, F, r, z, χ² or R², and the Bayes factor against no effect.

    `source` is a typed statistic such as "F(2, 92) = 4.36" or a list of them, which gives an `Effects`; or a data frame
    or path with the statistics in `column`, which gives that table with the results added. A row that cannot be used
    keeps its place, with the reason in `status`. If no row can be used, that is a `DomainError`. With `pool`, the
    statistics are studies of one effect, and give one result.

    `n` counts participants, `n1` those in the first of a t's two groups, and `predictors` those of an R²; each may be
    a column instead. `prior` is a law or an expression for d (t), f² (F), ρ (r), f (z), w² (χ²) or ρ² (R²), whatever
    `scale` the result is shown on. `design` is that of a t or F, and `level` that of the equal-tailed interval.
    """
    check_level(level)
    check_choice("scale", scale, (name for analysis in ANALYSES for name in analysis.scales))
    table = open_table(source, column, encoding=encoding, sheet=sheet)
    texts = statistics_in(source, table, column, pool)
    counts = ("n", n, n_column), ("predictors", predictors, predictors_column), ("n1", n1, n1_column)
    sizes, predictor_counts, first_groups = (read_counts(*each, table, len(texts)) for each in counts)
    studies = read_studies(texts, sizes, predictor_counts, first_groups, design)
    parsed, status = studies.parsed, studies.parsed.status
    plans = _plan(studies, prior := single_prior(prior), scale, is_part=table is not None and table.partial)
    assumptions = list(dict.fromkeys(line for plan in plans for line in plan.analysis.in_words(prior)))
    for plan in plans:
        check_reported_p(plan.analysis, studies, plan.rows)
    described = {"test": parsed.test, "df1": parsed.df1, "df2": parsed.df2, "value": parsed.value, "n_used": parsed.n}
    if pool:
        require_any(status)
        return _pooled(studies, plans, assumptions, level)

    scales, numbers = np.full(len(texts), "", dtype=object), empty_columns(len(texts), *_NUMBERS)
    for plan in plans:
        solve_rows(partial(_solve, plan, studies, level), plan.rows, status, numbers)
        scales[plan.rows] = plan.scale_name
    require_any(status, table)
    labels = {"design": np.where(status.ok, studies.designs, ""), "effect": np.where(status.ok, scales, "")}
    return Effects(
        columns={"status": status.texts(), **described, **labels, **numbers, "note": studies.notes},
        assumptions=assumptions,
        table=table,
        single=table is None and isinstance(source, str),
        studies=studies,
        plans=plans,
        level=level,
    )


effect = frame_for_table(estimate_effects)


def _plan(studies: Studies, prior: Any, scale: str | None, is_part: bool) -> list[Plan]:
    """A plan for each analysis in the table. A scale applies to the rows that have it."""
    plans: list[Plan] = []
    # The rows that have the scale may lie in another part of the table.
    offered = [name for analysis in ANALYSES for name in analysis.scales] if is_part else []
    for analysis, rows in analyses_of(studies, prior):
        one_df = studies.parsed.df1[rows] == 1
        offered += [name for name, each in analysis.scales.items() if one_df.any() or not each.needs_one_df]
        has_scale = np.zeros(rows.size, dtype=bool)
        if scale in analysis.scales:
            has_scale = one_df | (not analysis.scales[scale].needs_one_df)
            plans.append(Plan(analysis, scale, prior, rows[has_scale]))
        plans.append(Plan(analysis, next(iter(analysis.scales)), prior, rows[~has_scale]))
    if plans:
        check_choice("scale", scale, offered)
    return [plan for plan in plans if plan.rows.size]


def _pooled(studies: Studies, plans: list[Plan], assumptions: list[str], level: float) -> Effects:
    first = min(plans, key=lambda plan: plan.rows[0])
    alike = all(plan.analysis.model is first.analysis.model for plan in plans)
    require(alike, "effect pools statistics of one test; replicate --pool also combines t, r, z and F with one df")
    plan = replace(first, rows=np.flatnonzero(studies.parsed.status.ok), pool=True)
    numbers = dict(zip_longest(_NUMBERS, _describe(plan, level, *studies[plan.rows]), fillvalue=np.nan))
    row = {"status": "ok", "studies": plan.rows.size, "effect": plan.scale_name, **numbers, "note": studies.remarks()}
    same = f"All the studies have the same {plan.analysis.parameter}. The first gives the prior its design."
    columns = {str(name): np.array([value]) for name, value in row.items()}
    return Effects(
        columns=columns, assumptions=[*assumptions, same], single=True, studies=studies, plans=[plan], level=level
    )


def _solve(plan: Plan, studies: Studies, level: float, rows: Any) -> dict[str, Real]:
    def exactly(*study: Real) -> tuple[Real, ...]:
        # One table of quadrature serves all the numbers of a chunk.
        return in_chunks(lambda _, *some: _describe(plan, level, *some), *study)

    study, numbers = studies[rows], None
    if is_large(study.value):
        numbers = by_shared_design(exactly, study.value, plan.analysis.model(study).data_domain, *study[1:])
    return dict(zip(_NUMBERS, exactly(*study) if numbers is None else numbers, strict=False))


@quiet
def _describe(plan: Plan, level: float, *columns: Real) -> tuple[Real, ...]:
    """As many of `_NUMBERS` as the prior and the test allow."""
    study = Study(*columns)
    fit = plan.fit(study)
    numbers = tuple(plan.shown(fit.posterior, study).summary(level).as_dict().values())
    if not fit.prior.proper:
        return numbers
    log_bf10 = fit.log_bayes_factor(**dict.fromkeys(fit.model.parameter_names, 0.0))
    if not fit.model.signed:
        return *numbers, log_bf10
    # Restricting the prior to one sign scales the evidence by the probability that this sign gains.
    positive, negative = (_log_sign(fit.posterior, upper) - _log_sign(fit.prior, upper) for upper in (True, False))
    return *numbers, log_bf10, log_bf10 + positive, log_bf10 + negative


def _log_sign(law: Any, positive: bool) -> Real:
    return law._log_tail_anywhere(Points(np.float64(0.0)), positive)
