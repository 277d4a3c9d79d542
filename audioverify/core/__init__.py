"""The data that passes between steps, and the machinery that all steps share."""

from ._events import BACKGROUND, Event, Label, as_event, as_events, find_columns, is_background, is_label

__all__ = ["BACKGROUND", "Event", "Label", "as_event", "as_events", "find_columns", "is_background", "is_label"]
