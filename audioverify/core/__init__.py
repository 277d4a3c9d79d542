"""The data that passes between steps, and the machinery that all steps share."""

from ._blocks import Chain, Processor, Sliding
from ._checks import check_choice, check_number, warn
from ._events import (
    BACKGROUND,
    Band,
    Event,
    Label,
    as_event,
    is_background,
    is_event,
    is_label,
    plain_label,
    sorted_labels,
)
from ._frames import Frames
from ._grid import Grid, count_hops, frames_within, runs_of, timed
from ._kernels import kernel
from ._sequences import Sequences, ragged
from ._threads import map_recordings, serial_blas, spans, thread_map, threaded, threads

__all__ = [
    "BACKGROUND",
    "Band",
    "Chain",
    "Event",
    "Frames",
    "Grid",
    "Label",
    "Processor",
    "Sequences",
    "Sliding",
    "as_event",
    "check_choice",
    "check_number",
    "count_hops",
    "frames_within",
    "is_background",
    "is_event",
    "is_label",
    "kernel",
    "map_recordings",
    "plain_label",
    "ragged",
    "runs_of",
    "serial_blas",
    "sorted_labels",
    "spans",
    "thread_map",
    "threaded",
    "threads",
    "timed",
    "warn",
]
