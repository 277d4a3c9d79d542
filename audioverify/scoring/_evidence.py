"""How much each frame speaks against the background, with a background that may follow the stream."""

from __future__ import annotations

import numpy as np

from ..core import Frames, spans
from ..models import Mixtures, maximise
from ._windows import Windows

_UPDATE_SECONDS = 1.0
_MOST_DETECTED = 0.25  # the share of a stretch that may be detected while the background still learns from the rest
_HOLD_OFF = 3  # calm stretches after a detection that may still be a lull in its event


def evidence(bank: Mixtures, values: np.ndarray) -> np.ndarray:
    """The log-likelihood ratio of a bank's second mixture over its first, the background, or that one's surprise."""
    densities = bank.log_densities(values)
    return densities[:, 1] - densities[:, 0] if len(bank) > 1 else -densities[:, 0]


def evidence_frames(bank: Mixtures, frames: Frames) -> Frames:
    return frames.with_values(evidence(bank, frames.values)[:, None], ("evidence",))


class AdaptingEvidence:
    """A processor that scores frames and, each second, moves its own copy of the background towards them.

    It learns only once little has been detected for some seconds, so it stands still through an event of any length.
    """

    delay = 0.0

    def __init__(self, bank: Mixtures, floor: np.ndarray, windows: Windows, threshold: float, memory: float) -> None:
        assert windows.hop_length is not None
        self._bank, self._floor, self._windows, self._threshold = bank, floor, windows, threshold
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
                results.append(evidence_frames(self._bank, part))
                self._seen.append(part)
                self._evidence.append(results[-1].values[:, 0])
            if span.stop - span.start == self._period:
                self._learn(Frames.join(self._seen), np.concatenate(self._evidence))
                self._seen, self._evidence = [], []
        return Frames.join(results or [evidence_frames(self._bank, block)])

    def _learn(self, frames: Frames, per_frame: np.ndarray) -> None:
        detected = self._windows.means(per_frame, frames.silent) >= self._threshold
        detected &= ~frames.silent
        quiet = ~detected & ~frames.silent
        self._n_calm = self._n_calm + 1 if detected.mean() <= _MOST_DETECTED else 0
        if quiet.any() and self._n_calm > _HOLD_OFF:
            background, *target = (self._bank[index] for index in range(len(self._bank)))
            observed, _ = background.expect(frames.values[quiet])
            adapted = maximise(observed, background, self._floor, self._remembered * background.weights)
            self._bank = Mixtures.stack([adapted, *target])
