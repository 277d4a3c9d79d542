"""Digital silence where there should be sound: a dead microphone, or a dropout."""

from dataclasses import replace

import numpy as np

from ..core import Frames

DEAD_MARGIN = 100.0  # nats by which such silence lies beyond a threshold


def silent_runs(silent: np.ndarray, before: int = 0) -> np.ndarray:
    """For each frame, how many frames in a row have been silent up to and with it, ``before`` of them earlier."""
    positions = np.arange(len(silent))
    return positions - np.maximum.accumulate(np.where(silent, -1 - before, positions))


class SilenceAlarm:
    """A processor of scores for background and anomaly. It gives the anomaly all silence past ``limit`` frames."""

    delay = 0.0

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._run = 0

    def push(self, block: Frames, last: bool) -> Frames:
        if not len(block):
            return block
        runs = silent_runs(block.silent, self._run)
        self._run, is_dead = int(runs[-1]), runs > self._limit
        scores = block.values.copy()
        scores[is_dead, 1] = scores[is_dead, 0] + DEAD_MARGIN
        return replace(block, values=scores, silent=block.silent & ~is_dead)  # decoders pass over silent frames
