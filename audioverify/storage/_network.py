"""The network detector's entries in the list of classes."""

from dataclasses import astuple
from typing import Any

import numpy as np

from ..core import Event, Frames, Grid, timed
from ..labels import Annotation, Excerpt
from ._entries import Entry, Recipe, Record

_NETWORK = (
    "n_features_in_ hop_length_ classes_ background_ durations_ gaps_ bands_ sustained_ n_iter_ "
    "site_ scaling_ networks_ calibration_"
)


def _excerpt_state(excerpt: Excerpt) -> dict[str, Any]:
    """Half precision keeps the levels to a few hundredths of a decibel."""
    frames, annotation = excerpt.frames, excerpt.annotation
    return {
        "bands": frames.values.astype(np.float16),
        "silent": frames.silent,
        "grid": list(astuple(timed(frames.grid))),
        "events": [[*event[:3], event.band, excerpt.groups.get(event)] for event in annotation],
        "reviewed": np.array(annotation.reviewed),
        "typical": np.array(excerpt.typical),
        "kept_power": excerpt.kept_power,
        "fingerprint": excerpt.fingerprint,
    }


def _excerpt(state: dict[str, Any]) -> Excerpt:
    values = state["bands"].astype(np.float32)
    frames = Frames(values, Grid(*state["grid"]), tuple(f"mel{k}" for k in range(values.shape[1])), state["silent"])
    groups = {Event(onset, offset, label, band=band): group for onset, offset, label, band, group in state["events"]}
    return Excerpt(
        frames,
        Annotation(list(groups), state["reviewed"].tolist()),
        typical=list(map(tuple, state["typical"].tolist())),
        groups={event: group for event, group in groups.items() if group},
        kept_power=state["kept_power"],
        fingerprint=state["fingerprint"],
    )


CLASSES: dict[str, Entry | Recipe] = {
    "audioverify.EventDetector": Entry(
        "audioverify:EventDetector",
        "pipeline_ classes_ background_ annotations_ material_ "
        "n_held_out_ held_out_hours_ operating_points_ operating_point_ alarm_rates_",
        private="material_",
    ),
    "audioverify.Excerpt": Recipe("audioverify.labels:Excerpt", _excerpt_state, _excerpt),
    "audioverify.OperatingPoint": Record(
        "audioverify.detection:OperatingPoint",
        "event_cost f_score precision recall false_alarms_per_hour",
        "recall_interval false_alarms_interval",
    ),
    "audioverify.NetworkAED": Entry("audioverify:NetworkAED", _NETWORK),
    "audioverify.Site": Record("audioverify.network:Site", "centres attenuation colour"),
    "audioverify.InputScaling": Record(
        "audioverify.network._inputs:InputScaling", "weights rise fall smoothing depth rise_gain rise_offset level_gain"
    ),
    "audioverify.Network": Record("audioverify.network._trunk:Network", "architecture weights"),
    "audioverify.Architecture": Record(
        "audioverify.network._trunk:Architecture",
        "n_bands patch_bands patch_hop patch_shifts centring n_filters pool width shifts",
    ),
    "audioverify.Format1Network": Entry("audioverify.network._format1:Format1Network", f"{_NETWORK} head_"),
    "audioverify.StateHead": Record(
        "audioverify.network._format1:StateHead", "states_per_class frames_per_state longest_cost least_logit"
    ),
}
