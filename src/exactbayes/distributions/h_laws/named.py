"""Named members of the H family with closed forms. Each says which power of which variable it is."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from exactbayes.distributions.domains import POSITIVE
from exactbayes.distributions.h_laws.family import HLaw
from exactbayes.distributions.h_laws.powered import EXPONENT, Form, Powered, PoweredBeta, log_ratio
from exactbayes.numerics.arrays import Real, choose
from exactbayes.numerics.axis import Points
from exactbayes.special.gamma import log_complement


class Weibull(Powered):
    """P(X > x) = exp(−(x / scale)^shape)."""

    domains = {"shape": EXPONENT, "scale": POSITIVE}

    def __init__(self, shape: Real, scale: Real) -> None:
        super().__init__(shape=shape, scale=scale)

    def _form(self) -> Form:
        return Form(1.0, None, *self._values)


class HalfNormal(Powered):
    """The size of a normal variable with mean 0 and standard deviation `scale`."""

    domains = {"scale": POSITIVE}

    def __init__(self, scale: Real) -> None:
        super().__init__(scale=scale)

    def _form(self) -> Form:
        return Form(0.5, None, 2.0, math.sqrt(2) * self._values[0])


class HalfCauchy(Powered):
    """Density proportional to 1 / (1 + (x / scale)²) for x > 0. Its median is `scale`."""

    domains = {"scale": POSITIVE}

    def __init__(self, scale: Real) -> None:
        super().__init__(scale=scale)

    def _form(self) -> Form:
        return Form(0.5, 0.5, 2.0, self._values[0])


class HalfStudentT(Powered):
    """`scale` times the size of a Student t variable with `df` degrees of freedom."""

    domains = {"df": POSITIVE._replace(typical=(1.0, 12.0)), "scale": POSITIVE}

    def __init__(self, df: Real, scale: Real) -> None:
        super().__init__(df=df, scale=scale)

    def _form(self) -> Form:
        df, scale = self._values
        return Form(0.5, df / 2, 2.0, scale * np.sqrt(df))


class Burr(Powered):
    """P(X > x) = (1 + (x / scale)^c)^−k: Burr's type XII."""

    domains = {"c": EXPONENT, "k": POSITIVE, "scale": POSITIVE}

    def __init__(self, c: Real, k: Real, scale: Real) -> None:
        super().__init__(c=c, k=k, scale=scale)

    def _form(self) -> Form:
        c, k, scale = self._values
        return Form(1.0, k, c, scale)


class LogLogistic(Powered):
    """P(X > x) = 1 / (1 + (x / scale)^shape)."""

    domains = {"shape": EXPONENT, "scale": POSITIVE}

    def __init__(self, shape: Real, scale: Real) -> None:
        super().__init__(shape=shape, scale=scale)

    def _form(self) -> Form:
        return Form(1.0, 1.0, *self._values)


class Pareto(PoweredBeta):
    """P(X > x) = (x_min / x)^index for x ≥ x_min."""

    domains = {"index": POSITIVE, "x_min": POSITIVE}

    def __init__(self, index: Real, x_min: Real) -> None:
        super().__init__(index=index, x_min=x_min)

    def _form(self) -> Form:
        index, x_min = self._values
        return Form(index, 1.0, -1.0, x_min)

    def _scaled(self, factor: Real) -> HLaw:
        return self._replace(x_min=self._values[1] * factor)

    def _log_density(self, at: Points) -> Real:
        index, x_min = self._values
        return np.log(index) - index * log_ratio(at, x_min, at.above(x_min)) - at.log

    def _log_tail(self, at: Points, upper: Any) -> Real:
        index, x_min = self._values
        log_above = -index * log_ratio(at, x_min, at.above(x_min))
        return np.where(upper, log_above, log_complement(log_above))

    def _moments(self) -> tuple[Real, Real]:
        index, x_min = self._values
        unit = x_min / (index - 1)
        return choose(index > 1, index * unit, np.inf), choose(index > 2, unit * unit * index / (index - 2), np.inf)
