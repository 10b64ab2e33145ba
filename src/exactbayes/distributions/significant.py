"""The law of a test statistic, given that it is significant."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from exactbayes.distributions.base import Landmarks, Univariate
from exactbayes.distributions.continuous import Continuous
from exactbayes.distributions.finite import signed_sum
from exactbayes.distributions.tilted import Truncated
from exactbayes.numerics.arrays import Real, anywhere
from exactbayes.numerics.axis import Points
from exactbayes.numerics.quadrature import Signed
from exactbayes.special.gamma import log_complement

_GAUSS_NODES = 0.5 - math.sqrt(1 / 12), 0.5 + math.sqrt(1 / 12)


class Significant(Continuous):
    """`law`, given that |X| ≥ `critical`, which has the probability in the field `_log_power`."""

    def _support(self) -> tuple[Real, Real]:
        law, critical, _, signed = self._values
        lower, upper = law._support()
        return lower if signed else critical, upper

    def _landmarks(self) -> Landmarks:
        return self._values[0]._landmarks()

    def _log_density(self, at: Points) -> Real:
        law, critical, log_power, _ = self._values
        return np.where(np.abs(at.x) >= critical, law._log_density(at) - log_power, -np.inf)

    def _log_tail(self, at: Points, upper: Any) -> Real:
        law, critical, log_power, _ = self._values
        sign = 2.0 * upper - 1
        outer = law._log_tail_anywhere(at.replaced(sign * at.x < critical, sign * critical), upper)
        # Past the gap, the stretch between x and the gap counts too. Its mass is a difference of the smaller tails.
        edge = Points(-sign * critical)
        side = law._log_tail_anywhere(edge, True) < -math.log(2)
        at_x, at_edge = law._log_tail_anywhere(at, side), law._log_tail_anywhere(edge, side)
        inner = np.maximum(at_x, at_edge) + log_complement(-np.abs(at_x - at_edge))
        length = -sign * at.above(edge.x)
        if anywhere(short := (length > 0) & (np.abs(at_x - at_edge) < 3e-3)):
            # That difference has lost its digits, and Gauss's two-point rule has them.
            heights = (law._log_density_anywhere(Points(edge.x - sign * length * node)) for node in _GAUSS_NODES)
            inner = np.where(short, np.logaddexp(*heights) + np.log(length / 2), inner)
        return np.logaddexp(outer, np.where(length > 0, inner, -np.inf)) - log_power

    def _pieces(self) -> list[Truncated]:
        """Quadrature must not straddle the gap."""
        law, critical, _, signed = self._values
        lowest, highest = law._support()
        ranges = [(critical, highest), (lowest, -critical)][: 1 + signed]
        return [Truncated._of(law=law, lower=lower, upper=upper) for lower, upper in ranges]

    def _integral(self, function: Callable[[Points], Signed], landmarks: Landmarks = ()) -> Signed:
        law, _, log_power, _ = self._values
        logs, signs = [], []
        for piece in self._pieces():
            log_mean, sign = piece._integral(function, landmarks)
            logs.append(log_mean + piece._log_mass - law._log_mass - log_power)
            signs.append(sign)
        return signed_sum(np.stack(logs, axis=-1), np.stack(signs, axis=-1))

    _moments_of = Univariate._moments_of

    def _mode(self) -> Real:
        law, modes = self._values[0], [piece._mode() for piece in self._pieces()]
        return np.where(law._log_density(Points(modes[0])) >= law._log_density(Points(modes[-1])), modes[0], modes[-1])

    def _shortest_interval(self, level: Real) -> tuple[Real, Real]:
        """The best of the shortest on either side of the gap, and the shortest across it."""
        law, critical, log_power, _ = self._values
        lower, upper = law._shortest_interval(1 - (1 - level) * np.exp(log_power))
        length = np.where((lower <= -critical) & (upper >= critical), upper - lower, np.inf)
        for piece in self._pieces():
            share = level * np.exp(log_power + law._log_mass - piece._log_mass)
            start, stop = piece._shortest_interval(np.where(share < 1, share, 0.5))
            shorter = (share < 1) & (stop - start < length)
            lower, upper = np.where(shorter, start, lower), np.where(shorter, stop, upper)
            length = np.where(shorter, stop - start, length)
        return lower, upper
