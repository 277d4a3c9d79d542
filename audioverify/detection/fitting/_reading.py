"""The training audio: decoded once if it is short, and analysed only in part if it is long."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...audio import Channels, Recording, duration, open_recording, read_audio, read_blocks, warn_narrow_band
from ...core import Frames, thread_map
from ...features import MFCCTransformer
from ...labels import Annotation, background_of

_MOST_SAMPLES = 1 << 25  # that are kept in memory
_MOST_FRAMES = 200_000  # that are analysed without holding an event; training draws little more than this
_WINDOW = 512  # frames
_MOST_SURVEYED, _SURVEYED_FRAMES = 30, 4000


@dataclass(frozen=True, eq=False)
class Excerpt:
    """Stretches of a recording, end to end. Each of ``times`` in it is the same of ``own_times`` in ``frames``."""

    frames: Frames
    times: np.ndarray
    own_times: np.ndarray

    @classmethod
    def whole(cls, frames: Frames) -> Excerpt:
        ends = np.array([0, frames.edges[-1] + 1])
        return cls(frames, ends, ends)

    def inward(self, annotation: Annotation) -> Annotation:
        """An annotation of the recording as one of the excerpt, without the events that the excerpt lacks."""
        end = self.frames.edges[-1]

        def moved(span: Sequence[Any]) -> list[float]:
            return np.minimum(np.interp(span[:2], self.times, self.own_times), end).tolist()

        events = [
            event._replace(onset=onset, offset=offset)
            for event, (onset, offset) in zip(annotation, map(moved, annotation), strict=True)
            if onset < offset or event.onset == event.offset
        ]
        return Annotation(events, list(map(moved, annotation.reviewed or [])))

    def outward(self, onset: float, offset: float) -> tuple[float, float]:
        """A stretch of the excerpt as one of the recording."""
        middle = (onset + offset) / 2
        shift = float(np.interp(middle, self.own_times, self.times)) - middle
        return max(0.0, onset + shift), offset + shift


class TrainingAudio:
    """The recordings as one channel at one rate."""

    def __init__(self, recordings: Sequence[Recording], rate: int, channels: Channels) -> None:
        self.rate, self._channels, self._recordings = rate, channels, list(recordings)
        self.lengths = thread_map(duration, recordings)
        if sum(self.lengths) * rate <= _MOST_SAMPLES:
            self._recordings = thread_map(self._decoded, range(len(recordings)))

    def samples(self, index: int, onset: float, offset: float) -> np.ndarray:
        onset = min(onset, max(0.0, self.lengths[index] - 2 / self.rate))
        stretch = {"onset": onset, "offset": max(onset, offset)}
        return read_audio(self._recordings[index], sample_rate=self.rate, channels=self._channels, **stretch)[0]

    def analyse(self, transformer: MFCCTransformer, annotations: Sequence[Annotation]) -> list[Excerpt]:
        """The features of each recording; of long ones, those around the events and an even sample of the rest."""
        window = _WINDOW * transformer.hop_length_
        is_long = np.array(self.lengths) > 4 * window
        share = _MOST_FRAMES * transformer.hop_length_ / max(np.dot(self.lengths, is_long), 1e-9)
        if share >= 1:
            return list(map(Excerpt.whole, transformer.transform(self._recordings)))

        def excerpt(index: int) -> Excerpt:
            if not is_long[index]:
                return Excerpt.whole(transformer.transform([self._recordings[index]])[0])
            times = np.arange(np.ceil(self.lengths[index] / window) + 1) * window
            kept = np.diff(np.ceil(np.arange(len(times)) * share)) > 0
            for event in annotations[index]:
                kept[int(max(0, event.onset / window - 0.1)) : int(event.offset / window + 0.1) + 1] = True
            pieces = [(self.samples(index, start, start + 1.1 * window), self.rate) for start in times[:-1][kept]]
            blocks = [frames[:_WINDOW] for frames in transformer.transform(pieces)]
            frames = Frames.join(blocks)
            frames = replace(frames, grid=frames.grid and replace(frames.grid, end=None))
            return Excerpt(frames, times, np.append(0, np.cumsum(kept)) * window)

        return thread_map(excerpt, range(len(self.lengths)))

    def survey(
        self, transformer: MFCCTransformer, is_wanted: Sequence[bool], annotations: Sequence[Annotation]
    ) -> dict[int, Frames]:
        """The features of the wanted recordings, and of the longest stretch of background in some of the others."""
        stretches = {}
        for index, annotation in enumerate(annotations):
            spans = background_of(annotation, self.lengths[index])
            if spans and not is_wanted[index]:
                start, end = max(spans, key=lambda span: span[1] - span[0])
                stretches[index] = start, min(end, start + _SURVEYED_FRAMES * transformer.hop_length)
        chosen = list(stretches)[:: len(stretches) // _MOST_SURVEYED + 1]
        recordings = {index: (self.samples(index, *stretches[index]), self.rate) for index in chosen}
        recordings |= {index: self._recordings[index] for index in np.flatnonzero(is_wanted).tolist()}
        transformer.set_params(channels=self._channels)
        return dict(zip(recordings, transformer.fit_transform(list(recordings.values())), strict=True))

    def _decoded(self, index: int) -> tuple[np.ndarray, int]:
        with open_recording(self._recordings[index], f"X[{index}]") as source:
            warn_narrow_band(source.name, source.rate, self.rate / 2)
            blocks = list(read_blocks(source, 0, None, sample_rate=self.rate, channels=self._channels))
            if not blocks:
                raise ValueError(f"{source.name} is empty: it holds no samples.")
            return blocks[0] if len(blocks) == 1 else np.concatenate(blocks), self.rate
