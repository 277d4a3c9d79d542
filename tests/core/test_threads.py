import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import joblib
import pytest
from threadpoolctl import threadpool_info

from audioverify.core import _threads, map_recordings, thread_map, threaded, threads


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


@pytest.mark.parametrize(("limit", "expected"), [("1", 1), ("3,1", 3), ("many", joblib.cpu_count())])
def test_the_environment_sets_the_limit_where_blas_cannot_be_asked(monkeypatch, limit, expected):
    monkeypatch.setattr(_threads.serial_blas, "_libraries", [])
    monkeypatch.setenv("OMP_NUM_THREADS", limit)
    with _threads.serial_blas as n_threads:
        assert n_threads == expected


def test_long_recordings_are_shared_among_threads_and_short_ones_are_not():
    both_here = threading.Barrier(2, timeout=20)
    with threads(2):
        assert sorted(map_recordings(lambda _: both_here.wait(), [range(5000)] * 2)) == [0, 1]
        idents = map_recordings(lambda _: time.sleep(0.001) or threading.get_ident(), [range(50)] * 20)
    assert set(idents) == {threading.get_ident()}
