"""The training audio: decoded once if it is short, and analysed only in part if it is long."""

import hashlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...audio import Channels, Recording, duration, open_recording, read_audio, read_blocks, warn_narrow_band
from ...core import Frames, Label, thread_map, timed
from ...features import MFCCTransformer
from ...labels import Annotation, Span, background_of

_MOST_SAMPLES = 1 << 25  # that are kept in memory
_MOST_FRAMES = 200_000  # that are analysed of the events, and of the rest; training draws little more than this
_WINDOW, _LEAST_WINDOWS = (
    512,
    4,
)  # the frames that are analysed or left out together, and how many make a recording long
_N_IDENTIFYING = 8  # seconds, from all over a long recording, by which it is known again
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

    def outward_spans(self, spans: Sequence[Span]) -> list[Span]:
        """Spans of the excerpt as those of the recording, parted where the excerpt leaves time out."""
        cuts = np.unique(self.own_times[1:][np.diff(self.own_times) == 0])
        result: list[Span] = []
        for start, end in spans:
            bounds = [start, *cuts[(start < cuts) & (cuts < end)].tolist(), end]
            result += map(self.outward, bounds, bounds[1:], strict=False)
        return result


class TrainingAudio:
    """The recordings as one channel at one rate."""

    def __init__(self, recordings: Sequence[Recording], rate: int, channels: Channels) -> None:
        self.rate, self._channels, self._recordings = rate, channels, list(recordings)
        self.lengths, self._sources = thread_map(duration, recordings), recordings
        if sum(self.lengths) * rate <= _MOST_SAMPLES:
            self._recordings = thread_map(self._decoded, range(len(recordings)))

    def samples(self, index: int, onset: float, offset: float) -> np.ndarray:
        onset = min(onset, max(0.0, self.lengths[index] - 2 / self.rate))
        stretch = {"onset": onset, "offset": max(onset, offset)}
        return read_audio(self._recordings[index], sample_rate=self.rate, channels=self._channels, **stretch)[0]

    def kept_share(self, index: int, onset: float, offset: float) -> float:
        """The share of a stretch's power that is left at this rate."""
        whole = read_audio(self._sources[index], channels=self._channels, onset=onset, offset=offset)[0]
        return float(np.var(self.samples(index, onset, offset)) / (np.var(whole) + 1e-30))

    def analyse(self, transformer: MFCCTransformer, annotations: Sequence[Annotation]) -> list[Excerpt]:
        """The features of each recording; of long ones, those around the events and an even sample of the rest."""
        window = _WINDOW * transformer.hop_length_
        is_long = np.array(self.lengths) > _LEAST_WINDOWS * window
        share = _MOST_FRAMES * transformer.hop_length_ / max(np.dot(self.lengths, is_long), 1e-9)
        if share >= 1:
            return list(map(Excerpt.whole, transformer.transform(self._recordings)))
        eventful = _eventful_windows({index: annotations[index] for index in np.flatnonzero(is_long).tolist()}, window)

        def excerpt(index: int) -> Excerpt:
            if not is_long[index]:
                return Excerpt.whole(transformer.transform([self._recordings[index]])[0])
            times = np.arange(np.ceil(self.lengths[index] / window) + 1) * window
            numbers = np.arange(len(times) - 1)
            kept = is_sampled(numbers, share) | np.isin(numbers, eventful[index])
            crossed = [
                int(end / window) for start, end, *_ in annotations[index] if end % window < end - start < window
            ]
            runs = np.cumsum(~np.isin(numbers, crossed))
            kept = np.isin(runs, runs[kept])  # so that no short event is cut in two
            pieces = [(self.samples(index, start, start + 1.1 * window), self.rate) for start in times[:-1][kept]]
            blocks = [frames[:_WINDOW] for frames in transformer.transform(pieces)]
            frames = Frames.join(blocks)
            frames = replace(frames, grid=frames.grid and replace(frames.grid, end=None))
            return Excerpt(frames, times, np.append(0, np.cumsum(kept)) * window)

        return thread_map(excerpt, range(len(self.lengths)))

    def key(self, index: int, frames: Frames) -> str:
        """What tells that a later fit is given the same recording, whose excerpt may then be another."""
        values = np.round(frames.values[:: len(frames) // 64 + 1], 1)
        if self.lengths[index] > _LEAST_WINDOWS * _WINDOW * timed(frames.grid).hop_length:
            bounds = np.linspace(0, self.lengths[index], _N_IDENTIFYING + 1).tolist()
            samples = [
                read_audio(self._sources[index], channels=self._channels, onset=start, offset=min(start + 1, end))[0]
                for start, end in itertools.pairwise(bounds)
            ]
            values = np.concatenate(samples) if any(map(np.any, samples)) else values
        return hashlib.sha256(values.tobytes()).hexdigest()[:16]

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


def is_sampled(numbers: np.ndarray | int, share: float) -> np.ndarray:
    """Marks an evenly spread share of the whole numbers, with 0 among them."""
    return np.ceil((numbers + 1) * share) > np.ceil(numbers * share)


def _eventful_windows(annotations: dict[int, Annotation], window: float) -> dict[int, list[int]]:
    """The numbers of each recording's windows around events; of too many, an even sample for each class."""
    places: dict[Label, set[tuple[int, int]]] = {}
    for index, annotation in annotations.items():
        for onset, offset, label, _ in annotation:
            numbers = range(int(max(0, onset / window - 0.1)), int(offset / window + 0.1) + 1)
            places.setdefault(label, set()).update((index, number) for number in numbers)
    result: dict[int, list[int]] = {index: [] for index in annotations}
    most, is_too_many = _MOST_FRAMES / _WINDOW, sum(map(len, places.values())) * _WINDOW > _MOST_FRAMES
    for own in places.values():
        share = most / len(places) / len(own) if is_too_many else 1
        for index, number in itertools.compress(sorted(own), is_sampled(np.arange(len(own)), share)):
            result[index].append(number)
    return result
