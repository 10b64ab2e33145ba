"""How large is the effect behind a published statistic?"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from exactbayes.errors import DomainError
from exactbayes.inference.model import prior_within
from exactbayes.inputs.status import Status
from exactbayes.inputs.tables import open_table
from exactbayes.numerics.arrays import Indices, Real
from exactbayes.workflows.analyses import ANALYSES, Analysis, Scale, analysis_for
from exactbayes.workflows.result import Result, frame_for_table
from exactbayes.workflows.rows import SUMMARY, as_prior, check_level, empty_columns, require_any, solve_rows
from exactbayes.workflows.studies import Studies, Study, as_texts, read_counts, read_studies


@dataclass(frozen=True)
class Plan:
    """An analysis with the user's choices applied."""

    analysis: Analysis
    scale_name: str
    prior: Any
    """None for the default."""

    @property
    def scale(self) -> Scale:
        return self.analysis.scales[self.scale_name]

    def fit(self, study: Study) -> Any:
        prior = self.analysis.default_prior(study) if self.prior is None else self.prior
        return self.analysis.model(study).fit(study.value, prior)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Effects(Result):
    """The posterior effect size and Bayes factor for each statistic."""

    presenter = "effect"

    studies: Studies
    plans: dict[str, Plan]
    level: float

    def fit(self, row: int = 0) -> Any:
        """The `Fit` of one row. Its parameter is f², w² or ρ²."""
        if not self.studies.parsed.status.ok[row]:
            raise DomainError(f"Row {row} has no result: {self.columns['status'][row]}.")
        return self.plan(row).fit(self.studies[row])

    def posterior(self, row: int = 0) -> Any:
        """The posterior law of one row's effect size, on the scale shown."""
        law = self.fit(row).posterior
        return self.plan(row).scale.of(law)

    def plan(self, row: int) -> Plan:
        return self.plans[self.columns["test"][row]]


