"""Opening a file with the reader that its content calls for."""

import io
import os

from soundfile import LibsndfileError

from ._chunks import find_data, read_at
from ._containers import open_container
from ._mpeg import SYNC, open_mpeg, skip_tags
from ._ogg import open_ogg
from ._sound_files import open_flac, open_sound_file, open_sphere, open_uncompressed
from ._source import Source

_CAUSES = {
    FileNotFoundError: "there is no such file. Check the name and the working folder.",
    PermissionError: "permission is denied.",
    IsADirectoryError: "it is a folder. Pass the files in it, or use load_folder.",
}


def open_file(path: str | os.PathLike[str]) -> Source:
    location = os.path.expanduser(path)  # noqa: PTH111, since a Path takes as long to make as a short file to read
    name = os.fsencode(location).decode(errors="backslashreplace")  # so that every message can be printed
    try:
        file = io.FileIO(location)
    except OSError as error:
        raise type(error)(f"Cannot read {name}: {_CAUSES.get(type(error), error.strerror)}") from None
    try:
        source = _open(file, name)
    except BaseException:
        file.close()
        raise
    source.resources.append(file)
    return source


def _open(file: io.FileIO, name: str) -> Source:
    if not file.seekable():
        raise ValueError(f"Cannot read {name}: it is a pipe. Save it to a file, or feed its samples to an EventStream.")
    if not (length := file.seek(0, 2)):
        raise ValueError(f"Cannot read {name}: the file is empty.")
    magic = read_at(file, 0, 4)
    try:
        if data := find_data(file, magic, length):
            return open_uncompressed(file, name, data)
        if magic == b"OggS":
            return open_ogg(file, name)
        if magic == b"NIST":
            return open_sphere(file, name)
        head = read_at(file, skip_tags(file, 0), 4)
        if head == b"fLaC":
            return open_flac(file, name, length)
        if SYNC.match(head) or (magic.startswith(b"ID3") and head not in (b"RIFF", b"FORM")):
            return open_mpeg(file, name)
        source = open_sound_file(file, name)
    except LibsndfileError:
        source = open_container(file, name)
    if source.container not in ("aac", "mp3"):
        return source
    with source:  # only FFmpeg's search has found the frames, behind damage or the end of a frame
        return open_mpeg(file, name)
