"""How this package compiles: `kernel` for entry points, `compiled` for what they call."""

from typing import cast

import numba

from exactbayes.numerics.arrays import Function

# Fused multiply-add is the only liberty taken with IEEE arithmetic: kernels report failure as NaN.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile an entry point. It is cached on disk and releases the GIL."""
    return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))


def compiled(function: Function) -> Function:
    """Compile a function for kernels to call. Pass it floats, not ints, or it compiles twice."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


def reduction(function: Function) -> Function:
    """Like `borrowing`, but sums may be reordered, so that their loops use vector instructions."""
    return cast(Function, numba.njit(_nrt=False, **(_OPTIONS | {"fastmath": {"contract", "reassoc", "nsz"}}))(function))


def borrowing(function: Function) -> Function:
    """Like `compiled`, for a function that allocates nothing. It skips the atomic reference counts of its arrays.

    So if it returns an array, even inside a tuple, its caller must be `borrowing` or a `borrowing_kernel` too.
    """
    return cast(Function, numba.njit(_nrt=False, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A `borrowing` function on a hot path, where passing an array's seven words would cost more than the work."""
    return cast(Function, numba.njit(_nrt=False, forceinline=True, **_OPTIONS)(function))


def borrowing_kernel(function: Function) -> Function:
    """An entry point that allocates nothing."""
    return cast(Function, numba.njit(cache=True, nogil=True, _nrt=False, **_OPTIONS)(function))


def reduction_kernel(function: Function) -> Function:
    """A `borrowing_kernel` whose sums may be reordered, like those of a `reduction`."""
    options = _OPTIONS | {"fastmath": {"contract", "reassoc", "nsz"}}
    return cast(Function, numba.njit(cache=True, nogil=True, _nrt=False, **options)(function))
