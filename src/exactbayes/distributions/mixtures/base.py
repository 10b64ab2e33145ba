"""Mixtures: a law whose parameter k has a law of its own."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from exactbayes.distributions.base import Distribution, Factor, Landmarks, Univariate
from exactbayes.distributions.batched import CHUNK, Batched, Bound, fill_gaps, flat, row_numbers, spread, take
from exactbayes.distributions.continuous import Continuous
from exactbayes.distributions.counts import SeriesLaw
from exactbayes.distributions.discrete import Discrete
from exactbayes.distributions.finite import Finite
from exactbayes.distributions.gamma_beta import RungLaw
from exactbayes.distributions.joint_laws.base import Joint, points_of, stacked, values_of
from exactbayes.distributions.mixtures.node_counts import NodeCounts
from exactbayes.distributions.scipy_laws import as_law
from exactbayes.distributions.tilted import Tilted
from exactbayes.errors import DomainError, require
from exactbayes.numerics.arrays import Real, Shape, anywhere, choose, common_shape, everywhere, quiet
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.quadrature import Signed
from exactbayes.special import ladder, rungs
from exactbayes.special.rungs import Rungs


class Mixture(Distribution):
    """`component(k)` is a law, and k has the law `mixing`. Either may be joint.

    `component` must accept an array of k. If `mixing` is joint, its coordinates lie on the last axis of k.
    """

    @quiet
    def __new__(cls, component: Callable[[Real], Any], mixing: Any) -> Any:
        from exactbayes.distributions.joint_laws.mixture import JointMixture
        from exactbayes.distributions.mixtures.node_mixture import NodeMixture

        mixing = as_law(mixing, "mixing law")
        if isinstance(component, Ladder) and isinstance(mixing, SeriesLaw):
            return LadderMixture._of(component=component, mixing=mixing)
        if isinstance(component, Ladder) and isinstance(mixing, NodeCounts) and component.law._is_gamma:
            return NodeMixture._of(component=component, mixing=mixing)
        if not callable(component):
            raise DomainError(f"Mixture needs a function from k to a law, got {component!r:.60}.")
        if not mixing.proper:
            raise DomainError(f"Mixture needs a proper mixing law, got {mixing!r}.")
        k = values_of(probe_points(mixing)[0])
        try:
            example = component(np.reshape(k, (-1, *mixing.event_shape))[0] if np.size(k) else k)
        except TypeError as error:
            raise DomainError(f"Mixture needs a function from k alone to a law ({error}).") from error
        example = as_law(example, "component")
        if isinstance(example, Finite):
            is_whole = example.parameters["values"] % 1 == 0
            require(is_whole, "A mixture of discrete laws needs whole values; list any others in one Finite")
        if not isinstance(component, Batched):
            component = Closure(component, example.batch_shape, bool(mixing.event_shape))
        kind = JointMixture if example.event_shape else DiscreteMixture if example.discrete else ContinuousMixture
        return kind._of(component=component, mixing=mixing)

    def __init__(self, *arguments: Any, **named: Any) -> None:
        pass  # `__new__` picks the kind of mixture, and builds it.

    @property
    def component(self) -> Callable[[Real], Any]:
        return self._values[0]

    @property
    def mixing(self) -> Any:
        return self._values[1]

    @property
    def _integrals(self) -> int:
        return isinstance(self._fields.get("mixing"), Continuous) + super()._integrals

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        family, weights = self._parts()
        return family(points_of(weights._sample(rng, shape), weights.event_shape))._sample(rng, shape)

    def _parts(self) -> tuple[Callable[[Any], Any], Any]:
        """The family and the law that are integrated, when that is better done in another variable than k.

        The family takes `Points` of that law, or `Coordinates` if it is joint.
        """
        component = self.component
        return component.on_points if isinstance(component, Family) else Bound(_at_values, component), self.mixing

    def _likely_mixing(self, at: Any) -> Any:
        """The landmarks of the components that explain `at`, if known."""
        return ()

    def _average(self, log: Callable[..., Real], at: Any, *more: Any) -> Real:
        family, weights = self._parts()
        return weights._log_expectation(Factor(Bound(log, family, at, *more), self._likely_mixing(at) or bulk(weights)))


def _at_values(component: Callable[[Real], Any], at: Any) -> Any:
    return component(values_of(at))


class Family(Batched):
    """A component that is declared on the private points of a mixing law with this `event_shape`."""

    def __init__(self, on_points: Callable[[Any], Any], event_shape: Shape = ()) -> None:
        self._store({"on_points": on_points, "event_shape": event_shape})

    def __repr__(self) -> str:
        return "function"

    @property
    def on_points(self) -> Callable[[Any], Any]:
        return self._values[0]

    @quiet
    def __call__(self, k: Real) -> Any:
        return self.on_points(points_of(k, self._values[1]))


class Closure(Batched):
    """A user's function from k to a law, which may hold a batch of its own that cannot be indexed from outside."""

    def __init__(self, function: Callable[[Real], Any], shape: Shape, vector: bool = False) -> None:
        self._store({"function": function, "_shape": shape, "_index": row_numbers(shape), "_vector": vector})

    def __repr__(self) -> str:
        return getattr(self._values[0], "__name__", "function")

    def __call__(self, k: Real) -> Distribution:
        function, shape, index, vector = self._values
        if not shape:
            return as_law(function(np.asarray(k, dtype=np.float64) if vector else k), "component")
        dense, positions = zip(
            *(spread(index, part, shape) for part in (np.moveaxis(k, -1, 0) if vector else [k])), strict=True
        )
        laws = as_law(function(stacked(dense) if vector else dense[0]), "component")
        return take(flat(laws, common_shape(laws.batch_shape, dense[0].shape)), positions[0])


