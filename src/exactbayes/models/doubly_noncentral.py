"""The doubly noncentral F statistic (Example 3.4). Each `nc` is twice the paper's θ."""

from __future__ import annotations

from typing import Any

import numpy as np

from exactbayes.distributions.base import Distribution, Landmarks
from exactbayes.distributions.batched import Bound
from exactbayes.distributions.domains import NON_NEGATIVE, POSITIVE
from exactbayes.distributions.gamma_beta import BetaPrime, Gamma
from exactbayes.distributions.improper import Improper
from exactbayes.distributions.joint_laws.appell_counts import AppellF2
from exactbayes.distributions.joint_laws.base import Coordinates
from exactbayes.distributions.joint_laws.independent import Independent
from exactbayes.distributions.joint_laws.mixture import JointMixture
from exactbayes.distributions.mixtures.base import Family, Ladder, Mixture
from exactbayes.distributions.mixtures.double_ladder import (
    DoubleLadder,
    ForecastMixture,
    IndependentMixture,
    double_series,
)
from exactbayes.errors import ConvergenceError, ImproperPosteriorError
from exactbayes.inference.conjugate import RULES, Conjugacy, PoissonMixing, next_poisson_count
from exactbayes.inference.likelihood import Likelihood, Pooled
from exactbayes.inference.model import Model
from exactbayes.inference.solution import Solution
from exactbayes.inference.type_one import log_marginal_count
from exactbayes.models.noncentral import DEGREES, NoncentralF
from exactbayes.numerics.arrays import Real
from exactbayes.numerics.axis import Points

_MIXING = PoissonMixing(0.5)
_NARROWEST_RIDGE = 1e12


class DoublyNoncentralF(Model):
    """An F statistic whose numerator has the noncentrality `nc1`, and whose denominator has `nc2`."""

    domains = {"df1": DEGREES, "df2": DEGREES}
    parameter_domains = {"nc1": NON_NEGATIVE, "nc2": NON_NEGATIVE}
    data_domain = POSITIVE

    def __init__(self, df1: Real, df2: Real) -> None:
        super().__init__(df1=df1, df2=df2)

    def _kernel(self) -> DoubleLadder:
        df1, df2 = self._values
        return DoubleLadder(BetaPrime._of(a=df1 / 2, b=df2 / 2, scale=df2 / df1))

    def _given(self, *at: Points) -> IndependentMixture:
        return IndependentMixture._of(component=self._kernel(), mixing=Independent._of(laws=tuple(map(_MIXING, at))))

    def _log_likelihood(self, data: Real, *at: Points) -> Real:
        log_density = super()._log_likelihood(data, *at)
        if np.any((np.minimum(at[0].x, at[1].x) > _NARROWEST_RIDGE) & (log_density > -1e3)):
            raise ConvergenceError("Quadrature cannot follow both noncentralities past 1e12; truncate one prior.")
        return log_density

    def _landmarks(self, data: Real) -> tuple[Landmarks, Landmarks]:
        """The likelihood is a ridge. These are its ends, where one noncentrality is zero."""
        df1, df2 = self._values
        first, second = NoncentralF._of(df1=df1, df2=df2), NoncentralF._of(df1=df2, df2=df1)
        return first._landmarks(data), second._landmarks(1 / data)

    def _solve(self, likelihood: Likelihood, prior: Any, method: str | None) -> Solution:
        flat = isinstance(prior, Independent) and all(isinstance(law, Improper) for law in prior._marginals)
        if flat and not isinstance(likelihood, Pooled):
            raise ImproperPosteriorError(
                "One F statistic speaks only of the ratio of nc1 to nc2, so the posterior exists only if at least one "
                "of them has a proper prior."
            )
        return super()._solve(likelihood, prior, method)

    def _closed_form(self, data: Real, prior: Any, method: str | None) -> Solution | None:
        rules = _conjugacies(prior)
        if rules is None or method == "mellin":
            return None
        # Equation (3.13).
        series = double_series(self._kernel().law._rungs(Points(data)), *(rule.marginal for rule in rules))
        ladders = tuple(rule.component for rule in rules)
        posterior = _Posterior._of(
            component=Family(Bound(_independently, ladders), (2,)),
            mixing=AppellF2._of_series(series),
            _ladders=ladders,
            _prior=prior,
            _likelihood=self._likelihood(data, pool=False),
        )
        return Solution("mixture", posterior, Bound(_Posterior._log_evidence, posterior), rules)

    def _predictive(self, belief: Any, conjugacy: Any = None) -> Distribution:
        if isinstance(belief, _Posterior):
            next_counts = tuple(Bound(rule.next_count, _MIXING) for rule in conjugacy)
            given_counts = Family(Bound(_independently, next_counts), (2,))
            return ForecastMixture._of(component=self._kernel(), mixing=Mixture(given_counts, belief.mixing))
        if isinstance(belief, Independent) and all(type(law) is Gamma for law in belief._marginals):
            # Before any data, (3.11) holds with no exposure and no count.
            counts = tuple(next_poisson_count(Ladder(law), _MIXING, 0.0) for law in belief._values[0])
            return IndependentMixture._of(component=self._kernel(), mixing=Independent._of(laws=counts))
        return super()._predictive(belief)


def _conjugacies(prior: Any) -> tuple[Conjugacy, ...] | None:
    if not isinstance(prior, Independent) or any((PoissonMixing, type(law)) not in RULES for law in prior._marginals):
        return None
    return tuple(RULES[PoissonMixing, type(law)](_MIXING, law) for law in prior._marginals)


def _independently(families: tuple[Any, ...], k: Coordinates) -> Independent:
    return Independent._of(laws=tuple(family(count.x) for family, count in zip(families, k, strict=True)))


class _Posterior(JointMixture):
    """Each marginal needs only its own count. The joint density is prior × likelihood, which needs no count at all."""

    def __repr__(self) -> str:
        return f"Mixture({self._values[2]!r}, {self.mixing!r})"

    def _marginal(self, index: int) -> Any:
        return Mixture(self._values[2][index], self.mixing._marginals[index])

    def _covariance(self, first: int, second: int) -> Real:
        rate1, rate2 = (ladder.law._values[1] for ladder in self._values[2])
        return self.mixing._covariance(first, second) / rate1 / rate2

    def _log_evidence(self) -> Real:
        """log Σ m_π(k) f_k(x), from its anchor term."""
        _, mixing, ladders, prior, likelihood = self._values
        (model, data), (anchor, log_sum) = likelihood._values, mixing._sums[:2]
        parts = zip(prior._marginals, ladders, anchor, strict=True)
        log_marginals = sum(log_marginal_count(law, _MIXING, ladder(k), k) for law, ladder, k in parts)
        return log_marginals + model._kernel().raised(*anchor)._log_density(Points(data)) + log_sum

    def _log_density_anywhere(self, at: Coordinates) -> Real:
        *_, prior, likelihood = self._values
        log_prior = prior._log_density_anywhere(at)
        inside = tuple(point.replaced(log_prior == -np.inf, 0.0) for point in at)
        return log_prior + likelihood(*inside) - self._log_evidence()

    def _conditional(self, index: int, at: Points) -> Any:
        *_, prior, likelihood = self._values
        return prior._tilted(likelihood.factor())._conditional(index, at)

    def _integral(self, function: Any, landmarks: Any = ()) -> Any:
        *_, prior, likelihood = self._values
        return prior._tilted(likelihood.factor())._integral(function, landmarks)
