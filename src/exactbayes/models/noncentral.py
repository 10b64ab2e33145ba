"""The noncentral χ², beta and F statistics (Examples 3.2 and 3.3). `nc` is twice the paper's θ."""

from __future__ import annotations

import numpy as np

from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.domains import BELOW_ONE, NON_NEGATIVE, POSITIVE
from exactbayes.distributions.gamma_beta import Beta, BetaPrime, Gamma
from exactbayes.distributions.mixtures.base import Ladder
from exactbayes.inference.conjugate import PoissonMixing
from exactbayes.inference.counted import Counting
from exactbayes.inference.type_one import TypeIModel
from exactbayes.models.statistic import Modified, Statistic
from exactbayes.numerics.arrays import Real, choose
from exactbayes.numerics.axis import Landmark, Points

DEGREES = POSITIVE._replace(typical=(1.0, 40.0))


class Noncentral(Statistic, TypeIModel):
    """The kernel's first shape is raised by a Poisson count with mean nc / 2."""

    parameter_domains = {"nc": NON_NEGATIVE}
    data_domain = NON_NEGATIVE

    def _exposure(self) -> Real:
        return 0.5

    def _mixing(self) -> PoissonMixing:
        return PoissonMixing(self._exposure())

    def _landmarks(self, data: Real) -> Landmarks:
        shape, other, y, rest = self._first_rung._rungs(Points(data))
        # The total shape that fits the data best, and the variance of its estimate.
        fitted = y if isinstance(other, float) and other == np.inf else other * y / rest
        count, exposure = choose(fitted > shape, fitted - shape, 0.0), self._exposure()
        width = np.sqrt(count + 1 + fitted * (1 + fitted / other))
        return (Landmark((count + 0.5) / exposure, width / exposure),)

    def per_observation(self, n: Real) -> PerObservation:
        """This model with the parameter `effect`, where nc = n × effect. Use it whenever sample sizes differ."""
        return PerObservation(self, n)


class NoncentralChiSquare(Noncentral):
    """A χ² statistic with `df` degrees of freedom and noncentrality `nc`."""

    domains = {"df": DEGREES}

    def __init__(self, df: Real) -> None:
        super().__init__(df=df)

    def _kernel(self) -> Ladder:
        return Ladder(Gamma._of(shape=self._values[0] / 2, rate=0.5))

    def _counting(self) -> Counting:
        return Counting(self._values[0] / 2, np.inf, 2.0, self._exposure())


class NoncentralBeta(Noncentral):
    """A beta statistic, such as R² with fixed predictors, with shapes `a` and `b` and noncentrality `nc`."""

    domains = {"a": DEGREES, "b": DEGREES}
    data_domain = BELOW_ONE

    def __init__(self, a: Real, b: Real) -> None:
        super().__init__(a=a, b=b)

    def _kernel(self) -> Ladder:
        return Ladder(Beta._of(**self._fields))


class NoncentralF(Noncentral):
    """An F statistic with `df1` and `df2` degrees of freedom and noncentrality `nc`."""

    domains = {"df1": DEGREES, "df2": DEGREES}

    def __init__(self, df1: Real, df2: Real) -> None:
        super().__init__(df1=df1, df2=df2)

    def _kernel(self) -> Ladder:
        df1, df2 = self._values
        return Ladder(BetaPrime._of(a=df1 / 2, b=df2 / 2, scale=df2 / df1))

    def _counting(self) -> Counting:
        df1, df2 = self._values
        return Counting(df1 / 2, df2 / 2, df2 / df1, self._exposure())


class PerObservation(Modified, Noncentral):  # type: ignore[override]
    """A noncentral model from `n` observations, whose parameter is the effect size nc / n."""

    method = "per_observation"
    domains = {"n": POSITIVE._replace(typical=(10.0, 200.0))}
    parameter_domains = {"effect": NON_NEGATIVE._replace(typical=(0.01, 0.5))}

    def __init__(self, model: Noncentral, n: Real) -> None:
        super().__init__(model=model, n=n)

    def _kernel(self) -> Ladder:
        return self._values[0]._kernel()

    def _exposure(self) -> Real:
        model, n = self._values
        return model._exposure() * n

    def _counting(self) -> Counting | None:
        model, n = self._values
        counting = model._counting()
        return counting and counting.per_observation(n)
