"""A first look at recordings that are labelled without times: is the sound all through them, or somewhere in them?"""

import functools
from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter

from ...core import Frames
from ...network import DECIBEL

_SHORTEST_MARGIN = 0.25  # seconds of quiet at an end of a clip that are not part of its sound
_TOWERING, _DISTINCT = 26.0, 13.0  # dB
_N_COMPARED = 150  # frames of each recording


class Survey:
    """The smoothed mel bands of a recording in dB, without its digital silence."""

    def __init__(self, frames: Frames, centres: np.ndarray) -> None:
        rows, edges = np.flatnonzero(~frames.silent), frames.edges
        self.duration, self.onsets, self.offsets = float(edges[-1]), edges[rows], edges[rows + 1]
        self.centres, self._power = centres, np.exp(frames.values[rows], dtype=np.float32)

    def __len__(self) -> int:
        return len(self._power)

    @functools.cached_property
    def levels(self) -> np.ndarray:
        smoothed = uniform_filter(self._power, (5, 2), np.float64, mode="nearest")
        return (np.log(np.maximum(smoothed, 1e-9 * smoothed.mean())) / DECIBEL).astype(np.float32)

    @functools.cached_property
    def rise(self) -> np.ndarray:
        """Each band's level above its floor."""
        return self.levels - np.quantile(self.levels, 0.3, axis=0).astype(np.float32)

    @functools.cached_property
    def salience(self) -> np.ndarray:
        """For each frame, the mean rise of the three bands that rise most."""
        return np.partition(self.rise, -3, axis=1)[:, -3:].mean(axis=1)

    @functools.cached_property
    def shapes(self) -> np.ndarray:
        """The spectra of some frames, whatever their level."""
        levels = self.levels[:: len(self) // _N_COMPARED + 1]
        return levels - levels.mean(axis=1, keepdims=True)

    @functools.cached_property
    def trimmed(self) -> tuple[float, float]:
        """The onset and offset of the recording without the silence or the bare noise at its ends."""
        decibels = np.log(self._power.sum(axis=1)) / DECIBEL
        peak, floor = decibels.max(), np.quantile(decibels, 0.1)
        loud = np.flatnonzero(decibels > max(peak - 40, floor + 8 if floor < peak - 15 else -np.inf))
        onset, offset = float(self.onsets[loud[0]]), float(self.offsets[loud[-1]])
        return onset * (
            onset > _SHORTEST_MARGIN
        ), offset if offset < self.duration - _SHORTEST_MARGIN else self.duration


def has_brief_sounds(clips: Sequence[Survey]) -> bool:
    """Whether something stands far out from the rest of most clips, as a shot does and a running machine does not."""
    peak, usual = np.median([(clip.salience.max(), np.quantile(clip.salience, 0.25)) for clip in clips], axis=0)
    return bool(peak > _TOWERING or peak - 2 * usual > _DISTINCT)


def novelty(clips: Sequence[Survey], backgrounds: Sequence[Survey]) -> float:
    """How unlike the background the plainer frames of the clips are, where 1 is as unlike as its own stranger parts."""
    parts = [part for survey in backgrounds for part in np.array_split(survey.shapes, -(-4 // len(backgrounds)))]
    parts = [part for part in parts[:: len(parts) // 30 + 1] if len(part)]
    if len(parts) < 2:
        return np.inf

    def distance(shapes: np.ndarray, others: list[np.ndarray]) -> float:
        known = np.concatenate(others)
        squares = np.sum(shapes**2, axis=1) + np.min(np.sum(known**2, axis=1) - 2 * shapes @ known.T, axis=1)
        return float(np.sqrt(np.quantile(squares.clip(0), 0.3)))

    own = [distance(part, parts[:index] + parts[index + 1 :]) for index, part in enumerate(parts)]
    clips = clips[:: len(clips) // 30 + 1]
    return float(np.median([distance(clip.shapes, parts) for clip in clips]) / (np.quantile(own, 0.9) + 1e-6))
