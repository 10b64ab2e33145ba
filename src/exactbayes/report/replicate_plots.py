"""The plots of replication forecasts."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from exactbayes.report.page import PLOTTED_ROWS
from exactbayes.report.plots import BLUE, GREY, ORANGE
from exactbayes.report.replicate import VARIED_ROWS, average_chances, chance, symbol_of
from exactbayes.report.text import percent
from exactbayes.workflows.replication.forecast import Forecasts

_PAIRS_PER_BIN = 15
_MOST_BINS = 10


def _in_percent(axis: Axis, label: str) -> None:
    axis.set_major_formatter(PercentFormatter(1.0, decimals=0))
    axis.set_label_text(label)


def draw_predictive(result: Forecasts, ax: Axes) -> None:
    outlook, new, group = result.outlook(), result.new_design(), result.group()
    law, threshold = outlook.predictive(new), float(outlook.threshold(new))
    observed = result.pairs.observed[group.rows[0]]
    lower, upper = law.interval(result.level)
    marks = [lower, upper, threshold, *([] if math.isnan(observed) else [observed])]
    start, end = min(marks) - 0.3 * (upper - lower), max(marks) + 0.3 * (upper - lower)
    x = np.union1d(np.linspace(start if group.signed else 0, end, 400)[1:], [threshold])
    density = law.pdf(x)
    ax.plot(x, density, color=BLUE, label="forecast")
    success = x >= threshold if outlook.upward else x <= threshold
    ax.fill_between(
        x, density, where=success, color=BLUE, alpha=0.2, lw=0, label=f"success: {chance(result.p_significant)}"
    )
    top = 1.15 * density[10:].max()
    ax.hlines(0.03 * top, lower, upper, color=GREY, linewidth=4, label=f"{percent(result.level)} interval")
    if not math.isnan(observed):
        ax.axvline(observed, color=ORANGE, label="observed")
    finite = new.df2 < np.inf
    name = ("t" if finite else "z") if group.signed else "F" if finite else "χ²"
    converted = (
        "" if name == symbol_of(result.new_test) else f", which its {symbol_of(result.new_test)} is equivalent to"
    )
    ax.set(xlabel=f"the replication's {name}{converted}", ylabel="density", ylim=(0, top))
    ax.margins(x=0)
    ax.legend(frameon=False)


def draw_sizes(result: Forecasts, ax: Axes) -> None:
    outlook, group, pairs = result.outlook(), result.group(), result.pairs
    old, participants = pairs.old.at(group.rows[0]), pairs.participants[group.rows[0]]
    fewest = max(min(participants / 4, result.new_n), (old.spent + 1) / old.n * participants)
    sizes = np.geomspace(fewest, max(100 * participants, 2 * result.new_n), 60)
    new = old.resized(sizes / participants)
    ax.semilogx(sizes, outlook.chance(new), color=BLUE, label="forecast")
    at_face_value = new.model(0.0).given(effect=pairs.originals(group, group.rows).at_face_value)
    power = outlook.chance_under(at_face_value, outlook.threshold(new))
    ax.plot(sizes, power, color=ORANGE, linestyle="--", label="power at the observed effect")
    ceiling = float(outlook.ceiling(group.signed))
    ax.axhline(ceiling, color=GREY, linestyle=":", label=f"ceiling: {chance(ceiling)}")
    ax.plot(result.new_n, result.p_significant, "o", color=BLUE)
    ax.set(xlabel="participants in the replication", ylim=(0, 1.02))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    _in_percent(ax.yaxis, "chance of success")
    ax.legend(frameon=False)


def draw_sensitivity(result: Forecasts, ax: Axes) -> None:
    rows = np.flatnonzero(result.columns["status"] == "ok")[:VARIED_ROWS]
    ours, theirs = (result.columns[name][rows].mean() for name in ("p_significant", "p_face_value"))
    chances = {"as assumed": ours, **average_chances(result, rows), "power at the observed effect": theirs}
    chances = {words: p for words, p in chances.items() if not math.isnan(p)}
    bars = ax.barh(
        list(chances), list(chances.values()), color=[BLUE, *[GREY] * (len(chances) - 2), ORANGE], height=0.6
    )
    ax.bar_label(bars, [chance(p) for p in chances.values()], padding=3, fontsize=9)
    ax.invert_yaxis()
    ax.set(xlim=(0, 1.15), xticks=np.linspace(0, 1, 6))
    _in_percent(ax.xaxis, "chance of success" if result.single else "average chance of success")


def draw_rows(result: Forecasts, ax: Axes) -> None:
    rows = np.flatnonzero(result.columns["status"] == "ok")[:PLOTTED_ROWS]
    ours, theirs = (result.columns[name][rows] for name in ("p_significant", "p_face_value"))
    labels = [f"row {row + 1}" for row in rows]
    ax.plot(ours, labels, "o", color=BLUE, markersize=4, label="forecast")
    ax.plot(theirs, labels, "o", color=ORANGE, markersize=4, fillstyle="none", label="power at the observed effect")
    ax.hlines(labels, ours, theirs, color=GREY, linewidth=0.8, zorder=0)
    ax.set(xlim=(-0.02, 1.02), ylim=(len(rows) - 0.4, -0.6))
    ax.tick_params(axis="y", labelsize=8)
    _in_percent(ax.xaxis, "chance of success")
    ax.legend(frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))


def draw_calibration(result: Forecasts, ax: Axes) -> None:
    known = ~np.isnan(result.columns["observed_quantile"])
    success = result.columns["observed_significant"].compressed()
    ax.plot([0, 1], [0, 1], color=GREY, linestyle=":", label="perfect calibration")
    for name, colour, label in (
        ("p_significant", BLUE, "forecast"),
        ("p_face_value", ORANGE, "power at the observed effect"),
    ):
        p = result.columns[name][known]
        bins = np.array_split(np.argsort(p), np.clip(p.size // _PAIRS_PER_BIN, 1, _MOST_BINS))
        forecast, share, count = np.array([(p[rows].mean(), success[rows].mean(), rows.size) for rows in bins]).T
        ax.errorbar(forecast, share, np.sqrt(share * (1 - share) / count), fmt="o-", color=colour, lw=1, label=label)
    _in_percent(ax.xaxis, "chance of success")
    _in_percent(ax.yaxis, "share that succeeded")
    ax.legend(frameon=False)


def draw_quantiles(result: Forecasts, ax: Axes) -> None:
    quantile = result.columns["observed_quantile"]
    toward_original = np.where(result.pairs.x < 0, 1 - quantile, quantile)[~np.isnan(quantile)]
    ax.hist(toward_original, bins=10, range=(0, 1), color=BLUE, alpha=0.6, edgecolor="white")
    ax.axhline(toward_original.size / 10, color=GREY, linestyle=":")
    _in_percent(ax.xaxis, "forecast chance of a weaker result than the one observed")
    ax.set_ylabel("replications")
