"""Observed data as a function of a model's parameters."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from exactbayes.distributions.base import Factor, Landmarks
from exactbayes.distributions.batched import Batched, batch_shape_of, flat, row_numbers, take, trailing
from exactbayes.distributions.joint_laws.base import Coordinates
from exactbayes.distributions.joint_laws.quadrature import Box
from exactbayes.errors import DomainError
from exactbayes.numerics.arrays import Floats, Real
from exactbayes.numerics.axis import Landmark

if TYPE_CHECKING:
    from exactbayes.inference.model import Model

_NODES_AT_ONCE = 200_000
_MOST_APART, _MOST_KINKS = 33, 1500


class Likelihood(Batched):
    """The density of `data` under `model`, as e^constant times a function of the parameters that is of modest size.

    The split keeps a huge constant from costing the posterior and the Bayes factor their digits.
    """

    def __init__(self, model: Model, data: Any) -> None:
        self._store({"model": model, "data": data})

    def __call__(self, *at: Any) -> Real:
        model, data = self._values
        return model._log_likelihood(data, *at)

    def log_constant(self) -> Real:
        model, data = self._values
        return model._log_constant(data)

    @property
    def observations(self) -> Likelihood:
        """The likelihoods that this one is the product of."""
        return self

    def total(self, value: Real) -> Real:
        """The sum for each problem, of a value for each of `observations`."""
        return value

    @property
    def joint(self) -> bool:
        """Whether it is a function of several numbers."""
        return len(self.observations._values[0].coordinate_names) > 1

    def at_coordinates(self, at: Coordinates) -> Real:
        return self(*at)

    def landmarks(self) -> Any:
        model, data = self._values
        return model._landmarks(data)

    def box(self) -> Box:
        model, data = self._values
        return model._box(data)

    def factor(self) -> Factor:
        if self.joint:
            return self.observations._values[0]._joint_factor(self)
        return Factor(self, self.landmarks())


class _Observations:
    """A flat batch of likelihoods, `count` for each of `problems`, which indexing must leave alone."""

    def __init__(self, single: Likelihood) -> None:
        self.count, self.problems = single.batch_shape[0], math.prod(single.batch_shape[1:])
        self.all = flat(single, single.batch_shape)

    def by_problem(self, value: Real) -> Real:
        return np.broadcast_to(value, (self.count * self.problems,)).reshape(self.count, self.problems)


class Pooled(Likelihood):
    """The product over the first axis of a batch of likelihoods."""

    def __init__(self, single: Likelihood) -> None:
        if not single.batch_shape or not single.batch_shape[0]:
            raise DomainError("pool=True needs an array of one or more observations.")
        self._store({"_observations": _Observations(single), "_problem": row_numbers(single.batch_shape[1:])})

    def singles(self) -> list[Likelihood]:
        observations, problem = self._values
        return [take(observations.all, problem + row * observations.problems) for row in range(observations.count)]

    def __call__(self, *at: Any) -> Real:
        observations, problem = self._values
        block = max(1, _NODES_AT_ONCE // max(1, math.prod(batch_shape_of((self, at)))))
        expanded, total = trailing(at), 0.0
        for start in range(0, observations.count, block):
            first_rows = np.arange(start, min(start + block, observations.count)) * observations.problems
            some = take(observations.all, np.asarray(problem)[..., None] + first_rows)
            total = total + some(*expanded).sum(axis=-1)
        return total

    @property
    def observations(self) -> Likelihood:
        return self._values[0].all

    def total(self, value: Real) -> Real:
        observations, problem = self._values
        return observations.by_problem(value).sum(axis=0)[problem]

    def log_constant(self) -> Real:
        return self.total(self.observations.log_constant())

    def box(self) -> Box:
        observations, problem = self._values
        ends = [map(observations.by_problem, bounds) for bounds in observations.all.box()]
        return tuple((lower.max(axis=0)[problem], upper.min(axis=0)[problem]) for lower, upper in ends)

    def landmarks(self) -> Any:
        marks = self.observations.landmarks()
        return tuple(map(self._merged, marks)) if self.joint else self._merged(marks)

    def _merged(self, landmarks: Landmarks) -> Landmarks:
        observations, problem = self._values
        marks = []
        for centre, width in landmarks:
            centres, widths = observations.by_problem(centre), observations.by_problem(width)
            marks += _merged_bumps(centres, widths) if widths.all() else _central_kinks(centres)
        return tuple(Landmark(centre[problem], width[problem]) for centre, width in marks)


def _merged_bumps(centres: Floats, widths: Floats) -> list[Landmark]:
    """The peak of their product. With heavy tails, observations far from it may make peaks of their own."""
    precision = widths**-2.0
    total = precision.sum(axis=0)
    merged = Landmark((precision * centres).sum(axis=0) / total, total**-0.5)
    if not (apart := abs(centres - merged.centre) > 6 * widths).any():
        return [merged]
    ranks = np.unique(np.linspace(0, len(centres) - 1, _MOST_APART).round().astype(np.intp))
    chosen = np.argsort(centres, axis=0)[ranks]
    centres, widths, apart = (np.take_along_axis(part, chosen, 0) for part in (centres, widths, apart))
    return [merged, *(Landmark(centres[i], widths[i]) for i in np.flatnonzero(apart.any(axis=1)))]


def _central_kinks(centres: Floats) -> list[Landmark]:
    """Those near the median, where the mass is. Each would otherwise cost a dozen rounds of bisection."""
    skipped = max(0, int(len(centres) / 2 - min(4 * math.sqrt(len(centres)), _MOST_KINKS / 2)))
    return [
        Landmark(centre, np.zeros_like(centre)) for centre in np.sort(centres, axis=0)[skipped : len(centres) - skipped]
    ]
