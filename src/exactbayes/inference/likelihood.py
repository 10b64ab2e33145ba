"""Observed data as a function of a model's parameter."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from exactbayes.distributions.base import Factor, Landmarks
from exactbayes.distributions.batched import Batched, batch_shape_of, flat, map_arrays, row_numbers, take
from exactbayes.errors import DomainError
from exactbayes.numerics.arrays import Real
from exactbayes.numerics.axis import Landmark

if TYPE_CHECKING:
    from exactbayes.inference.model import Model

_NODES_AT_ONCE = 200_000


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

    def landmarks(self) -> Landmarks:
        model, data = self._values
        return model._landmarks(data)

    def factor(self) -> Factor:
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

    def __call__(self, *at: Any) -> Real:
        observations, problem = self._values
        block = max(1, _NODES_AT_ONCE // max(1, math.prod(batch_shape_of((self, at)))))
        expanded, total = map_arrays(at, lambda array: array[..., None]), 0.0
        for start in range(0, observations.count, block):
            first_rows = np.arange(start, min(start + block, observations.count)) * observations.problems
            some = take(observations.all, np.asarray(problem)[..., None] + first_rows)
            total = total + some(*expanded).sum(axis=-1)
        return total

    def log_constant(self) -> Real:
        observations, problem = self._values
        return observations.by_problem(observations.all.log_constant()).sum(axis=0)[problem]

    def landmarks(self) -> Landmarks:
        observations, problem = self._values
        merged = []
        for centre, width in observations.all.landmarks():
            precision = observations.by_problem(width) ** -2.0
            total = precision.sum(axis=0)
            mean = (precision * observations.by_problem(centre)).sum(axis=0) / total
            merged.append(Landmark(mean[problem], total[problem] ** -0.5))
        return tuple(merged)
