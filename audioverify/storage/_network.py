"""The network detector's entries in the list of classes."""

from ._entries import Entry, Record

CLASSES = {
    "audioverify.EventDetector": Entry(
        "audioverify:EventDetector",
        "pipeline_ classes_ background_ annotations_ memory_ "
        "n_held_out_ held_out_hours_ operating_points_ operating_point_ alarm_rates_",
    ),
    "audioverify.OperatingPoint": Record(
        "audioverify.detection:OperatingPoint",
        "event_cost f_score precision recall false_alarms_per_hour",
        "recall_interval false_alarms_interval",
    ),
    "audioverify.Memento": Record("audioverify.detection.fitting:Memento", "key values annotation is_typical"),
    "audioverify.NetworkAED": Entry(
        "audioverify:NetworkAED",
        "n_features_in_ hop_length_ classes_ background_ durations_ gaps_ bands_ sustained_ n_iter_ "
        "site_ scaling_ networks_ head_ calibration_",
    ),
    "audioverify.Site": Record("audioverify.network:Site", "centres attenuation colour"),
    "audioverify.InputScaling": Record(
        "audioverify.network._inputs:InputScaling", "weights rise fall smoothing depth rise_gain rise_offset level_gain"
    ),
    "audioverify.Network": Record("audioverify.network._trunk:Network", "architecture weights"),
    "audioverify.Architecture": Record(
        "audioverify.network._trunk:Architecture",
        "n_bands patch_bands patch_hop patch_shifts centring n_filters pool width shifts",
    ),
    "audioverify.SigmoidHead": Record("audioverify.network._heads:SigmoidHead"),
    "audioverify.StateHead": Record(
        "audioverify.network._heads:StateHead", "states_per_class frames_per_state longest_cost least_logit"
    ),
}
