"""What a detector learns from: its examples and its background, and which of them each fold holds out."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..audio import Channels, Recording, duration, read_audio
from ..core import Frames, Label, Targets, is_label, thread_map
from ..features import MFCCTransformer

N_PARTS = 3  # of the material; each fold holds out one
NEVER = -1  # the part of what is never held out
_DB = np.log(10) / 10
_COPY_CORRELATION, _COMPARED_SECONDS, _MOST_COMPARED = 0.35, 1.0, 500
_SHORTEST_MARGIN = 0.25  # seconds of quiet at an end of a clip that are not part of its sound


@dataclass(frozen=True)
class Piece:
    """An example, or a stretch of background."""

    recording: int
    onset: float
    offset: float
    label: Label
    is_clip: bool
    part: int = NEVER

    @property
    def duration(self) -> float:
        return self.offset - self.onset


class Material:
    """The training recordings as ``examples`` and ``backgrounds``, each dealt to a part."""

    def __init__(self, recordings: Sequence[Recording], targets: Targets, rate: int, channels: Channels) -> None:
        self.recordings, self.rate, self._channels = recordings, rate, channels
        labels = targets.classes.tolist()
        self.background = labels[targets.background or 0]
        pieces = [
            Piece(index, onset, offset, labels[code], is_label(targets.items[index]))
            for index, length in enumerate(thread_map(duration, recordings))
            for onset, offset, code in targets.segments(index, length)
        ]
        self.backgrounds = list(_in_runs([piece for piece in pieces if piece.label == self.background]))
        self.examples = self._dealt(self._trimmed([piece for piece in pieces if piece.label != self.background]))
        lengths = defaultdict(list)
        for example in self.examples:
            lengths[example.label].append(example.duration)
        self.durations = {label: float(np.median(lengths[label])) for label in labels if label != self.background}

    def read(self, piece: Piece, longest: float) -> tuple[np.ndarray, int]:
        stretch = {"onset": piece.onset, "offset": min(piece.offset, piece.onset + longest)}
        return read_audio(self.recordings[piece.recording], sample_rate=self.rate, channels=self._channels, **stretch)

    def layout(self, features: Sequence[Frames]) -> list[tuple[np.ndarray, np.ndarray]]:
        """Per recording and frame: the part that it belongs to, or N_PARTS in a clip's margin; and if it is quiet."""
        times = [frames.times for frames in features]
        result = [(np.full(len(frames), N_PARTS, np.int8), np.zeros(len(frames), bool)) for frames in features]
        for piece in self.backgrounds + self.examples:
            first, stop = times[piece.recording].searchsorted((piece.onset, piece.offset))
            parts, is_quiet = (array[first : max(stop, first + 1)] for array in result[piece.recording])
            parts[:], is_quiet[:] = piece.part, piece.label == self.background
        return result

    def shortest_pause(self) -> float:
        """Of the pauses between annotated events of one class, a length that few fall below."""
        in_order = sorted(
            (e for e in self.examples if not e.is_clip), key=lambda e: (e.recording, str(e.label), e.onset)
        )
        pairs = itertools.pairwise(in_order)
        pauses = [b.onset - a.offset for a, b in pairs if (a.recording, a.label) == (b.recording, b.label)]
        return max(0.0, float(np.quantile(pauses, 0.05))) if pauses else np.inf

    def _trimmed(self, examples: list[Piece]) -> list[Piece]:
        """Clips without the silence or the bare noise at their ends."""
        clips = [self.recordings[example.recording] for example in examples if example.is_clip]
        meter = MFCCTransformer(sample_rate=self.rate, channels=self._channels, n_mfcc=1, n_mels=1, deltas=0)
        meter.set_params(preemphasis=0, min_frequency=0)
        energies = iter(meter.fit_transform(clips) if clips else ())
        return [_loud_part(example, next(energies)) if example.is_clip else example for example in examples]

    def _dealt(self, examples: list[Piece]) -> list[Piece]:
        """Each class goes round the parts, with copies of a sound together. A class's only sound is never held out."""
        alike = defaultdict(list)
        for index, example in enumerate(examples):
            alike[example.label, round(example.duration * 1000)].append(index)
        originals = {index: first for same in alike.values() for index, first in self._originals(examples, same)}
        turns: dict[Label, dict[int, int]] = defaultdict(dict)
        for index, example in enumerate(examples):
            turns[example.label].setdefault(originals[index], len(turns[example.label]))
        return [
            replace(example, part=turns[example.label][originals[index]] % N_PARTS)
            if len(turns[example.label]) > 1
            else example
            for index, example in enumerate(examples)
        ]

    def _originals(self, examples: list[Piece], same: list[int]) -> Iterator[tuple[int, int]]:
        """For examples of one class and length, the first with the same waveform, whatever its gain and noise."""
        if len(same) == 1 or not examples[same[0]].duration:
            yield from zip(same, same, strict=True)
            return
        firsts: list[tuple[int, np.ndarray]] = []
        for index in same:
            wave = np.diff(self.read(examples[index], _COMPARED_SECONDS)[0])  # so that hum does not make copies
            wave /= np.linalg.norm(wave) + 1e-30
            matches = (first for first, other in firsts if wave[: len(other)] @ other[: len(wave)] > _COPY_CORRELATION)
            original = next(matches, index)
            if original == index and len(firsts) < _MOST_COMPARED:
                firsts.append((index, wave))
            yield index, original


def _loud_part(clip: Piece, energy: Frames) -> Piece:
    levels = np.where(energy.silent, -np.inf, energy.values[:, 0] / _DB)
    if energy.silent.all():
        return clip
    peak, floor = levels.max(), np.quantile(levels[~energy.silent], 0.1)
    loud = np.flatnonzero(levels > max(peak - 40, floor + 4 if floor < peak - 15 else -np.inf))
    onset, offset = energy.edges[[loud[0], loud[-1] + 1]].tolist()
    return replace(
        clip,
        onset=onset if onset > _SHORTEST_MARGIN else clip.onset,
        offset=offset if offset < clip.offset - _SHORTEST_MARGIN else clip.offset,
    )


def _in_runs(backgrounds: list[Piece]) -> Iterator[Piece]:
    """The background in one unbroken run per part, so that what is held out is not next to what is trained on."""
    share, passed = sum(piece.duration for piece in backgrounds) / N_PARTS, 0.0
    for piece in backgrounds:
        for part in range(N_PARTS):
            start, stop = max(0.0, part * share - passed), min(piece.duration, (part + 1) * share - passed)
            if stop - start > 1e-3:
                yield replace(piece, onset=piece.onset + start, offset=piece.onset + stop, part=part)
        passed += piece.duration
