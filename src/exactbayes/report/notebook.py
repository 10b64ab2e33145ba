"""Summaries and fits as HTML for a notebook."""

import math
from contextlib import suppress

from exactbayes.distributions.summary import Summary
from exactbayes.errors import ConvergenceError, DomainError
from exactbayes.inference.fit import Fit
from exactbayes.report.html import TEMPLATES
from exactbayes.report.page import Grid

_MOST_ROWS = 10
"""Showing a fit must not start a long computation."""


def summary_fragment(summary: Summary | None, title: str = "") -> str:
    grid = None
    if summary is not None:
        header, *rows = summary._rows()
        grid = Grid(header, [False] + [True] * (len(header) - 1), rows, omitted=0)
    return TEMPLATES.get_template("summary.html").render(title=title, grid=grid)


def fit_fragment(fit: Fit) -> str:
    if (size := math.prod(fit.batch_shape)) > _MOST_ROWS:
        return summary_fragment(None, f"A batch of {size:,} fits of {fit.model!r} under {fit.prior!r}")
    summary = None
    with suppress(DomainError, ConvergenceError):  # `summary()` itself says why there is none.
        summary = fit.summary()
    return summary_fragment(summary, repr(fit))
