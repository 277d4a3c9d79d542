"""Find sounds in audio from a few examples."""

# Names are imported at first use, so that the command line starts without loading scikit-learn.
lazy from . import datasets, metrics, plots, presets
lazy from .audio import AudioWarning, cut_event, read_audio, start_time
lazy from .core import Chain, Event, Frames, Processor, Sliding
lazy from .decoding import DurationDecoder, FrameClassifier, HangoverSmoother, ProbabilityDecoder
lazy from .detection import EventDetector, EventStream, PerSite, index_files
lazy from .features import EmbeddingTransformer, Framewise, MFCCTransformer, Pooling
lazy from .files import load_folder, read_events, write_events
lazy from .gaussian import BakisHMMClassifier, HierarchicalAED, OneClassGMMVerifier, TwoClassGMMVerifier
lazy from .labels import Annotation
lazy from .metrics import eer_scorer, eer_threshold_scorer, event_f_scorer
lazy from .network import NetworkAED
lazy from .storage import load_model, save_model

__version__ = "0.3.0"

__all__ = [
    "Annotation",
    "AudioWarning",
    "BakisHMMClassifier",
    "Chain",
    "DurationDecoder",
    "EmbeddingTransformer",
    "Event",
    "EventDetector",
    "EventStream",
    "FrameClassifier",
    "Frames",
    "Framewise",
    "HangoverSmoother",
    "HierarchicalAED",
    "MFCCTransformer",
    "NetworkAED",
    "OneClassGMMVerifier",
    "PerSite",
    "Pooling",
    "ProbabilityDecoder",
    "Processor",
    "Sliding",
    "TwoClassGMMVerifier",
    "cut_event",
    "datasets",
    "eer_scorer",
    "eer_threshold_scorer",
    "event_f_scorer",
    "index_files",
    "load_folder",
    "load_model",
    "metrics",
    "plots",
    "presets",
    "read_audio",
    "read_events",
    "save_model",
    "start_time",
    "write_events",
]
