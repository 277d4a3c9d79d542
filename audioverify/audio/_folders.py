"""Finding the recordings in a folder."""

import os
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from ._source import AudioWarning

AUDIO_SUFFIXES = frozenset(
    {
        *(".3g2", ".3ga", ".3gp", ".aac", ".ac3", ".adts", ".aif", ".aifc", ".aiff", ".amr", ".ape", ".asf", ".au"),
        *(".avi", ".awb", ".bwf", ".caf", ".dts", ".eac3", ".flac", ".flv", ".m2ts", ".m4a", ".m4b", ".m4v", ".mka"),
        *(".mkv", ".mov", ".mp2", ".mp3", ".mp4", ".mpc", ".mpeg", ".mpg", ".mts", ".nist", ".oga", ".ogg", ".ogv"),
        *(".opus", ".rf64", ".shn", ".snd", ".sph", ".spx", ".tak", ".ts", ".tta", ".voc", ".w64", ".wav", ".wave"),
        *(".weba", ".webm", ".wma", ".wmv", ".wv"),
    }
)
# Sound without a header or in a maker's own format, and copies that are unfinished or kept as a backup.
_UNUSABLE_SUFFIXES = {".dss", ".ds2", ".dvf", ".gsm", ".msv", ".pcm", ".raw", ".sud", ".vox", ".w4v", ".wac", ".zc"}
_COPY_SUFFIXES = {".bak", ".crdownload", ".orig", ".part", ".partial", ".tmp"}
_SIGNATURE = re.compile(
    rb"(?:RIF[FX]|RF64|BW64)....WAVE|riff\.\x91|FORM....AIF|caff\0|\.snd\0|NIST_1A|fLaC|OggS\0|wvpk|#!AMR|ID3[\2-\4]"
    rb"|\xff[\xe3\xf1\xf3\xf9\xfb]|\x1aE\xdf\xa3|....ftyp(?:M4A|mp4|iso|qt|3gp)",
    re.DOTALL,
)
_SYSTEM_FOLDERS = {"__MACOSX", "$RECYCLE.BIN", "System Volume Information", "@eaDir", "lost+found"}


def find_audio(folder: str | os.PathLike[str]) -> list[Path]:
    """The audio files at any depth below a folder, sorted, without hidden and system files.

    A file is audio if its suffix or its first bytes say so. A warning names the sound files that are left out.
    """
    found, unusable = [], []
    for path in _walk(Path(folder).expanduser(), visited=set()):
        suffix = path.suffix.lower()
        if suffix in AUDIO_SUFFIXES or path.is_dir():  # reading a locked folder will say why it cannot be done
            found.append(path)
        elif suffix in _UNUSABLE_SUFFIXES:
            unusable.append(path)
        elif _begins_like_audio(path):
            (unusable if suffix in _COPY_SUFFIXES else found).append(path)
    if unusable:
        names = ", ".join(map(str, unusable[:10])) + (f" and {len(unusable) - 10:,} more" if unusable[10:] else "")
        message = f"These sound files are left out: {names}. To use one, save it as WAV or FLAC."
        warnings.warn(message, AudioWarning, stacklevel=2)
    return found


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    """The files below a folder, and the folders that cannot be entered."""
    visited.add(folder.resolve())  # links may lead to a folder twice, or round in circles
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
            continue
        if not entry.is_dir() or not os.access(entry, os.R_OK | os.X_OK):
            yield entry
        elif entry.resolve() not in visited and not folder.resolve().is_relative_to(entry.resolve()):
            yield from _walk(entry, visited)


def _begins_like_audio(path: Path) -> bool:
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb", buffering=0) as file:
        return bool(_SIGNATURE.match(file.read(16)))
