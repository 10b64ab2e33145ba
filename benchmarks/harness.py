"""Times exactbayes beside a peer, alternately and in one process, after checking that their answers agree."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import geometric_mean
from typing import Any, NamedTuple

import numpy as np

import exactbayes as eb

SECONDS_PER_SIDE = 1.0


@dataclass(frozen=True)
class Case:
    """One row of the table.

    Each side returns numbers whose last axis runs over the same problems. A slow peer may solve only the first
    `peer_size` of our `size` problems, and times are compared per problem. `rtol` is the peer's own accuracy; None
    means that the two sides compute different things. Without `theirs`, the row only reports our time. The rows of a
    `group` are judged together: the target is for their geometric mean. A long suite lowers `time_share`.
    """

    work: str
    ours: Callable[[], Any]
    peer: str = ""
    theirs: Callable[[], Any] | None = None
    target: float | None = None
    rtol: float | None = 1e-9
    size: int = 1
    peer_size: int | None = None
    threads: int = 1
    group: str = ""
    time_share: float = 1.0


class Result(NamedTuple):
    case: Case
    ours: float
    theirs: float | None
    disagreement: float | None

    @property
    def ratio(self):
        return None if self.theirs is None else self.theirs / self.ours

    @property
    def agrees(self):
        return self.disagreement is None or self.disagreement <= self.case.rtol


def disagreement(ours, theirs):
    """The largest relative difference, over the problems to which the peer gave a finite answer."""
    ours, theirs = np.atleast_1d(np.asarray(ours, float), np.asarray(theirs, float))
    ours, finite = ours[..., : theirs.shape[-1]], np.isfinite(theirs)
    return float(np.max(np.abs(ours - theirs)[finite] / np.maximum(np.abs(theirs[finite]), 1e-300)))


def _seconds(function, calls):
    start = time.perf_counter()
    for _ in range(calls):
        function()
    return (time.perf_counter() - start) / calls


def measure(case, seconds=None):
    """The best of several interleaved rounds, which is the figure least disturbed by a noisy machine."""
    sides = [side for side in (case.ours, case.theirs) if side]
    with eb.threads(case.threads), np.errstate(all="ignore"):
        answers = [side() for side in sides]
        best = [_seconds(side, 1) for side in sides]
        budget = seconds or SECONDS_PER_SIDE * case.time_share * (1 if case.theirs else 0.1)
        rounds = int(np.clip(budget / max(best), max(best) < 10 * budget, 7))
        for _ in range(rounds):
            for i, side in enumerate(sides):
                best[i] = min(best[i], _seconds(side, max(1, int(budget / 7 / best[i]))))
    if case.theirs is None:
        return Result(case, best[0] / case.size, None, None)
    difference = None if case.rtol is None else disagreement(*answers)
    return Result(case, best[0] / case.size, best[1] / (case.peer_size or case.size), difference)


def with_group_means(results):
    """`results`, with the target of each group moved from its rows to one more row."""
    rows = [each._replace(case=replace(each.case, target=None)) if each.case.group else each for each in results]
    for group in dict.fromkeys(each.case.group for each in results if each.case.group):
        cases, ours, theirs, differences = zip(*(each for each in results if each.case.group == group), strict=True)
        case = replace(cases[0], work=f"{group}, geometric mean of {len(cases)}")
        rows.append(Result(case, geometric_mean(ours), geometric_mean(theirs), max(differences)))
    return rows


def duration(seconds):
    if seconds is None:
        return ""
    unit, scale = next((u, s) for u, s in (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 0)) if seconds >= s)
    return f"{seconds / (scale or 1e-9):.3g} {unit}"


def times(ratio):
    return "" if ratio is None else f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.3g}×"
