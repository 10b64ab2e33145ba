"""How this package compiles: `kernel` for entry points, `compiled` for what they call."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Fused multiply-add is the only liberty taken with IEEE arithmetic: kernels report failure as NaN.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile an entry point. It is cached on disk and releases the GIL."""
    return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))


def compiled(function: Function) -> Function:
    """Compile a function for kernels to call. Pass it floats, not ints, or it compiles twice."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


def reduction(function: Function) -> Function:
    """Like `compiled`, but sums may be reordered, so that their loops use vector instructions."""
    return cast(Function, numba.njit(**(_OPTIONS | {"fastmath": {"contract", "reassoc", "nsz"}}))(function))
