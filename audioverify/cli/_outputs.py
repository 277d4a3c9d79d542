"""Where results go, and what they must not replace."""

import functools
import io
import os
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from ..audio import AUDIO_SUFFIXES
from ..features import setting_of
from ..files import EventWriter, format_of
from ._arguments import SUFFIXES


def check_replaceable(outputs: Iterable[Path], inputs: Iterable[Path], overwrite: bool) -> None:
    """Refuse, before any work is done, to replace a file unasked, or an input or a recording at all."""
    protected = {_identity(path) for path in inputs if path.is_file()}
    for path in outputs:
        if path.is_dir():
            raise ValueError(f"Cannot write {path}: it is a folder.")
        if not path.is_file():
            continue
        if _identity(path) in protected or path.suffix.lower() in AUDIO_SUFFIXES:
            raise ValueError(f"{path} is an input or a recording, and is never replaced. Choose another output.")
        if not overwrite:
            raise ValueError(f"{path} exists. Choose another output, or replace it with --overwrite.")


def check_output(path: Path, inputs: Iterable[Path], overwrite: bool) -> None:
    """Check the one file that a command is to write."""
    check_replaceable([path], inputs, overwrite)
    if not path.parent.is_dir():
        raise ValueError(f"Cannot write {path}: there is no folder {path.parent}.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise ValueError(f"Cannot write {path}: permission is denied.")


def check_format(format: str, options: Namespace) -> None:
    """Let the writer refuse what the format cannot hold, before any work is done."""
    EventWriter(io.StringIO(), format=format, date_time=options.date_time)


def output_paths(files: Sequence[Path], inputs: Sequence[Path], folder: Path, format: str) -> dict[Path, Path]:
    """A file in ``folder`` for each recording, in the subfolders that tell the recordings apart."""
    root = os.path.commonpath([_absolute(path if path.is_dir() else path.parent) for path in inputs])
    places = {file: folder / _absolute(file).relative_to(root) for file in files}
    stems = Counter(_folded(place.with_suffix("")) for place in places.values())
    names = {_folded(place) for place in places.values()}

    def output(place: Path) -> Path:
        stem = place.with_suffix("")
        is_taken = stems[_folded(stem)] > 1 or _folded(stem) in names
        return Path(f"{place if is_taken else stem}{SUFFIXES[format]}")

    return {file: output(place) for file, place in places.items()}


class Table(ExitStack):
    """The one table of a run. Its file is opened at the first result, so a run without any replaces nothing."""

    def __init__(self, options: Namespace, files: Sequence[Path], model: Any) -> None:
        super().__init__()
        self._path = options.output
        if self._path:
            check_output(self._path, [options.model, *files], options.overwrite)
        self._format = options.format or (format_of(self._path) if self._path else "csv")
        check_format(self._format, options)
        self._by_recording = bool(files) and self._format not in ("audacity", "raven")
        self._options = {
            "bands": bool(setting_of(model, "bands_")),
            "date_time": options.date_time,
            "sample_rate": options.rate,
        }
        if len(files) > 1 and not self._by_recording:
            raise ValueError(f"The {self._format} format holds one recording. For {len(files)}, use --output-dir.")

    @functools.cached_property
    def writer(self) -> EventWriter:
        stream: Any = StandardOutput()
        if self._path:  # not by way of a draft, since an interrupted run must keep its rows
            stream = _WholeRows(self.enter_context(self._path.open("wb", buffering=0)))
        return EventWriter(stream, format=self._format, by_recording=self._by_recording, **self._options)


class _WholeRows(io.TextIOBase):
    """A file that takes each text whole or not at all, so that a full disk leaves no half row."""

    def __init__(self, file: io.FileIO) -> None:
        self._file, self._size = file, 0

    def write(self, text: str) -> int:
        rest = data = text.encode(errors="backslashreplace")
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            with suppress(OSError):  # a pipe or a device cannot be cut
                self._file.truncate(self._size)
            raise OSError(error.errno, error.strerror, self._file.name) from None
        self._size += len(data)
        return len(text)


class StandardOutput(io.TextIOBase):
    """Standard output, flushed at each text, whose errors name it."""

    def write(self, text: str) -> int:
        try:
            print(text, end="", flush=True)
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or else the exit would flush it again
            raise OSError(error.errno, error.strerror, "standard output") from None
        return len(text)


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))  # links stay, so that a file stays below the folder it was found in


def _folded(path: Path) -> str:
    return str(path).casefold()  # many file systems ignore letter case
