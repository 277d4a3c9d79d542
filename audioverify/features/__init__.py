"""From recordings to frames of features."""

from ._batch import Batch, FramesTransformer, Segments, check_batch
from ._embedding import EmbeddingTransformer
from ._framewise import Framewise
from ._mfcc import MFCCTransformer
from ._pipelines import setting_of, steps_of
from ._pooling import Pooling

__all__ = [
    "Batch",
    "EmbeddingTransformer",
    "FramesTransformer",
    "Framewise",
    "MFCCTransformer",
    "Pooling",
    "Segments",
    "check_batch",
    "setting_of",
    "steps_of",
]
