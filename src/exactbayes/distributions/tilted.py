"""A continuous law times a likelihood, or cut to a range, and normalised again by quadrature."""

from __future__ import annotations

import math

import numpy as np

from exactbayes.distributions.base import Factor, Landmarks
from exactbayes.distributions.continuous import Continuous, Tabulated
from exactbayes.errors import require
from exactbayes.numerics.arrays import Real, anywhere, choose, quiet
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.numerics.quadrature import times


class Tilted(Tabulated):
    """Density proportional to that of `law` times `factors`: a posterior, for any prior and likelihood."""

    def __init__(self, law: Continuous, *factors: Factor) -> None:
        self._store({"law": law, "_factors": factors})

    def __repr__(self) -> str:
        return f"Tilted({self._values[0]!r} × likelihood)"

    def _tilted(self, factor: Factor) -> Continuous:
        law, factors = self._values
        return Tilted(law, *factors, factor)

    def _support(self) -> tuple[Real, Real]:
        return self._values[0]._support()

    def _known_range(self) -> tuple[Real, Real] | None:
        return self._values[0]._known_range()

    def _landmarks(self) -> Landmarks:
        law, factors = self._values
        given, own = sum((factor.landmarks for factor in factors), ()), law._landmarks()
        # The line's axis is centred on the first. Far from that centre, a much narrower prior would lose its digits.
        if given and len(own) == 1 and anywhere(swap := (own[0].width > 0) & (own[0].width < 1e-3 * given[0].width)):
            pairs = list(zip(own[0], given[0], strict=True))
            first, last = ([choose(swap, a, b) for a, b in pairs], [choose(swap, b, a) for a, b in pairs])
            return Landmark(*first), *given[1:], Landmark(*last)
        return given + own

    def _log_kernel(self, at: Points) -> Real:
        law, factors = self._values
        log_kernel = law._log_kernel(at)
        for factor in factors:
            log_kernel = times(log_kernel, factor(at))
        return log_kernel


class Truncated(Tabulated):
    """`law`, given that it lies between `lower` and `upper`."""

    @quiet
    def __init__(self, law: Continuous, lower: Real = -math.inf, upper: Real = math.inf) -> None:
        lower, upper = law._truncation(lower, upper)
        self._store({"law": law, "lower": lower, "upper": upper})
        require(
            np.isfinite(self._log_mass), "truncate needs a range of finite, positive mass", lower=lower, upper=upper
        )

    def _support(self) -> tuple[Real, Real]:
        return self._values[1], self._values[2]

    def _known_range(self) -> tuple[Real, Real] | None:
        return self._values[0]._known_range()

    def _landmarks(self) -> Landmarks:
        law, lower, upper = self._values
        return tuple(Landmark(centre, np.minimum(width, upper - lower)) for centre, width in law._landmarks())

    def _log_kernel(self, at: Points) -> Real:
        return self._values[0]._log_kernel(at)
