"""What a detector learns from: its examples and its background, and which of them each fold holds out."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import binary_dilation

from ..audio import Channels, Recording, read_audio
from ..core import Frames, is_label, owners
from ..features import MFCCTransformer
from ..labels import Targets
from ._examples import N_PARTS, Piece, dealt, trimmed

_MARGIN = N_PARTS  # the part of frames that are neither example nor background, and are always hidden
_LEAST_BACKGROUND = 0.5  # seconds


class Material:
    """The training recordings, with their ``examples`` dealt to parts."""

    def __init__(self, recordings: Sequence[Recording], targets: Targets, rate: int, channels: Channels) -> None:
        self.recordings, self.rate, self._channels = recordings, rate, channels
        labels = targets.classes.tolist()
        self.background = targets.background_label
        meter = MFCCTransformer(sample_rate=rate, channels=channels, frame_length=0.02, n_mfcc=1, n_mels=1, deltas=0)
        energies = meter.set_params(preemphasis=0, min_frequency=0).fit_transform(recordings)
        self.pieces = [
            Piece(index, onset, offset, labels[code], is_label(targets.items[index]))
            for index, energy in enumerate(energies)
            for onset, offset, code in targets.segments(index, energy.duration)
            if not energy.silent.all()
        ]
        examples = dealt([piece for piece in self.pieces if piece.label != self.background], self.read)
        self.examples = [trimmed(e, energies[e.recording]) if e.is_clip else e for e in examples]
        self.durations = {label: self._usual_duration(label) for label in labels if label != self.background}

    def read(self, piece: Piece, longest: float) -> np.ndarray:
        """The samples of a piece, up to so many seconds."""
        stretch = {"onset": piece.onset, "offset": min(piece.offset, piece.onset + longest)}
        samples, _ = read_audio(
            self.recordings[piece.recording], sample_rate=self.rate, channels=self._channels, **stretch
        )
        return samples

    def shortest_pause(self) -> float:
        """Of the pauses between annotated events of one class, a length that few fall below."""
        annotated = sorted((e.recording, str(e.label), e.onset, e.offset) for e in self.examples if not e.is_clip)
        pauses = [later[2] - earlier[3] for earlier, later in itertools.pairwise(annotated) if earlier[:2] == later[:2]]
        return max(0.0, float(np.quantile(pauses, 0.05))) if pauses else np.inf

    def _usual_duration(self, label: object) -> float:
        lengths = [example.duration for example in self.examples if example.label == label]
        if not lengths:
            raise ValueError(f"The class {label!r} has only digital silence. Add a recording of it.")
        if not any(lengths):
            raise ValueError(f"All events of the class {label!r} are points in time. Mark where they end, too.")
        return float(np.median([length for length in lengths if length]))


class Split:
    """The material frame by frame: ``parts`` has each frame's part, and ``is_quiet`` marks the background.

    The background is one unbroken run per part, so that what is held out is not next to what is trained on.
    """

    def __init__(self, material: Material, features: Sequence[Frames], hop_length: float) -> None:
        self.features, self._examples = features, material.examples
        self.edges = [frames.edges for frames in features]
        self.parts = [np.full(len(frames), _MARGIN, np.int8) for frames in features]
        self.is_quiet = [np.zeros(len(frames), bool) for frames in features]
        backgrounds = [piece for piece in material.pieces if piece.label == material.background]
        for piece in backgrounds + material.examples:
            self.is_quiet[piece.recording][self._frames(piece)] = piece.label == material.background

        # Next to digital silence, what sounds like background is the spill of an event.
        heard = [
            quiet & ~binary_dilation(f.silent, iterations=2) for f, quiet in zip(features, self.is_quiet, strict=True)
        ]
        total, passed = sum(int(mask.sum()) for mask in heard), 0
        if total * hop_length < _LEAST_BACKGROUND:
            raise ValueError(
                f"There is only {total * hop_length:.2f} s of background that is not digital silence. "
                f"Add recordings of the site without events, labelled {material.background!r}; a minute will do."
            )
        for parts, mask in zip(self.parts, heard, strict=True):
            parts[mask] = (passed + np.arange(np.count_nonzero(mask))) * N_PARTS // total
            passed += int(mask.sum())
        self.hours_per_part = total * hop_length / N_PARTS / 3600
        self.backgrounds = [run for piece in backgrounds for run in self._runs(piece)]
        for example in material.examples:
            self.parts[example.recording][self._frames(example)] = example.part

    def without(self, part: int | None) -> list[Frames]:
        """The features with one part hidden, as if it were silence. An example that is kept is kept whole."""
        hidden = [(parts == part) | (parts == _MARGIN) for parts in self.parts]
        for example in (example for example in self._examples if example.part != part):
            hidden[example.recording][self._frames(example)] = False
        return [
            replace(frames, silent=frames.silent | mask) for frames, mask in zip(self.features, hidden, strict=True)
        ]

    def _frames(self, piece: Piece) -> slice:
        return owners(self.edges[piece.recording], piece.onset, piece.offset)

    def _runs(self, piece: Piece) -> list[Piece]:
        """The stretch of a piece of background in each part."""
        frames, edges = self._frames(piece), self.edges[piece.recording]
        rows = (frames.start + np.flatnonzero(self.parts[piece.recording][frames] == part) for part in range(N_PARTS))
        return [
            replace(piece, onset=float(edges[own[0]]), offset=float(edges[own[-1] + 1]), part=part)
            for part, own in enumerate(rows)
            if len(own)
        ]
