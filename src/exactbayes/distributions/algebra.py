"""Multiples, powers and products of independent continuous variables."""

from __future__ import annotations

from typing import Any

from exactbayes.distributions.batched import Bound
from exactbayes.distributions.continuous import Continuous
from exactbayes.distributions.domains import REAL
from exactbayes.distributions.mixture import ContinuousMixture
from exactbayes.distributions.transforms import Affine, Power, Transformed
from exactbayes.errors import require
from exactbayes.numerics.arrays import Real


def _scaled(law: Continuous, factor: Real) -> Continuous:
    return Transformed._of(law=law, bijection=Affine._of(scale=factor, shift=0.0))


def product(law: Continuous, other: Any) -> Continuous:
    if not isinstance(other, Continuous):
        return Transformed(law, Affine(other))
    for part in (law, other):
        require(part._support()[0] >= 0, f"Only positive laws multiply, and {part!r} can be negative")
    return ContinuousMixture._of(component=Bound(_scaled, law), mixing=other)


def power(law: Continuous, exponent: Real) -> Continuous:
    return Transformed(law, Power(exponent))


def reciprocal(divisor: Any) -> Any:
    if isinstance(divisor, Continuous):
        return divisor**-1
    divisor = REAL.check("Division", "divisor", divisor)
    require(divisor != 0, "A law cannot be divided by zero")
    return 1 / divisor
