"""Priors with infinite mass."""

from __future__ import annotations

import math
from typing import Any, NoReturn

import numpy as np

from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.continuous import Continuous
from exactbayes.distributions.domains import REAL
from exactbayes.errors import DomainError, require
from exactbayes.numerics.arrays import Real, anywhere, everywhere
from exactbayes.numerics.axis import Landmark, Points


class Improper(Continuous):
    """Density exactly x^power over the whole range of a model's parameter. `Improper()` is flat."""

    domains = {"power": REAL._replace(typical=(-0.5, 1.0))}

    def __init__(self, power: Real = 0.0) -> None:
        super().__init__(power=power)
        lower = 0.0 if anywhere(self._values[0] != 0) else -math.inf
        self._store(self._fields | {"_lower": lower, "_upper": math.inf})

    @property
    def proper(self) -> bool:
        return False

    @property
    def power(self) -> Real:
        return self._values[0]

    def _within(self, lower: float, upper: float) -> Improper:
        """This prior over a parameter's range."""
        require((self.power == 0) | (lower >= 0), "A parameter that can be negative needs Improper()", power=self.power)
        return self._replace(_lower=lower, _upper=upper)

    def _support(self) -> tuple[Real, Real]:
        return self._values[1], self._values[2]

    def _landmarks(self) -> Landmarks:
        return (Landmark(1.0, 1.5),)

    def _log_density(self, at: Points) -> Real:
        return np.zeros_like(at.x) + self.power if everywhere(self.power == 0) else self.power * at.log

    def _refuse(self, *arguments: Any, **named: Any) -> NoReturn:
        raise DomainError(f"{self!r} has infinite mass, so it has a density but no probabilities; truncate it first.")

    _log_tail = _quantile = _moments_of = _moment = _expectation = _mode = _refuse
