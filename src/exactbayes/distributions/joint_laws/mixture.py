"""Mixtures whose components are joint laws. Their marginals are mixtures of marginals."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from exactbayes.distributions.base import Factor, Univariate
from exactbayes.distributions.batched import Bound
from exactbayes.distributions.joint_laws.base import Coordinates, Joint, Labels, Quantity, ratio
from exactbayes.distributions.mixtures.base import Family, Mixture, bulk, component_density, probe_points
from exactbayes.numerics.arrays import Real
from exactbayes.numerics.axis import Points
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.quadrature import Signed


def _applied(operation: Callable[[Joint], Any], family: Callable[[Any], Joint], k: Any) -> Any:
    return operation(family(k))


def _marginal_of(index: int, law: Joint) -> Univariate:
    return law._marginal(index)


def _conditional_of(index: int, at: Points, law: Joint) -> Any:
    return law._conditional(index, at)


def _quantity_of(quantity: Quantity, law: Joint) -> Univariate:
    return law._quantity(quantity)


def _component_integral(family: Callable[[Any], Joint], function: Any, landmarks: Any, k: Any) -> Signed:
    return family(k)._integral(function, landmarks)


def _component_square(family: Callable[[Any], Joint], pair: tuple[int, int], means: Any, sds: Any, k: Any) -> Signed:
    law, offset, spread = family(k), 0.0, 0.0
    for index, centre, sd in zip(pair, means, sds, strict=True):
        mean, variance = law._marginal(index)._moments()
        offset, spread = offset + (mean - centre) / sd, spread + variance / sd / sd
    return np.log(np.maximum(spread + 2 * law._covariance(*pair) / sds[0] / sds[1], 0.0) + offset * offset), None


def _component_product(family: Callable[[Any], Joint], pair: tuple[int, int], means: Any, k: Any) -> Real:
    law = family(k)
    first, second = (law._marginal(index)._moments()[0] - mean for index, mean in zip(pair, means, strict=True))
    return law._covariance(*pair) + first * second


class JointMixture(Mixture, Joint):
    """Each quantity is the average over k of the component's."""

    @cached_property
    def _example(self) -> Joint:
        family, weights = self._parts()
        return family(probe_points(weights)[0])

    @property
    def discrete(self) -> bool:  # type: ignore[override]
        return self._example.discrete

    @property
    def _size(self) -> int:
        return self._example._size

    def _default_labels(self) -> Labels:
        return self._example._labels

    def _mixed(self, operation: Callable[[Joint], Any], weights: Any = None) -> Any:
        """The mixture of `operation(component)`."""
        family, own = self._parts()
        weights = own if weights is None else weights
        return Mixture(Family(Bound(_applied, operation, family), weights.event_shape), weights)

    def _marginal(self, index: int) -> Univariate:
        return self._mixed(Bound(_marginal_of, index))

    def _quantity(self, quantity: Quantity) -> Univariate:
        return self._ratio() if quantity is ratio else self._mixed(Bound(_quantity_of, quantity))

    def _ratio(self) -> Univariate:
        return self._mixed(ratio)

    def _conditional(self, index: int, at: Points) -> Any:
        family, weights = self._parts()
        marginals = Bound(_applied, Bound(_marginal_of, index), family)
        explaining = weights._tilted(Factor(Bound(component_density, marginals, at), bulk(weights)))
        return self._mixed(Bound(_conditional_of, index, at), explaining)

    def _log_density_anywhere(self, at: Coordinates) -> Real:
        return self._average(component_density, at)

    def _integral(self, function: Callable[[Any], Signed], landmarks: Any = ()) -> Signed:
        family, weights = self._parts()
        inner = Bound(_component_integral, family, function, landmarks)
        return weights._integral(inner, bulk(weights) if landmarks else ())

    def _log_mean_square(self, pair: tuple[int, int], means: tuple[Real, Real], sds: tuple[Real, Real]) -> Real:
        family, weights = self._parts()
        return weights._integral(Bound(_component_square, family, pair, means, sds))[0]

    def _mean_product(self, pair: tuple[int, int], means: tuple[Real, Real]) -> Real:
        family, weights = self._parts()
        return weights._expectation(Bound(_component_product, family, pair, means))


class Shortcut(JointMixture):
    """A mixture that is shown and sampled as one. The rest comes from a quicker form of the same law."""

    def __repr__(self) -> str:
        return f"Mixture({self.component!r}, {self.mixing!r})"

    @property
    def _direct(self) -> Joint:
        return self._values[2]

    def _marginal(self, index: int) -> Univariate:
        return self._direct._marginals[index]

    def _conditional(self, index: int, at: Points) -> Any:
        return self._direct._conditional(index, at)

    def _ratio(self) -> Univariate:
        return self._direct._ratio()

    def _covariance(self, first: int, second: int) -> Real:
        return self._direct._covariance(first, second)

    def _log_density_anywhere(self, at: Coordinates) -> Real:
        return self._direct._log_density_anywhere(at)

    def _integral(self, function: Callable[[Any], Signed], landmarks: Any = ()) -> Signed:
        return self._direct._integral(function, landmarks)

    def _tilted(self, factor: Factor) -> Joint:
        return self._direct._tilted(factor)

    @property
    def _log_mass(self) -> Real:
        return self._direct._log_mass
