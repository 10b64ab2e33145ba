"""Runs a kernel over broadcast arguments, in chunks and on every core.

Threads come from the standard library and live for one call, so calls are safe from other threads and after a
fork. Chunks depend on the input alone, so results do not depend on the number of threads.
"""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeAlias, TypeVar

import numba
import numpy as np

from exactbayes.errors import require
from exactbayes.numerics.arrays import Floats, Real, common_shape, flatten, shape_of

Kernel: TypeAlias = Callable[[Floats, Floats], None]
Result = TypeVar("Result")

_thread_limit: ContextVar[int] = ContextVar("thread_limit", default=numba.config.NUMBA_NUM_THREADS)


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Use at most `count` threads inside the block. The default is every core, or `NUMBA_NUM_THREADS`."""
    require(count >= 1, "threads needs count >= 1", count=count)
    token = _thread_limit.set(count)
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
    shape = common_shape(*map(shape_of, arguments))
    size = math.prod(shape)
    results = np.empty((outputs, *shape))
    flat_results = results.reshape(outputs, size)
    if size <= chunk:
        inputs = np.empty((len(arguments), *shape))
        for row, argument in enumerate(arguments):
            inputs[row] = argument
        kernel(inputs.reshape(len(arguments), size), flat_results)
        return results

    vectors = [flatten(argument, shape) if shape_of(argument) else argument for argument in arguments]

    def work(part: slice) -> None:
        pieces = (vector[part] if shape_of(vector) else vector for vector in vectors)
        flat_results[:, part] = evaluate(kernel, *pieces, outputs=outputs, chunk=chunk)

    map_chunks(work, size, chunk)
    return results
