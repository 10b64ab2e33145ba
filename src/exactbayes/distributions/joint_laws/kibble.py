"""Pairs whose shapes are raised by one shared variable: Kibble's bivariate gamma, and the type of Definition 4.1."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any, ClassVar

import numpy as np

from exactbayes.distributions.base import Factor, Univariate
from exactbayes.distributions.batched import Batched, Bound
from exactbayes.distributions.counts import GeneralizedHypergeometric, NegativeBinomial, Poisson, SeriesLaw
from exactbayes.distributions.domains import BELOW_ONE, POSITIVE
from exactbayes.distributions.gamma_beta import BetaPrime, Gamma, RungLaw
from exactbayes.distributions.joint_laws.base import Coordinates, Labels, ratio
from exactbayes.distributions.joint_laws.independent import Independent
from exactbayes.distributions.joint_laws.mixture import JointMixture
from exactbayes.distributions.mixtures.base import Ladder, Mixture, bulk, component_density
from exactbayes.distributions.scipy_laws import as_law
from exactbayes.errors import DomainError, require
from exactbayes.numerics.arrays import Real, anywhere, quiet
from exactbayes.numerics.axis import Points
from exactbayes.numerics.caching import cached_property
from exactbayes.special import rungs
from exactbayes.special.rungs import Rungs
from exactbayes.special.series import Series

UNMIXED = Poisson(0.0)
"""K = 0."""

# Two such values multiply without overflow, and no gamma has a density left out there.
_FARTHEST = 1e140


def is_unmixed(mixing: Any) -> bool:
    return type(mixing) is Poisson and not mixing.batch_shape and mixing._values[0] == 0


def checked_mixing(owner: str, mixing: Any, shape1: Real, shape2: Real) -> Univariate:
    """The law of a K that keeps both shapes positive. None means K = 0."""
    law = UNMIXED if mixing is None else as_law(mixing, "mixing law")
    if not (isinstance(law, Univariate) and law.proper):
        raise DomainError(f"{owner} needs a proper law of one number as its mixing law, or None, got {law!r}.")
    if not isinstance(law, SeriesLaw):
        least = np.minimum(shape1, shape2) + law._support()[0]
        require(least > 0 if law.discrete else least >= 0, f"{owner} needs shape + K > 0", least=least)
    return law


def reweighted(mixing: SeriesLaw, *densities: Series) -> SeriesLaw:
    """The law of a count, given draws from rungs with these `density_series`."""
    return mixing if is_unmixed(mixing) else GeneralizedHypergeometric._of_series(_product(mixing, *densities))


def _product(mixing: SeriesLaw, *densities: Series) -> Series:
    return reduce(Series.times, densities, mixing._series)


def _density_series(law: RungLaw, at: Rungs) -> Series:
    return rungs.density_series(at._replace(y=np.minimum(at.y, _FARTHEST)), law._is_gamma)


def raised(laws: tuple[RungLaw, ...], k: Real) -> Independent:
    return Independent._of(laws=tuple(Ladder(law)(k) for law in laws))


def _ladder_mixture(law: RungLaw, mixing: Univariate) -> Any:
    return law if is_unmixed(mixing) else Mixture(Ladder(law), mixing)


class LadderPair(JointMixture):
    """Given K, two independent `laws` with their first shapes raised by K. A hypergeometric K sums in compiled code."""

    discrete = False
    _size = 2

    @property
    def _laws(self) -> tuple[RungLaw, RungLaw]:
        return self._fields["laws"]

    @property
    def mixing(self) -> Any:
        return self._fields["mixing"]

    @property
    def component(self) -> Callable[[Real], Any]:
        return Bound(raised, self._laws)

    def _default_labels(self) -> Labels:
        return Labels(("x1", "x2"), (("ratio", ratio),))

    def _marginal(self, index: int) -> Univariate:
        return _ladder_mixture(self._laws[index], self.mixing)

    def _conditional(self, index: int, at: Points) -> Any:
        law, mixing = self._laws[index], self.mixing
        if not isinstance(mixing, SeriesLaw):
            return _ladder_mixture(self._laws[1 - index], super()._conditional(index, at).mixing)
        return _ladder_mixture(self._laws[1 - index], reweighted(mixing, _density_series(law, law._rungs(at))))

    def _mixing_given(self, at: Coordinates) -> Any:
        """The law of K, given both coordinates."""
        if isinstance(self.mixing, SeriesLaw):
            return reweighted(self.mixing, *self._densities(at))
        return self.mixing._tilted(Factor(Bound(component_density, self._parts()[0], at), bulk(self.mixing)))

    def _densities(self, at: Coordinates) -> list[Series]:
        inside = (Points(np.clip(point.x, 0.0, 1e300)) for point in at)
        return [_density_series(law, law._rungs(point)) for law, point in zip(self._laws, inside, strict=True)]

    def _log_density_anywhere(self, at: Coordinates) -> Real:
        mixing = self.mixing
        if not isinstance(mixing, SeriesLaw):
            return super()._log_density_anywhere(at)
        k = log_sum = 0.0
        if not is_unmixed(mixing):
            # One anchor term, which each law evaluates without cancellation, times a series.
            anchor, log_sum, _, _ = _product(mixing, *self._densities(at)).sums()
            k = anchor if anywhere(anchor) else 0.0
            log_sum = log_sum + mixing._log_density(Points(k))
        return self.component(k)._log_density_anywhere(at) + log_sum


def _ratio_given(laws: tuple[Gamma, Gamma], k: Real) -> BetaPrime:
    (shape1, rate1), (shape2, rate2) = (law._values for law in laws)
    return BetaPrime._of(a=shape1 + k, b=shape2 + k, scale=rate2 / rate1)


class KibbleType(LadderPair):
    """Given K, independent Gamma(shape1 + K, rate1) and Gamma(shape2 + K, rate2). K has the law `mixing`."""

    domains = {"shape1": POSITIVE, "shape2": POSITIVE, "rate1": POSITIVE, "rate2": POSITIVE}
    example: ClassVar[tuple[Any, ...]] = (2.0, 3.5, 1.5, 0.7, Poisson(4.0))

    @quiet
    def __new__(cls, shape1: Real, shape2: Real, rate1: Real, rate2: Real, mixing: Any) -> Any:
        law = object.__new__(cls)
        Batched.__init__(law, shape1=shape1, shape2=shape2, rate1=rate1, rate2=rate2)
        Batched.__init__(law, **law._fields, mixing=checked_mixing(cls.__name__, mixing, *law._values[:2]))
        return law

    @staticmethod
    def _of_laws(laws: tuple[Any, ...], mixing: Univariate) -> KibbleType:
        (shape1, rate1), (shape2, rate2) = (law._values for law in laws)
        return KibbleType._of(shape1=shape1, shape2=shape2, rate1=rate1, rate2=rate2, mixing=mixing)

    @cached_property
    def _laws(self) -> tuple[Gamma, Gamma]:
        shape1, shape2, rate1, rate2, _ = self._values
        return Gamma._of(shape=shape1, rate=rate1), Gamma._of(shape=shape2, rate=rate2)

    def _covariance(self, first: int, second: int) -> Real:
        return self.mixing._moments()[1] / self._laws[0]._values[1] / self._laws[1]._values[1]

    def _ratio(self) -> Any:
        component = Bound(_ratio_given, self._laws)
        return component(0.0) if is_unmixed(self.mixing) else Mixture(component, self.mixing)


class Kibble(KibbleType):
    """Kibble's bivariate gamma: marginals with one `shape` and these scales, and correlation `rho`."""

    domains = {"shape": POSITIVE, "rho": BELOW_ONE, "scale1": POSITIVE, "scale2": POSITIVE}
    example = ()

    def __new__(cls, shape: Real, rho: Real, scale1: Real, scale2: Real) -> Any:
        law = object.__new__(cls)
        Batched.__init__(law, shape=shape, rho=rho, scale1=scale1, scale2=scale2)
        return law

    @cached_property
    def _laws(self) -> tuple[Gamma, Gamma]:
        shape, rho, *scales = self._values
        first, second = (Gamma._of(shape=shape, rate=1 / ((1 - rho) * scale)) for scale in scales)
        return first, second

    @property
    def mixing(self) -> NegativeBinomial:
        shape, rho, _, _ = self._values
        return NegativeBinomial._of(r=shape, p=1 - rho, _q=rho)

    def _marginal(self, index: int) -> Univariate:
        return Gamma._of(shape=self._values[0], rate=1 / self._values[2 + index])

    def _conditional(self, index: int, at: Points) -> Any:
        count = Poisson._of(mean=self._values[1] * self._laws[index]._rungs(at).y)
        return _ladder_mixture(self._laws[1 - index], count)
