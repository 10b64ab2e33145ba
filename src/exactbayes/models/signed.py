"""The statistics that show a direction: t, z and Pearson's r."""

from __future__ import annotations

import numpy as np

from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.domains import POSITIVE, REAL, Domain
from exactbayes.distributions.signed import NoncentralStudent, SampleCorrelation
from exactbayes.inference.counted import Counting
from exactbayes.models.noncentral import NoncentralF
from exactbayes.models.r_squared import RSquared
from exactbayes.models.statistic import Modified, Statistic
from exactbayes.numerics.arrays import Real, anywhere
from exactbayes.numerics.axis import Landmark, Points

CORRELATION = Domain(-1.0, 1.0, typical=(-0.8, 0.8))
_LARGEST_F_DF = 1e9


class NoncentralT(Statistic):
    """A signed t statistic with `df` degrees of freedom and noncentrality `nc`. With `df=inf` it is a z statistic."""

    domains = {"df": POSITIVE._replace(typical=(3.0, 60.0), closed_above=True)}
    parameter_domains = {"nc": REAL}

    def __init__(self, df: Real) -> None:
        super().__init__(df=df)

    def _given(self, *at: Points) -> NoncentralStudent:
        return NoncentralStudent._of(df=self._values[0], nc=at[0].x)

    def _landmarks(self, data: Real) -> Landmarks:
        return (Landmark(data, np.hypot(1.0, data / np.sqrt(2 * self._values[0]))),)

    @property
    def _squared(self) -> NoncentralF | None:
        """The model of t², whose one compiled tail and quantile cost less than the two here."""
        (df,) = self._values
        return None if anywhere(df > _LARGEST_F_DF) else NoncentralF._of(df1=1.0, df2=df)

    def _critical(self, alpha: Real) -> Real:
        return np.sqrt(self._squared._critical(alpha)) if self._squared is not None else super()._critical(alpha)

    def _log_power(self, critical: Real, at: Points) -> Real:
        if self._squared is None:
            return super()._log_power(critical, at)
        return self._squared._log_power(critical * critical, Points(np.minimum(at.x * at.x, 1e300)))

    def _counting(self) -> Counting:
        df = np.where(self._values[0] < 1e18, self._values[0], np.inf)[()]
        return Counting(0.5, df / 2, np.where(df < np.inf, df, 2.0)[()], 0.5, power=2)

    def per_observation(self, n: Real) -> SignedPerObservation:
        """This model with the parameter `effect`, where nc = √n × effect.

        The effect is Cohen's d if `n` counts one sample or its pairs, or is n₁ n₂ / (n₁ + n₂) for two groups.
        """
        return SignedPerObservation(self, n)


class SignedPerObservation(Modified):
    """A t or z from `n` observations, whose parameter is the effect size nc / √n."""

    method = "per_observation"
    domains = {"n": POSITIVE}
    parameter_domains = {"effect": REAL._replace(typical=(-1.0, 1.0))}

    def __init__(self, model: NoncentralT, n: Real) -> None:
        super().__init__(model=model, n=n)

    def _noncentrality(self, at: Points) -> Points:
        return Points(np.sqrt(self._values[1]) * at.x)

    def _given(self, *at: Points) -> NoncentralStudent:
        return self._values[0]._given(self._noncentrality(*at))

    def _log_power(self, critical: Real, at: Points) -> Real:
        return self._values[0]._log_power(critical, self._noncentrality(at))

    def _landmarks(self, data: Real) -> Landmarks:
        model, n = self._values
        return tuple(Landmark(centre / np.sqrt(n), width / np.sqrt(n)) for centre, width in model._landmarks(data))

    def _counting(self) -> Counting:
        model, n = self._values
        return model._counting().per_observation(n)


class Correlation(Statistic):
    """Pearson's r from `n` normal pairs, by its exact law; `rho` is its population value."""

    domains = {"n": Domain(2.0, typical=(8.0, 200.0))}
    parameter_domains = {"rho": CORRELATION}
    data_domain = CORRELATION

    def __init__(self, n: Real) -> None:
        super().__init__(n=n)

    def _given(self, *at: Points) -> SampleCorrelation:
        (rho,) = at
        return SampleCorrelation._of(n=self._values[0], rho=rho.x, _plus=rho.above(-1.0), _minus=rho.below(1.0))

    def _landmarks(self, data: Real) -> Landmarks:
        return (Landmark(data, (1 - data) * (1 + data) / np.sqrt(self._values[0])),)

    def _log_power(self, critical: Real, at: Points) -> Real:
        """r² is an R², whose tails need no quadrature."""
        squared = Points(at.x * at.x, upper=1.0, to_upper=at.above(-1.0) * at.below(1.0))
        return RSquared._of(n=self._values[0], predictors=1.0)._log_power(critical * critical, squared)
