"""From a model to plain data, and back.

Numbers, strings, arrays and lists stay as they are. All else becomes a tuple that begins with its kind.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ._classes import is_record, trusted

_SCALARS = (type(None), bool, int, float, str, bytes)
_COLLECTIONS = {"tuple": tuple, "set": set, "frozenset": frozenset}
_PER_SITE = "audioverify.PerSite"
_ROUTING = "_metadata_request"  # scikit-learn's private notes on the arguments of fit, which predicting never needs


class UnfitError(ValueError):
    """Something cannot go into a model file, or come out of it. The message says why."""


def pack(value: Any, where: str = "model") -> Any:
    """A value as plain data. Messages call it ``where``."""
    kind = type(value)
    if _is_plain(value):
        return value
    if kind is list:
        return [pack(item, f"{where}[{index}]") for index, item in enumerate(value)]
    if kind in _COLLECTIONS.values():
        return kind.__name__, *pack(list(value), where)
    if isinstance(value, dict) and kind.__module__ in ("builtins", "collections"):
        # The keys go in a list, since JSON would make strings of them.
        return "dict", pack(list(value), where), [pack(item, f"{where}[{key!r}]") for key, item in value.items()]
    if kind is np.ma.MaskedArray:
        return "masked", pack(value.data, where), np.ma.getmaskarray(value)
    if kind is np.ndarray:
        return "objects", list(value.shape), pack(list(value.flat), where)
    if kind is range:
        return "range", value.start, value.stop, value.step
    if isinstance(value, Path):
        return "path", value.as_posix()
    if inspect.isclass(value) or inspect.isroutine(value):
        return "name", _name(value, where)
    name = _name(kind, where)
    state = {
        key: ("site_of",) if (name, key) == (_PER_SITE, "site_of") else pack(item, f"{where}.{key}")
        for key, item in _state(value).items()
        if key != _ROUTING
    }
    return "instance", name, state


def unpack(data: Any, site_of: Callable[..., Any] | None) -> Any:
    """The value that :func:`pack` was given."""
    match data:
        case _ if _is_plain(data):  # first, since newer NumPy lets an array match a sequence pattern
            return data
        case list():
            return [unpack(item, site_of) for item in data]
        case (kind, *items) if kind in _COLLECTIONS:
            return _COLLECTIONS[kind](unpack(items, site_of))
        case ("dict", keys, values):
            return dict(zip(unpack(keys, site_of), unpack(values, site_of), strict=True))
        case ("masked", values, mask):
            return np.ma.MaskedArray(unpack(values, site_of), mask)
        case ("objects", shape, items):
            return np.fromiter(unpack(items, site_of), object).reshape(shape)
        case ("range", start, stop, step):
            return range(start, stop, step)
        case ("path", text):
            return Path(text)
        case ("name", name):
            return _look_up(name)
        case ("instance", name, state):
            return _restore(_look_up(name), {key: unpack(item, site_of) for key, item in state.items()})
        case ("site_of",):
            if site_of is None:
                raise UnfitError(
                    "it holds a PerSite, whose site_of is code and so is not in the file. "
                    "Give that function again, with load_model(path, site_of=...)."
                )
            return site_of
    raise TypeError(f"a {type(data).__name__} is no part of the format")


def _is_plain(value: Any) -> bool:
    if type(value) is np.ndarray:
        return not value.dtype.hasobject
    return type(value) in _SCALARS or isinstance(value, (np.generic, np.random.RandomState, np.random.Generator))


def _name(code: Any, where: str) -> str:
    for name, known in trusted().items():
        if known is code:
            return name
    raise UnfitError(
        f"{where} needs {getattr(code, '__module__', None)}.{code.__qualname__}, which a model file cannot hold. "
        "It holds data, and the estimators, scorers and splitters of audioverify and scikit-learn, but no other code."
    )


def _look_up(name: str) -> Any:
    if name not in trusted():
        raise UnfitError(f"it needs {name}, which this version of audioverify does not know or does not trust.")
    return trusted()[name]


def _state(instance: Any) -> dict[str, Any]:
    if is_dataclass(instance):  # without what it has cached
        return {field.name: getattr(instance, field.name) for field in fields(instance) if field.init}
    return instance._asdict() if is_record(type(instance)) else instance.__getstate__() or {}


def _restore(kind: Any, state: dict[str, Any]) -> Any:
    if is_record(kind):
        return kind(**state)
    instance = kind.__new__(kind)
    if hasattr(instance, "get_params"):  # a parameter that is newer than the file gets its default
        parameters = inspect.signature(kind).parameters.values()
        instance.__setstate__(
            {each.name: each.default for each in parameters if each.default is not each.empty} | state
        )
    else:
        vars(instance).update(state)
    return instance
