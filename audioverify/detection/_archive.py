"""Events from many files at once."""

import functools
import os
import platform
import warnings
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend

from ..audio import AudioWarning, find_audio, is_path
from ..core import Event, check_number, serial_blas, spans, threads
from ..decoding import onset_order
from ..features import setting_of
from ._chains import detect, event_steps
from ._progress import progress_bar

Paths = str | os.PathLike | Iterable[str | os.PathLike]

_FILES_PER_ROUND = 16  # for each process

_held_warnings: ContextVar[list[Warning] | None] = ContextVar("held warnings", default=None)


class IndexedFile(NamedTuple):
    """What :func:`index_files` found in one file.

    Examples
    --------
    >>> path, events, error = IndexedFile(Path("night.wav"), [Event(3.2, 4.0, "glass")])
    >>> len(events), error
    (1, None)
    """

    path: Path
    """The file."""
    events: list[Event]
    """Its events in order of onset; none if there is an error."""
    error: Exception | None = None
    """Why the file could not be indexed."""


def index_files(model: Any, paths: Paths, *, n_jobs: int | None = -1, progress: bool = True) -> Iterator[IndexedFile]:
    """Find the events of many files in parallel, in memory that does not grow with their length.

    Parameters
    ----------
    model : estimator
        A fitted model that predicts events.
    paths : path or list of paths
        Files, and folders to search for audio at any depth.
    n_jobs : int, default=-1
        Files to work on at once; by default one per core. They run on threads, unless ``joblib.parallel_config``
        names another backend, such as "dask".
    progress : bool, default=True
        Whether to show a bar on standard error, if that is a terminal or a notebook.

    Returns
    -------
    iterator of IndexedFile
        ``(path, events, error)`` for each file as it finishes. A bad file has an ``error``, and the rest go on.

    Examples
    --------
    >>> from audioverify import datasets, presets
    >>> model = presets.two_class_verifier().fit(*datasets.make_clips(["alarm"], n_clips=3))
    >>> for path, events, error in index_files(model, ["lost.wav"], progress=False):
    ...     print(error or events)
    Cannot read lost.wav: there is no such file. Check the name and the working folder.
    """
    check_number(n_jobs, "n_jobs", whole=True, optional=True)
    event_steps(setting_of(model, "global_estimator_") or model)  # a wrong model is not the fault of each file
    files = list_files(paths)
    model = getattr(model, "pipeline_", model)  # so that no training audio is sent to other processes
    indexer = _Indexer(model, n_jobs, len(files) == 1, _this_process())
    tasks = [delayed(indexer.index)(file) for file in files]
    if getattr(get_active_backend(prefer="threads")[0], "supports_return_generator", False):
        parallel = Parallel(n_jobs, prefer="threads", return_as="generator_unordered", batch_size=1)
        return _report(parallel, [tasks], progress)
    size = _FILES_PER_ROUND * effective_n_jobs(n_jobs)  # the multiprocessing back end only gives whole lists
    return _report(Parallel(n_jobs), [tasks[span] for span in spans(0, len(tasks), size)], progress)


def list_files(paths: Paths) -> list[Path]:
    """The files that are named and the audio in the folders that are named, each once."""
    files: dict[str, Path] = {}
    for index, item in enumerate(paths if isinstance(paths, Iterable) and not is_path(paths) else [paths]):
        if not isinstance(item, (str, os.PathLike)):
            raise ValueError(f"paths[{index}] must be a path, got {type(item).__name__}. For samples, use predict.")
        path = Path(item).expanduser()
        found = find_audio(path) if path.is_dir() else [path]
        if not found:
            warnings.warn(f"{path} holds no audio files.", AudioWarning, stacklevel=3)
        for file in found:
            files.setdefault(os.path.realpath(file), file)
    return list(files.values())


@dataclass(frozen=True)
class _Indexer:
    model: Any
    n_jobs: int | None
    is_alone: bool  # threads within a file would only fight with those that work on other files
    caller: tuple[str, int]

    def index(self, path: Path) -> tuple[IndexedFile, list[Warning]]:
        """The result, and the warnings that the caller would not see because they arose in another process."""
        is_remote = _this_process() != self.caller
        if is_remote:
            _divert_warnings()
        limit = threads(self.n_jobs) if self.is_alone else threads(1) if is_remote else serial_blas.left_to_caller()
        held: list[Warning] = []
        token = _held_warnings.set(held)
        try:
            with limit:
                return IndexedFile(path, sorted(detect(self.model, path), key=onset_order)), held
        except Exception as error:
            return IndexedFile(path, [], error.with_traceback(None)), held  # a traceback keeps blocks of audio alive
        finally:
            _held_warnings.reset(token)


def _report(parallel: Parallel, rounds: list[list[Any]], progress: bool) -> Iterator[IndexedFile]:
    results = chain.from_iterable(map(parallel, rounds))
    with progress_bar(progress, total=sum(map(len, rounds)), unit="file") as bar:
        while True:
            with serial_blas:  # only while waiting, so that the caller's own work has all of BLAS's threads
                result, held = next(results, (None, []))
            if result is None:
                return
            for warning in held:
                warnings.warn(warning, stacklevel=2)
            bar.update()
            yield result


def _this_process() -> tuple[str, int]:
    return platform.node(), os.getpid()


@functools.cache
def _divert_warnings() -> None:
    """Make a worker hold the warnings that arise in indexing. ``catch_warnings`` would mix up its threads."""
    show = warnings.showwarning

    def hold_or_show(message: Any, *args: Any, **kwargs: Any) -> None:
        held = _held_warnings.get()
        if held is None:
            show(message, *args, **kwargs)
        else:
            held.append(message)

    warnings.showwarning = hold_or_show
    warnings.simplefilter("always", AudioWarning)
