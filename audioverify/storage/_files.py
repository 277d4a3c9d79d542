"""Model files: a skops archive of plain data, with a note of its format."""

from __future__ import annotations

import io
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

from .. import __version__
from ..files._atomic import atomic_write
from ._packing import UnfitError, pack, unpack

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 256_000_000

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
    import skops.io

    if not hasattr(model, "get_params"):
        raise ValueError(f"model must be an estimator, got {type(model).__name__}. The order is (model, path).")
    try:
        content = io.BytesIO(skops.io.dumps(pack(model), compression=ZIP_DEFLATED))
        with ZipFile(content, "a") as archive:
            archive.writestr(_NOTE, json.dumps({"format": FORMAT_VERSION, "audioverify": __version__}))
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
    import skops.io

    try:
        with ZipFile(file) as archive:
            _check_archive(archive)
        return unpack(skops.io.load(file), site_of)
    except (UnfitError, Warning):
        raise
    except Exception as error:  # damage can surface as nearly any error of zipfile, zlib, json, numpy or skops
        raise UnfitError(f"it is damaged, or is not a model file ({error}).") from error


def _check_archive(archive: ZipFile) -> None:
    size = sum(member.file_size for member in archive.infolist())
    if size > MAX_UNPACKED_BYTES:
        raise UnfitError(f"it unpacks to {size / 1e6:,.0f} MB, and the limit is {MAX_UNPACKED_BYTES / 1e6:,.0f} MB.")
    if _NOTE not in archive.namelist():
        raise UnfitError("it is damaged, or was not written by save_model.")
    note = json.loads(archive.read(_NOTE))
    if note["format"] > FORMAT_VERSION:
        raise UnfitError(
            f"it has format {note['format']}, from audioverify {note['audioverify']}, but version {__version__} "
            f"reads only up to format {FORMAT_VERSION}. Upgrade audioverify."
        )
