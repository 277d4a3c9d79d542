"""Pairing the truth of each recording with its detections and its duration."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import PureWindowsPath
from typing import Any

from ..core import check_number, is_event, is_label
from ..labels import Annotation, check_items, is_tag_set, table_items


def pair_recordings(y_true: Any, y_pred: Any, durations: Any) -> tuple[list, list, list[float | None], list]:
    """For each recording, its checked items of both sides, its seconds if they are given, and its index or name."""
    names = None
    true, detected = _read_table(y_true, "y_true"), _read_table(y_pred, "y_pred")
    if isinstance(true, Mapping) and isinstance(detected, Mapping):
        names, true, detected, durations = _by_name(dict(true), dict(detected), durations, hasattr(y_true, "columns"))
    else:  # a table of one recording needs no name on the other side
        true, detected = (
            list(read.values()) if hasattr(y, "columns") and isinstance(read, Mapping) and len(read) <= 1 else read
            for y, read in ((y_true, true), (y_pred, detected))
        )
    y_true, y_pred = _in_order(true, "y_true"), _in_order(detected, "y_pred")
    if len(y_true) != len(y_pred):
        raise ValueError(f"y_true and y_pred need one item per recording each, got {len(y_true)} and {len(y_pred)}.")
    return y_true, y_pred, _check_durations(durations, len(y_true)), names or list(range(len(y_true)))


def _read_table(y: Any, name: str) -> Any:
    """A data frame as a dict by recording or, if it names none, as a list of one item. Anything else is kept."""
    if not hasattr(y, "columns"):
        return y
    items = table_items(y, name)
    return [items[""]] if list(items) == [""] else items


def _in_order(y: Any, name: str) -> list:
    """The checked items of ``y``. A flat list of events or an annotation is one recording."""
    if isinstance(y, Mapping):
        raise ValueError(
            f"{name} names its recordings, so y_true and y_pred must both be dicts or data frames that do. "
            "Name the items of a list with dict(zip(names, items))."
        )
    if is_label(y) or is_tag_set(y) or not isinstance(y, Iterable):
        raise ValueError(f"{name} must hold a list of events or a label for each recording, got {y!r}.")
    items = [y] if isinstance(y, Annotation) else list(y)
    return check_items([items] if not items or is_event(items[0]) else items, name)


def _by_name(y_true: dict, y_pred: dict, durations: Any, is_table: bool) -> tuple[list, list, list, Any]:
    """The names of the recordings, and the arguments in their order."""
    is_series = hasattr(durations, "to_dict") and durations.index.dtype.kind not in "iu"
    if is_series or isinstance(durations, Mapping):
        seconds = _renamed(dict(durations), y_true)
        if is_table:  # which has no row for a recording without events
            y_true = y_true | {name: [] for name in seconds if name not in y_true}
        durations = [seconds.get(name) for name in y_true]
    elif is_table and isinstance(durations, Iterable) and len(y_true) > 1:
        raise ValueError("y_true is a table of several recordings, so durations must be one number or a dict by name.")
    y_pred = _renamed(y_pred, y_true)
    if unknown := [name for name in y_pred if name not in y_true]:
        remedy = " If it has no true events, list it in a dict of durations." if is_table else ""
        raise ValueError(f"y_pred has recordings that y_true lacks, such as {unknown[0]!r}.{remedy}")
    # Lists of detections commonly leave out the recordings in which nothing was found.
    return list(y_true), list(y_true.values()), [y_pred.get(name, []) for name in y_true], durations


def _renamed(values: dict, names: Iterable) -> dict:
    """The dict with each key as ``names`` has it: "night.wav" is "site/night.wav", if neither could be another."""
    known = set(names)
    by_ending, by_path = defaultdict(list), defaultdict(list)
    for name in known - values.keys():
        by_path[_parts(name)].append(name)
        for ending in _endings(name):
            by_ending[ending].append(name)
    claims = defaultdict(list)
    for key in values.keys() - known:
        found = {*by_ending[_parts(key)], *(name for ending in _endings(key) for name in by_path[ending])}
        if len(found) == 1:
            claims[found.pop()].append(key)
    new = {keys[0]: name for name, keys in claims.items() if len(keys) == 1}
    return {new.get(key, key): value for key, value in values.items()}


def _parts(name: Any) -> tuple[str, ...]:
    return PureWindowsPath(str(name)).parts  # which takes both kinds of slash


def _endings(name: Any) -> list[tuple[str, ...]]:
    parts = _parts(name)
    return [parts[first:] for first in range(len(parts))]


def _check_durations(durations: Any, n_recordings: int) -> list[float | None]:
    durations = list(durations) if isinstance(durations, Iterable) else [durations] * n_recordings
    if len(durations) != n_recordings:
        raise ValueError(f"durations needs one number per recording, got {len(durations)} for {n_recordings}.")
    for seconds in durations:
        check_number(seconds, "A duration", at_least=0, optional=True)
    return durations
