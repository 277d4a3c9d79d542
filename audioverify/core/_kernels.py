"""Loops that numba compiles."""

import contextlib
import functools
import pickle
from collections.abc import Callable
from typing import Any, cast

lazy import numba


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function at its first call, so that importing the library does not import numba."""

    @functools.cache
    def compiled() -> Any:
        # Reordered sums let loops use vector instructions; infinities and NaN keep their meaning.
        result = numba.njit(function, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})
        # If no folder is writable, each process compiles anew. NUMBA_DISABLE_JIT leaves the plain function.
        with contextlib.suppress(RuntimeError, AttributeError):
            result.enable_caching()
        return result

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        try:
            return compiled()(*args)
        except EOFError, pickle.UnpicklingError:  # a crash or a full disk has left the cache half written
            compiled().recompile()  # which empties it
        except OSError:  # the function was compiled, but could not be saved
            pass
        return compiled()(*args)

    return cast(Function, call)
