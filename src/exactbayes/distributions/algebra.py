"""Multiples, powers and products of independent continuous variables. H laws stay H laws."""

from __future__ import annotations

from typing import Any

from exactbayes.distributions.base import Distribution
from exactbayes.distributions.continuous import Continuous
from exactbayes.distributions.domains import REAL
from exactbayes.distributions.elementary import Uniform
from exactbayes.distributions.gamma_beta import Beta, BetaPrime, Gamma
from exactbayes.distributions.h_laws.family import HLaw
from exactbayes.distributions.h_laws.powered import GeneralizedBeta, GeneralizedBetaPrime, GeneralizedGamma
from exactbayes.distributions.scipy_laws import as_law
from exactbayes.distributions.transforms import Affine, Power, Transformed
from exactbayes.errors import DomainError, require
from exactbayes.numerics.arrays import Real, common_shape, everywhere, quiet


def as_h_law(law: Any) -> HLaw | None:
    """`law` as a member of the H family that can be scaled and raised to a power, if it is one."""
    if isinstance(law, Gamma):
        shape, rate = law._values
        return GeneralizedGamma._of(shape=shape, power=1.0, scale=1 / rate)
    if isinstance(law, BetaPrime):
        a, b, scale = law._values
        return GeneralizedBetaPrime._of(a=a, b=b, power=1.0, scale=scale)
    if isinstance(law, Beta):
        return GeneralizedBeta._of(**law._fields, power=1.0, scale=1.0)
    if isinstance(law, Uniform) and everywhere(law._values[0] == 0):
        return GeneralizedBeta._of(a=1.0, b=1.0, power=1.0, scale=law._values[1])
    return law if isinstance(law, HLaw) else None


def _ours(operand: Any) -> Any:
    return as_law(operand, "factor") if hasattr(operand, "support") else operand


@quiet
def product(law: Continuous, other: Any) -> Continuous:
    other = _ours(other)
    common_shape(law.batch_shape, getattr(other, "batch_shape", ()))
    if not isinstance(other, Distribution):
        scaling, member = Affine(other), as_h_law(law)
        common_shape(law.batch_shape, scaling.batch_shape)
        if member is None or not everywhere(scaling.increasing):
            return Transformed(law, scaling)
        # A gamma or beta prime law keeps its family, and with it any conjugacy.
        return (law if isinstance(law, Gamma | BetaPrime) else member)._scaled(scaling._values[0])
    from exactbayes.distributions.products import HProduct, Product

    if not isinstance(other, Continuous) or not (law.proper and other.proper):
        raise DomainError(f"Only proper continuous laws multiply, not {law!r} and {other!r}.")
    for part in (law, other):
        require(part._support()[0] >= 0, f"Only positive laws multiply, and {part!r} can be negative")
    first, second = as_h_law(law), as_h_law(other)
    return HProduct(first, second) if first and second else Product(law, other)


@quiet
def power(law: Continuous, exponent: Real) -> Continuous:
    raising, member = Power(exponent), as_h_law(law)
    if member is None:
        return Transformed(law, raising)
    return law if not raising.batch_shape and exponent == 1 else member._powered(raising._values[0])


def reciprocal(divisor: Any) -> Any:
    if isinstance(divisor := _ours(divisor), Continuous):
        return divisor**-1
    divisor = REAL.check("Division", "divisor", divisor)
    require(divisor != 0, "A law cannot be divided by zero")
    return 1 / divisor
