"""A normal observation whose variance has a law of its own (Example 4.7)."""

from __future__ import annotations

import math
from functools import reduce
from typing import Any, Self

import numpy as np

from exactbayes.distributions.base import Distribution, Factor
from exactbayes.distributions.batched import Bound
from exactbayes.distributions.continuous import Continuous
from exactbayes.distributions.domains import DIMENSION, POSITIVE, REAL
from exactbayes.distributions.elementary import Normal
from exactbayes.distributions.gamma_beta import Gamma
from exactbayes.distributions.h_laws.powered import InverseGamma
from exactbayes.distributions.improper import Improper
from exactbayes.distributions.joint_laws.base import numbered
from exactbayes.distributions.joint_laws.spherical import (
    Shrinkage,
    ShrunkJointMixture,
    SphericalNormal,
    likely_variances,
    shrunk,
    spherical,
)
from exactbayes.distributions.mixtures.base import ContinuousMixture, Mixture, probes
from exactbayes.distributions.mixtures.represented import represented
from exactbayes.distributions.mixtures.scaled_gamma import log_scaled_gamma_term
from exactbayes.distributions.symmetric import LogisticVariance, normal_mixture
from exactbayes.distributions.tilted import Tilted
from exactbayes.distributions.transforms import Transformed, shifted
from exactbayes.errors import DomainError
from exactbayes.inference.likelihood import Likelihood, Pooled
from exactbayes.inference.predictive import averaged
from exactbayes.inference.solution import Solution
from exactbayes.inference.type_two import TypeIIModel, Update, in_turn, positive_mixing
from exactbayes.inference.vector_data import VectorData
from exactbayes.numerics.arrays import Real, anywhere, as_number, common_shape, everywhere
from exactbayes.numerics.axis import Landmark, Points

# A table in the mean resolves two bumps while the distance between them is at most this many of their widths.
_MODEST = 1e3


