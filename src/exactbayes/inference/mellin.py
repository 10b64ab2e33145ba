"""Theorem 3 of the second paper beyond samples: an H prior on a Poisson mixture, or on the scale of an H law."""

from __future__ import annotations

from typing import Any

import numpy as np

from exactbayes.distributions.algebra import as_h_law
from exactbayes.distributions.base import Factor, Landmarks
from exactbayes.distributions.batched import Bound, batch_shape_of
from exactbayes.distributions.continuous import Continuous, Tabulated
from exactbayes.distributions.discrete import Discrete
from exactbayes.distributions.h_laws.family import HLaw
from exactbayes.distributions.mixtures.base import ContinuousMixture
from exactbayes.distributions.products import HProduct
from exactbayes.distributions.weighted import MellinWeighted, Weight
from exactbayes.inference.solution import Solution, log_mass_gained
from exactbayes.numerics.arrays import Real
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.numerics.caching import cached_property
from exactbayes.special import rungs
from exactbayes.special.gamma import log_poisson
from exactbayes.special.mellin import inverse_mellin


def _given_count(prior: HLaw, exposure: Real, k: Real) -> MellinWeighted:
    return MellinWeighted(prior, Weight(np.asarray(k, dtype=np.float64)[()], np.log(exposure)))


def _as_counts(landmarks: Landmarks, exposure: Real) -> Landmarks:
    return tuple(Landmark(c * exposure, np.hypot(w * exposure, np.sqrt(c * exposure))) for c, w in landmarks)


class MixedPoisson(Discrete):
    """m(k): a Poisson count whose mean is `exposure` times a variable with the H law `prior`."""

    def _log_density(self, at: Points) -> Real:
        prior, exposure = self._values
        return _given_count(prior, exposure, at.x)._log_integral() + log_poisson(at.x, np.maximum(at.x, 1.0))

    def _landmarks(self) -> Landmarks:
        prior, exposure = self._values
        return _as_counts(prior._landmarks(), exposure)


class CountMixture(ContinuousMixture):
    """Its moments are sums over the count. Its density has a closed form, from which the tails follow."""

    def _support(self) -> tuple[Real, Real]:
        return self._values[2]._support()

    def _landmarks(self) -> Landmarks:
        return self._values[2]._landmarks()

    def _log_density(self, at: Points) -> Real:
        return self._values[2]._log_density(at)

    def _log_tail(self, at: Points, upper: Any) -> Real:
        return self._values[2]._log_tail(at, upper)

    def _quantile(self, log_p: Real, upper: Any) -> Real:
        return self._values[2]._quantile(log_p, upper)

    def _sample(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Real:
        return self._values[2]._sample(rng, shape)


def _log_rung(observed: rungs.Rungs, k: Points) -> Real:
    return rungs.relative_log_densities(observed, k.x)


def poisson_mixture(prior: Any, exposure: Real, observed: rungs.Rungs, likelihood: Factor) -> Solution | None:
    """Theorem 3.1 of the first paper, with each m(k) an H-function. Beta prime priors give the JZS Bayes factors."""
    if as_h_law(prior) is None:
        return None
    marginal = MixedPoisson._of(prior=prior, exposure=exposure)
    mixing = marginal._tilted(Factor(Bound(_log_rung, observed), _as_counts(likelihood.landmarks, exposure)))
    component = Bound(_given_count, prior, exposure)
    posterior = CountMixture._of(component=component, mixing=mixing, _whole=prior._tilted(likelihood))
    return Solution("mellin", posterior, Bound(log_mass_gained, marginal, mixing))


class MellinScale(Tabulated):
    """The law `posterior` of θ, given θ × `law` = x. Its evidence and its moments I(r) / I(0) are H-functions."""

    def __init__(self, posterior: Continuous, prior: HLaw, law: HLaw, x: Real) -> None:
        self._store({"posterior": posterior, "prior": prior, "law": law, "x": x})

    def __repr__(self) -> str:
        return repr(self._values[0])

    def _support(self) -> tuple[Real, Real]:
        return self._values[0]._support()

    def _landmarks(self) -> Landmarks:
        return self._values[0]._landmarks()

    def _log_kernel(self, at: Points) -> Real:
        return self._values[0]._log_kernel(at)

    @cached_property
    def _log_mass(self) -> Real:
        _, prior, law, x = self._values
        return HProduct(prior, law)._log_density(Points(x))

    def _moment(self, order: Real) -> Real:
        _, prior, law, x = self._values
        if batch_shape_of((prior, law, order)):
            return super()._moment(order)
        transform = prior._gammas().transform().shifted(float(order)) * law._gammas().transform()
        if transform.strip[0] >= transform.strip[1]:
            return np.inf
        moment = np.exp(inverse_mellin(transform, np.log(x), strict=False).log_abs - np.log(x) - self._log_mass)
        return super()._moment(order) if np.isnan(moment).any() else moment
