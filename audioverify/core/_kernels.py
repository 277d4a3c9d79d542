"""Loops that numba compiles."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function at its first call, so that importing the library does not import numba."""

    @functools.cache
    def compiled() -> Any:
        import numba

        # Reordered sums let loops use vector instructions; infinities and NaN keep their meaning.
        result = numba.njit(function, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})
        with contextlib.suppress(RuntimeError):  # no folder is writable, so each process compiles anew
            result.enable_caching()
        return result

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        return compiled()(*args)

    return cast(Function, call)
