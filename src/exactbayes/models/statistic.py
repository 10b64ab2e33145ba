"""Models of a test statistic, and the two ways in which a published one departs from its textbook law."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from exactbayes.distributions.base import Distribution, Landmarks
from exactbayes.distributions.batched import _brief
from exactbayes.distributions.continuous import Continuous
from exactbayes.distributions.domains import NON_NEGATIVE, PROBABILITY, Domain
from exactbayes.distributions.significant import Significant
from exactbayes.distributions.transforms import Affine, Transformed
from exactbayes.errors import DomainError
from exactbayes.inference.counted import CountedPredictive, Counting, slab_of
from exactbayes.inference.model import Model
from exactbayes.numerics.arrays import Real, as_result, common_shape, quiet
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.numerics.caching import cached_property

ALPHA = PROBABILITY._replace(closed_below=False, typical=(0.01, 0.1))


class Statistic(Model):
    """The law of a statistic that tests whether its one parameter is zero."""

    @property
    def signed(self) -> bool:
        """Whether the statistic shows a direction, and so has a two-sided test."""
        (domain,) = self.parameter_domains.values()
        return domain.lower < 0

    def _nominal(self) -> Any:
        """The law from which the statistic's p value is read."""
        return self._given(Points(np.float64(0.0)))

    def _critical(self, alpha: Real) -> Real:
        if self.signed:
            return np.where(alpha < 1, self._nominal()._point_with_tail(alpha / 2, upper=True), 0.0)[()]
        return self._nominal()._point_with_tail(alpha, upper=True)

    def _log_power(self, critical: Real, at: Points) -> Real:
        """log P(|X| > critical)."""
        law = self._given(at)
        above = law._log_tail_anywhere(Points(critical), True)
        return np.logaddexp(above, law._log_tail_anywhere(Points(-critical), False)) if self.signed else above

    def _counting(self) -> Counting | None:
        """The statistic as a ratio of gamma variables with a Poisson count, if it is one."""
        return None

    def _predictive(self, belief: Any, conjugacy: Any = None) -> Distribution:
        law = super()._predictive(belief, conjugacy)
        is_counted = isinstance(slab_of(belief), Continuous) and self._counting() is not None
        return CountedPredictive._of(**law._fields) if is_counted else law

    @quiet
    def critical_value(self, alpha: Real = 0.05) -> Real:
        """The size beyond which the statistic is significant at level `alpha`, two-sided if it is signed."""
        return as_result(self._critical(ALPHA.check("critical_value", "alpha", alpha)))

    def selected(self, alpha: Real = 0.05) -> Selected:
        """This model for a result that is reported only if it is significant: the likelihood over the power."""
        return Selected(self, alpha)

    def heterogeneous(self, sd: Real) -> Statistic:
        """This model when each study draws its own effect about the parameter, with standard deviation `sd`.

        For F and χ², `sd` is on the scale of the parameter's square root, and is shared among the numerator's df.
        """
        return Heterogeneous(self, sd)


class Modified(Statistic):
    """What `method` makes of the model in the first field, given the second."""

    method: ClassVar[str]

    def __repr__(self) -> str:
        return f"{self._values[0]!r}.{self.method}({_brief(self._values[1])})"

    @property
    def data_domain(self) -> Domain:  # type: ignore[override]
        return self._values[0].data_domain

    def _observe(self, x: Real, **options: Real) -> Real:
        return self._values[0]._observe(x, **options)

    def _nominal(self) -> Any:
        return self._values[0]._nominal()

    def _critical(self, alpha: Real) -> Real:
        return self._values[0]._critical(alpha)


class _SameParameter(Modified):
    @property
    def parameter_domains(self) -> Mapping[str, Domain]:  # type: ignore[override]
        return self._values[0].parameter_domains


