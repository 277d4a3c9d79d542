"""What the steps that take audio share."""

from typing import Any

from sklearn.utils import Tags

from ..audio import Channels, check_channels, check_rate, check_recordings, sample_rates
from ._batch import FramesTransformer

SILENCE = 2.0**-24  # an amplitude below the last bit of 24-bit audio


class AudioTransformer(FramesTransformer):
    """A first step: a transformer from recordings to :class:`Frames`."""

    sample_rate: int | None
    input_rate: int | None
    channels: Channels

    def _training_rates(self, X: Any) -> set[int]:
        """The sample rates among the recordings, after a check of the parameters that say how to read them."""
        for name in ("sample_rate", "input_rate"):
            if getattr(self, name) is not None:
                check_rate(getattr(self, name), name)
        check_channels(self.channels)
        return set(sample_rates(check_recordings(X, self.input_rate)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.string = False, True
        return tags
