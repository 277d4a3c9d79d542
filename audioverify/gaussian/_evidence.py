"""The evidence of each frame against the background, in nats, with a background that may follow the stream."""

import numpy as np

from ..core import Frames, spans
from ._em import maximise
from ._mixtures import Mixtures
from ._windows import Windows

_UPDATE_SECONDS = 1.0
_MOST_DETECTED = 0.25  # a second is calm if at most this share of its frames is detected
_HOLD_OFF = 3  # calm seconds after a detection that are not learnt, since they may be a lull in its event


def evidence(mixtures: Mixtures, values: np.ndarray) -> np.ndarray:
    """For each frame ``log p(x | target) - log p(x | background)``, or without a target ``-log p(x | background)``.

    The background is the first of the mixtures.
    """
    densities = mixtures.log_densities(values)
    return densities[:, 1] - densities[:, 0] if len(mixtures) > 1 else -densities[:, 0]


def evidence_frames(mixtures: Mixtures, frames: Frames) -> Frames:
    """The evidence as frames of one column."""
    return frames.with_values(evidence(mixtures, frames.values)[:, None], ("evidence",))


class AdaptingEvidence:
    """A processor that scores frames and, each second, moves its own copy of the background towards them.

    The update is a MAP adaptation in which the model so far weighs as much as ``memory`` seconds of frames. It is made
    only once little has been detected for some seconds, so the model stands still through an event of any length.
    """

    delay = 0.0

    def __init__(
        self, mixtures: Mixtures, floor: np.ndarray, windows: Windows, threshold: float, memory: float
    ) -> None:
        assert windows.hop_length is not None
        self._mixtures, self._floor, self._windows, self._threshold = mixtures, floor, windows, threshold
        self._period = max(1, round(_UPDATE_SECONDS / windows.hop_length))
        self._remembered = memory / windows.hop_length  # in frames
        self._seen: list[Frames] = []  # since the last update
        self._evidence: list[np.ndarray] = []  # of those frames
        self._n_calm = _HOLD_OFF

    def push(self, block: Frames, last: bool) -> Frames:
        results = []
        for span in spans(-sum(map(len, self._seen)), len(block), self._period):
            part = block[max(0, span.start) : span.stop]
            if len(part):
                results.append(evidence_frames(self._mixtures, part))
                self._seen.append(part)
                self._evidence.append(results[-1].values[:, 0])
            if span.stop - span.start == self._period:
                self._learn(Frames.join(self._seen), np.concatenate(self._evidence))
                self._seen, self._evidence = [], []
        return Frames.join(results or [evidence_frames(self._mixtures, block)])

    def _learn(self, frames: Frames, per_frame: np.ndarray) -> None:
        detected = self._windows.means(per_frame, frames.silent) >= self._threshold
        detected &= ~frames.silent
        undetected = ~detected & ~frames.silent
        self._n_calm = self._n_calm + 1 if detected.mean() <= _MOST_DETECTED else 0
        if undetected.any() and self._n_calm > _HOLD_OFF:
            background, *target = (self._mixtures[index] for index in range(len(self._mixtures)))
            observed, _ = background.expect(frames.values[undetected])
            adapted = maximise(observed, background, self._floor, self._remembered * background.weights)
            self._mixtures = Mixtures.stack([adapted, *target])
