"""Immutable objects whose arrays broadcast to one batch, and can be indexed together however deeply they nest.

Adaptive methods need this: they evaluate only the rows that are not yet done, and work through long batches in chunks.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from types import FunctionType, MappingProxyType, NoneType
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from exactbayes.distributions.domains import Domain
from exactbayes.numerics.arrays import Floats, Indices, Real, Shape, anywhere, common_shape
from exactbayes.numerics.axis import Points
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.parallel import map_chunks

Rearrange: TypeAlias = Callable[[Any], Any]

_SCALARS = frozenset({np.float64, float, int, bool, str, NoneType, FunctionType})

CHUNK = 1024
"""Rows at a time: enough to hide Python's overhead, and few enough that their quadrature nodes stay in cache."""


class Batched:
    """Holds named fields: arrays, other `Batched` objects, `Points`, tuples of these, or anything without a batch."""

    domains: ClassVar[Mapping[str, Domain]] = MappingProxyType({})
    """The fields that are numbers, with their ranges. They are checked on construction."""

    example: ClassVar[tuple[Any, ...]] = ()
    """Ordinary arguments, for a class whose arguments are not just numbers drawn freely from `domains`."""

    _derived: ClassVar[tuple[str, ...]] = ()
    """Cached properties with one value a row, which are worth indexing rather than computing again."""

    _fields: dict[str, Any]
    _values: tuple[Any, ...]

    def __init__(self, **fields: Any) -> None:
        owner = type(self).__name__
        for name, domain in self.domains.items():
            fields[name] = domain.check(owner, name, fields[name])
        values = tuple(fields.values())
        self.__dict__.update(_fields=fields, _values=values, batch_shape=batch_shape_of(values))

    @classmethod
    def _of(cls, **fields: Any) -> Self:
        """An instance from all of its fields, in order, taken on trust."""
        instance = object.__new__(cls)
        instance._store(fields)
        return instance

    def _store(self, fields: dict[str, Any]) -> None:
        attributes = self.__dict__
        if attributes:
            attributes.pop("batch_shape", None)
        attributes["_fields"] = fields
        attributes["_values"] = tuple(fields.values())

    @cached_property
    def batch_shape(self) -> Shape:
        return batch_shape_of(self._values)

    def _replace(self, **fields: Any) -> Self:
        return self._of(**(self._fields | fields))

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable; build a new one.")

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (type(self), self._fields)

    @property
    def parameters(self) -> Mapping[str, Any]:
        shown = {name: value for name, value in self._fields.items() if not name.startswith("_")}
        return MappingProxyType({name: _plain(value) for name, value in shown.items()})

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={_brief(v)}' for name, v in self.parameters.items())})"

    def __getitem__(self, index: Any) -> Self:
        """The members of the batch at `index`."""
        shape = self.batch_shape
        if not shape:
            raise IndexError(f"This {type(self).__name__} is not a batch.")
        return self._map(lambda array: np.broadcast_to(array, shape)[index])

    def _map(self, rearrange: Rearrange) -> Self:
        if not self.batch_shape:
            return self
        mapped = self._of(**{name: map_arrays(value, rearrange) for name, value in self._fields.items()})
        for name in self._derived:
            if name in self.__dict__:
                mapped.__dict__[name] = map_arrays(self.__dict__[name], rearrange)
        return mapped

    def _prepare(self) -> None:
        """Compute what is derived, once, before rows are taken again and again."""
        for name in self._derived:
            getattr(self, name)
        prepare(self._values)


def _restore(kind: type[Batched], fields: dict[str, Any]) -> Batched:
    return kind._of(**fields)


def _plain(value: Any) -> Any:
    if isinstance(value, Vectors):
        return value.array
    if type(value) is tuple:
        return tuple(map(_plain, value))
    return float(value) if isinstance(value, np.floating) else value


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return np.array2string(value, threshold=6, edgeitems=2, separator=", ")
    if type(value) is tuple:
        return f"[{', '.join(map(_brief, value))}]"
    return f"{value:.12g}" if isinstance(value, float) else repr(value)


