"""A tail analysis in words."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np

from exactbayes.report.page import PLOTTED_ROWS, Page, Plot
from exactbayes.report.text import number, percent
from exactbayes.workflows.tail import Tail

_SHOWN = ("mean", "sd", "median", "lower", "upper", "fit_p", "layer_per_claim", "layer_per_year", "annual_loss_995")


def page(result: Tail) -> Page:
    columns, solved = result.columns, np.flatnonzero(result.columns["status"] == "ok")
    groups, thresholds = len(result.claims.samples), len(set(columns["threshold"]))
    is_one_sample = groups == thresholds == 1 and not result.is_sweep
    answer = _one_in_words(result, solved[0]) if is_one_sample else _many_in_words(result)
    return Page(
        title=f"Pareto tail of {result.claims.name}",
        answer=answer + _priors_in_words(result, is_one_sample),
        table=_table(result),
        plots=_plots(result, solved, is_one_sample),
    )


def _table(result: Tail) -> dict[str, Any]:
    columns, compared = result.columns, "prior_weight" in result.columns
    table = {name: columns[name] for name in ("group", "threshold", "n", "below") if name in columns}
    table["threshold"] = np.array([f"{threshold:.12g}" for threshold in columns["threshold"]], dtype=object)
    names = ["prior"] * compared + [*_SHOWN, *result.questions.exceed] + ["log_evidence", "prior_weight"] * compared
    table |= {name: columns[name] for name in names if name in columns}
    misfits = np.where(columns["misfit"] == "", "", np.strings.add(columns["misfit"], " than Pareto"))
    notes = ["; ".join(filter(None, pair)) for pair in zip(misfits, columns["note"], strict=True)]
    return table | {"remark": np.where(columns["status"] == "ok", notes, columns["status"])}


def _amount(value: float) -> str:
    return "infinite" if value == math.inf else number(value)


def _reach(value: float) -> str:
    return "over 1e308" if value == math.inf else number(value)


def _chance(p: float) -> str:
    return f"{number(100 * p)}%" if p > 1e-4 else number(p) if p else "under 1e-308"


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))


def _one_in_words(result: Tail, place: int) -> list[str]:
    row = {name: values[place] for name, values in result.columns.items()}
    level, censored = percent(result.questions.level), row["n"] - row["events"]
    sentences = [
        f"{row['n']:,} values are at or above the threshold of {row['threshold']:.12g}"
        + (f", and {censored:,} of them are censored. " if censored else ". ")
        + f"Values below it, which are not fitted: {row['below']:,}.",
        f"The tail index has a posterior median of {number(row['median'])} (mean {number(row['mean'])}, "
        f"sd {number(row['sd'])}), and lies between {number(row['lower'])} and {number(row['upper'])} with {level} "
        f"probability. The power-law exponent, index + 1, is {number(row['exponent'])} "
        f"({number(row['exponent_lower'])} to {number(row['exponent_upper'])}).",
        _fit_in_words(row),
    ]
    if row["ties"] > max(1, 0.02 * row["n"]):
        sentences.append(
            f"Warning: {row['ties']:,} values equal the threshold, which raises the index if they were rounded up to "
            "it. For whole numbers, put the threshold half a unit lower."
        )
    return sentences + _predictions_in_words(result, row) + _layer_in_words(result, row)


def _fit_in_words(row: dict[str, Any]) -> str:
    if math.isnan(row["fit_p"]):
        return "There are too few distinct values to check the Pareto fit."
    if not row["misfit"]:
        return f"The data do not contradict a Pareto tail above this threshold (p = {number(row['fit_p'])})."
    return (
        f"Warning: the data contradict a Pareto tail above this threshold (p = {row['fit_p']:.2g}); their tail is "
        f"{row['misfit']}. Do not rely on these figures. Try a higher threshold, or leave it out to see the sweep."
    )


def _predictions_in_words(result: Tail, row: dict[str, Any]) -> list[str]:
    questions = result.questions
    quantiles = [f"{_reach(row[name])} ({percent(p)})" for name, p in questions.quantiles.items()]
    sentences = [f"Predictive quantiles of the next value above the threshold: {_listed(quantiles)}."]
    sentences += [f"It exceeds {x:.12g} with probability {_chance(row[name])}." for name, x in questions.exceed.items()]
    if row["predictive_mean"] < math.inf:
        sentences.append(f"Its predictive mean is {number(row['predictive_mean'])}.")
    else:
        sentences.append(
            "Its predictive mean is infinite, because the index can be as low as 1: the probability that it is 1 or "
            f"less is {_chance(row['p_index_at_most_1'])}."
        )
    if questions.years:
        sentences.append(
            f"Values above the threshold come at a rate of {number(row['rate'])} a year "
            f"({number(row['rate_lower'])} to {number(row['rate_upper'])})."
        )
    unit = "years" if questions.years else "values"
    levels = [
        f"{'below the threshold' if math.isnan(row[name]) else _reach(row[name])} in {period:,.12g} {unit}"
        for name, period in questions.return_periods.items()
    ]
    return [*sentences, f"Return levels, exceeded once on average: {_listed(levels)}."]


def _layer_in_words(result: Tail, row: dict[str, Any]) -> list[str]:
    questions, sentences = result.questions, []
    for name, unit in (("layer_per_claim", "claim above the threshold"), ("layer_per_year", "year")):
        if not math.isnan(row.get(name, math.nan)):
            mean, lower, upper = (_amount(row[name + suffix]) for suffix in ("", "_lower", "_upper"))
            sentences.append(
                f"The expected loss to the layer {questions.layer} for each {unit} is {mean} "
                f"({percent(questions.level)} credible interval {lower} to {upper})."
            )
    if not math.isnan(row.get("annual_loss_995", math.nan)):
        sentences.append(
            f"The layer has no loss in {number(100 * row['p_no_loss'])}% of years. The 99.5% point of a year's loss is "
            f"{_reach(row['annual_loss_995'])}, with the uncertainty of the index and the rate included."
        )
    return sentences + [f"Not every layer figure is given. {row['note']}."] * bool(row["note"])


def _many_in_words(result: Tail) -> list[str]:
    columns, ok = result.columns, result.columns["status"] == "ok"
    sentences = [
        "No threshold was given, so this is a sweep and not a fit. Choose the lowest threshold above which the index "
        "stays level and the fit holds, and pass it as --threshold."
    ] * result.is_sweep
    sentences.append(
        "n values are at or above each threshold, and the rest are below. Lower and upper bound the "
        f"{percent(result.questions.level)} credible interval of the tail index; the power-law exponent is index + 1."
    )
    if not ok.all():
        sentences.append(f"{ok.sum():,} of {ok.size:,} rows have a result. The others say why not.")
    if misfits := np.count_nonzero(columns["misfit"] != ""):
        sentences.append(f"The data contradict a Pareto tail (fit_p < 0.05) in {misfits:,} of {ok.size:,} rows.")
    if (infinite := columns["predictive_mean"] == math.inf).any():
        sentences.append(
            f"The predictive mean is infinite in {infinite.sum():,} of {ok.size:,} rows, as the index can be 1 or "
            f"less. The probability of that is at most {_chance(columns['p_index_at_most_1'][infinite].max())}."
        )
    return [*sentences, "Quantiles, return levels and the other columns are in --format csv or json."]


def _priors_in_words(result: Tail, is_one_sample: bool) -> list[str]:
    weights, names = result.columns.get("prior_weight"), result.columns["prior"]
    if weights is None:
        return []
    sentences = ["prior_weight is each prior's share of the evidence. An improper prior has none."]
    if is_one_sample and not np.isnan(weights).all():
        first, best = names[result.columns["status"] == "ok"][0], np.nanargmax(weights)
        sentences.insert(
            0, f"The figures above are under {first}. The data favour {names[best]}, with {_chance(weights[best])}."
        )
    return sentences


def _draw(name: str, *arguments: Any) -> None:
    from exactbayes.report import tail_plots

    getattr(tail_plots, name)(*arguments)


def _plots(result: Tail, solved: Any, is_one_sample: bool) -> list[Plot]:
    level, columns = percent(result.questions.level), result.columns
    against = f"The median and {level} interval of the index against the threshold. A Pareto tail keeps it level."
    if is_one_sample:
        data = f"The data above the threshold, with the predictive curve and the {level} band for each ranked value."
        return [
            Plot(
                f"Prior and posterior, with the {level} interval shaded.",
                partial(_draw, "draw_index", result, solved[0]),
            ),
            Plot(data, partial(_draw, "draw_fit", result, solved[0])),
            Plot(against, partial(_draw, "draw_sweep_around", result, solved[0])),
        ]
    rows = solved[columns["prior"][solved] == columns["prior"][solved[0]]]
    data_plot = Plot(
        "The data on log-log axes, where a Pareto tail is a straight line.", partial(_draw, "draw_data", result)
    )
    if len(set(columns["threshold"])) > 1 or "group" not in columns:
        return [Plot(against, partial(_draw, "draw_sweep", result, rows)), data_plot]
    rows = rows[:PLOTTED_ROWS]
    caption = f"The median and {level} interval of the index in the first {len(rows)} groups that have a result."
    return [Plot(caption, partial(_draw, "draw_groups", result, rows)), data_plot]
