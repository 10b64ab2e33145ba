"""The law of a pair of new counts as a grid of weighted nodes, by two matrix products."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from exactbayes.distributions.joint_laws.appell_counts import AppellCounts
from exactbayes.errors import ConvergenceError
from exactbayes.numerics.arrays import Floats, Real
from exactbayes.numerics.axis import Points
from exactbayes.numerics.nodes import Nodes

DEPTHS = (50.0, 150.0, 735.0)
"""A grid leaves out the nodes whose mass is below e^−depth. Floats allow no greater depth than the last."""

LOG_SMALLEST = -691.0
"""The deepest grid gives nine digits down to here."""

_FRINGE = 8.0
_MOST_NODES = 4000


class Grid(NamedTuple):
    first: Floats
    second: Floats
    log_masses: Floats
    depth: float

    def log_average(self, logs: Floats) -> tuple[float, bool]:
        """log E exp(logs), and whether the fringe of the grid adds nothing to it, as then nothing beyond does."""
        terms = self.log_masses + logs
        unit = terms.max(initial=-np.inf)
        if not np.isfinite(unit):
            return unit, True
        terms = np.exp(terms - unit)
        total = terms.sum()
        return unit + np.log(total), terms[self.log_masses < _FRINGE - self.depth].sum() < 1e-10 * total


def _nodes(low: Real, high: Real) -> Nodes:
    nodes = Nodes.over(1, low, high)
    if len(nodes.k) > _MOST_NODES or np.isnan(nodes.weights[0]):
        raise ConvergenceError(
            "This predictive needs a posterior sd of each noncentrality below about 3e4; narrow the prior."
        )
    return nodes


def _new_nodes(law: Any, depth: float) -> Nodes:
    """For a batch of negative binomial laws with p ≥ ½, by Bernstein's inequality."""
    mean, variance = law._moments()
    reach = np.sqrt(2 * depth * variance)
    return _nodes(max((mean - reach).min(), 0.0), (mean + reach).max() + 1.5 * depth)


def _steps(laws: Any, j: Nodes) -> Floats:
    return np.exp(laws._log_density(Points(j.k[:, None]))) * j.weights[:, None]


def forecast_grid(counts: AppellCounts, family: Callable[[Any], Any], depth: float) -> Grid:
    """J1 and J2 are the independent negative binomials `family(k)`, and k has the law `counts`."""
    k1, k2 = (_nodes(*counts._led_by(index)[0].window(depth)[:2]) for index in (0, 1))
    anchor, log_sum = counts._sums[:2]
    masses = np.exp(counts._series.log_terms(k1.k[:, None], k2.k, anchor) - log_sum) * np.outer(k1.weights, k2.weights)
    laws = family((Points(k1.k), Points(k2.k)))._marginals
    j1, j2 = (_new_nodes(law, depth) for law in laws)
    log_masses = np.log(_steps(laws[0], j1) @ masses @ _steps(laws[1], j2).T)
    first, second = np.nonzero(log_masses > -depth)
    return Grid(j1.k[first], j2.k[second], log_masses[first, second], depth)
