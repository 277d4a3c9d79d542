"""Whole detectors, and running them on live feeds and archives."""

from ._per_site import PerSite
from ._stream import EventStream, detect

__all__ = ["EventStream", "PerSite", "detect"]
