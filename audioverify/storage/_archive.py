"""Reading the zip archive of a model file, within limits on what it may unpack to and build."""

import json
from collections.abc import Callable
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from ._plain import UnfitError

MAX_UNPACKED_BYTES = 256_000_000
MAX_VALUES = 2_000_000  # outside arrays; a forest of 1,000 trees has about a tenth of this
VALUES_PER_OBJECT = 20  # an estimator takes as much memory as this many values, however few of them the file gives


class Archive:
    """The members of a model file. Each read counts against the limits, so a member that is used twice counts twice."""

    def __init__(self, members: ZipFile) -> None:
        self._members, self._n_bytes, self._n_values = members, 0, 0
        _check_size(sum(member.file_size for member in members.infolist()))

    def __contains__(self, name: str) -> bool:
        return name in self._members.namelist()

    def read(self, name: str) -> bytes:
        member = self._members.getinfo(name)
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # zipfile puts no bound on the other methods
            raise ValueError(f"{name} has an unknown compression")
        self._n_bytes += member.file_size
        _check_size(self._n_bytes)
        with self._members.open(member) as file:
            return file.read(member.file_size)

    def read_json(self, name: str, object_hook: Callable[[dict[str, Any]], Any] | None = None) -> Any:
        text = self.read(name)
        self.count_values(sum(map(text.count, (b",", b"[", b"{"))))  # an upper bound, known before any is built
        return json.loads(text, object_hook=object_hook)

    def count_values(self, count: int) -> None:
        self._n_values += count
        if self._n_values > MAX_VALUES:
            raise UnfitError(f"it holds more than the limit of {MAX_VALUES:,} values outside arrays.")


def _check_size(n_bytes: int) -> None:
    if n_bytes > MAX_UNPACKED_BYTES:
        raise UnfitError(f"it unpacks to {n_bytes / 1e6:,.0f} MB, and the limit is {MAX_UNPACKED_BYTES / 1e6:,.0f} MB.")
