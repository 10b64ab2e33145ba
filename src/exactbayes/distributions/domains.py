"""Ranges of parameters, as data that drives validation, the catalogue and the shared tests."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np

from exactbayes.errors import require
from exactbayes.numerics.arrays import Real, as_real
from exactbayes.numerics.linear import Linear

_forgiving = ContextVar("forgiving", default=False)


@contextmanager
def forgiving_rounding() -> Iterator[None]:
    """Move a value that is exactly on a bound to just inside it, as a user's formula needs at far quadrature nodes."""
    token = _forgiving.set(True)
    try:
        yield
    finally:
        _forgiving.reset(token)


class Domain(NamedTuple):
    """An interval, open unless stated. `typical` is a range of ordinary values, for examples and tests."""

    lower: float = -math.inf
    upper: float = math.inf
    typical: tuple[float, float] = (-3.0, 3.0)
    closed_below: bool = False
    closed_above: bool = False
    whole: bool = False

    def contains(self, value: Real) -> Any:
        above = value >= self.lower if self.closed_below else value > self.lower
        below = value <= self.upper if self.closed_above else value < self.upper
        return above & below & (value == np.floor(value)) if self.whole else above & below

    def condition(self, name: str) -> str:
        below, above = ("≤" if closed else "<" for closed in (self.closed_below, self.closed_above))
        if self.upper < math.inf:
            return f"{'a whole ' if self.whole else ''}{self.lower:g} {below} {name} {above} {self.upper:g}"
        kind = "a whole" if self.whole else "a number for" if self.closed_above else "a finite"
        if self.lower > -math.inf:
            return f"{kind} {name} {'≥' if self.closed_below else '>'} {self.lower:g}"
        return f"{kind} {name}"

    def check(self, owner: str, name: str, value: Any) -> Real:
        """`value` as a float or a private read-only array, or a DomainError that names `owner` and `name`."""
        is_float = type(value) is float or (type(value) is int and abs(value) < 1e308)
        if is_float and self.lower < value < self.upper and not (self.whole and value % 1):
            return np.float64(value)
        if isinstance(value, Linear):
            return value
        real = as_real(value, f"{owner}'s {name}")
        holds = self.contains(real)
        if not (holds.all() if real.ndim else holds):
            if _forgiving.get():
                real = np.where(real == self.lower, max(self.lower + 1e-100, -1e100), real)
                real = np.where(real == self.upper, min(math.nextafter(self.upper, 0.0), 1e100), real)[()]
            require(self.contains(real), f"{owner} needs {self.condition(name)}", **{name: real})
        if real.ndim:
            real = real.copy()
            real.flags.writeable = False
        return real


REAL = Domain()
EXTENDED_REAL = Domain(closed_below=True, closed_above=True)
POSITIVE = Domain(0.0, typical=(0.3, 8.0))
NON_NEGATIVE = Domain(0.0, typical=(0.3, 30.0), closed_below=True)
FRACTION = Domain(0.0, 1.0, typical=(0.1, 0.9))
BELOW_ONE = FRACTION._replace(closed_below=True)
PROBABILITY = FRACTION._replace(closed_below=True, closed_above=True)
COUNT = Domain(0.0, typical=(1.0, 20.0), closed_below=True, whole=True)
POSITIVE_COUNT = COUNT._replace(lower=1.0)
DIMENSION = POSITIVE_COUNT._replace(upper=10_000.0, closed_above=True)
"""Of a vector. Each coordinate is an object of its own."""