class NormalMixture(TypeIIModel):
    """X | K is normal in `dim` dimensions, about `mean` and with variance K, which has the law `variance`."""

    domains = {"dim": DIMENSION}
    parameter_domains = {"mean": REAL}
    example = (InverseGamma(2.5, 2.5),)

    def __init__(self, variance: Any, dim: int = 1) -> None:
        super().__init__(variance=positive_mixing(variance, "variance"), dim=as_number(dim, "NormalMixture's dim"))
        self._store(self._fields | {"dim": int(self._values[1])})

    @classmethod
    def student(cls, df: Real, scale: Real = 1.0, dim: int = 1) -> Self:
        """Student's t, with `df` degrees of freedom."""
        df, scale = (POSITIVE.check("NormalMixture.student", *each) for each in (("df", df), ("scale", scale)))
        common_shape(df.shape, scale.shape)
        return cls(InverseGamma(df / 2, df / 2 * scale**2), dim)

    @classmethod
    def laplace(cls, scale: Real = 1.0, dim: int = 1) -> Self:
        """Each coordinate has a density proportional to exp(−|x − mean| / scale)."""
        return cls(Gamma(1, 0.5 / POSITIVE.check("NormalMixture.laplace", "scale", scale) ** 2), dim)

    @classmethod
    def logistic(cls, scale: Real = 1.0, dim: int = 1) -> Self:
        """Each coordinate has the CDF 1 / (1 + exp(−(x − mean) / scale))."""
        return cls(LogisticVariance._of(scale=POSITIVE.check("NormalMixture.logistic", "scale", scale)), dim)

    @property
    def _parameter_length(self) -> int:
        return self._values[1]

    @property
    def data_names(self) -> tuple[str, ...]:
        return numbered("x", self._values[1]) if self._values[1] > 1 else ()

    def _mixing(self) -> Any:
        return self._values[0]

    def _kernel(self, k: Real, *at: Points) -> Any:
        return spherical(tuple(point.x for point in at), np.sqrt(k))

    def _closed_law(self, mean: Real) -> Any:
        """The law of the data, where it is one of the three that have a name."""
        variance, dim = self._values
        return normal_mixture(mean, variance) if dim == 1 else None

    def _given(self, *at: Points) -> Any:
        if len(at) > 1:
            return VectorData(self, at)
        law = self._closed_law(at[0].x)
        return super()._given(*at) if law is None else represented(law, self._component(*at), self._mixing())

    def _closed_marginal(self, index: int, *at: Points) -> Any:
        return normal_mixture(at[index].x, self._mixing())

    def _data_covariance(self, *at: Points) -> Real:
        return np.where(self._mixing()._moments()[0] < np.inf, 0.0, np.nan)

    def _log_likelihood(self, data: Any, *at: Points) -> Real:
        variance, dim = self._values
        if (law := self._closed_law(data)) is not None:
            return law._log_density(at[0])
        distance = reduce(np.hypot, (point.above(x) for point, x in zip(at, _vector(data), strict=True)), 0.0)
        # Half the squared distance is K times a gamma variable, and all directions are alike.
        log_half_square = 2 * np.log(np.maximum(distance, 1e-100)) - math.log(2)
        log_term = log_scaled_gamma_term(dim / 2, variance, 1.0, log_half_square)
        return log_term + math.lgamma(dim / 2) - dim / 2 * (log_half_square + math.log(2 * math.pi))

    def _landmarks(self, data: Any) -> Any:
        variance, dim = self._values
        if (law := self._closed_law(data)) is not None:
            return law._landmarks()
        width = np.sqrt(reduce(np.minimum, probes(variance)))
        marks = tuple((Landmark(x, width),) for x in _vector(data))
        return marks if dim > 1 else marks[0]

    def _update(self, data: Any, prior: Any) -> Update | None:
        x = _vector(data)
        if _is_flat(prior):
            return Update(Shrinkage(x, x, math.inf), Factor(_flat_marginal), self._mixing())
        if not isinstance(prior, Normal | SphericalNormal):
            return None
        target, sd = _vector(prior._values[0]), prior._values[1]
        square, dim = sum((a - b) ** 2 for a, b in zip(x, target, strict=True)), len(x)
        fitted = np.maximum(square / dim, sd * sd)
        landmark = Landmark(fitted - sd * sd, fitted * math.sqrt(2 / dim))
        return Update(Shrinkage(x, target, sd), Factor(Bound(_normal_marginal, square, dim, sd), (landmark,)))

    def _posterior(self, component: Any, mixing: Any, data: Any, prior: Any) -> Any:
        law = self._closed_law(data)
        if law is not None and not prior.proper:
            return represented(law, component, mixing)
        if not self._suits_a_table(component):
            return shrunk(component, mixing)
        # About x, the table keeps its digits however far x lies from zero.
        centred = Normal._of(mean=prior._values[0] - data, sd=prior._values[1])
        table = centred._tilted(Likelihood(self, np.float64(0.0)).factor())
        return represented(shifted(table, data), component, mixing)

    def _suits_a_table(self, component: Shrinkage) -> bool:
        """Whether an integral over the mean, which is the quicker, resolves both the likelihood and the prior."""
        if (law := self._closed_law(0.0)) is None:
            return False
        (x,), (target,), sd, _ = component._values
        return everywhere((abs(x - target) < _MODEST * sd) & (sd < _MODEST * law._values[1]))

    def _closed_form(self, data: Any, prior: Any, method: str | None) -> Solution | None:
        if method != "mellin" and isinstance(prior, ShrunkJointMixture):
            return self._within_components(data, prior)
        return super()._closed_form(data, prior, method)

    def _solve(self, likelihood: Likelihood, prior: Any, method: str | None) -> Solution:
        conjugate = method in (None, "mixture") and (isinstance(prior, SphericalNormal) or _is_flat(prior))
        if conjugate and isinstance(likelihood, Pooled) and likelihood.joint and likelihood._values[0].count <= 2:
            return in_turn(likelihood.singles(), prior)
        return super()._solve(likelihood, prior, method)

    def _by_quadrature(self, likelihood: Likelihood, prior: Any) -> Solution:
        variance, dim = self._values
        # A gamma variance of small shape puts a pole at each observation.
        if dim > 3 or (dim == 3 and isinstance(variance, Gamma) and anywhere(variance._values[0] < 2)):
            raise DomainError(
                f"With dim={dim} this NormalMixture takes at most two observations, and SphericalNormal or Improper() "
                "as the prior. Fit each coordinate on its own, with dim=1, if they need not share a variance."
            )
        return super()._by_quadrature(likelihood, prior)

    def _predictive(self, belief: Any, conjugacy: Any = None) -> Distribution:
        if isinstance(belief, SphericalNormal):
            return Mixture(Bound(_prior_with_noise, belief), self._mixing())
        if not isinstance(getattr(conjugacy, "component", None), Shrinkage):
            return super()._predictive(belief, conjugacy)
        component = Bound(_posterior_with_noise, conjugacy.component, belief.mixing)
        if self._suits_a_table(conjugacy.component):
            centred, shift = belief._values[2]._values
            if isinstance(centred, Tilted):
                law = Transformed._of(law=averaged(self, centred), bijection=shift)
                return represented(law, component, self._mixing())
        if self._values[1] == 1 and isinstance(self._mixing(), Continuous):
            return _WithNoise._of(component=component, mixing=self._mixing(), _x=conjugacy.component._values[0][0])
        return Mixture(component, self._mixing())


class _WithNoise(ContinuousMixture):
    """The next observation, mixed over its own variance."""

    def _likely_mixing(self, at: Points) -> Any:
        return likely_variances(self.mixing, at.above(self._values[2]))


def _vector(value: Any) -> tuple[Real, ...]:
    return value if isinstance(value, tuple) else (value,)


def _is_flat(prior: Any) -> bool:
    return not prior.proper and all(isinstance(law, Improper) for law in getattr(prior, "_marginals", (prior,)))


def _flat_marginal(k: Points) -> Real:
    return 0.0


def _normal_marginal(square: Real, dim: int, sd: Real, k: Points) -> Real:
    """Equation (4.19)."""
    variance = k.x + sd * sd
    return -0.5 * (square / variance + dim * np.log(2 * math.pi * variance))


def _prior_with_noise(prior: SphericalNormal, j: Real) -> Any:
    means, sd = prior._values
    return spherical(means, np.sqrt(sd * sd + j))


def _posterior_with_noise(component: Shrinkage, mixing: Any, j: Real) -> Any:
    """The second form of (4.17)."""
    return shrunk(component._replace(j=j), mixing)
