"""The law of new data: a model's law, averaged over a law of its parameters."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from exactbayes.distributions.base import Distribution
from exactbayes.distributions.batched import Bound
from exactbayes.distributions.continuous import Continuous
from exactbayes.distributions.discrete import Discrete
from exactbayes.distributions.joint_laws.base import split
from exactbayes.distributions.joint_laws.mixture import JointMixture
from exactbayes.distributions.mixtures.base import Mixture, UnivariateMixture, component_density, probe_points
from exactbayes.errors import ConvergenceError, require
from exactbayes.numerics.arrays import Real, anywhere
from exactbayes.numerics.axis import Landmark, Points

if TYPE_CHECKING:
    from exactbayes.inference.model import Model


def _given(model: Model, at: Any) -> Any:
    return model._given(at) if isinstance(at, Points) else model._given(*at)


def _given_value(model: Model, value: Real) -> Any:
    names = model.parameter_names
    return model.given(
        **dict(zip(names, split(value, len(names), "component", "k") if names[1:] else [value], strict=True))
    )


class Predictive(Mixture):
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

    def _parts(self) -> tuple[Callable[[Any], Any], Any]:
        model, belief, _ = self._values
        return Bound(_given, model), belief

    def _likely_mixing(self, at: Any) -> Any:
        return self._values[0]._landmarks_of_one(at.x if isinstance(at, Points) else tuple(point.x for point in at))


class ContinuousPredictive(Predictive, UnivariateMixture, Continuous):
    def _checked(self, method: str, x: Any) -> Points:
        at = super()._checked(method, x)
        if method in ("pdf", "logpdf") and isinstance(self._values[1], Continuous):
            for landmark in self._likely_mixing(at):
                if anywhere(landmark.width < 1e-5 * abs(landmark.centre)):
                    self._require_resolved(at, landmark)
        return at

    def _require_resolved(self, at: Points, landmark: Landmark) -> None:
        """Under a heavy tail, a far value's likelihood may be too narrow for the floats of the belief's axis."""
        (family, belief), (centre, width) = self._parts(), landmark
        axis, likeliest = belief._axis(), Points(centre)
        u = axis.coordinate(likeliest)
        log_noise = np.minimum(np.log(1e-16 * (1 + abs(u)) / width) + axis.points(u)[1], 0.0)
        log_bump = belief._log_density_anywhere(likeliest) + component_density(family, at, likeliest) + np.log(width)
        matters = log_bump + log_noise > self._log_density_anywhere(at) + math.log(1e-9)
        message = "The predictive density this far out cannot be computed to nine digits, though its tails can"
        require(~matters, message, ConvergenceError, x=at.x)


class DiscretePredictive(Predictive, UnivariateMixture, Discrete):
    pass


class JointPredictive(Predictive, JointMixture):
    pass


def averaged(model: Model, belief: Distribution, shown: Bound | None = None) -> Predictive:
    """`shown()`, if given, returns the component and the mixing law of a theorem's representation."""
    example = _given(model, probe_points(belief)[0])
    kind = JointPredictive if example.event_shape else DiscretePredictive if example.discrete else ContinuousPredictive
    return kind._of(model=model, belief=belief, _shown=shown)
