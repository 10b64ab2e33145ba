"""Runs a kernel over broadcast arguments, in chunks and on every core.

Threads come from the standard library and live for one call, so calls are safe from other threads and after a
fork. Chunks depend on the input alone, so results do not depend on the number of threads.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any, TypeAlias, TypeVar

import numba
import numpy as np

from exactbayes.errors import require
from exactbayes.numerics.arrays import Floats, Real, as_number, common_shape

Kernel: TypeAlias = Callable[[Floats, Floats], None]
Result = TypeVar("Result")

_thread_limit: ContextVar[int] = ContextVar("thread_limit", default=numba.config.NUMBA_NUM_THREADS)

# glibc keeps freed memory up to twice the largest block that it has seen freed. This untouched one costs nothing, and
# saves each chunk from handing its arrays back to the system and faulting them in again: a third of its time.
np.empty(30 << 20, np.uint8)


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Use at most `count` threads inside the block. The default is every core, or `NUMBA_NUM_THREADS`."""
    require(1 <= as_number(count, "count") < np.inf, "threads needs count ≥ 1", count=count)
    token = _thread_limit.set(int(count))
    try:
        yield
    finally:
        _thread_limit.reset(token)


def map_chunks(work: Callable[[slice], Result], size: int, chunk: int) -> list[Result]:
    """`work` on consecutive slices of `range(size)`, in order."""
    parts = [slice(start, min(start + chunk, size)) for start in range(0, max(size, 1), chunk)]
    workers = min(_thread_limit.get(), len(parts))
    if workers == 1:
        return [work(part) for part in parts]
    pool = ThreadPoolExecutor(workers)
    try:
        # Each task inherits NumPy's error state, and a limit of one so that nested calls start no more threads.
        with threads(1):
            futures = [pool.submit(copy_context().run, work, part) for part in parts]
        return [future.result() for future in futures]
    finally:
        pool.shutdown(cancel_futures=True)


def evaluate(kernel: Kernel, *arguments: Real, outputs: int = 1, chunk: int = 8192) -> Floats:
    """Apply `kernel(inputs, results)` to broadcast `arguments`. The result has shape `(outputs, *broadcast shape)`.

    Both arrays that the kernel sees are contiguous, with a row for each argument or output and a column for each
    element. So every kernel has one signature, and a scalar is a batch of one. Lower `chunk` for a slow kernel.
    """
    shape = common_shape(*[argument.shape for argument in arguments if isinstance(argument, np.ndarray)])
    results = np.empty((outputs, *shape))
    if not shape:
        kernel(np.array(arguments, np.float64)[:, None], results[:, None])
        return results
    size = results.size // outputs
    if size <= chunk:
        inputs = np.empty((len(arguments), *shape))
        for row, argument in enumerate(arguments):
            inputs[row] = argument
        kernel(inputs.reshape(len(arguments), size), results.reshape(outputs, size))
        return results

    # Slices of the longest axis broadcast within each chunk, so no argument is ever expanded to full size.
    axis = int(np.argmax(shape)) - len(shape)
    is_sliced = [np.ndim(argument) >= -axis and argument.shape[axis] > 1 for argument in arguments]

    def work(part: slice) -> None:
        index: Any = (..., part, *[slice(None)] * (-axis - 1))
        pieces = (each[index] if sliced else each for each, sliced in zip(arguments, is_sliced, strict=True))
        results[index] = evaluate(kernel, *pieces, outputs=outputs, chunk=chunk)

    map_chunks(work, shape[axis], max(1, chunk * shape[axis] // size))
    return results
