"""The posteriors of any model in words and plots."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from exactbayes.errors import DomainError
from exactbayes.inputs.status import OK
from exactbayes.report.page import PLOTTED_ROWS, Page, Plot, rows_in_words
from exactbayes.report.text import number, percent
from exactbayes.workflows.fit import Posteriors, marginals

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_COORDINATES = 4
"""Of a long vector, only the first few get a panel."""


def page(result: Posteriors) -> Page:
    columns: dict[str, Any] = dict(result.columns)
    if result.fit is not None:
        del columns["status"]
    if result.fit is not None and "problem" not in columns:
        answer = [_in_words(result, row) for row in range(len(result))]
        caveat = "" if result.fit.prior.proper else ", but under an improper prior its level is arbitrary"
        answer.append(f"The log evidence is {columns['log_evidence'][0]:.6g}{caveat}.")
        return Page(title=result.title, answer=answer, table=columns, plots=fit_plots(result.fit, result.level))
    level = percent(result.level)
    # With several parameters, every summary would make the table too wide to read. Data files keep them all.
    columns = {name: values for name, values in columns.items() if not name.endswith(("_mean", "_sd"))}
    return Page(
        title=result.title,
        answer=[
            *[rows_in_words(result)] * (result.fit is None),
            f"Each observation is a problem of its own. Lower and upper bound the {level} credible interval.",
        ],
        table=({"row": range(1, len(result) + 1)} if result.fit is None else {}) | columns,
        plots=[
            Plot(f"Posterior medians and {level} intervals of the first rows.", partial(_draw_rows, result, prefix))
            for prefix in (name.removesuffix("median") for name in columns if name.endswith("median"))
        ],
    )


def fit_plots(fit: Any, level: float = 0.95) -> list[Plot]:
    """Prior and posterior of each parameter, a pair's joint posterior, then the predictive of each coordinate."""
    laws = list(marginals(fit).items())[:MOST_COORDINATES]
    plots = [
        Plot(f"Prior and posterior of {name}.", partial(_draw_update, fit, name, law, level)) for name, law in laws
    ]
    if fit.posterior.event_shape == (2,):
        plots.append(Plot("Exact draws from the joint posterior.", partial(_draw_pair, fit.posterior)))
    if fit.model.batch_shape:  # Pooled data of several designs have no one predictive.
        return plots
    predictive = cache(fit.predictive)
    for name in fit.model.data_names[:MOST_COORDINATES] or ("observation",):
        plots.append(Plot(f"Predictive law of a new {name}.", partial(_draw_predictive, predictive, name)))
    return plots


def _in_words(result: Posteriors, row: int) -> str:
    value = {name: number(result.columns[name][row]) for name in ("median", "mean", "sd", "lower", "upper")}
    return (
        f"{result.columns['parameter'][row]} has a posterior median of {value['median']} (mean {value['mean']}, "
        f"sd {value['sd']}), and lies between {value['lower']} and {value['upper']} "
        f"with {'at least ' * result.fit.posterior.discrete}{percent(result.level)} probability."
    )


def _prior_of(prior: Any, name: str) -> Any:
    """None where there is no curve to draw."""
    try:
        law = prior.marginal(name) if prior.event_shape and (prior.proper or name in prior.names) else prior
    except DomainError:  # A quantity may be measured from the data.
        return None
    return law if law.proper else None


def _draw_update(fit: Any, name: str, posterior: Any, level: float, ax: Axes) -> None:
    from exactbayes.report.plots import draw_update

    draw_update(ax, _prior_of(fit.prior, name), posterior, name, level)


def _draw_pair(law: Any, ax: Axes) -> None:
    from exactbayes.report.plots import draw_pair

    draw_pair(ax, law)


def _draw_predictive(predictive: Callable[[], Any], name: str, ax: Axes) -> None:
    from exactbayes.report.plots import ORANGE, draw_laws

    law = predictive()
    draw_laws(ax, {"predictive": law.marginal(name) if law.event_shape else law}, color=ORANGE)
    ax.set_xlabel(f"new {name}")


def _draw_rows(result: Posteriors, prefix: str, ax: Axes) -> None:
    from exactbayes.report.plots import draw_intervals

    rows = np.flatnonzero(result.columns["status"] == OK)[:PLOTTED_ROWS]
    ends = (result.columns[prefix + name][rows] for name in ("lower", "median", "upper"))
    draw_intervals(ax, [f"row {row + 1}" for row in rows], *ends)
    ax.set_xlabel(prefix.rstrip("_") or "parameter")
