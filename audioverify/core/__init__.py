"""The data that passes between steps, and the machinery that all steps share."""

from ._batch import Batch, Segments, check_batch
from ._blocks import Chain, Processor, Sliding
from ._checks import check_choice, check_number
from ._events import BACKGROUND, Event, Label, as_event, as_events, find_columns, is_background, is_label
from ._frames import Frames, Grid, count_hops, timed
from ._joiner import Joiner
from ._kernels import kernel
from ._labels import ROUNDING, Targets, check_detection_targets, check_targets
from ._sequences import Sequences, ragged
from ._steps import setting_of, steps_of
from ._threads import serial_blas, spans, thread_map, threaded, threads

__all__ = [
    "BACKGROUND",
    "ROUNDING",
    "Batch",
    "Chain",
    "Event",
    "Frames",
    "Grid",
    "Joiner",
    "Label",
    "Processor",
    "Segments",
    "Sequences",
    "Sliding",
    "Targets",
    "as_event",
    "as_events",
    "check_batch",
    "check_choice",
    "check_detection_targets",
    "check_number",
    "check_targets",
    "count_hops",
    "find_columns",
    "is_background",
    "is_label",
    "kernel",
    "ragged",
    "serial_blas",
    "setting_of",
    "spans",
    "steps_of",
    "thread_map",
    "threaded",
    "threads",
    "timed",
]
