"""Threads that share the cores with BLAS and joblib, and do not fight them."""

import functools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any, cast

from joblib import cpu_count, effective_n_jobs
from threadpoolctl import ThreadpoolController

from ._checks import check_number

_FEW_FRAMES = 400  # on shorter recordings, threads spend longer passing the interpreter lock than they save

_allowed: ContextVar[int | None] = ContextVar("allowed threads", default=None)  # 0 on a thread that shares work


class _SerialBlas:
    """Holds BLAS at one thread: our blocks are too small for it to split well.

    The limit is the whole process's, so the first thread to enter sets it, and that thread lifts it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._owner: int | None = None
        self._depth = 0
        self._counts: list[int] = []

    @functools.cached_property
    def _libraries(self) -> list[Any]:
        return ThreadpoolController().select(user_api="blas").lib_controllers

    @property
    def is_held(self) -> bool:
        return self._owner is not None

    def __enter__(self) -> int:
        """The threads that BLAS was allowed, which joblib lowers in its workers."""
        with self._lock:
            if self._owner is None:
                self._owner = threading.get_ident()
                self._counts = [library.get_num_threads() or 1 for library in self._libraries]
                self._set([1] * len(self._counts))
            self._depth += self._owner == threading.get_ident()
            return min(self._counts) if self._counts else _threads_in_environment()

    def __exit__(self, *_: object) -> None:
        if self._owner == threading.get_ident():
            with self._lock:
                self._depth -= 1
                if not self._depth:
                    self._owner = None
                    self._set(self._counts)

    def _set(self, counts: list[int]) -> None:
        for library, count, usual in zip(self._libraries, counts, self._counts, strict=True):
            if usual > 1:
                library.set_num_threads(count)

    @staticmethod
    @contextmanager
    def left_to_caller() -> Iterator[None]:
        """Work on this thread alone and leave BLAS as it is, for a task whose caller decides when the limit holds."""
        token = _allowed.set(0)
        try:
            yield
        finally:
            _allowed.reset(token)


serial_blas = _SerialBlas()


def _threads_in_environment() -> int:
    """The limit that a BLAS which cannot be asked, such as Apple's, would have taken; else the number of cores."""
    limits = (os.environ.get(name, "").split(",")[0].strip() for name in ("OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"))
    return min((int(limit) for limit in limits if limit.isdecimal() and int(limit)), default=_count_cores())


@functools.cache
def _count_cores() -> int:
    return cpu_count()


def thread_map[Item, Result](function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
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


def map_recordings[Item, Result](
    function: Callable[[Item], Result],
    items: Sequence[Item],
    is_long: Callable[[Any], bool] = lambda frames: len(frames) >= _FEW_FRAMES,
) -> list[Result]:
    """``thread_map``, unless a few recordings from all over the list are all too short to gain by it."""
    if len(items) > 1 and any(map(is_long, items[:: len(items) // 8 + 1])):
        return thread_map(function, items)
    return [function(item) for item in items]


@contextmanager
def threads(n_jobs: int | None) -> Iterator[None]:
    """Allow at most so many threads within. None leaves it to the caller, and in the end to what BLAS may use."""
    allowed = _allowed.get()
    if allowed == 0:
        yield
        return
    if n_jobs is not None:
        check_number(n_jobs, "n_jobs", whole=True)
        asked = n_jobs if n_jobs > 0 else effective_n_jobs(n_jobs)
        allowed = min(asked, allowed or asked)
    token = _allowed.set(allowed)
    try:
        with serial_blas:
            yield
    finally:
        _allowed.reset(token)


def threaded[Method: Callable[..., Any]](method: Method) -> Method:
    """Run an estimator's method on the threads that its ``n_jobs`` allows."""

    @functools.wraps(method)
    def wrapper(self: Any, *args: Any, **kwargs: Any) -> Any:
        with threads(self.n_jobs):
            return method(self, *args, **kwargs)

    return cast(Method, wrapper)


def spans(start: int, stop: int, size: int) -> list[slice]:
    """Slices of at most ``size`` that cover a range."""
    return [slice(first, min(first + size, stop)) for first in range(start, stop, size)]
