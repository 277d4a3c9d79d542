"""Plain data as JSON, with the bytes of its arrays one after another in a second member, since format 2.

JSON's own values and lists stand for themselves. Anything else is ``{kind: [parts]}``.
"""

import io
import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from ._archive import VALUES_PER_OBJECT, Archive
from ._plain import COLLECTIONS, SCALARS, Instance, Named, object_array

_DATA, _ARRAYS = "model.json", "arrays.bin"


def members_for(data: Any) -> dict[str, Any]:
    """The content of the members of an archive that hold plain data, by their names."""
    arrays = io.BytesIO()

    def encode(value: Any) -> Any:
        if type(value) in SCALARS:
            return value
        if type(value) is list:
            return list(map(encode, value))
        kind, *parts = _take_apart(value, arrays)
        return {kind: encode(parts)}

    return {_DATA: json.dumps(encode(data), separators=(",", ":")), _ARRAYS: arrays.getbuffer()}


def read(archive: Archive) -> Any:
    """The plain data that :func:`members_for` was given."""
    arrays = io.BytesIO(archive.read(_ARRAYS))

    def decode(node: dict[str, Any]) -> Any:
        ((kind, parts),) = node.items()
        if kind != "array":
            return put_together(kind, parts, archive)
        description, shape, order = parts
        dtype = descr_to_dtype(description)
        values = np.frombuffer(arrays.read(math.prod(map(int, shape)) * dtype.itemsize), dtype)
        return values.reshape(shape, order=order).copy(order)

    return archive.read_json(_DATA, decode)


def _take_apart(value: Any, arrays: io.BytesIO) -> tuple[Any, ...]:
    match value:
        case Instance():
            return "instance", value.name, list(value.state), list(value.state.values())
        case Named():
            return "name", value.name
        case dict():
            return "dict", list(value), list(value.values())
        case np.ma.MaskedArray():
            return "masked", value.data, np.ma.getmaskarray(value)
        case np.ndarray() if value.dtype == object:
            return "objects", list(value.shape), list(value.flat)
        case np.ndarray():
            arrays.write(value.tobytes("A"))
            return "array", dtype_to_descr(value.dtype), list(value.shape), "F" if np.isfortran(value) else "C"
        case np.generic():
            return "scalar", np.asarray(value)
        case bytes():
            return "bytes", value.hex()
        case range() | slice():
            return type(value).__name__, value.start, value.stop, value.step
        case Path():
            return "path", value.as_posix()
    return type(value).__name__, *value


def put_together(kind: str, parts: list[Any], archive: Archive) -> Any:
    """A value of plain data from its kind and its parts."""
    match kind, parts:
        case _, list() if kind in COLLECTIONS:
            return COLLECTIONS[kind](parts)
        case "instance", [str(name), list(keys), list(values)]:
            archive.count_values(VALUES_PER_OBJECT)
            return Instance(name, dict(zip(keys, values, strict=True)))
        case "name", [str(name)]:
            return Named(name)
        case "dict", [list(keys), list(values)]:
            return dict(zip(keys, values, strict=True))
        case "masked", [np.ndarray() as values, np.ndarray() as mask]:
            return np.ma.MaskedArray(values, mask)
        case "objects", [list(shape), list(items)]:
            return object_array(items, shape)
        case "scalar", [np.ndarray() as value]:
            return value[()]
        case "bytes", [str(digits)]:
            return bytes.fromhex(digits)
        case "range", [start, stop, step]:
            archive.count_values(len(range(start, stop, step)))  # whatever is given a range may spell it out
            return range(start, stop, step)
        case "slice", [start, stop, step]:
            return slice(start, stop, step)
        case "path", [str(text)]:
            return Path(text)
    raise ValueError(f"this {kind!r:.40} is no part of the format")
