"""Find sounds in audio from a few examples."""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from . import datasets as datasets
    from . import metrics as metrics
    from . import presets as presets
    from .audio import AudioWarning as AudioWarning

# Names are imported at first use, so that the command line starts without loading scikit-learn.
_HOMES = {
    "audio": ["AudioWarning", "cut_event", "read_audio"],
    "core": ["Event", "Frames"],
    "features": ["Framewise", "MFCCTransformer"],
    "scoring": ["BakisHMMClassifier", "HierarchicalAED", "NetworkAED", "OneClassGMMVerifier", "TwoClassGMMVerifier"],
    "events": ["DurationDecoder", "HangoverSmoother"],
    "metrics": ["eer_scorer", "eer_threshold_scorer", "event_f_scorer"],
    "detection": ["EventDetector", "EventStream", "PerSite", "index_files"],
    "files": ["load_folder", "load_model", "read_events", "save_model", "write_events"],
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
