"""Laws of several numbers.

To declare one, subclass `Joint` and give `_marginal(index)` and `_conditional(index, at)`, and `_size` unless it is a
pair. The density, moments, draws, expectations and posteriors then follow from those laws of one number. Override
`_log_density_anywhere`, `_covariance`, `_sample` or `_ratio` where there is a closed form, and `_default_labels` to
name the coordinates. A pair of counts sets `discrete = True`.

Public methods take coordinates on the last axis. Private ones take `Coordinates`: a tuple with one `Points` each.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from exactbayes.distributions.base import Distribution, Factor, Landmarks, Univariate, blend, on_array
from exactbayes.distributions.batched import Batched, Bound, Rearrange, fill_gaps
from exactbayes.distributions.domains import EXTENDED_REAL, REAL
from exactbayes.distributions.summary import Summary
from exactbayes.errors import DomainError, require
from exactbayes.numerics.arrays import Floats, Real, Shape, as_real, common_shape, everywhere, quiet, shape_of
from exactbayes.numerics.axis import Points
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.quadrature import Signed, times

Coordinates: TypeAlias = tuple[Points, ...]
Quantity: TypeAlias = Callable[[Any], Univariate]
"""Takes a joint law to the law of some function of its coordinates. A mixture applies it to each component."""


class Labels(NamedTuple):
    names: tuple[str, ...]
    quantities: tuple[tuple[str, Quantity], ...] = ()
    """Derived quantities, which `marginal` reaches by name."""


def numbered(stem: str, size: int) -> tuple[str, ...]:
    return tuple(f"{stem}{index + 1}" for index in range(size))


def split(vectors: Any, size: int, owner: str, name: str) -> tuple[Real, ...]:
    """The coordinates on the last axis of a user's `vectors`."""
    array = as_real(vectors, f"{owner}'s {name}")
    if array.shape[-1:] != (size,):
        raise DomainError(f"{owner} needs {size} coordinates on the last axis of {name}, got shape {array.shape}.")
    return tuple(array[..., index][()] for index in range(size))


def stacked(coordinates: Iterable[Real], shape: Shape = ()) -> Floats:
    """The inverse of `split`, broadcast to at least `shape`."""
    coordinates = tuple(coordinates)
    array = np.empty((*common_shape(shape, *map(shape_of, coordinates)), len(coordinates)))
    for index, coordinate in enumerate(coordinates):
        array[..., index] = coordinate
    return array


def values_of(at: Points | Coordinates) -> Real:
    """Points as a user sees them."""
    return at.x if isinstance(at, Points) else stacked(point.x for point in at)


def points_of(values: Real, event_shape: Shape) -> Any:
    """The inverse of `values_of`, for a law with this `event_shape`."""
    if not event_shape:
        return Points(as_real(values, "k"))
    return tuple(map(Points, split(values, event_shape[0], "A joint law", "k")))


def without(parts: Sequence[Any], index: int) -> Any:
    """What belongs to a conditional law: the parts but one, unwrapped if that leaves a law of one number."""
    rest = (*parts[:index], *parts[index + 1 :])
    return rest[0] if len(rest) == 1 else rest


def holding(function: Callable[[Coordinates], Any], index: int, held: Points, rest: Any) -> Any:
    """`function`, with one coordinate `held`, at points of the conditional law."""
    rest = (rest,) if isinstance(rest, Points) else rest
    return function((*rest[:index], held, *rest[index:]))


def ratio(law: Joint) -> Univariate:
    """The `Quantity` first / second, for a positive pair."""
    return law._ratio()


def _on_values(function: Callable[[Real], Real], at: Coordinates) -> Real:
    return on_array(function, values_of(at))


def _squared_sum(pair: tuple[int, int], means: tuple[Real, Real], sds: tuple[Real, Real], at: Coordinates) -> Signed:
    first, second = ((at[index].x - mean) / sd for index, mean, sd in zip(pair, means, sds, strict=True))
    return 2 * np.log(np.abs(first + second)), None


def _product(pair: tuple[int, int], means: tuple[Real, Real], at: Coordinates) -> Real:
    return (at[pair[0]].x - means[0]) * (at[pair[1]].x - means[1])


