"""Mixtures: a law whose parameter k has a law of its own."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property, reduce
from typing import Any

import numpy as np

from exactbayes.distributions.base import Distribution, Factor, Landmarks, Univariate
from exactbayes.distributions.batched import Batched, Bound, fill_gaps, flat, row_numbers, spread, take
from exactbayes.distributions.continuous import Continuous
from exactbayes.distributions.counts import SeriesLaw
from exactbayes.distributions.discrete import Discrete
from exactbayes.distributions.finite import Finite
from exactbayes.distributions.gamma_beta import RungLaw
from exactbayes.distributions.scipy_laws import as_law
from exactbayes.distributions.tilted import Tilted
from exactbayes.errors import DomainError
from exactbayes.numerics.arrays import Real, Shape, choose, common_shape, everywhere, quiet
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.numerics.quadrature import Signed
from exactbayes.special import ladder, rungs
from exactbayes.special.rungs import Rungs


class Mixture(Distribution):
    """`component(k)` is a law, and k has the law `mixing`. `component` must accept an array of k."""

    @quiet
    def __new__(cls, component: Callable[[Real], Any], mixing: Any) -> Any:
        mixing = as_law(mixing, "mixing law")
        if isinstance(component, Ladder) and isinstance(mixing, SeriesLaw):
            return LadderMixture._of(component=component, mixing=mixing)
        if not callable(component):
            raise DomainError(f"Mixture needs a function from k to a law, got {component!r:.60}.")
        assert isinstance(mixing, Univariate)
        k = np.ravel(probes(mixing)[0])[0]
        example = as_law(component(k), "component")
        if not isinstance(component, Batched):
            component = Closure(component, example.batch_shape)
        return (DiscreteMixture if example.discrete else ContinuousMixture)._of(component=component, mixing=mixing)

    def __init__(self, component: Callable[[Real], Any], mixing: Any) -> None:
        pass  # `__new__` picks the kind of mixture, and builds it.

    @property
    def component(self) -> Callable[[Real], Any]:
        return self._values[0]

    @property
    def mixing(self) -> Any:
        return self._values[1]

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        family, weights = self._parts()
        return family(Points(weights._sample(rng, shape)))._sample(rng, shape)

    def _parts(self) -> tuple[Callable[[Points], Any], Any]:
        """The family and the law that are integrated, when that is better done in another variable than k."""
        return Bound(_at_values, self.component), self.mixing


def _at_values(component: Callable[[Real], Any], at: Points) -> Any:
    return component(at.x)


class Closure(Batched):
    """A user's function from k to a law, which may hold a batch of its own that cannot be indexed from outside."""

    def __init__(self, function: Callable[[Real], Any], shape: Shape) -> None:
        self._store({"function": function, "_shape": shape, "_index": row_numbers(shape)})

    def __repr__(self) -> str:
        return getattr(self._values[0], "__name__", "function")

    def __call__(self, k: Real) -> Distribution:
        function, shape, index = self._values
        if not shape:
            return as_law(function(k), "component")
        dense, position = spread(index, k, shape)
        laws = as_law(function(dense), "component")
        return take(flat(laws, common_shape(laws.batch_shape, dense.shape)), position)


def probes(mixing: Univariate) -> list[Real]:
    """Values of k that show what the components are like: every atom, or the centre and one width to each side."""
    if isinstance(mixing, Finite):
        return [landmark.centre for landmark in mixing._landmarks()]
    (lower, upper), (centre, width) = mixing._support(), mixing._landmarks()[0]
    if mixing.discrete:
        return [np.clip(np.round(centre + side * np.maximum(width, 1.0)), lower, upper) for side in (0, -1, 1)]
    width = np.minimum(width, (upper - lower) / 2)
    centre = np.clip(centre, lower + width / 4, upper - width / 4)
    return [centre, np.maximum(centre - width, (lower + centre) / 2), np.minimum(centre + width, (centre + upper) / 2)]


def _component_density(family: Callable[[Points], Univariate], at: Points, k: Points) -> Real:
    return family(k)._log_density_anywhere(at)


def _component_tail(family: Callable[[Points], Univariate], at: Points, upper: Any, k: Points) -> Real:
    return family(k)._log_tail_anywhere(at, upper)


def _component_mean(family: Callable[[Points], Univariate], k: Points) -> Real:
    return family(k)._moments()[0]


def _component_spread(family: Callable[[Points], Univariate], centre: Real, k: Points) -> Signed:
    mean, variance = family(k)._moments()
    return np.log(choose(variance == np.inf, variance, variance + (mean - centre) ** 2)), None


def _component_moment(family: Callable[[Points], Univariate], order: Real, k: Points) -> Real:
    return family(k)._moment(order)


