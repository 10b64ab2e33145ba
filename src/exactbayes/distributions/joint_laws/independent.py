"""Joint laws whose coordinates are independent."""

from __future__ import annotations

from typing import Any

import numpy as np

from exactbayes.distributions.base import Factor, Univariate
from exactbayes.distributions.batched import Bound
from exactbayes.distributions.elementary import LogNormal, Normal
from exactbayes.distributions.improper import Improper
from exactbayes.distributions.joint_laws.base import Coordinates, Joint, stacked, values_of, without
from exactbayes.distributions.scipy_laws import as_law
from exactbayes.errors import DomainError
from exactbayes.numerics.arrays import Real, Shape, everywhere
from exactbayes.numerics.axis import Landmark, Points


class Independent(Joint):
    """Independent coordinates, with one law each."""

    example = (Normal(1.0, 2.0), LogNormal(0.5, 0.4))

    def __init__(self, *laws: Any) -> None:
        laws = tuple(as_law(law, "coordinate") for law in laws)
        if len(laws) < 2 or not all(isinstance(law, Univariate) for law in laws):
            raise DomainError("Independent needs two or more laws, each of one number.")
        self._store({"laws": laws})

    def __repr__(self) -> str:
        return f"Independent({', '.join(map(repr, self._marginals))})"

    @property
    def discrete(self) -> bool:  # type: ignore[override]
        return all(law.discrete for law in self._marginals)

    @property
    def proper(self) -> bool:
        return all(law.proper for law in self._marginals)

    @property
    def _size(self) -> int:
        return len(self._values[0])

    def _marginal(self, index: int) -> Univariate:
        return self._values[0][index]

    def _conditional(self, index: int, at: Points) -> Any:
        rest = without(self._values[0], index)
        return Independent._of(laws=rest) if isinstance(rest, tuple) else rest

    def _log_density_anywhere(self, at: Coordinates) -> Real:
        logs = [law._log_density_anywhere(point) for law, point in zip(self._values[0], at, strict=True)]
        total = sum(logs)
        return total if everywhere(total == total) else np.where(stacked(logs).min(axis=-1) == -np.inf, -np.inf, total)

    def _covariance(self, first: int, second: int) -> Real:
        return 0.0

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        return stacked(law._sample(rng, shape) for law in self._values[0])


def _foreign_log_density(source: Any, at: Coordinates) -> Real:
    # SciPy squares the coordinates, and drops axes of length one.
    x = np.clip(values_of(at), -1e150, 1e150)
    return np.reshape(source.logpdf(x.reshape(-1, len(at))), x.shape[:-1])


def from_scipy(source: Any) -> Joint:
    """A frozen `multivariate_normal` or `multivariate_t`, as a flat law times its density."""
    centres, scatter = (source.loc, source.shape) if hasattr(source, "loc") else (source.mean, source.cov)
    landmarks = tuple((Landmark(*pair),) for pair in zip(centres, np.sqrt(np.diag(scatter)), strict=True))
    flat = Independent._of(laws=(Improper(),) * source.dim)
    return flat._tilted(Factor(Bound(_foreign_log_density, source), landmarks))
