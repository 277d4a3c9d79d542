"""Whole detectors, and running them on live feeds and archives."""

from ._archive import IndexedFile, index_files, list_files
from ._chains import detect, score_blocks, works_in_blocks
from ._detector import EventDetector
from ._per_site import PerSite
from ._stream import EventStream
from .fitting import OperatingPoint

__all__ = [
    "EventDetector",
    "EventStream",
    "IndexedFile",
    "OperatingPoint",
    "PerSite",
    "detect",
    "index_files",
    "list_files",
    "score_blocks",
    "works_in_blocks",
]
