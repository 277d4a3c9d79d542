import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
import soundfile
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from threadpoolctl import threadpool_info, threadpool_limits

import audioverify as av
from audioverify import AudioWarning, index_files
from audioverify.core import thread_map
from audioverify.detection import _archive

CLIPS = av.datasets.make_clips(["alarm"], n_clips=4)


@pytest.fixture(scope="module")
def model():
    return av.presets.two_class_verifier().fit(*CLIPS)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    (folder / "deep").mkdir()
    paths = [folder / name for name in ("a.wav", "b.flac", "deep/c.wav")]
    for seed, path in enumerate(paths):
        soundfile.write(path, *av.datasets.make_soundscape(["alarm"], n_events=2, random_state=seed)[0])
    (folder / "notes.txt").write_text("No audio.")
    return paths


@pytest.fixture
def cut(files, tmp_path):
    (tmp_path / "cut.wav").write_bytes(files[0].read_bytes()[:100_000])
    return tmp_path / "cut.wav"


@pytest.fixture(scope="module")
def cluster():
    from dask.distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster, Client(cluster) as client:
        yield client


def index(model, paths, **options):
    return {result.path: result for result in index_files(model, paths, progress=False, **options)}


@pytest.mark.parametrize("n_jobs", [None, 1, 2, -1])
def test_a_folder_gives_the_events_of_predict(model, files, n_jobs):
    expected = {path: (path, events, None) for path, events in zip(files, model.predict(files), strict=True)}
    assert all(events for _, events, _ in expected.values())
    assert index(model, files[0].parent, n_jobs=n_jobs) == expected


def test_each_file_comes_once(model, files):
    paths = iter([str(files[2]), files[0].parent, files[2].parent / "../a.wav"])
    assert sorted(result.path for result in index_files(model, paths, progress=False)) == files
    assert list(index(model, str(files[1]))) == [files[1]]
    assert index(model, []) == {}


def test_bad_files_are_reported_and_the_rest_go_on(model, files, tmp_path):
    (tmp_path / "text.wav").write_text("No audio.")
    soundfile.write(tmp_path / "nan.wav", np.full(16_000, np.nan), 16_000, "FLOAT")
    results = index(model, [tmp_path / "lost.wav", tmp_path, *files])
    assert [results.pop(path).error for path in files] == [None] * 3
    assert {path.name: type(result.error) for path, result in results.items()} == {
        "lost.wav": FileNotFoundError,
        "nan.wav": ValueError,
        "text.wav": ValueError,
    }
    assert all(path.name in str(error) and not events for path, events, error in results.values())


