"""Adaptive quadrature of many integrands at once, each given by its logarithm on the whole line.

The integrand is a vectorised callback, so it may be any Python code. Each round evaluates every new panel of every
row in one call, and compiled code decides what to split. The finished mesh is a piecewise polynomial, from which
partial integrals and their inverses come without further evaluations.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from exactbayes.errors import ConvergenceError
from exactbayes.numerics import cumulative, mesh, moments
from exactbayes.numerics.arrays import Floats, Indices, Real, anywhere, shape_of
from exactbayes.numerics.axis import Axis, Landmark, ScaledAxis
from exactbayes.numerics.chebyshev import ORDER

Signed: TypeAlias = tuple[Real, Real]
"""log |f| and the sign of f, which is None where f cannot be negative."""

Integrand: TypeAlias = Callable[[Indices, Floats], Signed]
"""Takes a column of rows, and for each a row of nodes."""

_FAR_REACH = 700.0
# Plain functions of x are computed in floats, where a square overflows past e^354.
_NEAR_REACH = 340.0
_TOLERANCE = 2e-11
_MAX_ROUNDS = 150
_NO_SIGNS = np.empty((0, ORDER))


def plan(
    size: int, axis: Axis, landmarks: Sequence[Landmark], start: Real = -np.inf, stop: Real = np.inf, far: bool = True
) -> Floats:
    """Describe `size` integrals over u from `start` to `stop`. Arguments are scalars or have one entry a row."""
    entries = [*axis, _FAR_REACH if far else _NEAR_REACH, start, stop]
    for landmark in landmarks:
        entries += [part / axis.upper for part in landmark] if isinstance(axis, ScaledAxis) else landmark
    if size == 1 and np.ndarray not in map(type, entries):
        return np.array(entries, np.float64)[:, None]
    table = np.empty((len(entries), size))
    for index, entry in enumerate(entries):
        table[index] = entry
    return table


class Quadrature:
    """The integrals of one integrand, row by row, with the mesh that resolved it."""

    def __init__(self, integrand: Integrand, plan: Floats, panels: Floats, values: Signed | None = None) -> None:
        self._integrand, self._plan = integrand, plan
        self._totals = np.zeros((plan.shape[1], mesh.TOTALS))
        self._all_nodes: tuple[Indices, Floats] | None = None
        self._refine(panels, values)

    @staticmethod
    def of(integrand: Integrand, plan: Floats) -> Quadrature:
        edges = np.empty(mesh.EDGES_PER_LANDMARK + len(plan))
        panels = np.empty((len(edges) * plan.shape[1], mesh.FIELDS))
        return Quadrature(integrand, plan, panels[: mesh.lay(plan, edges, panels)])

    def _refine(self, panels: Floats, values: Signed | None) -> None:
        blocks: list[Floats] = []
        stored = 0
        for _ in range(_MAX_ROUNDS):
            logs, signs = values or self._evaluate(panels)
            signs = _NO_SIGNS if signs is None else _filled(signs, logs.shape)
            mesh.measure(panels, logs, signs, stored, np.empty(ORDER))
            blocks.append(logs)
            stored += len(logs)
            revised = np.empty((3 * len(panels) + 4 * len(self._totals), mesh.FIELDS))
            count = mesh.review(panels, self._plan, _TOLERANCE, self._totals, revised)
            if count == len(panels):
                if anywhere(np.isnan(self._totals[:, mesh.UNIT])):
                    break
                self._panels = panels
                self._logs = logs if len(blocks) == 1 else np.concatenate(blocks)[panels[:, mesh.SLOT].astype(np.intp)]
                return
            panels, values = revised[:count], None
        raise ConvergenceError("An integral did not reach nine digits: its integrand is NaN, noisy or far from smooth.")

    def _evaluate(self, panels: Floats) -> Signed:
        rows, nodes = _nodes(panels, 0.0)
        self._all_nodes = (rows, nodes) if len(rows) == len(panels) else None
        logs, signs = self._integrand(rows, nodes)
        return _filled(logs, nodes.shape), signs

    def nodes(self) -> tuple[Indices, Floats]:
        """The row of each panel, as a column, and its nodes."""
        return self._all_nodes or _nodes(self._panels, math.inf)

    def masses(self) -> tuple[Indices, Floats, Floats]:
        """`nodes`, and values there whose product with the rule's weights is the panel's share of its row."""
        rows, nodes = self.nodes()
        return rows, nodes, np.exp(self._logs - self.log_total()[rows]) * (0.5 * (nodes[:, -1:] - nodes[:, :1]))

    def total(self) -> Signed:
        total = self._totals[:, mesh.TOTAL]
        return self._totals[:, mesh.UNIT] + np.log(np.abs(total)), np.sign(total)

    def log_total(self) -> Floats:
        return self._totals[:, mesh.UNIT] + np.log(self._totals[:, mesh.TOTAL])

    def peak(self) -> tuple[Floats, Floats]:
        """The logarithm of the integrand's largest value, and the width over which that would give the integral."""
        return self._totals[:, mesh.UNIT], self._totals[:, mesh.TOTAL]

    def weighted(self, factor: Integrand) -> Quadrature:
        """The averages of `factor` under the (positive) integrand, starting from the values at hand."""
        unit = self.log_total()

        def product(rows: Indices, nodes: Floats) -> Signed:
            log_factor, signs = factor(rows, nodes)
            return times(self._integrand(rows, nodes)[0] - unit[rows], log_factor), signs

        plan, panels = self._plan.copy(), self._panels.copy()
        plan[3] = _NEAR_REACH
        panels[:, mesh.SLOT] = -1
        rows, nodes = self.nodes()
        log_factor, signs = factor(rows, nodes)
        return Quadrature(product, plan, panels, (times(self._logs - unit[rows], log_factor), signs))

    def moments(self, values: Real) -> tuple[Floats, Floats]:
        """The mean and variance of a function with these values at the `nodes`. NaN where they are too few."""
        results, shape = np.empty((2, len(self._totals))), self._logs.shape
        moments.node_moments(self._panels, self._logs, self._totals, _filled(values, shape), np.empty(shape), results)
        return results[0], results[1]

    def log_shares(self, rows: Indices, u: Floats, upper: Floats) -> Floats:
        """The log of the share of the integral above or below u; NaN where the mesh does not hold nine digits."""
        return self._query(cumulative.log_shares, rows, u, upper)

    def locate(self, rows: Indices, log_share: Floats, upper: Floats) -> tuple[Floats, Floats]:
        """The inverse of `log_shares`, and where it is only a starting value."""
        results = self._query(cumulative.locate, rows, log_share, upper, outputs=2)
        return results[0], results[1]

    def _query(self, kernel: Callable[..., None], rows: Indices, *queries: Floats, outputs: int = 0) -> Floats:
        results = np.empty((max(outputs, 1), len(rows)))
        scratch = np.empty((len(self._panels), *cumulative.SCRATCH))
        kernel(self._panels, self._logs, self._totals, scratch, rows, *queries, results)
        return results if outputs else results[0]

    def highest_node(self, log_factor: Callable[[Indices, Floats], Real]) -> tuple[Floats, Floats, Floats]:
        """For each row, the node at which integrand × factor is largest, between its two neighbours."""
        rows, nodes = self.nodes()
        # Panels share their ends, so the last node of each is dropped.
        scores = (self._logs + log_factor(rows, nodes))[:, :-1].ravel()
        u, owners = nodes[:, :-1].ravel(), np.repeat(rows[:, 0], ORDER - 1)
        starts = np.searchsorted(owners, np.arange(len(self._totals) + 1))
        best = np.lexsort((-scores, owners))[starts[:-1]]
        before = np.where(best > starts[:-1], u[best - 1], -math.inf)
        after = np.where(best < starts[1:] - 1, u[np.minimum(best + 1, len(u) - 1)], math.inf)
        return before, u[best], after


def times(log_density: Real, log_factor: Real) -> Real:
    """The log of a product that is zero wherever the density is, whatever the factor."""
    product = log_density + log_factor
    return np.where(log_density == -np.inf, -np.inf, product) if anywhere(np.isnan(product)) else product


def _nodes(panels: Floats, below_slot: float) -> tuple[Indices, Floats]:
    rows, nodes = np.empty((len(panels), 1), np.intp), np.empty((len(panels), ORDER))
    count = mesh.list_nodes(panels, below_slot, rows, nodes)
    return rows[:count], nodes[:count]


def _filled(values: Real, shape: tuple[int, ...]) -> Floats:
    if shape_of(values) == shape and values.flags.carray:
        return values.astype(np.float64, copy=False)
    return np.full(shape, values, dtype=np.float64)
