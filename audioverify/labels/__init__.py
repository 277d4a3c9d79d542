"""What labels say: for each class, each moment is present, absent or unknown."""

from ._targets import ROUNDING, Targets, check_detection_targets, check_targets

__all__ = ["ROUNDING", "Targets", "check_detection_targets", "check_targets"]
