"""What all estimators share."""

from ._batch import Batch, FramesTransformer, Segments, check_batch
from ._steps import setting_of, steps_of

__all__ = ["Batch", "FramesTransformer", "Segments", "check_batch", "setting_of", "steps_of"]
