"""Replication forecasts in words and plots."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from exactbayes.numerics.arrays import Indices
from exactbayes.report.page import PLOTTED_ROWS, Page, Plot, notes_in_words, rows_in_words
from exactbayes.report.text import exponential, number, percent
from exactbayes.workflows.replication.forecast import Forecasts, Scores
from exactbayes.workflows.replication.outlook import MOST_PARTICIPANTS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

VARIED_ROWS = 1000
"""The sensitivity plot forecasts its rows again under every alternative."""

_SHOWN = (
    *("new_n", "p_significant", "p_face_value", "lower", "upper", "n_required", "ceiling"),
    *("observed_value", "observed_quantile", "log_bf_replication"),
)
_SYMBOLS = {"chi2": "χ²", "R2": "R²"}


def chance(p: float) -> str:
    """A percentage that is never rounded to a certainty."""
    if min(p, 1 - p) < 0.001:
        return "under 0.1%" if p < 0.5 else "over 99.9%"
    return f"{p:.0%}" if 0.02 <= p <= 0.98 else f"{p:.1%}"


def symbol_of(test: str) -> str:
    return _SYMBOLS.get(test, test)


def page(result: Forecasts) -> Page:
    columns, studies, level = result.columns, result.pairs.studies, percent(result.level)
    texts = [studies.title()] if result.single else studies.texts
    table: dict[str, Any] = {"statistic": texts} | {name: columns[name] for name in _SHOWN if name in columns}
    for name in table.keys() & {"new_n", "n_required"}:
        table[name] = [size if math.isnan(size) else round(size) for size in table[name].tolist()]
    first = f", over the first {VARIED_ROWS:,} rows" if len(result) > VARIED_ROWS else ""
    sensitivity = _plot(result, "sensitivity", f"The chance of success under other assumptions{first}.")
    if result.single:
        plots = [
            _plot(result, "predictive", f"What the replication will show, with its {level} interval."),
            _plot(result, "sizes", "The chance of success by the size of the replication."),
            sensitivity,
        ]
        subject = f"the effect in {texts[0]}" if len(studies.texts) > 1 else texts[0]
        return Page(title=f"Will {subject} replicate?", answer=_one_in_words(result), table=table, plots=plots)
    ok = studies.parsed.status.ok
    caption = f"The chance of success of the first {min(PLOTTED_ROWS, ok.sum())} rows that have a result."
    plots = [_plot(result, "rows", caption), sensitivity]
    if not np.isnan(columns.get("observed_quantile", np.nan)).all():
        plots[:1] = [
            _plot(result, "calibration", "Forecasts against outcomes, in groups of equal size, with standard errors."),
            _plot(result, "quantiles", "Where the replications fell. Calibrated forecasts give level bars."),
        ]
    return Page(
        title="Replication forecasts",
        answer=_many_in_words(result),
        table={"row": range(1, len(result) + 1)} | table | {"remark": np.where(ok, columns["note"], columns["status"])},
        plots=plots,
    )


def _plot(result: Forecasts, name: str, caption: str) -> Plot:
    return Plot(caption, partial(_draw, name, result))


def _draw(name: str, result: Forecasts, ax: Axes) -> None:
    from exactbayes.report import replicate_plots

    with np.errstate(all="ignore"):
        getattr(replicate_plots, f"draw_{name}")(result, ax)


def _one_in_words(result: Forecasts) -> list[str]:
    group, test, level = result.group(), symbol_of(result.new_test), percent(result.level)
    effect = group.shown.symbol
    sentences = [
        f"The chance that a replication with {result.new_n:,.0f} participants is significant"
        f"{' in the same direction' if group.signed else ''} is {chance(result.p_significant)}. "
        f"Power at the observed effect would say {chance(result.p_face_value)}."
    ]
    if result.target is not None:
        sentences.insert(0, _size_in_words(result))
        if result.assumed.heterogeneity and result.p_null > 0.05:
            sentences[0] += " A large study may succeed on an effect of its own setting, though the average is zero."
    sentences.append(
        f"With {level} probability its {test} will lie between {number(result.lower)} and {number(result.upper)}"
    )
    if result.new_test != result.effect:
        sentences[-1] += (
            f", and its estimate of {effect} between {number(result.effect_lower)} and {number(result.effect_upper)}"
        )
    sentences[-1] += "."
    if result.lower < 0 and result.new_test in ("F", "chi2", "R2"):
        sentences[-1] += f" A negative {test} stands for an effect in the opposite direction."
    sentences.append(
        f"{'If there is an effect, its' if result.p_null else 'The'} true average {effect} has a posterior median of "
        f"{number(result.true_median)} ({level} interval {number(result.true_lower)} to {number(result.true_upper)})."
    )
    if result.p_null:
        sentences[-1] = f"The probability that the average effect is zero is {chance(result.p_null)}. {sentences[-1]}"
    if result.scores():
        sentences.append(
            f"The replication found {test} = {number(result.observed_value)}, and so "
            f"{'succeeded' if result.observed_significant else 'did not succeed'}. The chance of a lower value was "
            f"{chance(result.observed_quantile)}. Its Bayes factor for the original's effect against none is "
            f"{exponential(result.log_bf_replication)}."
        )
    return [*sentences, *_sensitivity_in_words(result), *([f"Note: {result.note}."] if result.note else [])]


def _size_in_words(result: Forecasts) -> str:
    target, endless = percent(result.target or 0), f"The ceiling, for an endless sample, is {chance(result.ceiling)}."
    if not math.isnan(result.n_required):
        return f"It takes {result.n_required:,.0f} participants to raise the chance of success to {target}. {endless}"
    sizes = "No size" if result.ceiling <= (result.target or 0) else f"No size up to {MOST_PARTICIPANTS:,.0f}"
    return f"{sizes} raises the chance of success to {target}. {endless}"


def _many_in_words(result: Forecasts) -> list[str]:
    totals, sentences = result.totals(), [rows_in_words(result)]
    if not totals["count p_significant"]:
        return sentences
    ours, theirs = (chance(result.average(name)) for name in ("p_significant", "p_face_value"))
    sentences.append(f"Of these, {ours} are expected to replicate. Power at the observed effects would say {theirs}.")
    if result.target is not None:
        reachable = totals["count n_required"]
        sentences.append(f"For {reachable:,}, some size raises the chance of success to {percent(result.target)}.")
    if scores := result.scores():
        sentences += _scores_in_words(scores, percent(result.level))
    sentences.append(
        f"Lower and upper bound the {percent(result.level)} predictive interval of the replication's statistic. "
        "A negative F, χ² or R² stands for an effect in the opposite direction."
    )
    return sentences + notes_in_words(result) + _sensitivity_in_words(result)


def _scores_in_words(scores: Scores, level: str) -> list[str]:
    return [
        f"Replications are known for {scores.pairs:,}. {scores.observed:.1%} succeeded, against a forecast of "
        f"{scores.predicted:.1%} ({scores.face_value_predicted:.1%} at face value), and {scores.coverage:.1%} fell "
        f"inside their {level} interval.",
        f"The Brier score, for which lower is better, is {scores.brier:.3f} ({scores.face_value_brier:.3f} at face "
        f"value; knowing only the share of successes scores {scores.observed * (1 - scores.observed):.3f}).",
    ]


def average_chances(result: Forecasts, rows: Indices) -> dict[str, float]:
    chances = result.sensitivity(rows)
    return {words: chances[name].mean() for name, words in _alternatives(result).items()}


def _alternatives(result: Forecasts) -> dict[str, str]:
    """The description of each that differs from what was assumed."""
    return {name: words for name, (words, each) in result.assumed.alternatives().items() if each != result.assumed}


def _sensitivity_in_words(result: Forecasts) -> list[str]:
    if not any(name.startswith("p_if_") for name in result.columns):
        return []
    averages = {words: result.average(f"p_if_{name}") for name, words in _alternatives(result).items()}
    listed = "; ".join(f"{words}, {chance(p)}" for words, p in averages.items() if not math.isnan(p))
    return [f"Under other assumptions the {'' if result.single else 'average '}chance would be: {listed}."]
