"""How this package compiles: `kernel` for entry points, `compiled` for what they call."""

from typing import Any, cast

import numba
import numpy as np
from numba.core.registry import CPUDispatcher

from exactbayes.numerics.arrays import Function
from exactbayes.numerics.kernel_cache import cache_for

# Fused multiply-add is the only liberty taken with IEEE arithmetic: kernels report failure as NaN.
_ALWAYS = {"error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}
_ENTRY = {"nogil": True}
_HELPER = {"no_cpython_wrapper": True}
_BORROWING = {"_nrt": False}
_REORDERING = {"fastmath": {"contract", "reassoc", "nsz"}}

ZERO = cast(int, np.intp(0))
"""To start a counter that is passed to helpers. A literal 0 has a type of its own, and compiles them once more."""


class _Helper(CPUDispatcher):  # type: ignore[misc]
    """Called from Python it is interpreted, since a compiled wrapper would add a fifth to the compile time."""

    def __call__(self, *arguments: Any) -> Any:
        return self.py_func(*arguments)


def _compile(function: Function, options: dict[str, Any]) -> Function:
    dispatcher = numba.njit(**(_ALWAYS | options))(function)
    if not isinstance(dispatcher, CPUDispatcher):
        return function  # NUMBA_DISABLE_JIT is set.
    if _HELPER.keys() <= options.keys():
        dispatcher.__class__ = _Helper
    else:
        dispatcher._cache = cache_for(function)
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile an entry point. It is cached on disk and releases the GIL."""
    return _compile(function, _ENTRY)


def compiled(function: Function) -> Function:
    """Compile a function for kernels to call. Pass it floats, not ints, or it compiles twice."""
    return _compile(function, _HELPER)


def borrowing(function: Function) -> Function:
    """Like `compiled`, for a function that allocates nothing. It skips the atomic reference counts of its arrays.

    So if it returns an array, even inside a tuple, its caller must be `borrowing` or a `borrowing_kernel` too.
    """
    return _compile(function, _HELPER | _BORROWING)


def inlined(function: Function) -> Function:
    """A `borrowing` function on a hot path, where passing an array's seven words would cost more than the work."""
    return _compile(function, _HELPER | _BORROWING | {"forceinline": True})


def reduction(function: Function) -> Function:
    """Like `borrowing`, but sums may be reordered, so that their loops use vector instructions."""
    return _compile(function, _HELPER | _BORROWING | _REORDERING)


def borrowing_kernel(function: Function) -> Function:
    """An entry point that allocates nothing."""
    return _compile(function, _ENTRY | _BORROWING)


def reduction_kernel(function: Function) -> Function:
    """A `borrowing_kernel` whose sums may be reordered, like those of a `reduction`."""
    return _compile(function, _ENTRY | _BORROWING | _REORDERING)
