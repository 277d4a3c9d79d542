"""Threads that share the cores with BLAS and joblib, and do not fight them."""

from __future__ import annotations

import functools
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar, cast

import numpy as np
from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController

from ._checks import check_number

Item = TypeVar("Item")
Result = TypeVar("Result")
Method = TypeVar("Method", bound=Callable[..., Any])

_FEW = 6
_QUICK = 3e-4  # seconds; on less work, threads spend longer passing the interpreter lock than they save

_allowed: ContextVar[int | None] = ContextVar("allowed threads", default=None)


class _SerialBlas:
    """Holds BLAS at one thread: our blocks are too small for it to split well.

    The limit is the whole process's, so the first thread to enter sets it, and that thread lifts it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._owner: int | None = None
        self._depth = 0
        self._limit = ExitStack()

    @functools.cached_property
    def _controller(self) -> ThreadpoolController:
        np.empty(30_000_000, np.uint8)  # once it has freed this, glibc reuses memory for blocks, and faults in no pages
        return ThreadpoolController().select(user_api="blas")

    @property
    def is_held(self) -> bool:
        return self._owner is not None

    def __enter__(self) -> int:
        """The threads that BLAS was allowed, which joblib lowers in its workers."""
        with self._lock:
            if self._owner is None:
                counts = [library.num_threads for library in self._controller.lib_controllers]
                self._n_threads = min(counts) if counts else effective_n_jobs(-1)
                self._limit.enter_context(self._controller.limit(limits=1))
                self._owner = threading.get_ident()
            self._depth += self._owner == threading.get_ident()
            return self._n_threads

    def __exit__(self, *_: object) -> None:
        if self._owner == threading.get_ident():
            with self._lock:
                self._depth -= 1
                if not self._depth:
                    self._owner = None
                    self._limit.close()


serial_blas = _SerialBlas()


def thread_map(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """``map`` on the allowed threads. A call from inside another stays on its own thread."""
    if _allowed.get() == 0 or (len(items) == 1 and serial_blas.is_held):
        return [function(item) for item in items]
    with serial_blas as default:
        n_threads = min(_allowed.get() or default, len(items))
        if n_threads <= 1:
            return [function(item) for item in items]
        results: list[Any] = [None] * len(items)
        waiting = iter(range(len(items)))

        def work() -> None:
            _allowed.set(0)
            try:
                for index in waiting:
                    results[index] = function(items[index])
            finally:
                list(waiting)  # after an error or an interrupt, the other threads find nothing left

        with ThreadPoolExecutor(n_threads - 1) as pool:
            others = [pool.submit(copy_context().run, work) for _ in range(n_threads - 1)]
            copy_context().run(work)
            for other in others:
                other.result()
        return results


def map_recordings(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """``thread_map``, but many items stay on one thread for as long as they prove too quick to share."""
    results: list[Result] = []
    n_slow = 0
    while len(items) - len(results) > _FEW and n_slow < _FEW // 2:
        start = time.perf_counter()
        results.append(function(items[len(results)]))
        n_slow = n_slow + 1 if time.perf_counter() - start > _QUICK else 0
    return results + thread_map(function, items[len(results) :])


@contextmanager
def threads(n_jobs: int | None) -> Iterator[None]:
    """Allow at most so many threads within. None leaves it to the caller, and in the end to what BLAS may use."""
    allowed = _allowed.get()
    if n_jobs is not None and allowed != 0:
        check_number(n_jobs, "n_jobs", whole=True)
        asked = n_jobs if n_jobs > 0 else effective_n_jobs(n_jobs)
        allowed = min(asked, allowed or asked)
    token = _allowed.set(allowed)
    try:
        with serial_blas:
            yield
    finally:
        _allowed.reset(token)


def threaded(method: Method) -> Method:
    """Run an estimator's method on the threads that its ``n_jobs`` allows."""

    @functools.wraps(method)
    def wrapper(self: Any, *args: Any, **kwargs: Any) -> Any:
        with threads(self.n_jobs):
            return method(self, *args, **kwargs)

    return cast(Method, wrapper)


def spans(start: int, stop: int, size: int) -> list[slice]:
    """Slices of at most ``size`` that cover a range."""
    return [slice(first, min(first + size, stop)) for first in range(start, stop, size)]
