"""Writes the accuracy page from the verdicts of a sweep."""

import math
import re
from collections import Counter, defaultdict

from accuracy import gaps
from accuracy.rows import RANGES, SECTIONS

_INTRODUCTION = """\
# Accuracy

A result has nine correct digits, or the call raises `ConvergenceError`. This page tests that claim on {cases:,} random
cases, which ask for {values:,} values. `uv run python -m accuracy` draws them and writes the page.

| Right | Right but for the rounding of the point | Refused | Wrong | Without a reference |
|---|---|---|---|---|
| {right:,} | {excused:,} | {refused:,} ({share:.3%}) | {miss:,} | {unsettled:,} |

## Method

Each case is one Python expression. It is evaluated by exactbayes, and again by an oracle in FLINT's ball arithmetic
that is written from the definitions and shares no code with the package. The oracle's quadrature is adaptive and good
to about 1e-13; its balls cover rounding only.

| Kind of case | Values asked for |
|---|---|
| Special function | Its logarithm, and its sign where it may be negative. |
| Law | Mean, variance, a quantile in the bulk and one as far as 1e-300, and at each the log density and log tails. |
| Posterior | The log evidence, and all that is asked of a law. With two parameters, the first one's marginal. |
| Predictive | Mean and variance, and one quantile, in the bulk or a far tail, with the density and both tails there. |
| Joint law | The log density at a draw, and one marginal as for a predictive. |

A value is wrong if its relative error exceeds 1e-9. The error of a logarithm is that of the number it stands for. A
log tail near 0 needs nine digits of its own. A quantile's error is that of the point, or of its tail probability if
that is less. A mean that may be zero is measured against the standard deviation. There are two allowances:

- A logarithm beyond ±1e5 is held to 14 digits of its own, since a float soon has no room for nine decimals.
- A value may also be off by as much as the true one moves when its point moves by four units in the last place. Those
  that need this are counted above, and left out of the errors below.

In a range, `<a..b>` is log-uniform, `<a~b>` is uniform, `<#a..b>` is whole, `«A ¦ B»` is one of its parts, and a name
in braces is listed under [Named ranges](#named-ranges).
"""
_MOST_LISTED = 40


def _code(text):
    return f"`{text.replace(' | ', ' ¦ ')}`"


def _table(header, rows):
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows)) + "\n"


def _row(row, cases):
    verdicts = [verdict for case in cases for verdict in case.verdicts]
    errors = [verdict.error for verdict in verdicts if verdict.kind in ("right", "miss")] or [math.nan]
    rms = math.hypot(*errors) / math.sqrt(len(errors))
    refused = sum(verdict.kind == "refused" for verdict in verdicts)
    numbers = f"{len(cases):,}", f"{len(verdicts):,}", f"{max(errors):.0e}", f"{rms:.0e}", str(refused)
    return row.name, *numbers, _code(re.sub(r"\b(special|models)\.", "", row.template))


def tally(cases):
    return Counter(verdict.kind for case in cases for verdict in case.verdicts)


def failures(cases):
    """The first value of each case that is wrong, else refused, else without a reference."""
    for kind in ("miss", "refused", "unsettled"):
        for case in cases:
            yield from [verdict for verdict in case.verdicts if verdict.kind == kind][:1]


def page(cases):
    counts, by_row = tally(cases), defaultdict(list)
    for case in cases:
        by_row[case.row].append(case)
    totals = {kind: counts[kind] for kind in ("right", "excused", "refused", "miss", "unsettled")}
    share = counts["refused"] / counts.total()
    parts = [_INTRODUCTION.format(cases=len(cases), values=counts.total(), share=share, **totals)]
    for section, rows in SECTIONS.items():
        lines = [_row(row, by_row[f"{section}: {row.name}"]) for row in rows]
        parts += [f"## {section}\n", _table(("Row", "Cases", "Values", "Peak", "RMS", "Refused", "Range"), lines)]
    parts += ["## Known gaps\n", "Each of these raises `ConvergenceError`.\n"]
    parts += [_table(("Where", "Example"), [(where, _code(call)) for where, call in gaps.REFUSALS.items()])]
    parts += [gaps.UNTESTED]
    if failed := list(failures(cases)):
        words = {"miss": "Wrong", "refused": "Refused", "unsettled": "No reference"}
        lines = [(words[verdict.kind], _code(verdict.call)) for verdict in failed[:_MOST_LISTED]]
        parts += ["The cases of this sweep that had a value not shown to be right:\n", _table(("Value", "Call"), lines)]
    parts += ["## Named ranges\n", _table(("Name", "Range"), [(name, _code(text)) for name, text in RANGES.items()])]
    return "\n".join(parts)
