"""A ladder of gammas mixed by `NodeCounts`. The bulk comes from their nodes, and far tails from adaptive sums."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from exactbayes.distributions.batched import CHUNK, fill_gaps, in_chunks
from exactbayes.distributions.continuous import Continuous
from exactbayes.distributions.gamma_beta import Gamma
from exactbayes.distributions.mixtures.base import LadderMixture, UnivariateMixture
from exactbayes.distributions.mixtures.node_counts import NodeCounts
from exactbayes.numerics.arrays import Real
from exactbayes.numerics.axis import Points


def _log_density(_: int, gamma: Gamma, counts: NodeCounts, at: Points) -> tuple[Real]:
    (shape, rate), (rule, row) = gamma._values, counts._rule
    return (rule.log_densities(row, shape, rate * at.x) - at.log,)


def _log_tail(_: int, gamma: Gamma, counts: NodeCounts, at: Points, upper: Any) -> tuple[Real]:
    (shape, rate), (rule, row) = gamma._values, counts._rule
    return (rule.log_tails(row, shape, rate * at.x, upper),)


def _quantile(_: int, gamma: Gamma, counts: NodeCounts, log_p: Real, upper: Any) -> tuple[Real]:
    (shape, rate), (rule, row) = gamma._values, counts._rule
    return (np.exp(rule.quantiles(row, shape, *counts._moments(), log_p, upper)) / rate,)


class NodeMixture(LadderMixture):
    _rows_at_once = CHUNK

    def _solve(self, on_nodes: Callable[..., tuple[Real]], fallback: Callable[..., Real], *arguments: Any) -> Real:
        self.mixing._share_rule()
        return fill_gaps(in_chunks(on_nodes, *self._ladder(), *arguments)[0], fallback, self, *arguments)

    def _log_density(self, at: Points) -> Real:
        return self._solve(_log_density, UnivariateMixture._log_density, at)

    def _log_tail(self, at: Points, upper: Any) -> Real:
        return self._solve(_log_tail, UnivariateMixture._log_tail, at, upper)

    def _quantile(self, log_p: Real, upper: Any) -> Real:
        return self._solve(_quantile, Continuous._quantile, log_p, upper)

    def _moments(self) -> tuple[Real, Real]:
        mean, sd = self._ladder()[0]._ladder_landmark(*self.mixing._moments())
        return mean, sd * sd
