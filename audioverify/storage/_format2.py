"""Format 2, of release 0.2: upgrading its plain data to what the classes expect today.

It is encoded as today's format is. Data of format 1 passes through here as well, after its own upgrade.
"""

from typing import Any

import numpy as np

from ._plain import Instance, Named, map_objects

MOST_FEATURES = 1 << 16  # a damaged count must not take all the memory

# Format 2 held a tree's nodes as the records of scikit-learn 1.6 to 1.9. This is the field behind each column.
_NODE_FIELDS = {
    "tree.Nodes": {
        "left": "left_child",
        "right": "right_child",
        "feature": "feature",
        "threshold": "threshold",
        "missing_left": "missing_go_to_left",
        "count": "n_node_samples",
        "weight": "weighted_n_node_samples",
        "impurity": "impurity",
    },
    "tree.BinnedNodes": {
        "left": "left",
        "right": "right",
        "feature": "feature_idx",
        "threshold": "num_threshold",
        "missing_left": "missing_go_to_left",
        "count": "count",
        "values": "value",
        "gain": "gain",
        "depth": "depth",
        "bin": "bin_threshold",
    },
}


def upgrade(data: Any) -> Any:
    """The plain data of format 2 as it would be saved today."""

    def convert(value: Instance | Named, where: str) -> Any:
        return value if isinstance(value, Named) else _upgrade(Instance(value.name, upgrade(value.state)))

    return map_objects(data, convert)


def _upgrade(old: Instance) -> Instance:
    """One object as it would be saved today. The objects inside it have been upgraded already."""
    state = old.state
    match old.name:
        case "tree.Nodes" | "tree.BinnedNodes":
            nodes = state.pop("nodes")
            state |= {column: nodes[field] for column, field in _NODE_FIELDS[old.name].items()}
        case "sklearn.ensemble.HistGradientBoostingClassifier" | "sklearn.ensemble.HistGradientBoostingRegressor":
            names = {"_predictors": "trees", "_bin_mapper": "bins", "_baseline_prediction": "baseline"}
            state = {names.get(name, name): value for name, value in state.items()}
        case "audioverify.NetworkAED" if "networks_" in state and state["head_"].name == "audioverify.StateHead":
            return Instance("audioverify.Format1Network", {"site_": None} | state)
        case "audioverify.NetworkAED" if "networks_" in state:  # it assumed a full pass band
            n_bands = min(state["n_features_in_"], MOST_FEATURES)
            low, high = np.log1p(np.divide(state["frequency_range"], 700))
            mels = np.linspace(low, high, n_bands + 2)[1:-1]
            site = {"centres": 700 * np.expm1(mels), "attenuation": np.zeros(n_bands), "colour": np.zeros(n_bands)}
            state["site_"] = Instance("audioverify.Site", site)
            del state["head_"]
        case "audioverify.EventDetector" if "pipeline_" in state:
            state["alarm_rates_"] = _alarm_rates(state["operating_points_"], state["held_out_hours_"])
            _, features = state["pipeline_"].state["steps"][0]
            state["material_"] = [_excerpt(part.state, features.state) for part in state.pop("memory_")] or None
    return Instance(old.name, state)


def _excerpt(part: dict[str, Any], features: dict[str, Any]) -> Instance:
    """What a detector remembered of one recording: stretches of its bands, end to end from time 0."""
    rate, annotation = features["sample_rate_"], part["annotation"].state
    hop, length = (int(features[name] * rate + 0.5) for name in ("hop_length_", "frame_length"))
    events = [event.state for event in annotation["events"]]
    state = {
        "bands": part["values"],
        "silent": np.zeros(len(part["values"]), bool),
        "grid": [rate, hop, length],
        "events": [[event["onset"], event["offset"], event["label"], event.get("band"), None] for event in events],
        "reviewed": np.array(annotation["reviewed"]),
        "typical": np.array(annotation["reviewed"] if part["is_typical"] else []),
        "kept_power": 1.0,
        "fingerprint": part["key"],
    }
    return Instance("audioverify.Excerpt", state)


def _alarm_rates(points: list[Instance], hours: float) -> np.ndarray:
    """The rates that were counted, with a tail for the false alarms that so short a time could not show."""
    costs, rates = np.array([[point.state["event_cost"], point.state["false_alarms_per_hour"]] for point in points]).T
    return np.maximum.accumulate(np.nan_to_num(rates)[::-1])[::-1] + np.exp(-costs) / max(hours, 1 / 60)
