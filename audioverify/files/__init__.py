"""Annotation files and folders of recordings, in and out."""

from ._atomic import atomic_write
from ._clips import write_clips
from ._folder import load_folder
from ._read import read_events, read_events_by_recording
from ._write import format_of, write_events, write_events_by_recording
from ._writer import FORMATS, EventWriter

__all__ = [
    "FORMATS",
    "EventWriter",
    "atomic_write",
    "format_of",
    "load_folder",
    "read_events",
    "read_events_by_recording",
    "write_clips",
    "write_events",
    "write_events_by_recording",
]
