"""What labels say: for each class, each moment is present, absent or unknown."""

from ._annotation import ROUNDING, Annotation, Span, background_of, complement, intersection, touching
from ._background import find_background
from ._excerpt import LEAST_BACKGROUND, Excerpt
from ._folds import assign_folds
from ._items import as_item, check_items, is_tag_set, is_timed, labels_in, relabelled, table_items
from ._targets import ABSENT, PRESENT, UNKNOWN, Targets, check_detection_targets, check_targets

__all__ = [
    "ABSENT",
    "LEAST_BACKGROUND",
    "PRESENT",
    "ROUNDING",
    "UNKNOWN",
    "Annotation",
    "Excerpt",
    "Span",
    "Targets",
    "as_item",
    "assign_folds",
    "background_of",
    "check_detection_targets",
    "check_items",
    "check_targets",
    "complement",
    "find_background",
    "intersection",
    "is_tag_set",
    "is_timed",
    "labels_in",
    "relabelled",
    "table_items",
    "touching",
]
