"""A shrunken table in words and plots."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from exactbayes.inputs.status import OK
from exactbayes.numerics.arrays import Floats
from exactbayes.report.page import Page, Plot
from exactbayes.report.text import percent
from exactbayes.workflows.shrink import Learned, Shrunk
from exactbayes.workflows.shrinkage.designs import Design
from exactbayes.workflows.shrinkage.highlights import RATES, Highlights
from exactbayes.workflows.shrinkage.learning import MOST_INFLATION

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ROOTS = {"chi2": "√χ²", "F": "√(df1 × F)", "t": "|t|", "z": "|z|"}
_FEW_ROWS, _LARGE_INFLATION = 200, 1.3
_POINTS = 160


def page(result: Shrunk) -> Page:
    learned, highlights = result.learned, result.highlights()
    level = percent(learned.solver.level)
    return Page(
        title="Shrunken effects, strongest first",
        answer=[*_findings(learned, highlights), *_cautions(learned), _columns_in_words(learned)],
        table=highlights.rows,
        length=highlights.statuses.total(),
        plots=[
            Plot("The statistics, the fitted law, and its null part.", partial(_draw_fit, learned)),
            Plot(f"A row's posterior mean and {level} interval.", partial(_draw_shrinkage, learned)),
            Plot("A row's probability of being null, and its q-value.", partial(_draw_rates, learned)),
        ],
    )


def _findings(learned: Learned, highlights: Highlights) -> list[str]:
    solved, size = highlights.statuses[OK], highlights.statuses.total()
    counts = [f"{count:,} at {percent(rate)}" for rate, count in zip(RATES, highlights.discoveries, strict=True)]
    origin = "estimated" if learned.learner.inflation is None else "as given"
    share = learned.prior.p_null
    return [
        f"{solved:,} of {size:,} rows have a result." + " The others say why not." * (solved < size),
        f"Null share: {100 * share:.{max(1, 1 - int(np.log10(100 * (1 - share))))}f}%. "
        f"Inflation of the null: {learned.inflation:.3f} ({origin}), beside λ_GC = {learned.lambda_gc:.3f}.",
        f"Discoveries by false discovery rate: {', '.join(counts)}.",
    ]


def _cautions(learned: Learned) -> list[str]:
    cautions = []
    if learned.digest.size < _FEW_ROWS and learned.learner.prior is None:
        cautions.append("So few rows say little about the prior, and the intervals leave that doubt out.")
    if learned.learner.inflation is None and learned.inflation > _LARGE_INFLATION:
        cautions.append("Many small real effects look like inflation. If the null can be trusted, give --inflation 1.")
    if learned.lambda_gc > MOST_INFLATION * learned.inflation or learned.prior.p_null < 0.5:
        cautions.append("Most rows look real. If they should not, check the df, or give a larger --inflation.")
    if learned.lambda_gc < 0.8 and learned.digest.size >= _FEW_ROWS:
        cautions.append("The statistics are smaller than chance alone would make them. Check the column and the df.")
    return cautions


def _columns_in_words(learned: Learned) -> str:
    reader = learned.learner.reader
    what = "the effect, in the units of the estimates" if reader.has("se") else "the noncentrality"
    sign = " The lfsr is the chance that the effect is zero or of the other sign." * reader.is_signed
    return f"Mean, sd and the {percent(learned.solver.level)} interval are of {what}.{sign}"


def _span(learned: Learned) -> tuple[float, float]:
    """The roots worth drawing: a few huge ones would squeeze the rest into a corner."""
    _, roots, counts = learned.digest.histogram()
    bulk = np.quantile(roots, 0.9, weights=counts, method="inverted_cdf")
    return max(roots.min() - 1, 0.0), min(roots.max() + 0.5, 1.3 * bulk + 8)


def _draw_fit(learned: Learned, ax: Axes) -> None:
    from exactbayes.report.plots import BLUE, GREY, ORANGE

    (_, roots, counts), size = learned.digest.histogram(), learned.digest.size
    edges = np.linspace(*_span(learned), int(np.clip(2 * size ** (1 / 3), 10, 60)) + 1)
    null, real = _expected_counts(learned, edges)
    middles = (edges[1:] + edges[:-1]) / 2
    observed = np.histogram(roots, edges, weights=counts)[0]
    ax.stairs(observed, edges, fill=True, color=GREY, alpha=0.35, label="observed")
    ax.plot(middles, null + real, color=BLUE, label="fitted")
    ax.plot(middles, null, color=ORANGE, linestyle="--", label="null part")
    label = _ROOTS[learned.learner.reader.kind]
    if beyond := int(size - observed.sum()):
        label += f"  (rows further right: {beyond:,})"
    ax.set(xlabel=label, ylabel="rows", yscale="log", ylim=(0.3, 2 * max(observed.max(), 1)), xlim=edges[[0, -1]])
    ax.legend(frameon=False)


def _expected_counts(learned: Learned, edges: Floats) -> Floats:
    """Of null rows and of the others in each bin, over all designs."""
    design, _, counts = learned.digest.histogram(coarse=True)
    expected = np.zeros((2, len(edges) - 1))
    for each, cells in design.groups():
        expected -= counts[cells].sum() * np.diff(np.exp(learned.solver.population.log_tails(each, edges)))
    return expected


def _typical_rows(learned: Learned, ax: Axes) -> tuple[Design, Floats, dict[str, Floats]]:
    """The commonest design, statistics across the span, and their columns. It labels the axis for them."""
    designs, _, counts = learned.digest.histogram(coarse=True)
    design = max(designs.groups(), key=lambda group: counts[group[1]].sum())[0]
    roots, kind = np.linspace(*_span(learned), _POINTS), learned.learner.reader.kind
    names = {"chi2": f"χ²({design.df1:g})", "F": f"F({design.df1:g}, {design.df2:.4g})", "t": f"t({design.df2:.4g})"}
    statistics = roots if learned.solver.is_signed else roots**2 / (design.df1 if kind == "F" else 1)
    ax.set(xlabel=names.get(kind, kind), xlim=statistics[[0, -1]])
    return design, statistics, dict(zip(learned.solver.names, learned.solver(design, roots), strict=True))


def _draw_shrinkage(learned: Learned, ax: Axes) -> None:
    from exactbayes.report.plots import BLUE, GREY

    design, statistics, columns = _typical_rows(learned, ax)
    label = f"{percent(learned.solver.level)} interval"
    ax.fill_between(statistics, columns["lower"], columns["upper"], color=BLUE, alpha=0.15, lw=0, label=label)
    ax.plot(statistics, columns["mean"], color=BLUE, label="posterior mean")
    as_chi_square = statistics * (design.df1 if learned.learner.reader.kind == "F" else 1)
    unshrunk = statistics if learned.solver.is_signed else np.maximum(as_chi_square - design.df1, 0)
    ax.plot(statistics, unshrunk, color=GREY, linestyle="--", label="without shrinkage")
    ax.set_ylabel("noncentrality")
    ax.legend(frameon=False)


def _draw_rates(learned: Learned, ax: Axes) -> None:
    from exactbayes.report.plots import BLUE, ORANGE

    _, statistics, columns = _typical_rows(learned, ax)
    ax.plot(statistics, columns["p_null"], color=BLUE, label="p_null")
    ax.plot(statistics, columns["q_value"], color=ORANGE, label="q_value")
    in_doubt = np.count_nonzero(columns["p_null"] > 0.002)
    ax.set(ylabel="probability", ylim=(0, 1.02), xlim=statistics[[0, min(max(int(in_doubt), 10), _POINTS - 1)]])
    ax.legend(frameon=False)
