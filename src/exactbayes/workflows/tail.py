"""How heavy is the tail of these values, and what follows for the next one?"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

import exactbayes as eb
from exactbayes.distributions.annual_loss import AnnualLoss
from exactbayes.distributions.domains import FRACTION, POSITIVE, Domain
from exactbayes.distributions.layer import Layer
from exactbayes.errors import ConvergenceError, DomainError, require
from exactbayes.inference.model import prior_within
from exactbayes.inputs.claims import Claims, Sample, parse_layer, read_claims
from exactbayes.inputs.status import Status
from exactbayes.numerics.arrays import Real, as_number, quiet
from exactbayes.workflows import layer_costs
from exactbayes.workflows.exceedances import Exceedances, exceedances, sweep_thresholds
from exactbayes.workflows.result import Result
from exactbayes.workflows.rows import SUMMARY, as_prior, check_level, empty_columns, require_any, solve_rows

DEFAULT_PRIOR = "HalfCauchy(1)"
MOST_CASES = 100_000
_YEARS = Domain(1e-6, 1e12, closed_below=True, closed_above=True)
_EXPONENT = {"": "median", "_lower": "lower", "_upper": "upper"}
_QUANTILES = (0.9, 0.99, 0.999)
_RETURN_YEARS, _RETURN_VALUES = (10, 100, 200), (1000, 10_000)


class Questions(NamedTuple):
    """What is asked of each fit. The dicts go from the name of a column to its argument."""

    level: float
    years: float | None
    layer: Layer | None
    quantiles: dict[str, float]
    exceed: dict[str, float]
    return_periods: dict[str, float]


class Case(NamedTuple):
    """One row of the result."""

    sample: Sample
    threshold: float
    prior_name: str
    prior: Any


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Tail(Result):
    """The tail index, and its predictions, for each group, threshold and prior."""

    presenter = "tail"

    claims: Claims
    cases: list[Case]
    questions: Questions
    is_sweep: bool

    def fit(self, row: int = 0) -> Any:
        """The `Fit` of one row, with its `posterior` and `predictive()`."""
        if (status := self.columns["status"][row]) != "ok":
            raise DomainError(f"Row {row} has no result: {status}.")
        sample, threshold, _, prior = self.cases[row]
        _, values, censored = sample.above(threshold)
        return eb.models.Pareto(threshold).fit(values, prior, censored=censored)

    def annual_loss(self, row: int = 0) -> AnnualLoss:
        """The predictive law of a year's loss to the layer, with `p_zero`, `cdf`, `sf`, `ppf` and `isf`."""
        return _annual_loss(self.questions, self.cases[row].threshold, self.fit(row).posterior, self.columns["n"][row])

    def sweep(self, row: int = 0) -> Tail:
        """The index against the threshold, for the group and prior of one row."""
        case = self.cases[row]
        cases = [case._replace(threshold=each) for each in sorted({case.threshold, *sweep_thresholds(case.sample)})]
        questions = Questions(self.questions.level, None, None, {}, {}, {})
        return _answer(self.claims._replace(samples=[case.sample]), cases, questions, 1, is_sweep=True)


