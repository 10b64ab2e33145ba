"""The plots of a tail analysis."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from exactbayes.distributions.batched import Bound
from exactbayes.distributions.h_laws.powered import GeneralizedBeta
from exactbayes.distributions.mixtures.base import Mixture
from exactbayes.inputs.claims import Sample
from exactbayes.numerics.arrays import Floats, Indices, Real
from exactbayes.report.plots import BLUE, GREY, ORANGE, draw_intervals, draw_update
from exactbayes.report.text import percent, printable
from exactbayes.workflows.tail import Tail

_MOST_GROUPS, _MOST_POINTS, _BAND_POINTS = 6, 800, 24


def _label(text: str) -> str:
    """Users' text, which Matplotlib must neither typeset nor, for a leading underscore, hide."""
    return " " + printable(text)[:40].replace("$", r"\$")


def _log_x(ax: Axes, label: str) -> None:
    ax.set_xscale("log")
    low, high = ax.get_xlim()
    if high < 1000 * low:
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        ax.xaxis.set_minor_formatter(NullFormatter())
    ax.set_xlabel(_label(label))


def _ranks(count: int, most: int) -> Indices:
    """From the largest value down, and evenly spread on a log scale."""
    return np.unique(np.geomspace(1, count, most).round().astype(np.intp))


def _scatter(ax: Axes, sample: Sample, **style: Any) -> None:
    """Each exact value at the expected share above it: Kaplan and Meier's product with one more at risk."""
    _, values, censored = sample
    at_risk = np.arange(len(values), 0, -1)
    shares = np.cumprod(np.where(censored, 1.0, at_risk / (at_risk + 1)))[~censored]
    shown = -_ranks(len(shares), _MOST_POINTS) if len(shares) else slice(0)
    ax.plot(values[~censored][shown], shares[shown], "o", markersize=2.5, **style)
    ax.set_yscale("log")


def _ranked_value(rank: Floats, count: int, threshold: float, index: Real) -> GeneralizedBeta:
    return GeneralizedBeta._of(a=rank, b=count + 1 - rank, power=-index, scale=threshold)


def draw_index(result: Tail, row: int, ax: Axes) -> None:
    fit = result.fit(row)
    draw_update(ax, fit.prior if fit.prior.proper else None, fit.posterior, "tail index", result.questions.level)


def draw_fit(result: Tail, row: int, ax: Axes) -> None:
    fit, (whole, threshold, _, _), level = result.fit(row), result.cases[row], result.questions.level
    sample = whole.above(threshold)
    count, end = len(sample.values), 2 * sample.values[-1]
    # With censoring there are fewer exact values, so the band for a complete sample would be too narrow.
    ranked = max(1, count - int(sample.censored.sum()))
    ranks = _ranks(ranked, _BAND_POINTS).astype(np.float64)
    ranked_values: Any = Mixture(Bound(_ranked_value, ranks, ranked, threshold), fit.posterior)
    band = ranked_values.interval(level)
    label = f"{percent(level)} predictive band"
    ax.fill_betweenx(ranks / (ranked + 1), *np.minimum(band, 10 * end), color=BLUE, alpha=0.15, lw=0, label=label)
    x = np.geomspace(threshold, end, 80)
    ax.plot(x, fit.predictive().sf(x), color=BLUE, label="predictive")
    _scatter(ax, sample, color=ORANGE, label="data")
    ax.set(xlim=(threshold, end), ylim=(0.5 / (count + 1), 1.1), ylabel="share of the tail above this value")
    _log_x(ax, result.claims.name)
    ax.legend(frameon=False)


def draw_data(result: Tail, ax: Axes) -> None:
    for sample in result.claims.samples[:_MOST_GROUPS]:
        _scatter(ax, sample.above(5e-324), **({"label": _label(sample.group)} if sample.group else {"color": ORANGE}))
    ax.set_ylabel("share above this value")
    _log_x(ax, result.claims.name)
    if result.claims.samples[0].group:
        ax.legend(frameon=False)


def draw_sweep(result: Tail, rows: Indices, ax: Axes) -> None:
    columns, samples = result.columns, result.claims.samples[:_MOST_GROUPS]
    rows = rows[np.argsort(columns["threshold"][rows], kind="stable")]
    misfits: list[tuple[float, float]] = []
    for sample in samples:
        own = rows[columns["group"][rows] == sample.group] if sample.group else rows
        x, lower, median, upper = (columns[name][own] for name in ("threshold", "lower", "median", "upper"))
        style: dict[str, Any] = {"label": _label(sample.group)} if len(samples) > 1 else {"color": BLUE}
        (line,) = ax.plot(x, median, "o-", markersize=3.5, **style)
        ax.fill_between(x, lower, upper, color=line.get_color(), alpha=0.15, lw=0)
        is_misfit = columns["misfit"][own] != ""
        misfits += zip(x[is_misfit], median[is_misfit], strict=True)
    if misfits:
        ax.plot(*np.transpose(misfits), "x", color="black", label="the data contradict a Pareto tail")
    ax.set_ylabel("tail index")
    _log_x(ax, "threshold")
    if ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False)


def draw_sweep_around(result: Tail, row: int, ax: Axes) -> None:
    sweep = result.sweep(row)
    ax.axvline(result.cases[row].threshold, color=GREY, linestyle="--", label="chosen threshold")
    draw_sweep(sweep, np.flatnonzero(sweep.columns["status"] == "ok"), ax)


def draw_groups(result: Tail, rows: Indices, ax: Axes) -> None:
    columns = result.columns
    labels = [printable(group)[:40] for group in columns["group"][rows]]
    draw_intervals(ax, labels, *(columns[name][rows] for name in ("lower", "median", "upper")))
    ax.set_xlabel("tail index")
