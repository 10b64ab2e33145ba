"""The law of new data: a model's law, averaged over a law of its parameter."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from exactbayes.distributions.base import Landmarks, Univariate
from exactbayes.distributions.batched import Bound
from exactbayes.distributions.continuous import Continuous
from exactbayes.distributions.discrete import Discrete
from exactbayes.distributions.mixture import UnivariateMixture, probes
from exactbayes.numerics.arrays import Real
from exactbayes.numerics.axis import Points

if TYPE_CHECKING:
    from exactbayes.inference.model import Model


def _given(model: Model, at: Points) -> Any:
    return model._given(at)


def _given_value(model: Model, value: Real) -> Any:
    return model.given(**{model.parameter_names[0]: value})


class Predictive(UnivariateMixture):
    """It is always integrated over the parameter. Where a theorem represents it otherwise, it shows that mixture."""

    def __repr__(self) -> str:
        return f"Predictive({self._values[0]!r}, {self._values[1]!r})"

    @property
    def component(self) -> Callable[[Real], Any]:
        model, _, shown = self._values
        return Bound(_given_value, model) if shown is None else shown()[0]

    @property
    def mixing(self) -> Any:
        _, belief, shown = self._values
        return belief if shown is None else shown()[1]

    def _parts(self) -> tuple[Callable[[Points], Any], Any]:
        model, belief, _ = self._values
        return Bound(_given, model), belief

    def _likely_mixing(self, at: Points) -> Landmarks:
        return self._values[0]._landmarks_of_one(at.x)


class ContinuousPredictive(Predictive, Continuous):
    pass


class DiscretePredictive(Predictive, Discrete):
    pass


def averaged(model: Model, belief: Univariate, shown: Bound | None = None) -> Predictive:
    """`shown()`, if given, returns the component and the mixing law of a theorem's representation."""
    kind = DiscretePredictive if model._given(Points(probes(belief)[0])).discrete else ContinuousPredictive
    return kind._of(model=model, belief=belief, _shown=shown)
