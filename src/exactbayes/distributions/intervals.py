"""The shortest interval that holds a given probability."""

import numpy as np

from exactbayes.distributions.base import Univariate
from exactbayes.distributions.batched import prepare, take
from exactbayes.errors import require
from exactbayes.numerics.arrays import Floats, Indices, Real, flatten
from exactbayes.numerics.axis import Points
from exactbayes.numerics.roots import solve_increasing

# Log odds of the lower tail against the upper. At the ends one tail is empty, to nine digits.
_SPLITS = np.array([-25.0, -6.0, -3.0, -1.5, -0.7, 0.0, 0.7, 1.5, 3.0, 6.0, 25.0])[:, None]
_MOST_COUNTS = 1_000_000


def _ends(law: Univariate, level: Real, split: Real) -> tuple[Real, Real]:
    below, above = (1 - level) / (1 + np.exp(-split)), (1 - level) / (1 + np.exp(split))
    return law._point_with_tail(below, upper=False), law._point_with_tail(above, upper=True)


def shortest_interval(size: int, law: Univariate, level: Real) -> tuple[Floats, Floats]:
    """For a flat batch of continuous laws: scan the ways to split the rest between the tails, then solve."""
    prepare(law)
    lower, upper = (flatten(end, (len(_SPLITS), size)).reshape(-1, size) for end in _ends(law, level, _SPLITS))
    best, everyone = np.argmin(upper - lower, axis=0), np.arange(size)
    # The interval shrinks while its ends move towards the side of higher density.
    ends = (Points(end[best, everyone]) for end in (lower, upper))
    tilt = np.subtract(*map(law._log_density_anywhere, ends))
    at_lower, at_upper = (best == 0) & ~(tilt < 0), (best == len(_SPLITS) - 1) & ~(tilt > 0)
    split = np.where(at_lower, -np.inf, np.where(at_upper, np.inf, _SPLITS[best, 0]))
    inner = np.flatnonzero(np.isfinite(split) & (np.abs(tilt) > 1e-13))

    def mismatch(rows: Indices, u: Floats) -> tuple[Floats, Floats]:
        some, some_level = (law, level) if len(rows) == size else take((law, level), inner[rows])
        low, high = _ends(some, some_level, u + np.array([[0.0], [1e-4]]))
        here, nearby = some._log_density_anywhere(Points(low)) - some._log_density_anywhere(Points(high))
        return here, (nearby - here) / 1e-4

    if len(inner):
        split[inner] = solve_increasing(mismatch, split[inner])
    return _ends(law, level, split)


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
