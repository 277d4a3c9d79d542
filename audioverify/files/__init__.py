"""Annotation files and folders of recordings, in and out."""

from ._atomic import atomic_write
from ._folder import load_folder
from ._models import load_model, save_model
from ._read import read_events, read_events_by_recording
from ._write import format_of, write_events, write_events_by_recording
from ._writer import FORMATS, EventWriter

__all__ = [
    "FORMATS",
    "EventWriter",
    "atomic_write",
    "format_of",
    "load_folder",
    "load_model",
    "read_events",
    "read_events_by_recording",
    "save_model",
    "write_events",
    "write_events_by_recording",
]
