"""The posteriors of any model in words and plots."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from exactbayes.inputs.status import OK
from exactbayes.report.page import PLOTTED_ROWS, Page, Plot
from exactbayes.report.text import number, percent
from exactbayes.workflows.fit import Posteriors, marginals

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def page(result: Posteriors) -> Page:
    columns: dict[str, Any] = dict(result.columns)
    if result.fit is not None:
        del columns["status"]
    if result.fit is not None and "problem" not in columns:
        answer = [_in_words(result, row) for row in range(len(result))]
        answer.append(f"The log evidence is {columns['log_evidence'][0]:.6g}.")
        return Page(title=result.title, answer=answer, table=columns, plots=fit_plots(result.fit, result.level))
    level = percent(result.level)
    return Page(
        title=result.title,
        answer=[f"Each observation is a problem of its own. Lower and upper bound the {level} credible interval."],
        table=({"row": range(1, len(result) + 1)} if result.fit is None else {}) | columns,
        plots=[
            Plot(f"Posterior medians and {level} intervals of the first rows.", partial(_draw_rows, result, prefix))
            for prefix in (name.removesuffix("median") for name in columns if name.endswith("median"))
        ],
    )


def fit_plots(fit: Any, level: float = 0.95) -> list[Plot]:
    """Prior and posterior of each parameter, then the predictive."""
    updates = [
        Plot(f"Prior and posterior of {name}.", partial(_draw_update, fit, name, position, level))
        for position, name in enumerate(marginals(fit))
    ]
    return [*updates, Plot("Predictive law of a new observation.", partial(_draw_predictive, fit))]


def _in_words(result: Posteriors, row: int) -> str:
    value = {name: number(result.columns[name][row]) for name in ("median", "mean", "sd", "lower", "upper")}
    return (
        f"{result.columns['parameter'][row]} has a posterior median of {value['median']} (mean {value['mean']}, "
        f"sd {value['sd']}), and lies between {value['lower']} and {value['upper']} "
        f"with {percent(result.level)} probability."
    )


def _draw_update(fit: Any, name: str, position: int, level: float, ax: Axes) -> None:
    from exactbayes.report.plots import draw_update

    prior = fit.prior.get(name) if isinstance(fit.prior, dict) else fit.prior
    if prior is not None and prior.proper and prior.event_shape:
        prior = prior.marginal(position)
    draw_update(ax, prior if prior is not None and prior.proper else None, marginals(fit)[name], name, level)


def _draw_predictive(fit: Any, ax: Axes) -> None:
    from exactbayes.report.plots import ORANGE, draw_laws

    law = fit.predictive()
    draw_laws(ax, {"predictive": law.marginal(0) if law.event_shape else law}, color=ORANGE)
    ax.set_xlabel("first coordinate of a new observation" if law.event_shape else "new observation")


def _draw_rows(result: Posteriors, prefix: str, ax: Axes) -> None:
    from exactbayes.report.plots import draw_intervals

    rows = np.flatnonzero(result.columns["status"] == OK)[:PLOTTED_ROWS]
    ends = (result.columns[prefix + name][rows] for name in ("lower", "median", "upper"))
    draw_intervals(ax, [f"row {row + 1}" for row in rows], *ends)
    ax.set_xlabel(prefix.rstrip("_") or "parameter")
