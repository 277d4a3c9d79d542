"""Model files: a zip archive of plain data, with a note of its format.

What a model keeps of the user's audio goes into a private file beside it. That is a zip archive with a member for each
detector, which is itself laid out like a model file, and is named by the hash that the model file has in its place.
"""

import hashlib
import io
import json
import os
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from .. import __version__
from ..files import atomic_write
from . import _encoding, _format1, _format2
from ._archive import Archive
from ._packing import pack, unpack
from ._plain import UnfitError

FORMAT_VERSION = 3
PRIVATE_SUFFIX = ".private-audio"

_NOTE = "audioverify.json"  # beside the data, so that it can be read whatever a later format does to the rest


def save_model(model: Any, path: str | os.PathLike) -> None:
    """Save a model for :func:`load_model`. The file is replaced whole or not at all.

    What an :class:`EventDetector` needs for a further round goes into a second file, whose name is that of the first
    with ``.private-audio`` added. Keep that one private: the training audio can be roughly rebuilt from it.

    Parameters
    ----------
    model : estimator
        Made of the estimators, scorers and splitters of audioverify and scikit-learn. Of a :class:`PerSite`, all is
        saved but the function ``site_of``, which :func:`load_model` asks for.
    path : path

    Raises
    ------
    ValueError
        With the part and the cause, for a model that could not be loaded again, such as one with code of your own.

    Examples
    --------
    >>> import tempfile
    >>> from audioverify import datasets, presets
    >>> model = presets.two_class_verifier().fit(*datasets.make_clips(["alarm"], n_clips=3))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(model, f"{folder}/alarm.model")
    """
    if not hasattr(model, "get_params"):
        raise ValueError(f"model must be an estimator, got {type(model).__name__}. The order is (model, path).")
    private: dict[str, bytes] = {}

    def set_aside(value: Any) -> str:
        member = _written(pack(value, set_aside), ZIP_STORED)
        _read(io.BytesIO(member), None, private.get)
        private[name := hashlib.sha256(member).hexdigest()] = member
        return name

    try:
        content = _written(pack(model, set_aside), ZIP_DEFLATED)
        _read(io.BytesIO(content), str, lambda _: None)  # a failure is better now than when the model is gone
    except RecursionError:
        raise ValueError(f"Cannot save {path}: the model contains itself, or is nested too deeply.") from None
    except UnfitError as error:
        hint = " Of a search, best_estimator_ may be saved alone." if hasattr(model, "best_estimator_") else ""
        raise ValueError(f"Cannot save {path}: {error}{hint}") from None
    with ExitStack() as files:  # neither file is replaced before both are written
        file = files.enter_context(atomic_write(path))
        file.write(content)
        file.flush()
        if private and (beside := private_file_of(path)):
            with ZipFile(files.enter_context(atomic_write(beside, private=True)), "w") as members:
                for name, member in private.items():
                    members.writestr(name, member)


def load_model(path: str | os.PathLike, *, site_of: Callable[..., Any] | None = None) -> Any:
    """Load a model from :func:`save_model`. No code from the file is run.

    An :class:`EventDetector` can be trained further if its ``.private-audio`` file lies beside the model file. It
    predicts the same without it.

    Parameters
    ----------
    path : path
        A model file of up to 256 MB when unpacked.
    site_of : callable, optional
        For a :class:`PerSite`, the function that it was trained with.

    Returns
    -------
    estimator

    Raises
    ------
    ValueError
        For a file that is damaged, is no model file, or comes from a newer version.

    Examples
    --------
    >>> import tempfile
    >>> from audioverify import HangoverSmoother
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(HangoverSmoother(min_gap=0.5), f"{folder}/smoother.model")
    ...     load_model(f"{folder}/smoother.model")
    HangoverSmoother(min_gap=0.5)
    """
    return _load(path, site_of, partial(_private_value, private_file_of(path)))


def load_for_prediction(path: str | os.PathLike) -> Any:
    """A model without the audio in its private file, which only a further round needs."""
    return _load(path, None, lambda _: None)


def private_file_of(path: str | os.PathLike) -> Path | None:
    """Where the private file of a model file belongs. A pipe or a device has none."""
    path = Path(path).expanduser()
    if path.exists() and not path.is_file():
        return None
    return Path(f"{path.resolve() if path.is_symlink() else path}{PRIVATE_SUFFIX}")


def _load(path: str | os.PathLike, site_of: Callable[..., Any] | None, fetch: Callable[[str], Any]) -> Any:
    with Path(path).expanduser().open("rb") as file:
        try:
            model = _read(file, site_of, fetch)
        except UnfitError as error:
            raise ValueError(f"Cannot load {path}: {error}") from error.__cause__
    if not hasattr(model, "get_params"):
        raise ValueError(
            f"Cannot load {path}: it is damaged, or is not a model file. It holds a {type(model).__name__}."
        )
    return model


def _private_value(path: Path | None, name: str) -> Any:
    """What the private file holds under a name, or None, since a model must predict whatever became of that file."""
    if path is None or not path.exists():
        return None
    try:
        with ZipFile(path) as members, members.open(name) as member:
            return _read(member, None, lambda _: None)
    except Exception as error:
        cause = (
            "is damaged or belongs to another model"
            if isinstance(error, KeyError)
            else f"cannot be read ({error!s:.200})"
        )
        warnings.warn(f"{path} {cause}, so the detector predicts but cannot be trained further.", stacklevel=2)
        return None


def _written(data: Any, compression: int) -> bytes:
    """Plain data as an archive, whose bytes do not depend on the time."""
    content, note = io.BytesIO(), json.dumps({"format": FORMAT_VERSION, "audioverify": __version__})
    with ZipFile(content, "w") as members:
        for name, member in {_NOTE: note, **_encoding.members_for(data)}.items():
            members.writestr(ZipInfo(name), member, compression)
    return content.getvalue()


def _read(file: IO[bytes], site_of: Callable[..., Any] | None, fetch: Callable[[str], Any]) -> Any:
    try:
        with ZipFile(file) as members:
            archive = Archive(members)
            version = _format_of(archive)
            data = _format1.read(archive) if version == 1 else _encoding.read(archive)
            return unpack(_format2.upgrade(data) if version <= 2 else data, site_of, fetch)
    except UnfitError, Warning:
        raise
    except Exception as error:  # damage can surface as nearly any error of zipfile, zlib, json or numpy
        raise UnfitError(f"it is damaged, or is not a model file ({type(error).__name__}: {error!s:.200}).") from error


def _format_of(archive: Archive) -> int:
    if _NOTE not in archive:
        raise UnfitError("it is damaged, or was not written by save_model.")
    note = archive.read_json(_NOTE)
    if note["format"] > FORMAT_VERSION:
        raise UnfitError(
            f"it has format {note['format']}, from audioverify {note['audioverify']}, but version {__version__} "
            f"reads only up to format {FORMAT_VERSION}. Upgrade audioverify."
        )
    return note["format"]
