"""What each file in ``--output-dir`` was made from, so that ``--resume`` can tell which are out of date."""

import contextlib
import hashlib
import json
from argparse import Namespace
from pathlib import Path

from ._messages import say

_NAME = ".audioverify-journal"


class Journal:
    """A hidden file with a line for each result: its name, its digest, and a digest of all that it depends on."""

    def __init__(self, options: Namespace, outputs: dict[Path, Path]) -> None:
        self._options, self._outputs, self._path = options, outputs, options.output_dir / _NAME
        settings = _digest(options.model), sorted(dict(options.event_cost or ()).items()), options.date_time
        # Taken before the search, so that a recording which grows meanwhile is out of date at once.
        self._sources = {
            file: hashlib.sha256(ascii((settings, file.name, _state(file))).encode()).hexdigest() for file in outputs
        }

    def left_to_do(self) -> dict[Path, Path]:
        """The recordings whose results are missing or out of date. What a person may have edited is not replaced."""
        entries, left, n_trusted = self._entries(), {}, 0
        for file, output in self._outputs.items():
            content, source = entries.get(self._name(output), (None, None))
            if output.is_file():
                if source == self._sources[file]:
                    continue
                if source is None and not self._options.overwrite and self._is_newer(output, file):
                    n_trusted += 1
                    continue
                if content != _digest(output) and not self._options.overwrite:
                    raise ValueError(
                        f"{output} is out of date, but is not as this command wrote it, and may hold your corrections. "
                        "Move it away, or add --overwrite."
                    )
            left[file] = output
        if n_trusted:
            say(f"warning: {n_trusted} results of unknown origin are kept. To do them again, add --overwrite.")
        return left

    def note(self, file: Path) -> None:
        """Record that the result of a recording has just been written."""
        output = self._outputs[file]
        try:
            with self._path.open("a") as journal:  # the line end comes first, in case the last line was cut short
                journal.write("\n" + json.dumps([self._name(output), _digest(output), self._sources[file]]))
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from None

    def _entries(self) -> dict[str, tuple[str, str]]:
        entries = {}
        for line in self._path.read_bytes().splitlines() if self._path.is_file() else ():
            with contextlib.suppress(TypeError, ValueError):
                name, content, source = json.loads(line)
                entries[name] = content, source
        return entries

    def _name(self, output: Path) -> str:
        return output.relative_to(self._options.output_dir).as_posix()

    def _is_newer(self, output: Path, file: Path) -> bool:
        return _state(output)[0] >= max(_state(file)[0], _state(self._options.model)[0])


def _state(file: Path) -> tuple[int, int]:
    """The time of the last change, and the size."""
    try:
        status = file.expanduser().stat()
    except OSError:  # the search will report it
        return 0, 0
    return status.st_mtime_ns, status.st_size


def _digest(file: Path) -> str:
    with file.expanduser().open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
