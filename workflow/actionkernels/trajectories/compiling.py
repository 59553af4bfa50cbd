"""How the extractor's loops are compiled and cached."""

import hashlib
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import extending, njit
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

SIBLING_IMPORT = re.compile(rf"^from {re.escape(__name__.rpartition('.')[0])}\.(\w+) import", re.MULTILINE)


@cache
def source_digest(path: Path) -> str:
    """A digest of a module and of every sibling that it imports from, directly or not."""
    source = path.read_text(encoding="utf-8")
    siblings = [source_digest(path.with_name(f"{name}.py")) for name in SIBLING_IMPORT.findall(source)]
    return hashlib.sha256("".join([source, *siblings]).encode()).hexdigest()


class _KernelCache(FunctionCache):
    """Numba's cache, except that it notices changes in imported modules and loads without the compiler."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = source_digest(Path(str(sys.modules[function.__module__].__file__)))
        self._cache_file = IndexDataCacheFile(self._cache_path, self._impl.filename_base, stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first import all of its compiler and part of SciPy: half a second, on every start.
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def _compiler(**options: Any) -> Any:
    options.update(error_model="numpy", no_cfunc_wrapper=True)
    return njit(**options)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It is cached on disk and runs without the GIL."""
    compiled = _compiler(nogil=True)(function)
    compiled._cache = _KernelCache(function)
    return compiled


# Helpers can be called from compiled code only. They count no references, so they cannot allocate or return arrays.
helper = _compiler(no_cpython_wrapper=True, _nrt=False)
inline = _compiler(no_cpython_wrapper=True, _nrt=False, forceinline=True)

# An intrinsic emits LLVM code in place of a call. Its first parameter, the typing context, is not passed by callers.
intrinsic: Any = extending.intrinsic
