"""The rules by which columns become events. Annotation files and data frames share them."""

from ._columns import AUDIO_NAME, WHOLE_BAND, find_columns
from ._data_frames import as_events, read_data_frame, read_one_recording
from ._numbers import is_time
from ._rules import Marks, read_table
from ._table import RowError, Table, composed, guard

__all__ = [
    "AUDIO_NAME",
    "WHOLE_BAND",
    "Marks",
    "RowError",
    "Table",
    "as_events",
    "composed",
    "find_columns",
    "guard",
    "is_time",
    "read_data_frame",
    "read_one_recording",
    "read_table",
]