def test_warnings_reach_the_caller(model, files, cut, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.warns(AudioWarning) as caught:
        assert index(model, [cut, files[0], tmp_path / "empty"])[cut].error is None
    assert [str(warning.message).split()[0] for warning in caught] == [str(tmp_path / "empty"), str(cut)]


def test_a_wrong_call_fails_at_once(model, files):
    with pytest.raises(NotFittedError):
        index_files(av.presets.two_class_verifier(), files)
    with pytest.raises(ValueError, match="a step that gives events"):
        index_files(model[:2], files)
    with pytest.raises(ValueError, match=r"paths\[0\] must be a path"):
        index_files(model, CLIPS[0])
    with pytest.raises(ValueError, match="n_jobs"):
        index_files(model, files, n_jobs=1.5)


def test_per_site(files):
    model = av.PerSite(av.presets.two_class_verifier(), site_of=lambda recording: None).fit(*CLIPS)
    assert index(model, files)[files[1]].events == model.predict(files)[1]


def test_results_come_as_they_finish_and_a_file_keeps_to_its_thread(model, files, monkeypatch):
    first_is_out, threads = threading.Event(), []

    def detect(model, path):
        threads.append(set(thread_map(lambda _: threading.Event().wait(0.01) or threading.get_ident(), range(4))))
        assert path != files[0] or first_is_out.wait(10)
        return []

    monkeypatch.setattr(_archive, "detect", detect)
    results = index_files(model, files[:2], n_jobs=2, progress=False)
    assert next(results) == (files[1], [], None)
    first_is_out.set()
    assert list(results) == [(files[0], [], None)]
    assert list(map(len, threads)) == [1, 1]


def blas_threads(*_):
    return [library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"]


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_blas_is_serial_while_the_caller_waits_and_only_then(model, files, monkeypatch, n_jobs):
    may_finish = threading.Event()

    def detect(model, path):
        assert path == files[0] or may_finish.wait(10)
        return [av.Event(0.0, 1.0, count) for count in blas_threads()]

    monkeypatch.setattr(_archive, "detect", detect)
    with threadpool_limits(2):
        results = index_files(model, files, n_jobs=n_jobs, progress=False)
        assert {event.label for event in next(results).events} == {1}
        assert set(blas_threads()) == {2}
        may_finish.set()
        with ThreadPoolExecutor(1) as other_thread:
            assert len(other_thread.submit(list, results).result()) == 2
        assert set(blas_threads()) == {2}


def test_the_multiprocessing_back_end(model, files, cut):
    with joblib.parallel_config(backend="multiprocessing"), pytest.warns(AudioWarning, match="ends early"):
        results = index(model, [*files, cut], n_jobs=2)
    assert [results[path].events for path in files] == list(model.predict(files))


@pytest.mark.parametrize("is_terminal", [True, False])
@pytest.mark.parametrize("progress", [True, False])
def test_the_progress_bar_stays_out_of_logs(model, files, capsys, monkeypatch, is_terminal, progress):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    list(index_files(model, files, progress=progress))
    out, err = capsys.readouterr()
    assert not out
    assert "3/3" in err if is_terminal and progress else not err


def test_memory_does_not_grow_with_length(model, tmp_path):
    def peak(minutes):
        soundfile.write(tmp_path / "long.wav", np.tile(av.datasets.make_background(6)[0], 10 * minutes), 16_000)
        tracemalloc.start()
        try:
            assert index(model, tmp_path, n_jobs=1)[tmp_path / "long.wav"].error is None
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(7) * 1.1 > peak(21)


def test_indexing_on_a_dask_cluster(model, files, cut, tmp_path, cluster):
    from dask.distributed import get_task_stream

    for _ in range(2):  # a worker must not tire of a warning
        with (
            joblib.parallel_config(backend="dask"),
            get_task_stream() as tasks,
            pytest.warns(AudioWarning, match=r"cut\.wav ends early"),
        ):
            results = index(model, [*files, cut, tmp_path / "lost.wav"])
        assert len(tasks.data) >= 5
        for path, expected in zip(files, model.predict(files), strict=True):
            assert results[path].events == [(*event[:3], pytest.approx(event.score, rel=1e-4)) for event in expected]
        assert isinstance(results[tmp_path / "lost.wav"].error, FileNotFoundError)


def test_grid_search_on_a_dask_cluster(cluster):
    from dask.distributed import get_task_stream

    def search(n_jobs):
        grid = {"hangoversmoother__min_duration": [0, 60]}
        pipe = av.presets.two_class_verifier()
        return GridSearchCV(pipe, grid, scoring=av.event_f_scorer, cv=StratifiedKFold(2), n_jobs=n_jobs).fit(*CLIPS)

    with joblib.parallel_config(backend="dask"), get_task_stream() as tasks:
        scores = search(-1).cv_results_["mean_test_score"]
    assert tasks.data
    assert scores[0] > scores[1]
    np.testing.assert_array_equal(scores, search(1).cv_results_["mean_test_score"])


def test_overlapping_events_come_in_order_of_onset(monkeypatch):
    long, brief = av.Event(1.0, 60.0, "siren"), av.Event(2.0, 3.0, "dog")
    monkeypatch.setattr("audioverify.detection._archive.detect", lambda model, path: iter([brief, long]))
    model = av.presets.two_class_verifier().fit(*av.datasets.make_clips(["alarm"], n_clips=3))
    assert next(av.index_files(model, ["night.wav"])).events == [long, brief]
