"""Count laws whose probabilities are costly but analytic in k, so that a few nodes stand for all of them."""

from __future__ import annotations

import math

import numpy as np

from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.batched import CHUNK, flat, prepare, row_numbers, take
from exactbayes.distributions.discrete import Discrete
from exactbayes.numerics.arrays import Floats, Real, Shape, flatten
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.nodes import Nodes
from exactbayes.special.ladder.nodes import Rule

# Between two nodes, a curvature of 2 / k lifts the probability at most this far above the greater of theirs.
_BULGE = 1.15


class NodeCounts(Discrete):
    """A family declares `_window`, `_moments`, and a `_log_density` that takes real k."""

    _derived = ("_rule",)

    def _window(self) -> tuple[Real, Real]:
        """The counts beyond which the probabilities are below e^−50 of the largest."""
        raise NotImplementedError

    def _landmarks(self) -> Landmarks:
        mean, variance = self._moments()
        return (Landmark(mean, np.sqrt(variance)),)

    @cached_property
    def _rule(self) -> tuple[Rule, Real]:
        """The rule of the whole batch, and the row of each member in it."""
        prepare(self._values)
        laws = flat(self, self.batch_shape)
        nodes = Nodes.over(math.prod(self.batch_shape), *laws._window())
        masses, _ = nodes.shares(take(laws, nodes.rows)._log_density(Points(nodes.k)))
        return Rule(nodes, masses), row_numbers(self.batch_shape)

    def _share_rule(self) -> bool:
        """Build the rule now, for all chunks to share, unless the batch is so long that each must build its own."""
        if short := math.prod(self.batch_shape) <= CHUNK:
            prepare(self)
        return short

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        size = math.prod(shape)
        step, laws, counts = max(size, 1) if self._share_rule() else CHUNK, flat(self, shape), np.empty(size)
        for start in range(0, size, step):
            part = slice(start, min(start + step, size))
            counts[part] = take(laws, part)._draw(rng, part.stop - start)
        return counts.reshape(shape)[()]

    def _draw(self, rng: np.random.Generator, size: int) -> Floats:
        """By rejection, from a step function over the gaps between the nodes."""
        rule, row = self._rule
        (bounds, _, k, weights), rows = rule.nodes, flatten(row, (size,)).astype(np.intp)
        if np.isnan(weights).any():
            return super()._sample(rng, (size,))
        firsts, probabilities = np.ceil(k - 1e-3) + 0.0, rule.masses / weights
        lengths = np.diff(firsts, append=0.0)
        heights = _BULGE * np.maximum(probabilities, np.roll(probabilities, -1))
        heights[bounds[1:] - 1] = 0.0
        cumulative = np.concatenate([[0.0], np.cumsum(lengths * heights)])
        # The last node is negligible, unless it is the only one.
        counts, waiting = firsts[bounds[rows]], np.flatnonzero(np.diff(bounds)[rows] > 1)
        while len(waiting):
            start, stop = bounds[rows[waiting]], bounds[rows[waiting] + 1] - 1
            cells = np.searchsorted(cumulative, rng.uniform(cumulative[start], cumulative[stop]), side="right") - 1
            cells = np.minimum(cells, stop - 1)
            counts[waiting] = proposed = firsts[cells] + np.floor(lengths[cells] * rng.random(len(cells)))
            exact = np.exp(take(self, waiting)._log_density(Points(proposed)))
            waiting = waiting[rng.random(len(cells)) * heights[cells] >= exact]
        return counts
