"""Two gamma measurements whose shapes share a mixing variable (Corollaries 4.1 and 4.2, Examples 4.9 to 4.11)."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from exactbayes.distributions.base import Factor
from exactbayes.distributions.batched import Bound
from exactbayes.distributions.domains import POSITIVE
from exactbayes.distributions.gamma_beta import BetaPrime, Gamma
from exactbayes.distributions.joint_laws.base import Coordinates, ratio
from exactbayes.distributions.joint_laws.independent import Independent
from exactbayes.distributions.joint_laws.kibble import UNMIXED, KibbleType, LadderPair, checked_mixing, is_unmixed
from exactbayes.distributions.joint_laws.mckay import GeneralizedMcKay
from exactbayes.distributions.joint_laws.mixture import Shortcut
from exactbayes.distributions.mixtures.base import Family, Mixture
from exactbayes.inference import gamma_pairs
from exactbayes.inference.likelihood import Likelihood, Pooled
from exactbayes.inference.predictive import JointPredictive
from exactbayes.inference.ridge import totals_of
from exactbayes.inference.solution import Solution
from exactbayes.inference.type_two import TypeIIModel, Update
from exactbayes.numerics.arrays import Real, quiet
from exactbayes.numerics.axis import Points


class BivariateGamma(TypeIIModel):
    """Given K, x1 and x2 are independent Gamma(shape1 + K, rate1) and Gamma(shape2 + K, rate2).

    K has the law `mixing`, and None means K = 0. The conjugate priors are independent `Gamma` or `Improper` laws,
    `GeneralizedMcKay` for rate1 < rate2, and `KibbleType`. The posterior also has the marginal "ratio", rate1 / rate2.
    """

    domains = {"shape1": POSITIVE, "shape2": POSITIVE}
    parameter_domains = {"rate1": POSITIVE, "rate2": POSITIVE}
    data_domain = POSITIVE
    data_names = ("x1", "x2")
    quantities = {"ratio": ratio}

    @quiet
    def __init__(self, shape1: Real, shape2: Real, mixing: Any = None) -> None:
        super().__init__(shape1=shape1, shape2=shape2, mixing=mixing)
        if mixing is not None:
            super().__init__(**self._fields | {"mixing": checked_mixing("BivariateGamma", mixing, *self._values[:2])})

    def _mixing(self) -> Any:
        return UNMIXED if self._values[2] is None else self._values[2]

    def _given(self, *at: Points) -> KibbleType:
        shape1, shape2, _ = self._values
        return KibbleType._of(shape1=shape1, shape2=shape2, rate1=at[0].x, rate2=at[1].x, mixing=self._mixing())

    def _landmarks(self, data: Any) -> Any:
        return totals_of(Likelihood(self, data)).landmarks()

    def _joint_factor(self, likelihood: Likelihood) -> Factor:
        if is_unmixed(self._mixing()) and not isinstance(likelihood, Pooled):
            return super()._joint_factor(likelihood)
        return totals_of(likelihood).factor(Bound(Likelihood.at_coordinates, likelihood))

    def _update(self, data: Any, prior: Any) -> Update | None:
        return gamma_pairs.update(self._values[:2], self._mixing(), data, prior)

    def _posterior(self, component: Callable[[Real], Any], mixing: Any, data: Any, prior: Any) -> Any:
        return gamma_pairs.posterior(Likelihood(self, data), prior, component, mixing)

    def _solve(self, likelihood: Likelihood, prior: Any, method: str | None) -> Solution:
        if not (isinstance(likelihood, Pooled) and is_unmixed(self._mixing())):
            return super()._solve(likelihood, prior, method)
        # Without mixing the sums are sufficient, and they are gammas too.
        shapes, sums, _, _ = totals_of(likelihood)
        model = self._of(shape1=shapes[0], shape2=shapes[1], mixing=None)
        reduced = Likelihood(model, sums)
        solution = model._solve(reduced, prior, method)
        at = tuple(Points(shape / total) for shape, total in zip(shapes, sums, strict=True))
        return solution._replace(log_evidence=Bound(_plus, solution.log_evidence, likelihood(*at) - reduced(*at)))

    def _predictive(self, belief: Any, conjugacy: Any = None) -> Any:
        if isinstance(belief, Shortcut) and isinstance(belief._direct, KibbleType):
            belief = belief._direct
        if isinstance(belief, Independent) and all(type(law) is Gamma for law in belief._marginals):
            belief = KibbleType._of_laws(belief._marginals, UNMIXED)
        if not isinstance(belief, KibbleType):
            return _Predictive._of(model=self, belief=belief, _shown=None)
        component = Bound(_averaged_over_gammas, self, belief._laws)
        return component(0.0) if is_unmixed(belief.mixing) else Mixture(component, belief.mixing)


def _plus(function: Callable[[], Real], constant: Real) -> Real:
    return function() + constant


def _averaged_over_gammas(model: BivariateGamma, beliefs: tuple[Gamma, Gamma], k: Real) -> LadderPair:
    """Equation (4.32), given K′ = k. The new data's own J is still to be drawn."""
    pairs = zip(model._values[:2], (law._values for law in beliefs), strict=True)
    laws = tuple(BetaPrime._of(a=shape, b=a + k, scale=rate) for shape, (a, rate) in pairs)
    return LadderPair._of(laws=laws, mixing=model._mixing())


def _coordinate_given(model: BivariateGamma, index: int, rate: Points) -> Any:
    return model._given(rate, rate)._marginal(index)


class _Predictive(JointPredictive):
    """Each coordinate depends on one rate, so its law takes one integral and not two."""

    def _marginal(self, index: int) -> Any:
        model, belief, _ = self._values
        return Mixture(Family(Bound(_coordinate_given, model, index)), belief._marginals[index])

    def _log_density_anywhere(self, at: Coordinates) -> Real:
        model, belief, _ = self._values
        inside = POSITIVE.contains(at[0].x) & POSITIVE.contains(at[1].x)
        data = tuple(np.where(inside, point.x, 1.0)[()] for point in at)
        if isinstance(belief, GeneralizedMcKay):
            # Equation (4.39) is the evidence that these data would give.
            log_density = model._closed_form(data, belief, None).log_evidence()
        else:
            log_density = belief._log_expectation(Likelihood(model, data).factor())
        return np.where(inside, log_density, -np.inf)
