"""The one rule that says which label is the background."""

from collections.abc import Iterable
from typing import Any

from ..core import BACKGROUND, Label, is_background, is_label, sorted_labels
from ._items import is_tag_set, labels_in


def find_background(items: Iterable[Any], background: Label = None) -> Label:
    """The label of the background among the checked items of ``y``, or None if nothing says which it is.

    It is the first of these that applies:

    1. ``background``, if that is given.
    2. The label "background", in any letter case.
    3. The 0 or False of whole recordings, if every other label is known to be a sound: it is the only other one,
       or events or sets bear it.
    4. "background", as the name of the time between events and of recordings that are said to hold none.

    Raises
    ------
    ValueError
        If 4 applies, but a label of whole recordings might be another name for the background.
    """
    if background is not None:
        return background
    items = list(items)
    whole = {item for item in items if is_label(item)}
    listed = [item for item in items if not is_label(item)]
    sounds = {label for item in listed for label in labels_in(item)}
    if named := sorted(label for label in whole | sounds if is_background(label)):
        if len(named) > 1:
            raise ValueError(f"y spells the background in several ways, {named}. Choose one.")
        return named[0]

    undecided = sorted_labels(whole - sounds)
    zeros = [label for label in undecided if label == 0]
    if zeros and len(undecided) == (1 if listed else 2):
        return zeros[0]
    if all(is_tag_set(item) and item for item in listed):
        return None
    if zeros or (undecided and any(len(item) and not is_tag_set(item) for item in listed)):
        raise ValueError(
            f"The labels {undecided} are on whole recordings and on no event, so each could be a sound to find or the "
            f"background. Name the background, as in background={(zeros or undecided)[0]!r}, or pass "
            f"background={BACKGROUND!r} if they are all sounds."
        )
    return BACKGROUND
