"""Format 1, of release 0.1: reading it, and upgrading its plain data to that of format 2.

The file is a skops archive of builtins and arrays. Importing skops loads all of scikit-learn, and it builds whatever a
file asks for without a limit, so the few kinds of node that these files have are read here.
"""

import io
import json
from typing import Any

import numpy as np

from . import _format1_network, _scikit_learn
from ._archive import Archive
from ._encoding import put_together
from ._plain import Instance, Named

_PRIVATE_CLASSES = {
    "sklearn._CalibratedClassifier": "calibration.Fold",
    "sklearn._SigmoidCalibration": "calibration.Sigmoid",
    "sklearn._TemperatureScaling": "calibration.Temperature",
}


def read(archive: Archive) -> Any:
    """The plain data of a file, upgraded."""

    def decode(node: dict[str, Any]) -> Any:
        content: Any = node.get("content")
        match node["__loader__"]:
            case "JsonNode" if not content.lstrip().startswith(("[", "{")):
                return json.loads(content)
            case "JsonNode" if content == "[]":
                return []
            case "ListNode":
                return list(map(decode, content))
            case "DictNode":
                return {key: decode(item) for key, item in content.items()}
            case "BytesNode":
                return archive.read(node["file"])
            case "NdArrayNode":
                values = np.lib.format.read_array(io.BytesIO(archive.read(node["file"])), allow_pickle=False)
                return values if node["__class__"] == "ndarray" else values[()]
            case "RandomStateNode":
                return Instance("numpy.RandomState", decode(content))
            case "RandomGeneratorNode":
                return Instance("numpy.Generator", decode(content["bit_generator"]))
            case "TupleNode":
                return put_upgraded(*map(decode, content))
        raise ValueError(f"this {node['__loader__']!r:.40} is no part of the format")

    def put_upgraded(kind: str, *parts: Any) -> Any:
        match kind, parts:
            case "site_of", ():
                return Named("site_of")
            case "name", (name,):
                return Named(_current_name(name))
            case "instance", (name, state):
                return _upgrade(put_together(kind, [name, list(state), list(state.values())], archive))
        return put_together(kind, list(parts), archive)

    return decode(archive.read_json("schema.json"))


def _upgrade(old: Instance) -> Any:
    """An object as format 2 has it. The objects inside it have been upgraded already."""
    state = old.state
    match old.name:
        case (
            "audioverify.EventDetector"
            | "audioverify.NetworkAED"
            | "audioverify.Network"
            | "audioverify.OperatingPoint"
        ):
            return _format1_network.upgrade(old)
        case "audioverify.OneClassGMMVerifier" if "threshold_" in state:  # it scored by the mean likelihood alone
            state |= dict.fromkeys(["background_", "burst_filters_", "peak_scaling_", "usual_length_", "max_silence_"])
        case "sklearn._Scorer" if state["_score_func"].name.endswith("_scorer"):
            return state["_score_func"]  # the function inside one of our scorers went by the scorer's name
        case "sklearn._Scorer":
            return Instance("scorer.Metric", _scikit_learn.scorer_arguments(state))
        case "sklearn._PassthroughScorer":
            return Instance("scorer.Default", {"estimator": state["_estimator"]})
        case "sklearn._CurveScorer":  # it is now derived from the parameters
            return None
    return Instance(_current_name(old.name), state)


def _current_name(name: str) -> str:
    """Format 1 named scikit-learn's classes and functions without their module."""
    library, _, bare_name = name.partition(".")
    return _PRIVATE_CLASSES.get(name) or (library == "sklearn" and _scikit_learn.full_name(bare_name)) or name
