"""The three exceptions, and the checks that raise them with the offending value."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class DomainError(ValueError):
    """An input is outside the range in which the request has an answer."""


class ImproperPosteriorError(DomainError):
    """Prior times likelihood has no finite integral."""


class ConvergenceError(ArithmeticError):
    """A result could not be computed to nine digits."""


def require(holds: Any, message: str, error: type[Exception] = DomainError, /, **values: ArrayLike) -> None:
    """Raise `error` unless `holds` is true everywhere, quoting `values` at the first place where it is not.

    `require(c > 0, "KummerII needs c > 0", c=c)` gives "KummerII needs c > 0, got c=-0.5 at index 3."
    A cure may follow the cause after a semicolon, and the values then go between the two.
    """
    # Searching the bytes for a False is several times quicker than `all` on a short array.
    if holds is True or (holds is not False and (b"\0" not in holds.tobytes() if holds.ndim else holds)):
        return
    import numpy as np  # Deferred, so that the exceptions cost nothing to import.

    held, *arrays = np.broadcast_arrays(holds, *values.values())
    index = tuple(int(i) for i in np.unravel_index(np.argmin(held), held.shape))
    quoted = ", ".join(f"{name}={array[index]:.15g}" for name, array in zip(values, arrays, strict=True))
    place = f" at index {index[0] if len(index) == 1 else index}" if held.size > 1 else ""
    cause, semicolon, cure = message.partition("; ")
    raise error(f"{cause}{quoted and ', got '}{quoted}{place}{semicolon}{cure}.")