class Bound(Batched):
    """`functools.partial` for a function of batched arguments."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._store({"function": function, "arguments": arguments})

    def __repr__(self) -> str:
        return "function"

    def __call__(self, *more: Any) -> Any:
        function, arguments = self._values
        return function(*arguments, *more)


class Vectors(Batched):
    """An array whose last axis belongs to each member of the batch, such as the coordinates of a point."""

    def __init__(self, array: Floats) -> None:
        shape = array.shape[:-1]
        self._store({"rows": _Opaque(array.reshape(-1, array.shape[-1])), "index": row_numbers(shape)})

    @property
    def array(self) -> Floats:
        rows, index = self._values
        return rows.content[index]


class _Opaque:
    """Hides an array from indexing."""

    def __init__(self, content: Any) -> None:
        self.content = content


def row_numbers(shape: Shape) -> Any:
    return np.arange(math.prod(shape)).reshape(shape) if shape else 0


def batch_shape_of(value: Any) -> Shape:
    if isinstance(value, tuple):
        shape: Shape = ()
        for part in value:
            if type(part) not in _SCALARS and (other := batch_shape_of(part)) and other != shape:
                shape = common_shape(shape, other) if shape else other
        return shape
    if isinstance(value, Batched):
        return value.batch_shape
    if isinstance(value, np.ndarray):
        return value.shape
    return batch_shape_of(value.parts()) if isinstance(value, Points) else ()


def map_arrays(value: Any, rearrange: Rearrange) -> Any:
    if isinstance(value, np.ndarray):
        return rearrange(value) if value.ndim else value
    if isinstance(value, Batched):
        return value._map(rearrange)
    if isinstance(value, tuple):
        parts = [map_arrays(part, rearrange) for part in value]
        return tuple(parts) if type(value) is tuple else type(value)(*parts)
    return value.map(lambda part: map_arrays(part, rearrange)) if isinstance(value, Points) else value


def trailing(value: Any) -> Any:
    """`value` with a last axis of length 1 on every array."""
    return map_arrays(value, lambda array: array[..., None])


def arrays_in(value: Any) -> list[Any]:
    """The arrays that make `value` a batch."""
    arrays: list[Any] = []

    def note(array: Any) -> Any:
        arrays.append(array)
        return array

    map_arrays(value, note)
    return arrays


def prepare(value: Any) -> None:
    if isinstance(value, Batched):
        value._prepare()
    elif isinstance(value, tuple):
        for part in value:
            prepare(part)


def flat(value: Any, shape: Shape) -> Any:
    """`value` with its arrays broadcast to `shape` and laid out as vectors. Scalars stay scalars."""
    if not shape:
        return value
    return map_arrays(value, lambda a: (a if a.shape == shape else np.broadcast_to(a, shape)).reshape(-1))


def take(value: Any, rows: Indices | slice | int) -> Any:
    """Some rows of a `flat` value."""
    return map_arrays(value, lambda array: array[rows])


def in_chunks(work: Callable[..., tuple[Real, ...]], *arguments: Any, chunk: int = CHUNK) -> tuple[Real, ...]:
    """`work(size, *arguments)` on flat chunks of their common batch, with each result in the shape of that batch."""
    shape = batch_shape_of(arguments)
    size, arguments = math.prod(shape), flat(arguments, shape)

    def run(part: slice) -> Floats:
        count = part.stop - part.start
        results = work(count, *(arguments if count == size else take(arguments, part)))
        packed = np.empty((len(results), count))
        for row, result in enumerate(results):
            packed[row] = result
        return packed

    packed = run(slice(0, size)) if size <= chunk else np.hstack(map_chunks(run, size, chunk))
    return tuple(packed.reshape(len(packed), *shape))


def fill_gaps(values: Real, fallback: Callable[..., Real], *arguments: Any) -> Real:
    """`values`, with `fallback(*arguments)` computed for just the places where they are NaN."""
    missing = np.isnan(values)
    if not anywhere(missing):
        return values
    filled, rows = np.array(values), np.flatnonzero(missing)
    filled.flat[rows] = fallback(*take(flat(arguments, filled.shape), rows))
    return filled[()]


def spread(index: Indices, values: Real, shape: Shape) -> tuple[Floats, Indices]:
    """Lay out `values`, each meant for member `index` of a batch, for a function that only takes the whole batch.

    Returns an array of shape `(n, *shape)`, and the flat position in it of each value.
    """
    index, values = np.broadcast_arrays(index, values)
    if not index.size:
        return np.empty((0, *shape)), index
    size, order = math.prod(shape), np.argsort(index, axis=None, kind="stable")
    members = index.ravel()[order]
    position = np.empty(index.size, np.intp)
    position[order] = (np.arange(index.size) - np.searchsorted(members, members)) * size + members
    dense = np.full((position.max() // size + 1) * size, values.flat[0])
    dense[position] = values.ravel()
    return dense.reshape(-1, *shape), position.reshape(index.shape)
