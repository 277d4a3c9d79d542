"""From recordings to frames of features."""

from ._embedding import EmbeddingTransformer
from ._framewise import Framewise
from ._mfcc import MFCCTransformer
from ._pooling import Pooling

__all__ = ["EmbeddingTransformer", "Framewise", "MFCCTransformer", "Pooling"]