def tail(
    source: Any,
    *,
    column: str | None = None,
    threshold: Any = None,
    years: float | None = None,
    layer: Any = None,
    prior: Any = None,
    by: Any = None,
    censored: Any = None,
    censored_column: str | None = None,
    event_column: str | None = None,
    exceed: Any = None,
    quantile: Any = None,
    return_period: Any = None,
    level: float = 0.95,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Tail:
    """The exact posterior of the Pareto index of the values at or above `threshold`, and what it predicts.

    `source` is an array, or a data frame or path with the values in `column`. The result has a row for each group of
    `by`, each threshold and each prior. Without a threshold it is a sweep over many. Several priors, as laws or
    expressions, are compared by their evidence; the default is HalfCauchy(1).

    `years` is the time that the data cover, and adds the yearly rate. `layer`, such as "200 xs 50", adds its cost.
    `exceed`, `quantile` and `return_period` choose the predictions, and each takes a number or a list. A value that is
    only a lower bound is marked in `censored_column`, unmarked in `event_column`, or for an array in `censored`.
    """
    check_level(level)
    thresholds, priors = _numbers("threshold", threshold, POSITIVE), _priors(prior)
    periods = _numbers("return_period", return_period, POSITIVE) or (_RETURN_YEARS if years else _RETURN_VALUES)
    questions = Questions(
        level=level,
        years=None if years is None else float(_YEARS.check("tail", "years", as_number(years, "years"))),
        layer=None if layer is None else Layer(*parse_layer(layer)),
        quantiles={f"quantile_{p:.12g}": p for p in _numbers("quantile", quantile, FRACTION) or _QUANTILES},
        exceed={f"p_exceed_{x:.12g}": x for x in _numbers("exceed", exceed, POSITIVE)},
        return_periods={f"return_level_{period:.12g}": period for period in periods},
    )
    claims = read_claims(source, column, by, censored, censored_column, event_column, encoding=encoding, sheet=sheet)
    every_case = (
        Case(sample, each, *named)
        for sample in claims.samples
        for each in thresholds or sweep_thresholds(sample)
        for named in priors.items()
    )
    cases = list(islice(every_case, MOST_CASES + 1))
    too_many = f"Groups × thresholds × priors may make at most {MOST_CASES:,} fits; give a threshold, or fewer of each"
    require(len(cases) <= MOST_CASES, too_many)
    _require_covered(questions, min(case.threshold for case in cases))
    return _answer(claims, cases, questions, len(priors), is_sweep=not thresholds)


def _numbers(name: str, given: Any, domain: Domain) -> Sequence[float]:
    return () if given is None else list(dict.fromkeys(np.ravel(domain.check("tail", name, given)).tolist()))


def _priors(given: Any) -> dict[str, Any]:
    priors = {}
    for each in (given if isinstance(given, list | tuple) else [] if given is None else [given]) or [DEFAULT_PRIOR]:
        law = prior_within(as_prior(each), "index", POSITIVE)
        require(not law.batch_shape, "A prior must be a single law; give a list of them to compare several")
        priors[each.strip() if isinstance(each, str) else repr(law)] = law
    return priors


def _require_covered(questions: Questions, threshold: float) -> None:
    cure = "below the threshold, where the Pareto tail says nothing; lower the threshold"
    if questions.layer:
        attachment = questions.layer.attachment
        require(attachment >= threshold, f"The layer starts {cure}", attachment=attachment, threshold=threshold)
    for x in questions.exceed.values():
        require(x >= threshold, f"The value to exceed is {cure}", exceed=x, threshold=threshold)


def _rate(n: Real, years: float) -> Any:
    """The posterior of the yearly rate of values above the threshold, under Jeffreys's prior."""
    return eb.models.Poisson().fit_statistics(n=years, total=n, prior=eb.Improper(-0.5)).posterior


def _annual_loss(questions: Questions, threshold: float, index: Any, n: float) -> AnnualLoss:
    if questions.layer is None or questions.years is None:
        raise DomainError("The annual loss needs a layer and the years that the data cover.")
    _require_covered(questions._replace(exceed={}), threshold)
    return AnnualLoss(questions.layer, threshold, index, _rate(n, questions.years))


def _fit_rows(prior: Any, facts: dict[str, Any], rows: Any) -> Any:
    model = eb.models.Pareto(facts["threshold"][rows])
    return model.fit_statistics(n=facts["events"][rows], sum_log=facts["sum_log"][rows], prior=prior)


def _solve(prior: Any, facts: dict[str, Any], questions: Questions, rows: Any) -> dict[str, Real]:
    fit, threshold, n = _fit_rows(prior, facts, rows), facts["threshold"][rows], facts["n"][rows]
    answers, following = fit.summary(questions.level).as_dict(), fit.predictive()
    answers |= {f"exponent{suffix}": answers[name] + 1 for suffix, name in _EXPONENT.items()}
    answers |= {"p_index_at_most_1": fit.posterior.cdf(1.0), "predictive_mean": following.mean()}
    # A censored value has no factor 1 / x in the density of the sample.
    answers["log_evidence"] = fit.log_evidence + facts["censored_sum_log"][rows] if prior.proper else math.nan
    answers |= {name: following.ppf(p) for name, p in questions.quantiles.items()}
    answers |= {name: np.where(x >= threshold, following.sf(x), math.nan) for name, x in questions.exceed.items()}
    frequency = (n + 0.5) / (n + facts["below"][rows] + 1)
    if questions.years:
        rate = _rate(n, questions.years)
        frequency, (answers["rate_lower"], answers["rate_upper"]) = rate.mean(), rate.interval(questions.level)
        answers["rate"] = frequency
    for name, period in questions.return_periods.items():
        share = 1 / (period * frequency)
        answers[name] = np.where(share <= 1, following.isf(np.minimum(share, 1.0)), math.nan)
    return answers


def _price(case: Case, index: Any, n: float, questions: Questions, columns: dict[str, Any], row: int) -> None:
    """Fill in a row's layer columns. One that cannot be computed is left empty, with the reason in `note`."""
    assert questions.layer
    answers: dict[str, float] = {}
    try:
        require(questions.layer.attachment >= case.threshold, "The layer starts below this threshold")
        answers = layer_costs.per_claim(questions.layer, case.threshold, index, questions.level)
        if questions.years:
            loss = _annual_loss(questions, case.threshold, index, n)
            answers |= layer_costs.per_year(loss, answers["layer_per_claim"], questions.level)
            answers["annual_loss_995"] = loss.isf(layer_costs.SOLVENCY_TAIL)
    except (DomainError, ConvergenceError) as error:
        columns["note"][row] = str(error).rstrip(".")
    for name, value in answers.items():
        columns[name][row] = value


def _column_names(questions: Questions) -> list[str]:
    names = [*SUMMARY, *(f"exponent{suffix}" for suffix in _EXPONENT), "p_index_at_most_1", "predictive_mean"]
    names += [*questions.quantiles, *questions.exceed, *questions.return_periods]
    names += ["rate", "rate_lower", "rate_upper"] if questions.years else []
    if questions.layer:
        names += layer_costs.PER_CLAIM + (layer_costs.PER_YEAR if questions.years else ())
    return [*names, "log_evidence"]


@quiet
def _answer(claims: Claims, cases: list[Case], questions: Questions, priors: int, is_sweep: bool) -> Tail:
    """`cases` run through the same `priors` priors for each group and threshold."""
    found = zip(*(exceedances(case.sample, case.threshold) for case in cases[::priors]), strict=True)
    facts = {name: np.repeat(values, priors) for name, values in zip(Exceedances._fields, found, strict=True)}
    facts["threshold"] = np.array([case.threshold for case in cases])
    status, numbers = Status(len(cases)), empty_columns(len(cases), *_column_names(questions))
    status.refuse(facts["n"] == 0, "no value reaches the threshold")
    numbers["note"] = np.full(len(cases), "", dtype=object)
    for place, case in enumerate(cases[:priors]):
        rows = np.arange(place, len(cases), priors)
        solve_rows(partial(_solve, case.prior, facts, questions), rows[status.ok[rows]], status, numbers)
    require_any(status)
    for row in np.flatnonzero(status.ok).tolist() if questions.layer else ():
        _price(cases[row], _fit_rows(cases[row].prior, facts, row).posterior, facts["n"][row], questions, numbers, row)

    columns: dict[str, Any] = {"status": status.texts()}
    if claims.samples[0].group:
        columns["group"] = np.array([case.sample.group for case in cases], dtype=object)
    columns |= {name: facts[name] for name in ("threshold", "n")} | {name: numbers.pop(name) for name in SUMMARY}
    columns |= {name: facts[name] for name in ("below", "events", "ties", "fit_p")}
    columns["misfit"] = np.where(facts["fit_p"] < 0.05, np.where(facts["lightness"] > 0, "lighter", "heavier"), "")
    columns["prior"] = np.array([case.prior_name for case in cases], dtype=object)
    if priors > 1:
        log_evidence = numbers["log_evidence"].reshape(-1, priors)
        shares = np.exp(log_evidence - np.fmax.reduce(log_evidence, axis=1, keepdims=True))
        columns["prior_weight"] = (shares / np.nansum(shares, axis=1, keepdims=True)).ravel()
    return Tail(
        columns=columns | numbers,
        assumptions=_assumptions(claims, [case.prior_name for case in cases[:priors]], questions),
        single=len(cases) == 1 and not is_sweep,
        claims=claims,
        cases=cases,
        questions=questions,
        is_sweep=is_sweep,
    )


def _assumptions(claims: Claims, priors: list[str], questions: Questions) -> list[str]:
    lines = ["Values at or above the threshold are independent, with P(X > x) = (threshold / x)^index."]
    lines += [f"{'Default prior' if priors == [DEFAULT_PRIOR] else 'Prior'}: index ~ {name}." for name in priors]
    if any(sample.censored.any() for sample in claims.samples):
        lines.append("A censored value is a lower bound. One below the threshold is left out, though it may be above.")
    if questions.years:
        lines.append(
            f"The values come at one Poisson rate over {questions.years:.12g} years, with Jeffreys's prior on it. "
            "There is no trend, and amounts are in the same money throughout."
        )
    if claims.missing:
        lines.append(f"Empty or missing values, which are left out: {claims.missing:,}.")
    return lines
