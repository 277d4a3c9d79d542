"""The data that passes between steps, and the machinery that all steps share."""

from ._batch import Batch, FramesTransformer, Segments, check_batch
from ._blocks import Chain, Processor, Sliding
from ._checks import check_choice, check_number
from ._events import (
    BACKGROUND,
    Event,
    Label,
    as_event,
    as_events,
    find_columns,
    is_background,
    is_event,
    is_label,
    plain_label,
    sorted_labels,
)
from ._frames import Frames
from ._grid import Grid, count_hops, owners, timed
from ._joiner import Joiner
from ._kernels import kernel
from ._labels import ROUNDING, Targets, check_detection_targets, check_targets
from ._sequences import Sequences, ragged
from ._steps import setting_of, steps_of
from ._threads import map_recordings, serial_blas, spans, thread_map, threaded, threads

__all__ = [
    "BACKGROUND",
    "ROUNDING",
    "Batch",
    "Chain",
    "Event",
    "Frames",
    "FramesTransformer",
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
    "is_event",
    "is_label",
    "kernel",
    "map_recordings",
    "owners",
    "plain_label",
    "ragged",
    "serial_blas",
    "setting_of",
    "sorted_labels",
    "spans",
    "steps_of",
    "thread_map",
    "threaded",
    "threads",
    "timed",
]
