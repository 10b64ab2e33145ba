"""Numba's disk cache, made to notice a change in a kernel's callees, to load quickly and to announce a compile."""

import hashlib
import logging
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime import rtsys

_IMPORT = re.compile(rb"^from (exactbayes\.(?:numerics|special)[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def _fingerprint(module: str) -> bytes:
    """A hash of a module's source and of the numerical modules that it imports, whose code its kernels may hold."""
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    digest = hashlib.sha256(source)
    for parent, names in _IMPORT.findall(source):
        for name in (parent, *(parent + b"." + word for word in re.findall(rb"\w+", names))):
            if name.decode() in sys.modules and name.decode() != module:
                digest.update(_fingerprint(name.decode()))
    return digest.digest()


@cache
def _announce() -> None:
    # With logging unconfigured, this goes to stderr.
    logging.getLogger("exactbayes").warning("Compiling for this machine. Later runs of the same kind start at once.")


class _KernelCache(FunctionCache):  # type: ignore[misc]
    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        # Numba looks at the kernel's own file alone, so an upgrade could leave it calling last release's helpers.
        return *super()._index_key(signature, codegen), _fingerprint(self._py_func.__module__)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import everything that it can compile, which takes longer than the rest of a short run.
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            if (loaded := self._load_overload(signature, context)) is not None:
                return loaded
        _announce()
        context.refresh()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # A full disk costs the next run time, not this one its result.
            super().save_overload(signature, compiled)


def cache_for(function: Callable[..., Any]) -> Any:
    """Numba keeps it beside the source, or else in the user's cache folder. If neither is writable there is none."""
    try:
        return _KernelCache(function)
    except RuntimeError:
        return NullCache()
