"""Finds the true poles of a product of gamma functions, and the gaps between them where a path may cross."""

import heapq
import math
from collections.abc import Iterator
from itertools import count, islice
from typing import NamedTuple

from exactbayes.errors import ConvergenceError, DomainError

LEFT, RIGHT = 1, -1
"""A side of the path. It is also the sign of the slope of the factors whose poles belong there."""

# Poles and zeros that differ by no more than the rounding of their parameters are meant to coincide.
_COINCIDENT = 1e-15
_MAX_POLES = 5000


class Factor(NamedTuple):
    """Γ(offset + slope·s) raised to `power`, which is 1 or −1."""

    offset: float
    slope: float
    power: int = 1

    def is_singular_at(self, s: float, blur: float) -> bool:
        """Whether the gamma function has a pole at s, which is known to within `blur`."""
        argument = self.offset + self.slope * s
        tolerance = _COINCIDENT * abs(self.offset) + abs(self.slope) * blur
        return argument < 0.5 and abs(argument - round(argument)) <= tolerance


Factors = tuple[Factor, ...]


class Gap(NamedTuple):
    """Neighbouring poles, and (position, distance to the next pole) for each pole on the wrong side of them."""

    lower: float
    upper: float
    misplaced: tuple[tuple[float, float], ...] = ()


def _poles_of(source: Factor, factors: Factors) -> Iterator[float]:
    """The poles of `source` that no zero cancels."""
    side = math.copysign(1, source.slope)
    # If k arithmetic progressions cover 2^k consecutive integers, they cover them all (Crittenden and Vanden Eynden).
    patience = 2 ** min(sum(f.power < 0 and f.slope * side > 0 for f in factors), 12)
    cancelled = 0
    for k in count():
        s = -(source.offset + k) / source.slope
        blur = _COINCIDENT * abs(s)
        singular = [f for f in factors if f is source or f.is_singular_at(s, blur)]
        own = sum(f.power for f in singular if f.slope * side > 0)
        other = sum(f.power for f in singular) - own
        if own > 0 and other > 0:
            raise DomainError(
                f"The H-function is undefined: a left and a right pole meet at s={s + 0.0:.15g}, "
                "so no path separates them. Change one of the parameters."
            )
        cancelled = cancelled + 1 if own <= 0 else 0
        if cancelled >= patience:
            return
        # Zeros that run the other way come to an end. It is safe to give up and take a cancelled pole for real.
        if own > 0 and (own + other > 0 or k > _MAX_POLES):
            yield s


def poles(factors: Factors, side: int) -> Iterator[float]:
    """The distinct poles that belong on one side of the path, from the innermost outwards."""
    sources = [_poles_of(f, factors) for f in factors if f.power > 0 and f.slope * side > 0]
    previous = math.inf
    for s in heapq.merge(*sources, reverse=side == LEFT):
        if abs(s - previous) > 2 * _COINCIDENT * abs(s):
            yield s
        previous = s


def innermost_pole(factors: Factors, side: int) -> float:
    """The first of `poles`, or an infinity if there is none."""
    firsts = [next(_poles_of(f, factors), -side * math.inf) for f in factors if f.power > 0 and f.slope * side > 0]
    return (max(firsts, default=-math.inf) if side == LEFT else min(firsts, default=math.inf)) + 0.0


def gap_beyond(factors: Factors, side: int, skipped: int) -> Gap | None:
    """The gap that has every pole of the other side in place, and `skipped` more of this side's out of place.

    It is None if this side has too few poles.
    """
    edge = innermost_pole(factors, -side)
    outward, passed = poles(factors, side), []
    for s in outward:
        if (edge - s) * side > 0:
            skipped -= 1
        if skipped < 0:
            break
        passed.append(s)
        if len(passed) > _MAX_POLES:
            raise ConvergenceError(f"The left and right poles overlap by more than {_MAX_POLES}, too many to sum.")
    else:
        if skipped > 0:
            return None
        s = -side * math.inf
    if not passed:
        return Gap(min(s, edge), max(s, edge))

    others = []
    for other in islice(poles(factors, -side), 20 * _MAX_POLES):
        others.append(other)
        if (other - passed[0]) * side > 0:
            break
    ordered = sorted([-math.inf, s, *passed, *others, math.inf])
    room = {b: min(b - a, c - b, 1.0) for a, b, c in zip(ordered, ordered[1:], ordered[2:], strict=False)}
    inner = min(edge, passed[-1]) if side == LEFT else max(edge, passed[-1])
    return Gap(min(s, inner), max(s, inner), tuple((pole, room[pole]) for pole in passed))
