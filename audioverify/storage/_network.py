"""The network detector's entries in the list of classes."""

from __future__ import annotations

from ._entries import Entry, Record

CLASSES = {
    "audioverify.EventDetector": Entry(
        "audioverify:EventDetector",
        "pipeline_ classes_ background_ n_held_out_ held_out_hours_ operating_points_ operating_point_",
    ),
    "audioverify.OperatingPoint": Record(
        "audioverify.detection:OperatingPoint", "event_cost f_score precision recall false_alarms_per_hour"
    ),
    "audioverify.NetworkAED": Entry(
        "audioverify:NetworkAED",
        "n_features_in_ hop_length_ classes_ background_ durations_ sustained_ n_iter_ networks_",
    ),
    "audioverify.Network": Record(
        "audioverify.network._trunk:Network", "filters projection layers biases output output_bias"
    ),
}