class UnivariateMixture(Mixture, Univariate):
    """Each quantity is the average over k of the component's."""

    def _likely_mixing(self, at: Points) -> Landmarks:
        """Where the components that explain `at` lie, if known."""
        return ()

    def _average(self, log: Callable[..., Real], at: Points, *more: Any) -> Real:
        family, weights = self._parts()
        factor = Factor(Bound(log, family, at, *more), self._likely_mixing(at) or weights._landmarks()[:1])
        return weights._log_expectation(factor)

    def _examples(self) -> list[Univariate]:
        family, weights = self._parts()
        return [family(Points(k)) for k in probes(weights)]

    @cached_property
    def _ends(self) -> tuple[Real, Real]:
        lowers, uppers = zip(*(law._support() for law in self._examples()), strict=True)
        lower, upper = reduce(np.minimum, lowers), reduce(np.maximum, uppers)
        if isinstance(self._parts()[1], Finite):
            return lower, upper
        # An end that moves with k may move without limit.
        if not all(everywhere(end == lower) for end in lowers):
            lower = -math.inf
        return lower, upper if all(everywhere(end == upper) for end in uppers) else math.inf

    def _support(self) -> tuple[Real, Real]:
        return self._ends

    def _landmarks(self) -> Landmarks:
        marks = [law._landmarks() for law in self._examples()]
        if isinstance(self._parts()[1], Finite):
            return sum(marks, ())
        (centre, width), (left, _), (right, _) = (mark[0] for mark in marks)
        return (Landmark(centre, np.hypot(width, (right - left) / 2)),)

    def _log_density(self, at: Points) -> Real:
        return self._average(_component_density, at)

    def _log_tail(self, at: Points, upper: Any) -> Real:
        return self._average(_component_tail, at, upper)

    def _moments(self) -> tuple[Real, Real]:
        family, weights = self._parts()
        if any(np.isnan(law._moments()[0]).all() for law in self._examples()):
            return math.nan, math.inf
        mean = weights._expectation(Bound(_component_mean, family))
        centre = choose(np.isfinite(mean), mean, 0.0)
        return mean, np.exp(weights._integral(Bound(_component_spread, family, centre))[0])

    def _moment(self, order: Real) -> Real:
        family, weights = self._parts()
        return weights._expectation(Bound(_component_moment, family, order))


class ContinuousMixture(UnivariateMixture, Continuous):
    pass


class DiscreteMixture(UnivariateMixture, Discrete):
    pass


class Ladder(Batched):
    """The components of the paper's discrete mixtures: `law`, with its first shape raised by k."""

    def __init__(self, law: RungLaw) -> None:
        self._store({"law": law})

    @property
    def law(self) -> RungLaw:
        return self._values[0]

    def __call__(self, k: Real) -> RungLaw:
        return self.law._raised(k if isinstance(k, np.ndarray) else np.asarray(k, dtype=np.float64)[()])


def ladder_log_density(law: RungLaw, mixing: SeriesLaw, at: Rungs, log_rung: Callable[[Rungs, Real], Real]) -> Real:
    """log Σ w_k f_k: one anchor term, which both laws evaluate without cancellation, times a series."""
    sums = mixing._series.times(rungs.density_series(at, law._is_gamma)).sums()
    k = sums.anchor if sums.anchor.any() else 0.0
    return mixing._log_density(Points(k)) + log_rung(at, k) + sums.log_sum


class LadderMixture(ContinuousMixture):
    """A `Ladder` mixed by a hypergeometric count, on compiled kernels."""

    def _ladder(self) -> tuple[RungLaw, SeriesLaw]:
        return self._values[0].law, self._values[1]

    def _support(self) -> tuple[Real, Real]:
        return self._ladder()[0]._support()

    def _landmarks(self) -> Landmarks:
        law, mixing = self._ladder()
        centre, width = mixing._landmarks()[0]
        return (law._ladder_landmark(centre, width * width),)

    def _log_density(self, at: Points) -> Real:
        law, mixing = self._ladder()
        return ladder_log_density(law, mixing, law._rungs(at), rungs.log_densities) + law._log_jacobian(at)

    def _log_tail(self, at: Points, upper: Any) -> Real:
        law, mixing = self._ladder()
        log_tail = ladder.log_tails(mixing._series, mixing._sums, law._rungs(at), upper)
        return fill_gaps(log_tail, Tilted._log_tail, Tilted(self), at, upper)

    def _quantile(self, log_p: Real, upper: Any) -> Real:
        law, mixing = self._ladder()
        u = ladder.quantiles(mixing._series, mixing._sums, *law._shapes(), log_p, upper)
        return fill_gaps(law._from_coordinate(u), Tilted._quantile, Tilted(self), log_p, upper)

    def _moments(self) -> tuple[Real, Real]:
        law, mixing = self._ladder()
        mean, variance = mixing._moments()
        return law._ladder_moments(mixing._series, mixing._sums._replace(mean=mean, variance=variance))
