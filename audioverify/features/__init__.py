"""From recordings to frames of features."""

from ._framewise import Framewise
from ._mfcc import MFCCTransformer

__all__ = ["Framewise", "MFCCTransformer"]
