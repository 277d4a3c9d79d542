"""What the commands tell people, on standard error and by their exit status."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

lazy from tqdm import tqdm

lazy from ..core import Event, threads
lazy from ..detection import index_files

SUCCESS, BAD_RECORDINGS, USER_ERROR = 0, 1, 2


def say(message: str) -> None:
    """One line on standard error, clear of any progress bar."""
    tqdm.write("audioverify: " + " ".join(line.strip() for line in message.splitlines()), sys.stderr)


def say_error(error: Exception) -> None:
    if isinstance(error, OSError) and error.filename:
        say(f"error: {error.filename}: {error.strerror}.")
    else:
        say(f"error: {error}")


def say_unread(path: Path, error: Exception) -> None:
    say(f"error: {error}" if str(path) in str(error) else f"error: {path}: {error}")


class Indexing:
    """The events of each file that can be read, as it finishes. The others are reported."""

    def __init__(self, model: Any, files: Sequence[Path], options: Namespace) -> None:
        self._results = index_files(model, files, n_jobs=options.jobs, progress=not options.quiet)
        self.status = SUCCESS

    def __iter__(self) -> Iterator[tuple[Path, list[Event]]]:
        with threads(None):  # throughout, or else BLAS's threads wake and spin between files
            for path, events, error in self._results:
                if error is None:
                    yield path, events
                else:
                    say_unread(path, error)
                    self.status = BAD_RECORDINGS