def bulk(mixing: Any) -> Any:
    """The main landmark of a law, or of each of its coordinates."""
    marks = mixing._landmarks()
    return tuple(own[:1] for own in marks) if isinstance(mixing, Joint) else marks[:1]


def probe_points(mixing: Any) -> list[Any]:
    """`probes` as `Points`, or as `Coordinates` for a joint law."""
    if not isinstance(mixing, Joint):
        return [Points(k) for k in probes(mixing)]
    each = [probes(law) for law in mixing._marginals]
    return [tuple(Points(values[min(i, len(values) - 1)]) for values in each) for i in range(3)]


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


def component_density(family: Callable[[Any], Any], at: Any, k: Any) -> Real:
    return family(k)._log_density_anywhere(at)


def _component_tail(family: Callable[[Points], Univariate], at: Points, upper: Any, k: Points) -> Real:
    return family(k)._log_tail_anywhere(at, upper)


def _component_mean(family: Callable[[Points], Univariate], k: Points) -> Real:
    return family(k)._moments()[0]


def _component_spread(family: Callable[[Points], Univariate], centre: Real, k: Points) -> Signed:
    mean, variance = family(k)._moments()
    return np.log(choose(variance == np.inf, variance, variance + (mean - centre) ** 2)), None


def _component_sd(family: Callable[[Points], Univariate], k: Points) -> Real:
    return np.sqrt(family(k)._moments()[1])


def _is_light_on_the_line(law: Univariate) -> bool:
    lower, upper = law._support()
    return everywhere(np.isinf(lower) & np.isinf(upper) & np.isfinite(law._moments()[1]))


def _component_moment(family: Callable[[Points], Univariate], order: Real, k: Points) -> Real:
    return family(k)._moment(order)


class UnivariateMixture(Mixture, Univariate):
    """Each quantity is the average over k of the component's."""

    def _examples(self) -> list[Univariate]:
        family, weights = self._parts()
        return [family(k) for k in probe_points(weights)]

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
        return self._average(component_density, at)

    def _log_tail(self, at: Points, upper: Any) -> Real:
        return self._average(_component_tail, at, upper)

    def _moments(self) -> tuple[Real, Real]:
        family, weights = self._parts()
        if any(np.isnan(law._moments()[0]).all() for law in self._examples()):
            return math.nan, math.inf
        mean = weights._expectation(Bound(_component_mean, family))
        centre = choose(np.isfinite(mean), mean, 0.0)
        variance = np.exp(weights._integral(Bound(_component_spread, family, centre))[0])
        if anywhere(variance == np.inf) and all(map(_is_light_on_the_line, self._examples())):
            # Components with one mean may still spread so fast, as in a Cauchy law, that E |X| diverges.
            mean = choose(
                np.isfinite(mean) & (weights._expectation(Bound(_component_sd, family)) == np.inf), np.nan, mean
            )
        return mean, variance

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
    k = sums.anchor if anywhere(sums.anchor) else 0.0
    return mixing._log_density(Points(k)) + log_rung(at, k) + sums.log_sum


class LadderMixture(ContinuousMixture):
    """A `Ladder` mixed by a hypergeometric count, on compiled kernels."""

    _rows_at_once = 4 * CHUNK

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        return (Univariate if self._interpolates(math.prod(shape) // 4) else Mixture)._sample(self, rng, shape)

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
        return law._ladder_moments(mixing._series, *mixing._moments())
