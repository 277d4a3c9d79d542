import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from threadpoolctl import threadpool_info

from audioverify.core import thread_map, threaded


def blas_threads():
    return [library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"]


def run(n_jobs, function, items):
    return threaded(lambda _: thread_map(function, items))(SimpleNamespace(n_jobs=n_jobs))


def test_work_is_shared_and_results_keep_their_order():
    both_here = threading.Barrier(2, timeout=20)
    assert run(2, lambda item: (both_here.wait(), item)[1], range(6)) == list(range(6))


def test_one_job_and_nested_calls_stay_on_their_thread():
    assert set(run(1, lambda _: threading.get_ident(), range(50))) == {threading.get_ident()}
    nested = run(2, lambda _: len(set(thread_map(lambda _: threading.get_ident(), range(50)))), range(4))
    assert nested == [1] * 4


def test_errors_reach_the_caller():
    with pytest.raises(ZeroDivisionError):
        run(2, lambda item: 1 / (item - 30), range(50))


def test_blas_is_serial_inside_and_as_it_was_after_calls_from_many_threads():
    before = blas_threads()
    assert min(run(2, lambda _: blas_threads(), [0])[0]) == 1
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: run(2, abs, range(20)), range(200)))
    assert blas_threads() == before
