"""Find sounds in audio from a few examples."""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from . import datasets as datasets
    from . import metrics as metrics
    from . import plots as plots
    from . import presets as presets
    from .audio import AudioWarning as AudioWarning
    from .audio import cut_event as cut_event
    from .audio import read_audio as read_audio
    from .audio import start_time as start_time
    from .core import Chain as Chain
    from .core import Event as Event
    from .core import Frames as Frames
    from .core import Processor as Processor
    from .core import Sliding as Sliding
    from .detection import EventDetector as EventDetector
    from .detection import EventStream as EventStream
    from .detection import PerSite as PerSite
    from .detection import index_files as index_files
    from .events import DurationDecoder as DurationDecoder
    from .events import HangoverSmoother as HangoverSmoother
    from .events import ProbabilityDecoder as ProbabilityDecoder
    from .features import EmbeddingTransformer as EmbeddingTransformer
    from .features import Framewise as Framewise
    from .features import MFCCTransformer as MFCCTransformer
    from .features import Pooling as Pooling
    from .files import load_folder as load_folder
    from .files import read_events as read_events
    from .files import write_events as write_events
    from .labels import Annotation as Annotation
    from .metrics import eer_scorer as eer_scorer
    from .metrics import eer_threshold_scorer as eer_threshold_scorer
    from .metrics import event_f_scorer as event_f_scorer
    from .network import NetworkAED as NetworkAED
    from .scoring import BakisHMMClassifier as BakisHMMClassifier
    from .scoring import FrameClassifier as FrameClassifier
    from .scoring import HierarchicalAED as HierarchicalAED
    from .scoring import OneClassGMMVerifier as OneClassGMMVerifier
    from .scoring import TwoClassGMMVerifier as TwoClassGMMVerifier
    from .storage import load_model as load_model
    from .storage import save_model as save_model

# Names are imported at first use, so that the command line starts without loading scikit-learn.
_HOMES = {
    "audio": ["AudioWarning", "cut_event", "read_audio", "start_time"],
    "core": ["Chain", "Event", "Frames", "Processor", "Sliding"],
    "labels": ["Annotation"],
    "features": ["EmbeddingTransformer", "Framewise", "MFCCTransformer", "Pooling"],
    "scoring": [
        "BakisHMMClassifier",
        "FrameClassifier",
        "HierarchicalAED",
        "OneClassGMMVerifier",
        "TwoClassGMMVerifier",
    ],
    "events": ["DurationDecoder", "HangoverSmoother", "ProbabilityDecoder"],
    "metrics": ["eer_scorer", "eer_threshold_scorer", "event_f_scorer"],
    "detection": ["EventDetector", "EventStream", "PerSite", "index_files"],
    "network": ["NetworkAED"],
    "files": ["load_folder", "read_events", "write_events"],
    "storage": ["load_model", "save_model"],
}
_MODULES = ["datasets", "metrics", "plots", "presets"]

__all__ = sorted([*_MODULES, *(name for names in _HOMES.values() for name in names)])


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f".{home}", __name__), name)
    if name in _MODULES:
        return importlib.import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
