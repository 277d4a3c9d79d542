"""The upgrade of the network detector's objects from format 1, which left all these numbers to the source."""

import numpy as np

from ._format2 import MOST_FEATURES
from ._plain import Instance

_N_BANDS = 48
_ARCHITECTURE = {
    "n_bands": _N_BANDS,
    "patch_bands": 6,
    "patch_hop": 2,
    "patch_shifts": (0, -1, 1),
    "centring": 1.0,
    "n_filters": 32,
    "pool": 4,
    "width": 64,
    "shifts": ((-1, 0, 1), (-2, 0, 2), (-4, 0, 4), (-8, 0, 8), (-12, 0, 12), (-48, -24, 0)),
}
_SCALING = {"smoothing": 0.3, "depth": 1e-7, "rise_gain": 0.6, "rise_offset": 0.4, "level_gain": 0.8}
_FLOOR, _SLOW_FLOOR = {"rise": 100.0, "fall": 15.0}, {"rise": 1600.0, "fall": 30.0}
_HEAD = {"states_per_class": 3, "frames_per_state": 2, "longest_cost": 80, "least_logit": -30.0}


def upgrade(old: Instance) -> Instance:
    """An ``EventDetector``, ``NetworkAED``, ``Network`` or ``OperatingPoint`` as it would be saved today."""
    state = old.state
    if old.name == "audioverify.Network":
        state = {"architecture": Instance("audioverify.Architecture", _ARCHITECTURE), "weights": state}
    elif "networks_" in state:
        weights = _band_weights(min(state["n_features_in_"], MOST_FEATURES))
        scaling = _SCALING | (_SLOW_FLOOR if state["sustained_"] else _FLOOR) | {"weights": weights}
        parts = {
            "scaling_": Instance("audioverify.InputScaling", scaling),
            "head_": Instance("audioverify.StateHead", _HEAD),
        }
        state = state | parts | {"gaps_": {}, "bands_": {}, "calibration_": None, "site_": None}
    elif "pipeline_" in state:
        state = state | {"annotations_": [], "memory_": []}
    return Instance(old.name, state)


def _band_weights(n_features: int) -> np.ndarray:
    """Triangles, evenly spaced over the features' mel bands."""
    edges = np.linspace(0, 1, _N_BANDS + 2) * (n_features + 1) - 1
    offsets = np.arange(n_features)[:, None] - np.clip(edges[1:-1], 0, n_features - 1)
    weights = np.maximum(0, 1 - np.abs(offsets) / np.maximum((edges[2:] - edges[:-2]) / 2, 1))
    return (weights / weights.sum(axis=0)).astype(np.float32)
