"""Any model with any prior, on typed numbers or on columns of a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from exactbayes.errors import DomainError, require
from exactbayes.inputs.claims import read_censored
from exactbayes.inputs.expressions import parse_data, parse_model, parse_prior
from exactbayes.inputs.status import OK, Status
from exactbayes.inputs.tables import Columns, Table, open_table
from exactbayes.numerics.arrays import Floats, Real
from exactbayes.workflows.result import Result
from exactbayes.workflows.rows import SUMMARY, check_level, empty_columns, require_any, solve_rows


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Posteriors(Result):
    """Summaries of the posterior of each parameter."""

    presenter = "fit"

    title: str
    fit: Any
    """None where the rows of a table were separate problems."""
    level: float


def fit_model(
    model_text: str,
    data: Sequence[Any],
    prior_text: str,
    *,
    columns: Sequence[str] = (),
    censored_column: str | None = None,
    event_column: str | None = None,
    pool: bool = False,
    level: float = 0.95,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Posteriors:
    """`data` is typed numbers, or the path of a table with an observation's coordinates in `columns`."""
    check_level(level)
    model, prior = parse_model(model_text), parse_prior(prior_text)
    is_sample = hasattr(model, "fit_statistics")
    table = open_table(data[0], columns[0] if columns else "", encoding=encoding, sheet=sheet)
    options: dict[str, Any] = {"pool": True} if pool and not is_sample else {}
    common: dict[str, Any] = {
        "title": f"Posterior under {model_text}",
        "assumptions": [f"Model: {model_text}.", f"Prior: {prior_text}."],
        "level": level,
    }
    has_flags = (censored_column, event_column) != (None, None)
    if table is None:
        require(not columns and not has_flags, "Columns can be named only when the data are a file")
        x = parse_data(data)
        require(x.size > 0, "The list of data is empty")
    else:
        require(len(data) == 1, "Give one file, or typed numbers, as the data")
        x, status = _read_columns(table, _data_columns(model, table, columns))
        is_raw = x.ndim == 1 and bool(model.data_names)
        if not (is_sample or is_raw or pool or has_flags):
            return Posteriors(columns=_fit_rows(model, prior, x, status, level, table), table=table, fit=None, **common)
        _require_all(status)
        if x.ndim == 1:
            table.check_no_total(x)
        x = _reduced(model, x) if is_raw else x
        if has_flags:
            require(is_sample, "Only a model of a sample, such as Exponential(), takes censored values")
            options["censored"] = read_censored(table, censored_column, event_column)
    fit = model.fit(np.atleast_1d(x) if is_sample or pool else x, prior, **options)
    require(0 not in fit.posterior.batch_shape, "The model or the prior holds an empty list; give it numbers")
    summaries = _by_parameter(fit, level)
    return Posteriors(columns=summaries, single=summaries["status"].size == 1, fit=fit, **common)


def takes_a_sample(model: Any) -> bool:
    """Whether a whole column can be one problem for `model`."""
    return hasattr(model, "fit_statistics") or hasattr(model, "statistic")


def marginals(fit: Any) -> dict[str, Any]:
    """The posterior of each parameter, coordinate of a vector and derived quantity, by name."""
    law = fit.posterior
    if not law.event_shape:
        return {fit.model.parameter_names[0]: law}
    return {name: law.marginal(name) for name in law.names + (() if law.discrete else law.derived_names)}


def _data_columns(model: Any, table: Table, names: Sequence[str]) -> Sequence[str]:
    """The columns that hold one observation, or else the one column of a sample that the model can reduce."""
    present, wanted = table.frame.columns, model.data_names
    size = max(len(wanted), 1)
    if not names and wanted and set(wanted) <= set(present):
        return wanted
    if len(names or present) == size or (len(names or present) == 1 and hasattr(model, "statistic")):
        return names or present
    each = f", once for each of {', '.join(wanted)}" if wanted else ", once" if names else ""
    raise DomainError(f"Name the data with --column{each}. The columns are {', '.join(present[:30])}.")


def _reduced(model: Any, sample: Floats) -> Floats:
    n = model.parameters["n"]
    require(np.equal(n, len(sample)), f"The model's n must be the length of the column, {len(sample)}", n=n)
    return model.statistic(sample)


def _read_columns(table: Table, names: Sequence[str]) -> tuple[Floats, Status]:
    status, columns = Status(len(table)), []
    for name in names:
        values, reasons = table.numbers(name)
        status.adopt(reasons)
        columns.append(values)
    return columns[0] if len(columns) == 1 else np.stack(columns, axis=-1), status


def _require_all(status: Status) -> None:
    """A sample is one problem, so leaving a row out would change the answer in silence."""
    if (bad := np.flatnonzero(~status.ok)).size:
        reason = status.labels[status.codes[bad[0]]]
        raise DomainError(f"In row {bad[0] + 1}, {reason} (unusable rows: {bad.size}). Correct or remove such rows.")


def _by_parameter(fit: Any, level: float) -> Columns:
    """A row for each parameter of each problem."""
    summaries = {name: law.summary(level).as_dict() for name, law in marginals(fit).items()}
    problems, size = int(np.prod(fit.posterior.batch_shape)), len(summaries)
    columns: dict[str, Any] = {"status": np.full(problems * size, OK)}
    if problems > 1:
        columns["problem"] = np.repeat(np.arange(1, problems + 1), size)
    columns["parameter"] = np.tile(list(summaries), problems)
    columns |= {name: np.stack([each[name] for each in summaries.values()], axis=-1).ravel() for name in SUMMARY}
    return columns | {"log_evidence": np.repeat(fit.log_evidence, size)}


def _fit_rows(model: Any, prior: Any, x: Floats, status: Status, level: float, table: Table) -> Columns:
    """Each row as a problem of its own. With several parameters, their names go before those of the summaries."""
    columns: dict[str, Any] = {}

    def solve(rows: Any) -> dict[str, Real]:
        fit = model.fit(x[rows], prior)
        require(fit.posterior.batch_shape == np.shape(rows), "With a table, the model and prior take single numbers")
        laws = marginals(fit)
        solution = {
            f"{parameter}_{name}" if len(laws) > 1 else name: values
            for parameter, law in laws.items()
            for name, values in law.summary(level).as_dict().items()
        } | {"log_evidence": fit.log_evidence}
        columns.update(empty_columns(len(x), *(name for name in solution if name not in columns)))
        return solution

    solve_rows(solve, np.flatnonzero(status.ok), status, columns)
    require_any(status, table)
    if not columns:  # Every part of a table needs the same columns.
        solve(np.arange(0))
    return {"status": status.texts(), **columns}
