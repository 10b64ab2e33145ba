"""The gamma, beta and beta prime laws: the rungs from which the compiled mixtures are built."""

from __future__ import annotations

import math
from typing import Any, ClassVar, Self

import numpy as np

from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.domains import POSITIVE
from exactbayes.distributions.h_laws.family import Gammas, HLaw
from exactbayes.errors import ConvergenceError, require
from exactbayes.numerics.arrays import Real, Shape, choose, everywhere
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.numerics.caching import cached_property
from exactbayes.special import ladder, rungs
from exactbayes.special.gamma import log_gamma, log_pochhammer
from exactbayes.special.rungs import Rungs
from exactbayes.special.series import Series, Sums

_ONLY_RUNG_ZERO = Series((), (), 0.0, 0.0), Sums(0.0, 0.0, 0.0, 0.0)
# Up to here the textbook density keeps twelve digits, and NumPy evaluates it with vector instructions.
MODEST_SHAPE = 500.0


def standard_quantile(a: Real, b: Real, log_p: Real, upper: Any) -> Real:
    """That of the logit of a beta variable or, where b is infinite, of the logarithm of a gamma variable."""
    u = ladder.quantiles(*_ONLY_RUNG_ZERO, a, b, log_p, upper)
    require(u == u, "A quantile could not be solved to nine digits", ConvergenceError, shape=a)
    return u


class RungLaw(HLaw):
    """A standard gamma or beta variable y, seen through a fixed map. The first field is its shape."""

    _is_gamma: ClassVar[bool] = False
    _derived = ("_log_normaliser",)

    def _shapes(self) -> tuple[Real, Real]:
        return self._values[0], math.inf if self._is_gamma else self._values[1]

    def _rungs(self, at: Points) -> Rungs:
        raise NotImplementedError

    def _log_jacobian(self, at: Points) -> Real:
        """log du/dx, where u is log y for the gamma and logit y otherwise."""
        return -at.log

    def _from_coordinate(self, u: Real) -> Real:
        raise NotImplementedError

    def _textbook_log_kernel(self, at: Points) -> Real:
        raise NotImplementedError

    def _ladder_moments(self, weights: Series, mean: Real, variance: Real) -> tuple[Real, Real]:
        """The mean and variance when the shape is raised by a count with these weights and moments."""
        raise NotImplementedError

    def _ladder_landmark(self, mean: Real, variance: Real) -> Landmark:
        """Likewise, from the count's mean and variance."""
        raise NotImplementedError

    def _raised(self, k: Real) -> Self:
        name, shape = next(iter(self._fields.items()))
        return self._replace(**{name: shape + k})

    @cached_property
    def _log_normaliser(self) -> Real:
        a, b = self._shapes()
        return log_gamma(a) if self._is_gamma else log_gamma(a) + log_gamma(b) - log_gamma(a + b)

    def _support(self) -> tuple[Real, Real]:
        return 0.0, math.inf

    def _log_density(self, at: Points) -> Real:
        a, b = self._shapes()
        if everywhere((a if self._is_gamma else a + b) < MODEST_SHAPE):
            return self._textbook_log_kernel(at) - self._log_normaliser
        return rungs.log_densities(self._rungs(at)) + self._log_jacobian(at)

    def _log_tail(self, at: Points, upper: Any) -> Real:
        return rungs.log_tails(self._rungs(at), upper)

    def _quantile(self, log_p: Real, upper: Any) -> Real:
        return self._from_coordinate(standard_quantile(*self._shapes(), log_p, upper))

    def _landmarks(self) -> Landmarks:
        return (self._ladder_landmark(0.0, 0.0),)

    def _moments(self) -> tuple[Real, Real]:
        return self._ladder_moments(_ONLY_RUNG_ZERO[0], 0.0, 0.0)


def log_gamma_draws(rng: np.random.Generator, a: Real, shape: Shape) -> Real:
    """Logarithms, which a small shape does not underflow."""
    return np.log(rng.standard_gamma(a + 1, shape)) - rng.standard_exponential(shape) / a


class Gamma(RungLaw):
    """Density proportional to x^(shape − 1) exp(−rate x)."""

    domains = {"shape": POSITIVE, "rate": POSITIVE}
    _is_gamma = True

    def __init__(self, shape: Real, rate: Real) -> None:
        super().__init__(shape=shape, rate=rate)

    def _gammas(self) -> Gammas:
        shape, rate = self._values
        return Gammas(-np.log(rate), ((shape, 1.0),))

    def _scaled(self, factor: Real) -> HLaw:
        return self._replace(rate=self._values[1] / factor)

    def _rungs(self, at: Points) -> Rungs:
        shape, rate = self._values
        return Rungs(shape, math.inf, rate * at.x, 1.0)

    def _from_coordinate(self, u: Real) -> Real:
        return np.exp(u) / self._values[1]

    def _textbook_log_kernel(self, at: Points) -> Real:
        shape, rate = self._values
        return (shape - 1) * at.log - rate * at.x + shape * np.log(rate)

    def _ladder_moments(self, weights: Series, mean: Real, variance: Real) -> tuple[Real, Real]:
        shape, rate = self._values
        raised = shape + mean
        return raised / rate, (raised + variance) / rate / rate

    def _ladder_landmark(self, mean: Real, variance: Real) -> Landmark:
        shape, rate = self._values
        return Landmark((shape + mean) / rate, np.sqrt(shape + mean + variance) / rate)

    def _moment(self, order: Real) -> Real:
        shape, rate = self._values
        return np.where(shape + order > 0, np.exp(log_pochhammer(shape, order) - order * np.log(rate)), np.inf)

    def _mode(self) -> Real:
        shape, rate = self._values
        return np.maximum(shape - 1, 0) / rate

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        return rng.standard_gamma(self._values[0], shape) / self._values[1]


