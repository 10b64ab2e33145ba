"""Array types, and the conversions at the public boundary."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from exactbayes.errors import DomainError

Function = TypeVar("Function", bound=Callable[..., Any])
Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Flags: TypeAlias = NDArray[np.bool_]
Shape: TypeAlias = tuple[int, ...]
Real: TypeAlias = Any
"""A float, or an array of floats that broadcasts."""


def as_real(value: Any, name: str) -> Real:
    """`value` as a NumPy float or a float array, which may share memory with it."""
    if type(value) is np.float64:
        return value
    try:
        if isinstance(value, float | int):
            return np.float64(value)
        if value is None or np.iscomplexobj(value):
            raise TypeError
        array = np.asarray(value, dtype=np.float64)
    except (TypeError, ValueError):
        raise DomainError(f"{name} must be a real number or an array of them, got {value!r:.60}.") from None
    except OverflowError:
        raise DomainError(f"{name} must be below 1e308 in size.") from None
    # What lies under a mask is missing, not data.
    is_masked = isinstance(value, np.ndarray) and hasattr(value, "mask")
    return (np.where(value.mask, np.nan, array) if is_masked else array)[()]


def as_number(value: Any, name: str) -> float:
    """`value` as one float."""
    if shape_of(real := as_real(value, name)):
        raise DomainError(f"{name} must be one number, got {value!r:.60}.")
    return float(real)


def as_result(value: Real) -> Real:
    """A plain float for a scalar, and otherwise the array."""
    return value if isinstance(value, np.ndarray) and value.ndim else float(value)


def common_shape(*shapes: Shape) -> Shape:
    """The broadcast of `shapes`, without NumPy's overhead in the usual case that they agree."""
    distinct = set(shapes) - {()}
    if len(distinct) < 2:
        return distinct.pop() if distinct else ()
    try:
        return np.broadcast_shapes(*distinct)
    except ValueError:
        listed = " and ".join(str(shape) for shape in dict.fromkeys(shapes) if shape)
        raise DomainError(f"Arrays of shapes {listed} do not broadcast; give them matching lengths.") from None


def shape_of(value: Real) -> Shape:
    return getattr(value, "shape", ())


def flatten(value: Real, shape: Shape) -> Floats:
    """`value` broadcast to `shape`, as a contiguous vector."""
    if shape_of(value) == shape and shape:
        return np.ascontiguousarray(value, dtype=np.float64).reshape(-1)
    filled = np.empty(shape)
    filled[...] = value
    return filled.reshape(-1)


def everywhere(condition: Any) -> bool:
    """`condition.all()`, without the microsecond that it takes to start."""
    return np.count_nonzero(condition) == condition.size if isinstance(condition, np.ndarray) else bool(condition)


def anywhere(condition: Any) -> bool:
    return bool(np.count_nonzero(condition) if isinstance(condition, np.ndarray) else condition)


def choose(condition: Any, if_true: Real, if_false: Real) -> Real:
    """`np.where`, which on a scalar condition just picks one argument, without broadcasting it."""
    if isinstance(condition, np.ndarray):
        return np.where(condition, if_true, if_false)
    return if_true if condition else if_false


def quiet(function: Function) -> Function:
    """For public entry points. Beneath them, logarithms of zero and masked-out NaNs are routine and do not warn."""
    return np.errstate(all="ignore")(function)
