"""A user's function from numbers to a law, made fit for quadrature."""

from __future__ import annotations

import inspect
import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from exactbayes.distributions.base import Distribution
from exactbayes.distributions.batched import Batched, Vectors
from exactbayes.distributions.domains import Domain, forgiving_rounding
from exactbayes.distributions.joint_laws.base import stacked
from exactbayes.distributions.mixtures.base import Closure
from exactbayes.distributions.scipy_laws import ForeignContinuous, as_law
from exactbayes.errors import DomainError
from exactbayes.numerics.arrays import Real, Shape, quiet
from exactbayes.numerics.axis import Points

_TRIALS = (0.5, 2.5, 20.0, -0.5, 1e3, 1e-3, -20.0)
_UNBOUNDED = 1e6
# No law has so many atoms or coordinates by chance, so a function that misplaces these axes is caught.
_TRIAL_SHAPE = (1, 13)


def argument_names(function: Any, role: str) -> tuple[str, ...]:
    """The arguments of `function` that have no default."""
    if not callable(function):
        raise DomainError(f"The {role} must be a function that returns a law, got {function!r:.60}.")
    parameters = inspect.signature(function).parameters.values()
    return tuple(p.name for p in parameters if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD)


class UserFunction(Batched):
    """It takes arrays whether or not `function` does. Its first argument may be a vector of `size` coordinates."""

    def __init__(self, function: Callable[..., Any], role: str, example: Sequence[Real], size: int = 0) -> None:
        own_shape = as_law(function(*example), f"result of the {role}").batch_shape
        trial_shape = _TRIAL_SHAPE + (1,) * len(own_shape)
        trial = [np.broadcast_to(value, trial_shape + np.shape(value)) for value in example]
        try:
            on_arrays = as_law(function(*trial), role).batch_shape in (_TRIAL_SHAPE + own_shape, own_shape)
        except (TypeError, ValueError):
            on_arrays = False
        if own_shape and not on_arrays:
            raise DomainError(f"A {role} that returns a batch of laws must work on arrays, with NumPy's functions.")
        own = Closure(partial(_unpacked, function, size), own_shape, vector=True) if own_shape else None
        self._store({"function": function, "_size": size, "_on_arrays": on_arrays, "_batch": own})

    def __repr__(self) -> str:
        return getattr(self._values[0], "__name__", "function")

    @quiet
    def __call__(self, *arguments: Real) -> Any:
        function, size, on_arrays, own = self._values
        with forgiving_rounding():
            if on_arrays and own is None:
                return _as_component(function(*arguments))
            packed = stacked((*np.moveaxis(arguments[0], -1, 0), *arguments[1:]) if size else arguments)
            if own is not None:
                return own(packed)
            laws = [as_law(_unpacked(function, size, row), "result") for row in packed.reshape(-1, packed.shape[-1])]
            return _as_batch(laws, packed.shape[:-1]) if packed.ndim > 1 else laws[0]

    def traced(self, *arguments: Any) -> Distribution | None:
        """The law at `arguments`, one of which is a `Linear`, or None unless its fields are linear in that one."""
        function, _, on_arrays, own = self._values
        if own is not None or not on_arrays:
            return None
        try:
            with forgiving_rounding():
                return function(*arguments)
        except (TypeError, ValueError, AttributeError):
            return None


class _WithOwnTails(ForeignContinuous):
    """A mixture asks for the tails of thousands of components, which is too many to integrate one by one."""

    def _log_tail(self, at: Points, upper: Any) -> Real:
        return np.log(np.where(upper, self._call("sf", at.x), self._call("cdf", at.x)))


def _as_component(result: Any) -> Distribution:
    law, family = as_law(result, "result"), type(getattr(result, "dist", None))
    # A SciPy family without an `_sf` of its own takes 1 − cdf, which loses the upper tail.
    has_both_tails = {"_cdf", "_sf"} <= vars(family).keys()
    return _WithOwnTails._of(**law._fields) if isinstance(law, ForeignContinuous) and has_both_tails else law


def _unpacked(function: Callable[..., Any], size: int, packed: Real) -> Any:
    numbers = np.moveaxis(packed, -1, 0)
    return function(packed[..., :size], *numbers[size:]) if size else function(*numbers)


def _as_batch(parts: Sequence[Any], shape: Shape) -> Any:
    """Laws of one family, or the same field of each, as a batch."""
    first = parts[0]
    if isinstance(first, float):
        return np.reshape(parts, shape)
    if all(type(part) is type(first) for part in parts):
        if isinstance(first, Vectors):
            return Vectors(np.reshape([part.array for part in parts], (*shape, -1)))
        if isinstance(first, Batched):
            return first._of(
                **{name: _as_batch([part._fields[name] for part in parts], shape) for name in first._fields}
            )
        if type(first) is tuple:
            return tuple(_as_batch(column, shape) for column in zip(*parts, strict=True))
        if all(part == first for part in parts):
            return first
    raise DomainError("A function that does not work on arrays must always return one family of exactbayes.")


@quiet
def explore(function: Callable[..., Any], role: str, count: int) -> tuple[tuple[float, ...], tuple[Domain, ...]]:
    """Values of the `count` arguments at which `function` gives a law, and the range of each over which it does."""
    errors: list[Exception] = []

    def accepts(values: Sequence[float]) -> bool:
        try:
            as_law(function(*map(np.float64, values)), f"result of the {role}")
        except OverflowError:
            return True
        except ValueError as error:
            errors.append(error)
            return False
        return True

    example = next(filter(accepts, itertools.product(_TRIALS, repeat=count)), None)
    if example is None:
        raise DomainError(f"The {role} gave no law at any of the values {_TRIALS}. {errors[0]}")

    def domain(index: int) -> Domain:
        def accepts_one(value: float) -> bool:
            return abs(value) < math.inf and accepts((*example[:index], value, *example[index + 1 :]))

        with forgiving_rounding():
            lower, upper = (_end(accepts_one, example[index], side) for side in (-1.0, 1.0))
        return Domain(lower, upper, (example[index],) * 2, accepts_one(lower), accepts_one(upper))

    return example, tuple(map(domain, range(count)))


def _end(accepts: Callable[[float], bool], inside: float, side: float) -> float:
    """The last accepted value on one side of `inside`."""
    outside = side * _UNBOUNDED
    if accepts(outside):
        return side * math.inf
    for usual in (0.0, 1.0):
        if accepts(usual - side * 1e-13) and not accepts(usual + side * 1e-13):
            return usual
    for _ in range(75):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if accepts(middle) else (inside, middle)
    return inside
