"""The shortest interval that holds a given probability."""

import numpy as np

from exactbayes.distributions.base import Univariate
from exactbayes.distributions.batched import prepare, take
from exactbayes.errors import ConvergenceError, require
from exactbayes.numerics import zoom
from exactbayes.numerics.arrays import Floats, Real
from exactbayes.numerics.axis import Points

# Log odds of the lower tail against the upper. At the reach one tail is empty, to nine digits.
_SPLITS = np.array([-4.5, -3.0, -2.0, -1.2, -0.55, 0.05, 0.65, 1.3, 2.0, 3.0, 4.5])[:, None]
_REACH = 25.0
_MOST_ROUNDS = 60
_IS_LOWER = np.array([True, False])[:, None, None]
_MOST_COUNTS = 1_000_000


def _sample(law: Univariate, level: Real, splits: Floats, size: int) -> Floats:
    """For each split: how far the log density at the lower end exceeds that at the upper, and the two ends."""
    ends = law._point_with_tail((1 - level) / (1 + np.exp(splits * (1 - 2 * _IS_LOWER))), upper=~_IS_LOWER)
    heights = law._log_density_anywhere(Points(ends))
    samples = np.empty((4, len(splits), size))
    samples[zoom.POINT], samples[zoom.VALUE], samples[zoom.LOW :] = splits, heights[0] - heights[1], ends
    samples[zoom.VALUE, np.isnan(samples[zoom.VALUE])] = 0.0
    return samples


def shortest_interval(size: int, law: Univariate, level: Real) -> tuple[Floats, Floats]:
    """For a flat batch of continuous laws: scan the ways to split the rest between the tails, then zoom in.

    The interval shrinks while its ends move towards the side of higher density.
    """
    prepare(law)
    found, rows, splits = np.empty((4, size)), np.arange(size), _SPLITS
    for _ in range(_MOST_ROUNDS):
        some, some_level = (law, level) if len(rows) == size else take((law, level), rows)
        roots, following = np.empty((4, len(rows))), np.empty((zoom.STENCIL, len(rows)))
        zoom.zoom(_sample(some, some_level, splits, len(rows)), _REACH, roots, following)
        found[:, rows], going = roots, following[0] == following[0]
        rows, splits = rows[going], following[:, going]
        if not len(rows):
            break
    else:
        raise ConvergenceError("The shortest interval could not be found to nine digits.")
    (split, _, lower, upper), (lowest, highest) = found, law._support()
    lower = np.where((split == -np.inf) & (lowest > -np.inf), lowest, lower)
    return lower, np.where((split == np.inf) & (highest < np.inf), highest, upper)


def shortest_count_interval(size: int, law: Univariate, level: Real) -> tuple[Floats, Floats]:
    """For discrete laws: try every lower end, and of the shortest intervals take the most probable."""
    ends = np.empty((2, size))
    for row in range(size):
        one, share = take((law, level), row)
        first, last = one._point_with_tail(np.array([1e-9, 1.0]) * (1 - share), upper=False)
        require(last - first < _MOST_COUNTS, f"hdi tries at most {_MOST_COUNTS:,} lower ends", needed=last - first)
        lower = np.arange(first, last + 1)
        below = np.exp(one._log_tail_anywhere(Points(lower - 1), False))
        upper = one._point_with_tail(np.maximum(1 - share - below, 0.0), upper=True)
        outside = below + np.exp(one._log_tail_anywhere(Points(upper), True))
        best = np.lexsort((outside, upper - lower))[0]
        ends[:, row] = lower[best], upper[best]
    return ends[0], ends[1]
