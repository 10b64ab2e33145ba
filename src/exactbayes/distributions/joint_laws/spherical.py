"""The spherical normal law, and the mixtures of it that are posteriors and predictives in Example 4.7."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

from exactbayes.distributions.base import Landmarks, Univariate
from exactbayes.distributions.batched import Batched
from exactbayes.distributions.domains import DIMENSION, POSITIVE, REAL
from exactbayes.distributions.elementary import Normal
from exactbayes.distributions.joint_laws.base import Coordinates, Joint, split, stacked
from exactbayes.distributions.joint_laws.mixture import JointMixture
from exactbayes.distributions.mixtures.base import bulk
from exactbayes.distributions.mixtures.represented import represented
from exactbayes.distributions.mixtures.smooth import SmoothMixture
from exactbayes.distributions.summary import Summary
from exactbayes.distributions.transforms import shifted
from exactbayes.errors import DomainError
from exactbayes.numerics.arrays import Real, Shape, anywhere, choose, quiet
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.special.gamma import LOG_SQRT_2PI


class SphericalNormal(Joint):
    """Independent normal coordinates with one standard deviation. `mean` has the coordinates on its last axis."""

    example = ([1.0, -2.0, 0.5], 1.5)

    def __init__(self, mean: Real, sd: Real) -> None:
        mean, sd = REAL.check("SphericalNormal", "mean", mean), POSITIVE.check("SphericalNormal", "sd", sd)
        if mean.ndim == 0 or mean.shape[-1] < 2:
            raise DomainError("SphericalNormal needs a mean with two or more coordinates; use Normal for one.")
        DIMENSION.check("SphericalNormal", "number of coordinates", mean.shape[-1])
        self._store({"mean": split(mean, mean.shape[-1], "SphericalNormal", "mean"), "sd": sd})

    @property
    def parameters(self) -> Mapping[str, Any]:
        return MappingProxyType({**super().parameters, "mean": stacked(self._values[0])})

    @property
    def _size(self) -> int:
        return len(self._values[0])

    def _marginal(self, index: int) -> Univariate:
        means, sd = self._values
        return Normal._of(mean=means[index], sd=sd)

    def _conditional(self, index: int, at: Points) -> Any:
        means, sd = self._values
        return spherical(means[:index] + means[index + 1 :], sd)

    def _log_density_anywhere(self, at: Coordinates) -> Real:
        means, sd = self._values
        square = sum((point.above(mean) / sd) ** 2 for point, mean in zip(at, means, strict=True))
        return -0.5 * square - len(means) * (np.log(sd) + LOG_SQRT_2PI)

    def _covariance(self, first: int, second: int) -> Real:
        return 0.0

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        means, sd = self._values
        return stacked(rng.normal(mean, sd, shape) for mean in means)


def spherical(means: tuple[Real, ...], sd: Real) -> Any:
    """In any dimension, from one up."""
    return SphericalNormal._of(mean=means, sd=sd) if means[1:] else Normal._of(mean=means[0], sd=sd)


class Shrinkage(Batched):
    """k to the posterior of a mean with the prior N(target, sd²), given x ~ N(mean, k), plus noise of variance j.

    An infinite `sd` is the flat prior, whose `target` is x.
    """

    def __init__(self, x: tuple[Real, ...], target: tuple[Real, ...], sd: Real, j: Real = 0.0) -> None:
        self._store({"x": x, "target": target, "sd": sd, "j": j})

    def weights(self, k: Real) -> tuple[Real, Real]:
        """Those of x and of the target. The second is the paper's R."""
        ratio = k / self._values[2] ** 2
        return 1 / (1 + ratio), 1 / (1 + 1 / ratio)

    @quiet
    def __call__(self, k: Real) -> Any:
        (x, target, _, j), (kept, lost) = self._values, self.weights(np.asarray(k, dtype=np.float64)[()])
        return spherical(tuple(kept * a + lost * b for a, b in zip(x, target, strict=True)), np.sqrt(kept * k + j))

    def coordinate(self, index: int) -> Shrinkage:
        x, target, sd, j = self._values
        return Shrinkage((x[index],), (target[index],), sd, j)

    def centred(self) -> tuple[tuple[Real, ...], Shrinkage]:
        """An origin near the mass, and these laws about it. Far from zero, their means would round unevenly in k."""
        x, target, sd, j = self._values
        origin = tuple(choose(abs(a - b) < 1e3 * sd, a, b) for a, b in zip(x, target, strict=True))
        x, target = (tuple(a - b for a, b in zip(part, origin, strict=True)) for part in (x, target))
        return origin, Shrinkage(x, target, sd, j)


def likely_variances(mixing: Any, distance: Real) -> Landmarks:
    """A value at this distance may be due to a variance far above the usual, which is a second bump in an integral."""
    (usual,) = bulk(mixing)
    square = np.minimum(distance * distance, 1e290)
    if mixing.discrete or not anywhere(square > 1e6 * usual.centre):
        return (usual,)
    square = np.maximum(square, usual.centre)
    return usual, Landmark(square, square)


class ShrunkMixture(SmoothMixture):
    """A `Shrinkage` of one number, mixed over k. It may have one mode at x and another at the target."""

    def _likely_mixing(self, at: Points) -> Landmarks:
        return likely_variances(self.mixing, at.above(self._values[0]._values[0][0]))

    def _landmarks(self) -> Landmarks:
        (x,), (target,), sd, j = self._values[0]._values
        marks = super()._landmarks()
        narrow = np.sqrt(self.mixing._landmarks()[-1].centre + j)
        return *marks, Landmark(x, narrow), Landmark(target, choose(sd < np.inf, sd, narrow))


class ShrunkJointMixture(JointMixture):
    """A `Shrinkage` of a vector, mixed over k."""

    def _marginal(self, index: int) -> Univariate:
        return shrunk(self._values[0].coordinate(index), self.mixing)

    def _log_density_anywhere(self, at: Coordinates) -> Real:
        origin, centred = self._values[0].centred()
        offsets = tuple(Points(point.above(zero)) for point, zero in zip(at, origin, strict=True))
        return JointMixture._of(component=centred, mixing=self.mixing)._log_density_anywhere(offsets)

    @quiet
    def summary(self, level: float = 0.95) -> Summary:
        # The coordinates become a first batch axis, so that they are solved together.
        x, target, sd, j = self._values[0]._values
        x, target = ((np.moveaxis(stacked(part, self.batch_shape), -1, 0),) for part in (x, target))
        together = shrunk(Shrinkage(x, target, sd, j), self.mixing).summary(level)
        mean, sd, median, lower, upper = (np.moveaxis(column, 0, -1) for column in together.as_dict().values())
        return Summary(mean, sd, median, lower, upper, together.level, self.names)


def shrunk(component: Shrinkage, mixing: Any) -> Any:
    """The mixture of `component(k)`, in any dimension."""
    if len(component._values[0]) > 1:
        return ShrunkJointMixture._of(component=component, mixing=mixing)
    (origin,), centred = component.centred()
    return represented(shifted(ShrunkMixture._of(component=centred, mixing=mixing), origin), component, mixing)