def estimate_effects(
    source: Any,
    *,
    column: str = "statistic",
    n: Any = None,
    n_column: str | None = None,
    predictors: Any = None,
    predictors_column: str | None = None,
    prior: Any = None,
    scale: str | None = None,
    design: str | None = None,
    level: float = 0.95,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Effects:
    """The exact posterior of the effect size behind F, χ² or R² statistics, and the Bayes factor against no effect.

    `source` is a typed statistic such as "F(2, 92) = 4.36" or a list of them, which gives an `Effects`; or a data frame
    or path with the statistics in `column`, which gives that table with the results added. A row that cannot be used
    keeps its place, with the reason in `status`. If no row can be used, that is a `DomainError`.

    `n` and `predictors`, or their columns, complete a χ² or R² that does not state them. `prior` is a law or an
    expression for f² (F), w² (χ²) or ρ² (R²), whatever `scale` the result is shown on. `design` is "anova" or
    "regression", and `level` is that of the equal-tailed interval.
    """
    check_level(level)
    _check_choice("design", design, (analysis.design for analysis in ANALYSES))
    table = open_table(source, column, encoding=encoding, sheet=sheet)
    texts = as_texts(source) if table is None else table.texts(column)
    studies = read_studies(
        texts,
        read_counts("n", n, n_column, table, len(texts)),
        read_counts("predictors", predictors, predictors_column, table, len(texts)),
    )
    parsed, status = studies.parsed, studies.parsed.status
    plans = _plan(studies, as_prior(prior), scale, design)
    labels = {name: np.full(len(texts), "", dtype=object) for name in ("design", "effect")}
    numbers = empty_columns(len(texts), *SUMMARY, "log_bf10")
    for test, plan in plans.items():
        rows = np.flatnonzero((parsed.test == test) & status.ok)
        rows = _suited_to_prior(plan, studies, rows)
        solve_rows(partial(_solve, plan, studies, level), rows, status, numbers)
        rows = rows[status.ok[rows]]
        labels["design"][rows], labels["effect"][rows] = plan.analysis.design, plan.scale_name
        _check_reported_p(plan.analysis, studies, rows)
    require_any(status, table)
    described = {"test": parsed.test, "df1": parsed.df1, "df2": parsed.df2, "value": parsed.value, "n_used": parsed.n}
    return Effects(
        columns={"status": status.texts(), **described, **labels, **numbers, "note": studies.notes},
        assumptions=[line for plan in plans.values() for line in _in_words(plan, prior)],
        table=table,
        single=table is None and isinstance(source, str),
        studies=studies,
        plans=plans,
        level=level,
    )


effect = frame_for_table(estimate_effects)


def _check_choice(option: str, choice: str | None, allowed: Iterable[str]) -> None:
    names = list(dict.fromkeys(allowed))
    if choice is not None and choice not in names:
        raise DomainError(f"The {option} cannot be {choice!r} here. Choose one of {', '.join(names)}.")


def _plan(studies: Studies, prior: Any, scale: str | None, design: str | None) -> dict[str, Plan]:
    """A plan for each test in the table. A scale or design applies to the tests that have it."""
    if isinstance(prior, dict) or getattr(prior, "batch_shape", None):
        raise DomainError("The prior must be a single law of one variable, such as Gamma(2, 20).")
    tests, status = studies.parsed.test, studies.parsed.status
    plans = {}
    for test in sorted(set(tests[status.ok].tolist())):
        if analysis := analysis_for(test, design):
            plans[test] = Plan(analysis, scale if scale in analysis.scales else next(iter(analysis.scales)), prior)
        else:
            status.refuse(tests == test, f"{test} statistics are not supported; give an F, χ² or R²")
    if plans:
        _check_choice("scale", scale, (name for plan in plans.values() for name in plan.analysis.scales))
    return plans


def _suited_to_prior(plan: Plan, studies: Studies, rows: Indices) -> Indices:
    """No rows if the prior is off the parameter's range, which would otherwise be found out row by row."""
    if plan.prior is not None:
        (domain,) = plan.analysis.model(studies[rows[:0]]).parameter_domains.values()
        try:
            prior_within(plan.prior, plan.analysis.parameter, domain)
        except DomainError as error:
            studies.parsed.status.refuse(rows, str(error).rstrip("."))
            return rows[:0]
    return rows


def _no_effect(model: Any) -> dict[str, float]:
    return dict.fromkeys(model.parameter_names, 0.0)


def _solve(plan: Plan, studies: Studies, level: float, rows: Any) -> dict[str, Real]:
    fit = plan.fit(studies[rows])
    log_bf10 = fit.log_bayes_factor(**_no_effect(fit.model)) if fit.prior.proper else np.nan
    return plan.scale.of(fit.posterior).summary(level).as_dict() | {"log_bf10": log_bf10}


def _check_reported_p(analysis: Analysis, studies: Studies, rows: Indices) -> None:
    """Note each reported p value that no rounding of it and of the statistic can explain."""
    parsed = studies.parsed

    def p_values(rows: Any) -> dict[str, Real]:
        study, rounding = studies[rows], parsed.rounding[rows]
        model = analysis.model(study)
        law = model.given(**_no_effect(model))
        return {name: law.sf(study.value + step * rounding) for name, step in (("least", 1), ("p", 0), ("most", -1))}

    p = empty_columns(len(studies.texts), "least", "p", "most")
    solve_rows(p_values, rows[~np.isnan(parsed.p_lower[rows])], Status(len(studies.texts)), p)
    wrong = (p["least"] > parsed.p_upper) | (p["most"] < parsed.p_lower)
    notes = [f"the reported p value contradicts the statistic, which gives p = {each:.2g}" for each in p["p"][wrong]]
    studies.note(wrong, np.array(notes, dtype=object))


def _in_words(plan: Plan, prior: Any) -> list[str]:
    analysis = plan.analysis
    if prior is None:
        return [analysis.model_in_words, f"Default prior: {analysis.prior_in_words}."]
    return [analysis.model_in_words, f"Your prior: {analysis.parameter} ~ {prior}."]
