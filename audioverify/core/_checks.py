"""Checks of parameters, with messages that give what was expected and what came, and warnings."""

import inspect
import math
import warnings
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any


def check_number(
    value: Any,
    name: str,
    *,
    at_least: float = -math.inf,
    above: float = -math.inf,
    at_most: float = math.inf,
    whole: bool = False,
    optional: bool = False,
) -> None:
    """Refuse all but a finite number within the bounds, or None if it is optional."""
    if value is None and optional:
        return
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (is_number and at_least <= value <= at_most and above < value < math.inf):
        bounds = {"of at least": at_least, "above": above, "at most": at_most}
        limits = " and ".join(f"{word} {bound:,}" for word, bound in bounds.items() if math.isfinite(bound))
        expected = f"{'None or ' if optional else ''}a {'whole' if whole else 'finite'} number {limits}"
        raise ValueError(f"{name} must be {expected.strip()}, got {value!r}.")


def check_choice(value: Any, name: str, choices: Sequence[Any]) -> None:
    """Refuse all but one of the choices."""
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}.")


def warn(message: str) -> None:
    """Give a warning that points at the user's call, however deep in the library it arises."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("audioverify."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)
