"""Pairing the truth of each recording with its detections and its duration."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any

from ..core import check_number, is_event, is_label
from ..labels import Annotation, check_items, is_tag_set


def pair_recordings(y_true: Any, y_pred: Any, durations: Any) -> tuple[list, list, list[float | None], list]:
    """For each recording, its checked items of both sides, its seconds if they are given, and its index or name."""
    names = None
    if isinstance(y_true, Mapping) and isinstance(y_pred, Mapping):
        y_true, y_pred, durations, names = _by_name(y_true, y_pred, durations)
    y_true, y_pred = _in_order(y_true, "y_true"), _in_order(y_pred, "y_pred")
    if len(y_true) != len(y_pred):
        raise ValueError(f"y_true and y_pred need one item per recording each, got {len(y_true)} and {len(y_pred)}.")
    return y_true, y_pred, _check_durations(durations, len(y_true)), names or list(range(len(y_true)))


def _in_order(y: Any, name: str) -> list:
    """The checked items of ``y``. A flat list of events, an annotation or a data frame is one recording."""
    if isinstance(y, Mapping):
        raise ValueError(
            f"{name} names its recordings, so y_true and y_pred must both be dicts or data frames that do. "
            "Name the items of a list with dict(zip(names, items))."
        )
    if is_label(y) or is_tag_set(y) or not isinstance(y, Iterable):
        raise ValueError(f"{name} must hold a list of events or a label for each recording, got {y!r}.")
    items = [y] if isinstance(y, Annotation) or hasattr(y, "columns") else list(y)
    return check_items([items] if not items or is_event(items[0]) else items, name)


def _by_name(y_true: Mapping, y_pred: Mapping, durations: Any) -> tuple[list, list, Any, list]:
    y_true, y_pred = _with_text_keys(y_true), _with_text_keys(y_pred)
    if unknown := [name for name in y_pred if name not in y_true]:
        raise ValueError(f"y_pred has recordings that y_true lacks, such as {unknown[0]!r}.")
    if isinstance(durations, Mapping):
        durations = list(map(_with_text_keys(durations).get, y_true))
    # Lists of detections commonly leave out the recordings in which nothing was found.
    return list(y_true.values()), [y_pred.get(name, []) for name in y_true], durations, list(y_true)


def _with_text_keys(by_name: Any) -> dict:
    return {os.fspath(name) if isinstance(name, os.PathLike) else name: value for name, value in by_name.items()}


def _check_durations(durations: Any, n_recordings: int) -> list[float | None]:
    durations = list(durations) if isinstance(durations, Iterable) else [durations] * n_recordings
    if len(durations) != n_recordings:
        raise ValueError(f"durations needs one number per recording, got {len(durations)} for {n_recordings}.")
    for seconds in durations:
        check_number(seconds, "A duration", at_least=0, optional=True)
    return durations
