"""The list of what a model file may hold. Nothing else is ever imported or built.

The keys, and the names of each entry's state, are the format and never change. When a class moves or is renamed in the
source, change its ``home``; when an attribute is, add it to ``renamed``. State that is new needs an upgrade of the
older formats.
"""

import functools
import inspect
from typing import Any

import numpy as np

from . import _network, _scikit_learn, _trees
from ._entries import Entry, Recipe, Record
from ._plain import UnfitError
lazy from .. import metrics

_FRAMES = "n_features_in_ hop_length_"
_GAUSSIAN = f"{_FRAMES} n_iter_ converged_"
_VERIFIER = f"{_GAUSSIAN} mixtures_ least_variances_ threshold_ window_threshold_"
_SCORERS = ("eer_scorer", "eer_threshold_scorer")
_BIT_GENERATORS = {name: getattr(np.random, name) for name in ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")}


def _bit_generator(state: dict[str, Any]) -> np.random.BitGenerator:
    bits = _BIT_GENERATORS[state["bit_generator"]](0)
    bits.state = state
    return bits


def _random_state(state: dict[str, Any]) -> np.random.RandomState:
    random = np.random.RandomState(_bit_generator(state))
    random.set_state(state)
    return random


CLASSES: dict[str, Entry | Recipe] = {
    "audioverify.MFCCTransformer": Entry(
        "audioverify:MFCCTransformer", "sample_rate_ highest_frequency_ hop_length_ n_fft_"
    ),
    "audioverify.EmbeddingTransformer": Entry(
        "audioverify:EmbeddingTransformer",
        "revision_ sample_rate_ encoder_rate_ highest_frequency_ n_features_out_ "
        "hop_length_ frame_length_ window_frames_ step_frames_",
    ),
    "audioverify.Pooling": Entry("audioverify:Pooling", f"{_FRAMES} statistics_ columns_"),
    "audioverify.FrameClassifier": Entry(
        "audioverify:FrameClassifier", f"{_FRAMES} classes_ background_ context_frames_ estimator_"
    ),
    "audioverify.Framewise": Entry("audioverify:Framewise", f"{_FRAMES} transformer_"),
    "audioverify.TwoClassGMMVerifier": Entry(
        "audioverify:TwoClassGMMVerifier",
        f"{_VERIFIER} classes_ background_ target_ background_is_known_ eer_ window_eer_",
    ),
    "audioverify.OneClassGMMVerifier": Entry(
        "audioverify:OneClassGMMVerifier",
        f"{_VERIFIER} offset_ background_ burst_filters_ peak_scaling_ usual_length_ max_silence_",
    ),
    "audioverify.BakisHMMClassifier": Entry(
        "audioverify:BakisHMMClassifier", f"{_GAUSSIAN} classes_ background_ priors_ models_ states_"
    ),
    "audioverify.HierarchicalAED": Entry(
        "audioverify:HierarchicalAED", f"{_GAUSSIAN} classes_ background_ tree_ usual_cost_"
    ),
    "audioverify.HangoverSmoother": Entry("audioverify:HangoverSmoother"),
    "audioverify.ProbabilityDecoder": Entry("audioverify:ProbabilityDecoder"),
    "audioverify.DurationDecoder": Entry("audioverify:DurationDecoder"),
    "audioverify.PerSite": Entry("audioverify:PerSite", "global_estimator_ estimators_"),
    "audioverify.Mixtures": Record("audioverify.gaussian:Mixtures", "weights means covariances sizes"),
    "audioverify.BakisHMM": Record("audioverify.gaussian:BakisHMM", "states stay dwell complete"),
    "audioverify.Node": Record("audioverify.gaussian:Node", "name children n_states model"),
    "audioverify.Event": Record("audioverify:Event", "onset offset label score", optional="band"),
    "audioverify.EventFScorer": Record("audioverify.metrics._scorer:EventFScorer", "collar offsets", optional="iou"),
    "audioverify.Annotation": Record("audioverify.labels:Annotation", "events reviewed"),
    "numpy.RandomState": Recipe("numpy.random:RandomState", lambda rng: rng.get_state(legacy=False), _random_state),
    "numpy.Generator": Recipe(
        "numpy.random:Generator",
        lambda rng: rng.bit_generator.state,
        lambda state: np.random.Generator(_bit_generator(state)),
    ),
    **_network.CLASSES,
    **_scikit_learn.CLASSES,
    **_trees.CLASSES,
}


def entry_for(name: str) -> Entry | Recipe:
    """The entry of the class that has this name in a model file."""
    entry = CLASSES.get(name) or _scikit_learn.entry_for(name)
    if entry is None:
        raise UnfitError(f"it needs {name:.200}, which this version of audioverify does not know or does not trust.")
    return entry


def look_up(name: str) -> Any:
    """The function, scorer or class that has this name in a model file."""
    library, _, bare_name = name.rpartition(".")
    if library == "audioverify" and bare_name in _metrics():
        return _metrics()[bare_name]
    return _scikit_learn.look_up(name) or entry_for(name).kind


def name_of(code: Any) -> str | None:
    """The name in a model file of a function or class, if it has one."""
    bare_name = code.__name__
    if _metrics().get(bare_name) is code:
        return f"audioverify.{bare_name}"
    listed = (name for name, entry in CLASSES.items() if entry.home.endswith(f":{bare_name}") and entry.kind is code)
    return next(listed, None) or _scikit_learn.name_of(code)


def name_of_scorer(value: Any) -> str | None:
    """The name in a model file of one of our ready-made scorers, or of the copy that ``clone`` makes of it."""
    for name in _SCORERS:
        scorer = _metrics()[name]
        if type(value) is type(scorer) and vars(value) == vars(scorer):
            return f"audioverify.{name}"
    return None


@functools.cache
def _metrics() -> dict[str, Any]:
    members = {name: getattr(metrics, name) for name in metrics.__all__}
    return {name: member for name, member in members.items() if inspect.isfunction(member) or name in _SCORERS}