class Beta(RungLaw):
    """Density proportional to x^(a − 1) (1 − x)^(b − 1) on (0, 1)."""

    domains = {"a": POSITIVE, "b": POSITIVE}

    def __init__(self, a: Real, b: Real) -> None:
        super().__init__(a=a, b=b)

    def _gammas(self) -> Gammas:
        a, b = self._values
        return Gammas(0.0, ((a, 1.0),), ((a + b, 1.0),))

    def _support(self) -> tuple[Real, Real]:
        return 0.0, 1.0

    def _rungs(self, at: Points) -> Rungs:
        a, b = self._values
        return Rungs(a, b, at.x, at.below(1.0))

    def _log_jacobian(self, at: Points) -> Real:
        return -at.log - np.log(at.below(1.0))

    def _from_coordinate(self, u: Real) -> Real:
        return 1 / (1 + np.exp(-u))

    def _textbook_log_kernel(self, at: Points) -> Real:
        a, b = self._values
        return (a - 1) * at.log + (b - 1) * np.log(at.below(1.0))

    def _ladder_moments(self, weights: Series, mean: Real, variance: Real) -> tuple[Real, Real]:
        return ladder.beta_moments(weights, *self._values)

    def _ladder_landmark(self, mean: Real, variance: Real) -> Landmark:
        a, b = self._values[0] + mean, self._values[1]
        total = a + b
        return Landmark(a / total, np.sqrt(a * b / (total + 1) + variance * (b / total) ** 2) / total)

    def _moments(self) -> tuple[Real, Real]:
        a, b = self._values
        return a / (a + b), a / (a + b) * b / (a + b) / (a + b + 1)

    def _moment(self, order: Real) -> Real:
        a, b = self._values
        return np.where(a + order > 0, np.exp(log_pochhammer(a, order) - log_pochhammer(a + b, order)), np.inf)

    def _mode(self) -> Real:
        a, b = self._values
        return np.where((a > 1) & (b > 1), (a - 1) / (a + b - 2), np.where(a > b, 1.0, 0.0))

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        a, b = self._values
        return rng.beta(a, b, shape)


class BetaPrime(RungLaw):
    """Density proportional to y^(a − 1) (1 + y)^(−a − b), where y = x / scale: the paper's B2(a, b, scale)."""

    domains = {"a": POSITIVE, "b": POSITIVE, "scale": POSITIVE}

    def __init__(self, a: Real, b: Real, scale: Real = 1.0) -> None:
        super().__init__(a=a, b=b, scale=scale)

    def _gammas(self) -> Gammas:
        a, b, scale = self._values
        return Gammas(np.log(scale), ((a, 1.0), (b, -1.0)))

    def _rungs(self, at: Points) -> Rungs:
        a, b, scale = self._values
        total = at.x + scale
        return Rungs(a, b, at.x / total, scale / total)

    def _from_coordinate(self, u: Real) -> Real:
        return np.exp(u) * self._values[2]

    def _textbook_log_kernel(self, at: Points) -> Real:
        a, b, scale = self._values
        return (a - 1) * at.log - (a + b) * np.log(at.x + scale) + b * np.log(scale)

    def _ladder_moments(self, weights: Series, mean: Real, variance: Real) -> tuple[Real, Real]:
        a, b, scale = self._values
        raised, unit = a + mean, scale / (b - 1)
        spread = unit * unit * ((raised * (raised + b - 1) + variance) / (b - 2) + variance)
        return choose(b > 1, raised * unit, np.inf), choose(b > 2, spread, np.inf)

    def _ladder_landmark(self, mean: Real, variance: Real) -> Landmark:
        a, b, scale = self._values
        raised = a + mean
        centre = scale * raised / b
        spread = ((1 + variance / raised) / raised + 1 / b) ** 0.5
        return Landmark(centre, centre * choose(spread < 1.5, spread, 1.5))

    def _moment(self, order: Real) -> Real:
        a, b, scale = self._values
        log_moment = log_pochhammer(a, order) + log_pochhammer(b, -order) + order * np.log(scale)
        return np.where((-a < order) & (order < b), np.exp(log_moment), np.inf)

    def _mode(self) -> Real:
        a, b, scale = self._values
        return scale * np.maximum(a - 1, 0) / (b + 1)

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        a, b, scale = self._values
        return scale * np.exp(log_gamma_draws(rng, a, shape) - log_gamma_draws(rng, b, shape))
