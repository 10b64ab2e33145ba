"""Sums a wide, smooth run of terms from a few of them, at a cost that does not grow with its width.

A sum of terms that are analytic in k equals the trapezoid rule in any smooth change of variable, up to an error
that falls exponentially with the step. Away from zero the nodes are evenly spaced in log k. When the terms near
zero count, the nodes are the integers at first and spread out smoothly from there.
"""

import math
from typing import NamedTuple

from exactbayes.numerics.jit import compiled

NEGLIGIBLE = 1e-17
"""A term this far below the total ends a sum."""

LOG_UNSEEN = -42.0
"""Terms this far below the peak, on the log scale, need no nodes."""

MAX_NODES = 1_000_000


class Stride(NamedTuple):
    centre: float
    step: float
    from_zero: bool


@compiled
def plan_stride(centre: float, sharpness: float, from_zero: bool) -> Stride:
    """Nodes for terms whose logarithm has curvature at most `sharpness`, as a function of log k."""
    # The 25 covers a half-Gaussian at zero, which is analytic in the narrowest strip of the shapes that we meet.
    return Stride(centre, 0.75 / math.sqrt(max(sharpness, 0.0) + 25), from_zero)


@compiled
def stride_node(stride: Stride, index: float) -> tuple[float, float, float]:
    """A node k, its distance k − centre, and its weight. A negative k means that there are no more."""
    if not stride.from_zero:
        offset = stride.centre * math.expm1(stride.step * index)
        k = stride.centre + offset
        return k, offset, k * stride.step
    # The spread turns on double-exponentially, and is below rounding at index 0.
    turn = stride.step * index - 3.7
    damping = math.exp(-turn)
    spread = math.exp(turn - damping)
    k = index + spread if index != 0 else 0.0
    return k, k - stride.centre, 1 + spread * stride.step * (1 + damping)
