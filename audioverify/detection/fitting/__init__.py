"""The stages of ``EventDetector.fit``, from recordings and labels of any form to an operating point."""

from ._features import hop_for, mel_transformer, meter_for, reader_for, slowness, timed_annotations
from ._held_out import N_NETWORKS, hold_out, measure, with_copies_grouped
from ._operating import OperatingPoint, alarm_rates, calibrate, cost_within, operating_points, point_at, thresholds_for
from ._reading import Reader, read_material
from ._tags import locate, with_repeats
from ._unmarked import doubt_unmarked

__all__ = [
    "N_NETWORKS",
    "OperatingPoint",
    "Reader",
    "alarm_rates",
    "calibrate",
    "cost_within",
    "doubt_unmarked",
    "hold_out",
    "hop_for",
    "locate",
    "measure",
    "mel_transformer",
    "meter_for",
    "operating_points",
    "point_at",
    "read_material",
    "reader_for",
    "slowness",
    "thresholds_for",
    "timed_annotations",
    "with_copies_grouped",
    "with_repeats",
]
