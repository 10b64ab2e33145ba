"""Effect sizes in words and plots."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from exactbayes.distributions.continuous import Continuous
from exactbayes.report.page import PLOTTED_ROWS, Page, Plot, notes_in_words, rows_in_words
from exactbayes.report.text import exponential, number, percent
from exactbayes.workflows.effect import CLEAR_EVIDENCE, Effects

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN = ("effect", "mean", "sd", "median", "lower", "upper", "log_bf10")


def page(result: Effects) -> Page:
    columns, level = result.columns, percent(result.level)
    texts = [result.studies.title()] if result.single else result.studies.texts
    table = {"statistic": texts} | {name: columns[name] for name in _SHOWN}
    if result.single:
        return Page(
            title=f"Effect size from {texts[0]}",
            answer=_one_in_words(result),
            table=table,
            plots=[Plot(f"Prior and posterior, with the {level} interval shaded.", partial(_draw_one, result))],
        )
    remarks = np.where(result.studies.parsed.status.ok, columns["note"], columns["status"])
    count = min(PLOTTED_ROWS, np.count_nonzero(result.studies.parsed.status.ok))
    caption = f"Posterior medians and {level} intervals of the first {count} rows that have a result."
    return Page(
        title="Effect sizes",
        answer=_many_in_words(result),
        table={"row": range(1, len(result) + 1)} | table | {"remark": remarks},
        plots=[Plot(caption, partial(_draw_many, result))],
    )


def _may_be_zero(result: Effects) -> bool:
    """Whether the user's prior has atoms, so that the summaries need not assume an effect."""
    return any(plan.prior is not None and not isinstance(plan.prior, Continuous) for plan in result.plans)


def _one_in_words(result: Effects) -> list[str]:
    sentences = [
        f"The effect size {result.plan(0).scale.symbol} has a posterior median of {number(result.median)} "
        f"(mean {number(result.mean)}, sd {number(result.sd)}).",
        f"{'It' if _may_be_zero(result) else 'If there is an effect, it'} lies between {number(result.lower)} and "
        f"{number(result.upper)} with {percent(result.level)} probability.",
        _evidence_in_words(result.log_bf10),
    ]
    one_sided = {"positive": result.log_bf_positive, "negative": result.log_bf_negative}
    if sides := [f"{exponential(log)} for a {side} effect" for side, log in one_sided.items() if not math.isnan(log)]:
        sentences.append(f"One-sided Bayes factors against no effect: {' and '.join(sides)}.")
    return [*sentences, f"Note: {result.note}."] if result.note else sentences


def _evidence_in_words(log_bf10: float) -> str:
    if math.isnan(log_bf10):
        return "There is no Bayes factor, because the prior is improper."
    odds = exponential(abs(log_bf10))
    sides = "with an effect as with none" if log_bf10 >= 0 else "with no effect as with one"
    return f"Bayes factor BF10 = {exponential(log_bf10)}: this result is {odds} times as likely {sides}."


def _many_in_words(result: Effects) -> list[str]:
    totals, sentences = result.totals(), [rows_in_words(result)]
    if totals.keys() & {"favour", "against", "between"}:
        sentences.append(
            f"The Bayes factor favours an effect by more than {CLEAR_EVIDENCE} to 1 in {totals['favour']:,}, favours "
            f"no effect by as much in {totals['against']:,}, and lies between in {totals['between']:,}."
        )
    given = "" if _may_be_zero(result) else ", given an effect"
    sentences.append(f"Lower and upper bound the {percent(result.level)} credible interval{given}.")
    return sentences + notes_in_words(result)


def _draw_one(result: Effects, ax: Axes) -> None:
    from exactbayes.report.plots import draw_update

    fit, plan, study = result.fit(), result.plan(), result.study()
    prior = plan.shown(fit.prior, study) if fit.prior.proper else None
    draw_update(ax, prior, plan.shown(fit.posterior, study), plan.scale.symbol, result.level)


def _draw_many(result: Effects, ax: Axes) -> None:
    from exactbayes.report.plots import draw_intervals

    rows = np.flatnonzero(result.studies.parsed.status.ok)[:PLOTTED_ROWS]
    symbols = [result.plan(row).scale.symbol for row in rows]
    mixed = len(set(symbols)) > 1
    labels = [
        f"row {row + 1}: {symbol}" if mixed else f"row {row + 1}" for row, symbol in zip(rows, symbols, strict=True)
    ]
    draw_intervals(ax, labels, *(result.columns[name][rows] for name in ("lower", "median", "upper")))
    ax.set_xlabel(", ".join(dict.fromkeys(symbols)))
