"""Plots of laws and fits, and the image files made from them."""

import io
import math
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from exactbayes.distributions.spike import SpikeAndSlab
from exactbayes.errors import DomainError
from exactbayes.numerics.arrays import Floats
from exactbayes.report.fit import MOST_COORDINATES, fit_plots
from exactbayes.report.page import Plot
from exactbayes.report.text import number, percent

BLUE, GREY, ORANGE = "#1f6fb2", "#7a8591", "#d9730d"
PANEL = (7.0, 4.0)
_POINTS, _DRAWS = 400, 2000
_MAX_CURVES = 12


def render(plots: Sequence[Plot], image_format: str) -> bytes:
    """`plots`, one above another, as a PNG or SVG image."""
    figure = Figure(figsize=(PANEL[0], PANEL[1] * len(plots)), layout="constrained")
    for plot, ax in zip(plots, figure.subplots(len(plots), squeeze=False)[:, 0], strict=True):
        plot.draw(axes_for(ax))
    image = io.BytesIO()
    # A fixed salt and no date, so that the same result gives the same file.
    with matplotlib.rc_context({"svg.hashsalt": "exactbayes"}):
        figure.savefig(image, format=image_format, dpi=150, metadata={"Date": None})
    return image.getvalue()


def axes_for(ax: Axes | None) -> Axes:
    """`ax`, or a new one, in the house style."""
    ax = _new_axes(1)[0] if ax is None else ax
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def plot_law(law: Any, ax: Any = None) -> Any:
    """The density or mass of `law`. A batch gives a curve per member.

    A joint law gives a panel per marginal, and a pair then a panel of draws. `ax` takes as many as it has axes.
    """
    if law.event_shape:
        names = law.names[:MOST_COORDINATES]
        axes = _panels(ax, len(names) + (len(names) == 2 and not law.batch_shape))
        for name, each in zip(names, axes, strict=False):
            plot_law(law.marginal(name), each).set_xlabel(name)
        if len(axes) > len(names) == 2 and not law.batch_shape:
            draw_pair(axes_for(axes[2]), law)
        return _as_given(axes)
    if not law.proper:
        raise DomainError("An improper prior has no density to plot. Plot the posterior instead.")
    members, ax = _members(law), axes_for(_panels(ax, 1)[0])
    draw_laws(ax, members)
    return ax


def plot_fit(fit: Any, ax: Any = None) -> Any:
    """A panel of prior and posterior for each parameter, then the predictive. `ax` takes as many as it has axes."""
    if fit.posterior.batch_shape:
        raise DomainError("This fit is a batch. Fit one problem to plot it, or plot `fit.posterior[i]`.")
    plots = fit_plots(fit)
    axes = _panels(ax, len(plots))
    for plot, each in zip(plots, axes, strict=False):
        plot.draw(axes_for(each))
    return _as_given(axes)


def draw_laws(ax: Axes, laws: Mapping[Any, Any], **style: Any) -> None:
    """A curve for each of `laws`, with its key as the label."""
    x = _grid(list(laws.values()))
    heights = [_curve(ax, law, x, label=label, **style) for label, law in laws.items()]
    _finish(ax, heights, next(iter(laws.values())).discrete)


def draw_update(ax: Axes, prior: Any, posterior: Any, name: str, level: float) -> None:
    """The posterior with its interval shaded, over the prior. A `prior` of None is left out."""
    x = _grid([posterior])
    heights = _curve(ax, posterior, x, label="posterior", color=BLUE)
    if not posterior.discrete:
        lower, upper = np.clip(posterior.interval(level), x[0], x[-1])
        inside = np.linspace(lower, upper, _POINTS)
        ax.fill_between(inside, posterior.pdf(inside), color=BLUE, alpha=0.15, lw=0, label=f"{percent(level)} interval")
    if prior is not None:
        _curve(ax, prior, x, label="prior", color=GREY, linestyle="--")
    _finish(ax, [heights], posterior.discrete)
    ax.set_xlabel(name)