class Heterogeneous(_SameParameter):
    """X / k follows `model` at the parameter over k, where k is the stretch that the noise in the effect causes."""

    method = "heterogeneous"
    domains = {"sd": NON_NEGATIVE._replace(upper=1e50)}

    def __init__(self, model: Statistic, sd: Real) -> None:
        sd = self.domains["sd"].check("heterogeneous", "sd", sd)
        common_shape(model.batch_shape, sd.shape)
        if (counting := model._counting()) is None:
            raise DomainError(f"Heterogeneity applies to t, z, F and χ² statistics; give {model!r} as one of them.")
        self._store({"model": model, "sd": sd, "_stretch": counting.inflation(sd) ** (1 / counting.power)})

    def _counting(self) -> Counting:
        model, sd, _ = self._values
        counting = model._counting()
        inflation = counting.inflation(sd)
        return counting._replace(scale=counting.scale * inflation, exposure=counting.exposure / inflation)

    def heterogeneous(self, sd: Real) -> Statistic:
        model, own, _ = self._values
        return Heterogeneous(model, np.hypot(own, self.domains["sd"].check("heterogeneous", "sd", sd)))

    def per_observation(self, n: Real) -> Statistic:
        """The same law of the data, with the effect size as its parameter."""
        model, sd, _ = self._values
        return Heterogeneous(model.per_observation(n), sd / np.sqrt(n))

    def _given(self, *at: Points) -> Any:
        model, _, stretch = self._values
        law = model._given(Points(at[0].x / stretch))
        return Transformed._of(law=law, bijection=Affine._of(scale=stretch, shift=0.0))

    def _log_likelihood(self, data: Real, *at: Points) -> Real:
        model, _, stretch = self._values
        return model._log_likelihood(data / stretch, Points(at[0].x / stretch))

    def _log_constant(self, data: Real) -> Real:
        model, _, stretch = self._values
        return model._log_constant(data / stretch) - np.log(stretch)

    def _log_power(self, critical: Real, at: Points) -> Real:
        model, _, stretch = self._values
        return model._log_power(critical / stretch, Points(at.x / stretch))

    def _landmarks(self, data: Real) -> Landmarks:
        model, _, stretch = self._values
        return tuple(Landmark(centre * stretch, width * stretch) for centre, width in model._landmarks(data / stretch))


class Selected(_SameParameter):
    """`model`, given that the statistic is significant at level `alpha`.

    A result short of that level gets the same likelihood, so that inferences do not jump at the critical value.
    """

    method = "selected"
    domains = {"alpha": ALPHA}
    _derived = ("_threshold",)

    def __init__(self, model: Statistic, alpha: Real) -> None:
        self._store({"model": model, "alpha": ALPHA.check("selected", "alpha", alpha)})

    def selected(self, alpha: Real = 0.05) -> Selected:
        model, own = self._values
        return Selected(model, np.minimum(own, ALPHA.check("selected", "alpha", alpha)))

    def heterogeneous(self, sd: Real) -> Statistic:
        """A study that is not significant is replaced whole, with a new effect of its own."""
        model, alpha = self._values
        return Selected(model.heterogeneous(sd), alpha)

    def per_observation(self, n: Real) -> Statistic:
        model, alpha = self._values
        return Selected(model.per_observation(n), alpha)

    @cached_property
    def _threshold(self) -> Real:
        model, alpha = self._values
        return model._critical(alpha)

    def _given(self, *at: Points) -> Any:
        model, critical = self._values[0], self._threshold
        return Significant._of(
            law=model._given(*at), critical=critical, _log_power=model._log_power(critical, *at), _signed=self.signed
        )

    def _log_likelihood(self, data: Real, *at: Points) -> Real:
        model = self._values[0]
        return model._log_likelihood(data, *at) - model._log_power(self._threshold, *at)

    def _log_constant(self, data: Real) -> Real:
        return self._values[0]._log_constant(data)

    def _landmarks(self, data: Real) -> Landmarks:
        return self._values[0]._landmarks(data)
