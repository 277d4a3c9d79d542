"""Model files: a zip archive of plain data, with a note of its format."""

import io
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

from .. import __version__
from ..files import atomic_write
from . import _encoding, _format1, _format2
from ._archive import Archive
from ._packing import pack, unpack
from ._plain import UnfitError

FORMAT_VERSION = 3

_NOTE = "audioverify.json"  # beside the data, so that it can be read whatever a later format does to the rest


def save_model(model: Any, path: str | os.PathLike) -> None:
    """Save a model for :func:`load_model`. The file is replaced whole or not at all.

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
    content = io.BytesIO()
    try:
        with ZipFile(content, "w", ZIP_DEFLATED) as members:
            members.writestr(_NOTE, json.dumps({"format": FORMAT_VERSION, "audioverify": __version__}))
            _encoding.write(pack(model), members)
        _read(content, site_of=str)  # a failure is better now than when the model is gone
    except RecursionError:
        raise ValueError(f"Cannot save {path}: the model contains itself, or is nested too deeply.") from None
    except UnfitError as error:
        hint = " Of a search, best_estimator_ may be saved alone." if hasattr(model, "best_estimator_") else ""
        raise ValueError(f"Cannot save {path}: {error}{hint}") from None
    with atomic_write(path) as file:
        file.write(content.getvalue())


def load_model(path: str | os.PathLike, *, site_of: Callable[..., Any] | None = None) -> Any:
    """Load a model from :func:`save_model`. No code from the file is run.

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
    with Path(path).expanduser().open("rb") as file:
        try:
            return _read(file, site_of)
        except UnfitError as error:
            raise ValueError(f"Cannot load {path}: {error}") from error.__cause__


def _read(file: BinaryIO, site_of: Callable[..., Any] | None) -> Any:
    try:
        with ZipFile(file) as members:
            archive = Archive(members)
            version = _format_of(archive)
            data = _format1.read(archive) if version == 1 else _encoding.read(archive)
            model = unpack(_format2.upgrade(data) if version <= 2 else data, site_of)
        if not hasattr(model, "get_params"):
            raise TypeError(f"it holds a {type(model).__name__}")
    except UnfitError, Warning:
        raise
    except Exception as error:  # damage can surface as nearly any error of zipfile, zlib, json or numpy
        raise UnfitError(f"it is damaged, or is not a model file ({type(error).__name__}: {error!s:.200}).") from error
    return model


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
