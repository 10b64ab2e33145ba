"""The H family: positive laws whose moments E X^s are ratios of gamma functions."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, reduce
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from exactbayes.distributions.batched import batch_shape_of
from exactbayes.distributions.continuous import Continuous
from exactbayes.numerics.arrays import Floats, Real, choose, everywhere, flatten
from exactbayes.special.gamma import log_pochhammer

if TYPE_CHECKING:
    from exactbayes.special.mellin import GammaProduct

Pairs: TypeAlias = tuple[tuple[Real, Real], ...]


@lru_cache(maxsize=256)
def _standard_transform(above: Pairs, below: Pairs) -> GammaProduct:
    from exactbayes.special.mellin import GammaProduct

    return GammaProduct.of(above, below).normalized()


class Gammas(NamedTuple):
    """E X^s, proportional to exp(s log_scale) Π Γ(u + e s) over the pairs (u, e) `above`, over the same `below`.

    Every entry may be an array, for a batch of laws.
    """

    log_scale: Real
    above: Pairs
    below: Pairs = ()

    def times(self, other: Gammas) -> Gammas:
        """Those of the product of two independent variables."""
        return Gammas(self.log_scale + other.log_scale, self.above + other.above, self.below + other.below)

    def mapped(self, log_scale: Real, exponent: Real) -> Gammas:
        """Those of exp(log_scale) X^exponent."""
        above, below = (tuple((u, e * exponent) for u, e in pairs) for pairs in (self.above, self.below))
        return Gammas(log_scale + exponent * self.log_scale, above, below)

    def transform(self) -> GammaProduct:
        """E X^s, for one law."""
        return _standard_transform(self.above, self.below).scaled(self.log_scale)

    def by_transform(self, work: Callable[..., tuple[Real, ...]], *arguments: Real) -> tuple[Real, ...]:
        """`work(transform, *arguments)` for each distinct transform of the batch, taken without its scale."""
        if not batch_shape_of((self.above, self.below)):
            return work(_standard_transform(self.above, self.below), *arguments)
        shape = batch_shape_of((self.above, self.below, arguments))
        if 0 in shape:  # Any transform gives the right number of empty results.
            return work(_standard_transform(((1.0, 1.0),), ()), *(np.empty(shape) for _ in arguments))
        entries = np.array([flatten(entry, shape) for pair in self.above + self.below for entry in pair])
        distinct, owners, counts = np.unique(entries, axis=1, return_inverse=True, return_counts=True)
        order, vectors = np.argsort(owners.ravel()), [flatten(argument, shape) for argument in arguments]
        parts: list[Floats] = []
        for column, rows in zip(distinct.T, np.split(order, np.cumsum(counts)[:-1]), strict=True):
            pairs = tuple(map(tuple, column.reshape(-1, 2).tolist()))
            transform = _standard_transform(pairs[: len(self.above)], pairs[len(self.above) :])
            parts.append(np.array([flatten(r, rows.shape) for r in work(transform, *(v[rows] for v in vectors))]))
        return tuple(np.hstack(parts)[:, np.argsort(order)].reshape(-1, *shape))


class HLaw(Continuous):
    """A family declares `_gammas`. That gives its moments, its products with others, and the Mellin route."""

    def _gammas(self) -> Gammas:
        raise NotImplementedError

    def _scaled(self, factor: Real) -> HLaw:
        """The law of factor × X, for a positive factor."""
        return self._replace(scale=self._fields["scale"] * factor)

    def _powered(self, exponent: Real) -> HLaw:
        raise NotImplementedError

    def _log_moment_terms(self, order: Real) -> list[Real]:
        """They sum to log E X^order, less the scale's part. The first is infinite where that moment is."""
        _, above, below = self._gammas()
        exists = reduce(np.logical_and, (u + e * order > 0 for u, e in above))
        order = choose(exists, order, 0.0)
        terms = [p * log_pochhammer(u, e * order) for p, pairs in ((1, above), (-1, below)) for u, e in pairs]
        return [choose(exists, 0.0, np.inf), *terms]

    def _moment(self, order: Real) -> Real:
        return np.exp(order * self._gammas().log_scale + sum(self._log_moment_terms(order)))

    def _moments(self) -> tuple[Real, Real]:
        first, second = self._log_moment_terms(1.0), self._log_moment_terms(2.0)
        mean, spread = np.exp(self._gammas().log_scale + sum(first)), sum(second) - 2 * sum(first)
        is_infinite = sum(second) == np.inf
        # The variance of a narrow law cancels here, and is integrated instead.
        if not everywhere(is_infinite | (spread > 1e-4 * (1 + sum(map(abs, second))))):
            return mean, choose(is_infinite, np.inf, super()._moments()[1])
        return mean, choose(is_infinite, np.inf, mean * mean * np.expm1(spread))
