"""How the package's loops are compiled and cached."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numba
from numba import extending
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

from actionkernels.imports import source_digest, with_imports


@cache
def _source_stamp(module: str) -> str:
    return source_digest(with_imports([module.partition(".")[2].replace(".", "/") + ".py"]))


class _Entries(IndexDataCacheFile):
    """One file an entry, named by what it holds.

    Numba numbers its files and writes their index first. Jobs that start together, on other CPUs or with other types,
    or one that is killed after an upgrade, can leave an entry that points at the wrong machine code.
    """

    def _name(self, key: Any) -> str:
        identity = hashlib.sha256(repr((numba.__version__, self._source_stamp, key)).encode()).hexdigest()[:16]
        return self._index_name.replace(".nbi", f".{identity}.nbc")

    def save(self, key: Any, data: Any) -> None:
        self._save_data(self._name(key), data)

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            return self._load_data(self._name(key))
        return None


class _Cache(FunctionCache):
    """Numba's cache, except that it notices changes in imported modules and loads without the compiler."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _Entries(self._cache_path, self._impl.filename_base, _source_stamp(function.__module__))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first import all of its compiler and part of SciPy: half a second, on every start.
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


_compiler: Any = partial(numba.njit, error_model="numpy", no_cfunc_wrapper=True)


def compiled(function: Callable[..., Any], fastmath: bool = False) -> Any:
    """Compile a function that Python calls. It is cached on disk and runs without the GIL."""
    dispatcher = _compiler(nogil=True, fastmath=fastmath)(function)
    with suppress(RuntimeError):  # no folder can be written, as in a container without a home
        dispatcher._cache = _Cache(function)
    return dispatcher


# For finite values only: sums may be reordered, so that they run on vectors.
vectorised = partial(compiled, fastmath=True)

# Helpers can be called from compiled code only. They count no references, so they cannot allocate or return arrays.
helper = _compiler(no_cpython_wrapper=True, _nrt=False)
inline = _compiler(no_cpython_wrapper=True, _nrt=False, forceinline=True)

# An intrinsic emits LLVM code in place of a call. Its first parameter, the typing context, is not passed by callers.
intrinsic: Any = extending.intrinsic