class Joint(Distribution):
    """The law of a pair or a vector. Coordinates have positions and names; derived quantities have only names."""

    # A family declares these.

    @property
    def _size(self) -> int:
        return 2

    def _marginal(self, index: int) -> Univariate:
        raise NotImplementedError

    def _conditional(self, index: int, at: Points) -> Any:
        """The law of the other coordinates, given this one inside its support. For a pair it is `Univariate`."""
        raise NotImplementedError

    # It overrides these where it has closed forms.

    def _default_labels(self) -> Labels:
        return Labels(numbered("x", self._size))

    def _log_density_anywhere(self, at: Coordinates) -> Real:
        first = self._marginals[0]
        log_first = first._log_density_anywhere(at[0])

        def log_rest(held: Points) -> Real:
            return self._conditional(0, held)._log_density_anywhere(without(at, 0))

        if everywhere(inside := np.isfinite(log_first)):
            return log_first + log_rest(at[0])
        return times(log_first, blend(log_rest, at[0], inside, first._quantile(np.log(0.5), False), -np.inf))

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        first = np.asarray(self._marginals[0]._sample(rng, shape))
        rest = self._conditional(0, Points(first[()]))._sample(rng, shape)
        return np.concatenate([first[..., None], np.reshape(rest, (*shape, self._size - 1))], axis=-1)

    def _covariance(self, first: int, second: int) -> Real:
        pair = first, second
        moments = [[np.full(self.batch_shape, part) for part in self._marginals[index]._moments()] for index in pair]
        means, variances = zip(*moments, strict=True)
        sds = tuple(map(np.sqrt, variances))
        defined, light = np.isfinite(means[0] + means[1]), np.isfinite(sds[0] + sds[1])
        # E (z₁ + z₂)² = 2 + 2ρ has a positive integrand, so it converges even where ρ is zero.
        log_square = fill_gaps(
            np.where(defined & light, np.nan, 0.0), type(self)._log_mean_square, self, pair, means, sds
        )
        correlation = np.exp(log_square) / 2 - 1
        direct = fill_gaps(np.where(defined & ~light, np.nan, 0.0), type(self)._mean_product, self, pair, means)
        by_square = np.where(np.abs(correlation) < 1e-11, 0.0, correlation) * sds[0] * sds[1]
        return np.where(defined, np.where(light, by_square, direct), np.nan)

    def _ratio(self) -> Univariate:
        from exactbayes.distributions.joint_laws.quadrature import ratio_of

        return ratio_of(self)

    def _second_given_ratio(self, at: Points) -> Univariate:
        from exactbayes.distributions.joint_laws.quadrature import Ray

        return Ray._of(law=self, slope=at)

    # The rest follows.

    def _log_mean_square(self, pair: tuple[int, int], means: tuple[Real, Real], sds: tuple[Real, Real]) -> Real:
        return self._integral(Bound(_squared_sum, pair, means, sds))[0]

    def _mean_product(self, pair: tuple[int, int], means: tuple[Real, Real]) -> Real:
        return self._expectation(Bound(_product, pair, means))

    def _integral(self, function: Callable[[Any], Signed], landmarks: Any = ()) -> Signed:
        """`landmarks`, if given, has `Landmarks` for each coordinate."""
        from exactbayes.distributions.joint_laws.quadrature import nested_integral

        return nested_integral(self, function, landmarks)

    def _tilted(self, factor: Factor) -> Joint:
        from exactbayes.distributions.joint_laws.quadrature import TiltedJoint

        return TiltedJoint._of(law=self, _factors=(factor,))

    def _landmarks(self) -> tuple[Landmarks, ...]:
        return tuple(law._landmarks() for law in self._marginals)

    def _quantity(self, quantity: Quantity) -> Univariate:
        return quantity(self)

    @cached_property
    @quiet
    def _marginals(self) -> tuple[Univariate, ...]:
        return tuple(map(self._marginal, range(self._size)))

    @cached_property
    def _labels(self) -> Labels:
        return self._default_labels()

    def _named(self, labels: Labels) -> Self:
        """The same law, with other names. They live outside the fields, so that no family has to carry them."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, _labels=labels)
        return twin

    def _map(self, rearrange: Rearrange) -> Self:
        mapped = super()._map(rearrange)
        if "_labels" in self.__dict__:
            mapped.__dict__["_labels"] = self._labels
        return mapped

    def __reduce__(self) -> tuple[Any, ...]:
        return *super().__reduce__(), {"_labels": self._labels}

    @property
    def event_shape(self) -> Shape:
        return (self._size,)

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the coordinates."""
        return self._labels.names

    @property
    def derived_names(self) -> tuple[str, ...]:
        """The other quantities that `marginal` offers."""
        return tuple(name for name, _ in self._labels.quantities)

    def _position(self, method: str, key: int | str, others: tuple[str, ...] = ()) -> int:
        try:
            return self.names.index(key) if isinstance(key, str) else range(self._size)[operator.index(key)]
        except (IndexError, TypeError, ValueError):
            keys = ", ".join(self.names + others)
            raise DomainError(f"{method} needs a position below {self._size} or one of {keys}, got {key!r}.") from None

    def _covering(self, law: Any, value: Real = 0.0) -> Any:
        """`law` with our whole batch and that of `value`, though it may depend on only a part."""
        shape = common_shape(self.batch_shape, law.batch_shape, shape_of(value))
        if law.batch_shape == shape:
            return law
        wider = law._replace(**{name: _widened(field, shape) for name, field in law._fields.items()})
        return wider._named(law._labels) if isinstance(law, Joint) else wider

    @quiet
    def marginal(self, key: int | str) -> Any:
        """The law of one coordinate, by position or name, or of a derived quantity, by name."""
        if key in self.derived_names:
            return self._covering(self._quantity(dict(self._labels.quantities)[str(key)]))
        return self._covering(self._marginals[self._position("marginal", key, self.derived_names)])

    @quiet
    def conditional(self, key: int | str, value: Real) -> Any:
        """The law of the other coordinates, given that this one has `value`. Given a ratio, that of the second."""
        if key in self.derived_names and dict(self._labels.quantities)[str(key)] is ratio:
            return self._second_given_ratio(self._possible(self._ratio(), str(key), value))
        index = self._position("conditional", key)
        at = self._possible(self._marginals[index], self.names[index], value)
        law = self._conditional(index, at)
        return self._covering(law._named(Labels(without(self.names, index))) if isinstance(law, Joint) else law, at.x)

    def _possible(self, marginal: Univariate, name: str, value: Real) -> Points:
        at = Points(REAL.check("conditional", "value", value))
        common_shape(self.batch_shape, at.x.shape)
        (lower, upper), log_density = marginal._support(), marginal._log_density_anywhere(at)
        inside = (log_density > -np.inf) & (marginal.discrete | ((lower < at.x) & (at.x < upper)))
        require(inside, f"conditional needs a value inside the support of {name}", value=at.x)
        return at

    def _checked_log_density(self, method: str, x: Any) -> Real:
        if method.endswith("pmf") != self.discrete:
            raise DomainError(f"This {type(self).__name__} has no {method}; use {'pmf' if self.discrete else 'pdf'}.")
        coordinates = split(EXTENDED_REAL.check(method, "x", x), self._size, method, "x")
        common_shape(self.batch_shape, coordinates[0].shape)
        return self._result(self._log_density_anywhere(tuple(map(Points, coordinates))), coordinates[0])

    @quiet
    def logpdf(self, x: Any) -> Real:
        return self._checked_log_density("logpdf", x)

    @quiet
    def pdf(self, x: Any) -> Real:
        return self._result(np.exp(log := self._checked_log_density("pdf", x)), log)

    @quiet
    def logpmf(self, x: Any) -> Real:
        return self._checked_log_density("logpmf", x)

    @quiet
    def pmf(self, x: Any) -> Real:
        return self._result(np.exp(log := self._checked_log_density("pmf", x)), log)

    def _each(self, method: Callable[[Univariate], Real]) -> Floats:
        return stacked(map(method, self._marginals), self.batch_shape)

    def mean(self) -> Floats:
        return self._each(Univariate.mean)

    def var(self) -> Floats:
        return self._each(Univariate.var)

    def std(self) -> Floats:
        return self._each(Univariate.std)

    def median(self) -> Floats:
        return self._each(Univariate.median)

    def interval(self, level: Real = 0.95) -> tuple[Floats, Floats]:
        """The central interval of each coordinate."""
        lowers, uppers = zip(*(law.interval(level) for law in self._marginals), strict=True)
        return stacked(lowers, self.batch_shape), stacked(uppers, self.batch_shape)

    @quiet
    def cov(self) -> Floats:
        """The covariance matrix, on the last two axes."""
        matrix, diagonal = np.empty((*self.batch_shape, self._size, self._size)), np.arange(self._size)
        matrix[..., diagonal, diagonal] = self.var()
        for first, second in combinations(range(self._size), 2):
            matrix[..., first, second] = matrix[..., second, first] = self._covariance(first, second)
        return matrix

    @quiet
    def expect(self, f: Callable[[Real], Real]) -> Real:
        """E f(X), for a smooth function f of arrays with the coordinates on their last axis."""
        return self._result(self._expectation(Bound(_on_values, f)))

    def summary(self, level: float = 0.95) -> Summary:
        """The summary of each coordinate, along the last axis."""
        summaries = [law.summary(level) for law in self._marginals]
        columns = zip(*(summary.as_dict().values() for summary in summaries), strict=True)
        mean, sd, median, lower, upper = (stacked(column, self.batch_shape) for column in columns)
        return Summary(mean, sd, median, lower, upper, summaries[0].level, self.names)


def _widened(field: Any, shape: Shape) -> Any:
    """`field` with its NumPy values, at any depth, broadcast to `shape`."""
    if isinstance(field, np.floating | np.ndarray):
        return np.broadcast_to(field, shape)
    if isinstance(field, Batched):
        return field._replace(**{name: _widened(part, shape) for name, part in field._fields.items()})
    return tuple(_widened(part, shape) for part in field) if type(field) is tuple else field