def draw_pair(ax: Axes, law: Any) -> None:
    """Draws show how two coordinates depend on each other, where a grid of densities might take an integral each."""
    draws = law.sample(_DRAWS, rng=0)
    ax.plot(*draws.T, "o", color=BLUE, alpha=0.25, markersize=2.5, markeredgewidth=0, rasterized=True)
    xlim, ylim = (_grid([law.marginal(name)])[[0, -1]] for name in law.names)
    margin = np.array([-0.5, 0.5]) * law.discrete
    ax.set(xlabel=law.names[0], ylabel=law.names[1], xlim=xlim + margin, ylim=ylim + margin)


def draw_intervals(ax: Axes, labels: Sequence[str], lower: Floats, middle: Floats, upper: Floats) -> None:
    """A row for each estimate with its interval, from the top down."""
    rows = np.arange(len(labels))
    ax.hlines(rows, lower, upper, color=BLUE, linewidth=1.5)
    ax.plot(middle, rows, "o", color=BLUE, markersize=4)
    ax.set_yticks(rows, labels, fontsize=8, parse_math=False)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.grid(axis="x", alpha=0.3)


def _members(law: Any) -> dict[str | None, Any]:
    if not law.batch_shape:
        return {None: law}
    if not 0 < math.prod(law.batch_shape) <= _MAX_CURVES:
        raise DomainError(f"A plot holds 1 to {_MAX_CURVES} laws. Choose some, as in `law[:5].plot()`.")
    return {str(list(index)): law[index] for index in np.ndindex(law.batch_shape)}


def _grid(laws: Sequence[Any]) -> Floats:
    """Points that cover the bulk of `laws`. A heavy tail is cut short, or it would leave nothing to see."""
    if laws[0].discrete:
        return np.unique([law.ppf(np.linspace(0.0005, 0.9995, 5 * _POINTS)) for law in laws])
    spans = []
    for law in laws:
        body = law.slab if isinstance(law, SpikeAndSlab) else law
        first, low, high, last = body.ppf(np.array([0.0005, 0.1, 0.9, 0.9995]))
        start, end = max(first, low - 2 * (high - low)), min(last, high + 2 * (high - low))
        lower, upper = law.support()
        margin = 0.15 * (end - start)
        spans.append((lower if start - margin < lower else start, upper if end + margin > upper else end))
    start, end = min(span[0] for span in spans), max(span[1] for span in spans)
    # Midpoints, since a density may be infinite at the end of its support.
    return start + (end - start) * (np.arange(_POINTS) + 0.5) / _POINTS


def _curve(ax: Axes, law: Any, x: Floats, **style: Any) -> Floats:
    heights = law.pmf(x) if law.discrete else law.pdf(x)
    if law.discrete:
        style.update(linestyle="none", marker="o", markersize=3)
        (points,) = ax.plot(x, heights, **style)
        ax.vlines(x, 0, heights, color=points.get_color(), alpha=0.5)
    else:
        (curve,) = ax.plot(x, heights, **style)
        if isinstance(law, SpikeAndSlab):  # An atom has no height on the scale of a density.
            label = f"{style.get('label') or ''} P(0) = {number(law.p_null)}".strip()
            ax.axvline(0, color=curve.get_color(), linestyle=":", label=label)
    return heights


def _finish(ax: Axes, heights: Sequence[Floats], discrete: bool) -> None:
    # A pole at the edge may rise out of the picture, so that it does not flatten the rest.
    top = max(min(each.max(), 2 * each[each.size // 40 : each.size - each.size // 40].max()) for each in heights)
    earlier_top = 0 if ax.get_autoscaley_on() else ax.get_ylim()[1]
    ax.set_ylim(0, max(1.15 * top, earlier_top))
    ax.margins(x=0.01)
    ax.set_ylabel("probability" if discrete else "density")
    if ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False)


def _new_axes(count: int) -> list[Axes]:
    import matplotlib.pyplot as plt

    rows, columns = math.ceil(count / 3), min(count, 3)
    figure = plt.figure(figsize=PANEL if count == 1 else (4.5 * columns, 3.5 * rows), layout="constrained")
    return [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def _panels(ax: Any, count: int) -> list[Axes]:
    axes = _new_axes(count) if ax is None else list(np.ravel(ax))
    if not axes or not all(isinstance(each, Axes) for each in axes):
        raise DomainError(f"ax must be a Matplotlib axes or a list of them, got {ax!r:.60}.")
    return axes


def _as_given(axes: list[Axes]) -> Any:
    return axes[0] if len(axes) == 1 else np.array(axes)
