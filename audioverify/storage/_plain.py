"""Plain data: a model as numbers, strings, arrays and collections, with its classes and functions as mere names."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

SCALARS = (type(None), bool, int, float, str)
COLLECTIONS = {"tuple": tuple, "set": set, "frozenset": frozenset}


class UnfitError(ValueError):
    """Something cannot go into a model file, or come out of it. The message says why."""


@dataclass(eq=False)
class Instance:
    """An object: the name of its class in model files, and its state as plain data."""

    name: str
    state: dict[str, Any]


@dataclass(frozen=True)
class Named:
    """A function, scorer or class that is stored as nothing but its name."""

    name: str


def map_objects(value: Any, convert: Callable[[Any, str], Any], where: str = "model") -> Any:
    """A copy of the collections in ``value``, with ``convert(item, where)`` in place of each item that is not data."""
    kind = type(value)
    if kind in SCALARS or kind in (bytes, range, slice) or isinstance(value, (np.generic, Path)):
        return value
    if kind is list or kind in COLLECTIONS.values():
        return kind(map_objects(item, convert, f"{where}[{index}]") for index, item in enumerate(value))
    if isinstance(value, dict) and kind.__module__ in ("builtins", "collections"):
        return {
            map_objects(key, convert, where): map_objects(item, convert, f"{where}[{key!r:.40}]")
            for key, item in value.items()
        }
    if kind is np.ma.MaskedArray:
        return np.ma.MaskedArray(map_objects(value.data, convert, where), value.mask)
    if kind is np.ndarray:
        return (
            object_array(map_objects(list(value.flat), convert, where), value.shape) if value.dtype == object else value
        )
    return convert(value, where)


def object_array(items: list[Any], shape: Any) -> np.ndarray:
    """An array of any items, which NumPy does not look into."""
    return np.fromiter(items, object).reshape(shape)
