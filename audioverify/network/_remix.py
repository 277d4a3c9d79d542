"""Endless training scenes from a few examples, mixed as band powers: far cheaper than mixing and analysing audio."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..base import Segments
from ..core import spans
from ._inputs import NoiseFloor, band_weights
from ._trunk import N_BANDS

STATES_PER_CLASS = 3  # a start, a middle and an end; state 0 is the background
_EDGE = 8  # frames in a start or an end, and at most a third of the event
_CROP, _CROPS_PER_BATCH, _SHUFFLED_CROPS = 160, 8, 192
_GAP = 75  # frames in a usual pause
_LONGEST_PIECE = 400  # frames taken at once from a sustained example
_REAL_SHARE, _SPLICED_SHARE, _LOUD_SHARE = 0.25, 0.3, 0.08
_CLEAN = 100.0  # the ratio to its noise at which an annotated event is as good as a clip
_DB = np.log(10) / 10
_ORDERS = np.arange(1, 7)[:, None]
_COLOURS = np.cos(np.pi * _ORDERS * np.arange(N_BANDS) / N_BANDS) / _ORDERS**0.8 * _DB  # smooth curves over frequency


class Remixer:
    """Varies the pitch, speed, colour and level of both the examples and the background, which is as scarce.

    ``segments`` has log mel bands, with code -1 for the background. Lengths here are in frames.
    """

    def __init__(
        self, segments: Segments, annotated: np.ndarray, sustained: np.ndarray, snr_range: tuple[float, float]
    ) -> None:
        self._values, self._bounds = segments.sequences.values, segments.sequences.bounds
        self._sustained, self._snr_range = sustained, snr_range
        lengths, codes, is_real = segments.sequences.lengths, segments.codes, annotated[segments.recordings]
        per_column = band_weights(self._values.shape[1]).sum(axis=1)
        totals = np.concatenate([np.exp(self._values[span]) @ per_column for span in spans(0, lengths.sum(), 8192)])
        powers, quiet = segments.sequences.means(totals, 0), lengths * (codes < 0)

        def over_recording(values: np.ndarray) -> np.ndarray:
            return np.bincount(segments.recordings, values)[segments.recordings]

        weights = np.where(over_recording(quiet) > 0, quiet, lengths)  # a recording's background, or else all of it
        noise_powers = over_recording(weights * powers) / over_recording(weights)
        self._gains = np.repeat(1 / noise_powers, lengths).astype(np.float32)
        self._states = np.concatenate([_states(code, length) for code, length in zip(codes, lengths, strict=True)])
        self._real_rows = np.flatnonzero(np.repeat(is_real, lengths))
        is_clear = np.convolve(self._states, np.ones(3))[1:-1] == 0  # an event spills into the frame next to it
        self._noise_rows = np.flatnonzero(is_clear if is_clear.any() else self._states == 0)
        merits = np.where(is_real, np.clip(powers / noise_powers - 1, 0.1, _CLEAN), _CLEAN)
        self._odds = [np.cumsum(merits * (codes == code)) for code in range(len(sustained))]

    def batches(self, floor: tuple[float, float], rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Inputs and true states, without end. The floor runs over whole scenes, which are then cut and shuffled."""
        n_crops = 24 if self._sustained.any() else 4
        audible = np.zeros(n_crops * _CROP, bool)
        while True:
            inputs, states = [], []
            for _ in range(_SHUFFLED_CROPS // n_crops):
                is_real = len(self._real_rows) > 0 and rng.random() < _REAL_SHARE
                power, truth = (self._real_scene if is_real else self._mixed_scene)(len(audible), rng)
                inputs += list(NoiseFloor(*floor).inputs(power, audible).reshape(n_crops, _CROP, 2, N_BANDS))
                states += list(truth.reshape(n_crops, _CROP))
            for batch in rng.permutation(len(inputs)).reshape(-1, _CROPS_PER_BATCH):
                yield np.stack([inputs[crop] for crop in batch], 1), np.stack([states[crop] for crop in batch], 1)

    def _real_scene(self, length: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Annotated audio as it is, but coloured and under a little more noise."""
        rows = self._real_rows.take(rng.integers(len(self._real_rows)) + np.arange(length), mode="wrap")
        power = self._varied(rows, 1, 2.5, rng) * self._gains[rows, None]
        return power + self._noise(length, rng) * np.float32(10 ** rng.uniform(-2, 0.3)), self._states[rows]

    def _mixed_scene(self, length: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        power, states = self._noise(length, rng), np.zeros(length, np.int64)
        lead, chance = (12, 0.9) if self._sustained.any() else (0.7, 0.7)
        position = int(rng.uniform(0, lead) * _GAP) if rng.random() < chance else 0
        while position < length:
            code = int(rng.integers(len(self._sustained)))
            event, is_sustained = self._event(code, rng), self._sustained[code]
            low, high = self._snr_range
            snr = (
                rng.uniform(high, high + 25)
                if rng.random() < _LOUD_SHARE
                else rng.uniform(low + 9 * is_sustained, high)
            )
            room = slice(position, position + len(event))
            power[room] += _at_power(event, np.exp(_DB * snr))[: length - position]
            states[room] = _states(code, len(event))[: length - position]
            position += len(event) + int(rng.uniform(0.15, 2) * _GAP * (6 if is_sustained else 1))
        return power, states

    def _event(self, code: int, rng: np.random.Generator) -> np.ndarray:
        """An example, or the head of one on the tail of another. A sustained sound goes on through several."""
        parts = [self._example(code, rng)]
        if rng.random() < _SPLICED_SHARE:
            head, tail = parts[0], self._example(code, rng)
            parts = [head[: int(rng.uniform(0.2, 0.8) * len(head)) + 1], tail[int(rng.uniform(0.2, 0.8) * len(tail)) :]]
        return np.concatenate(
            parts + [self._example(code, rng) for _ in range(rng.integers(6) * self._sustained[code])]
        )

    def _example(self, code: int, rng: np.random.Generator) -> np.ndarray:
        segment = self._odds[code].searchsorted(rng.random() * self._odds[code][-1], side="right")
        start, stop = self._bounds[segment : segment + 2].tolist()
        if stop - start > _LONGEST_PIECE:
            start = int(rng.integers(start, stop - _LONGEST_PIECE))
            stop = start + _LONGEST_PIECE
        length = max(STATES_PER_CLASS, round((stop - start) * np.exp(rng.uniform(-0.25, 0.25))))
        rows = start + ((np.arange(length) + 0.5) * ((stop - start) / length)).astype(np.int64)
        return _at_power(self._varied(rows, 2, 2.5, rng) * _swell(length, rng.uniform(0, 12 / length), rng), 1)

    def _noise(self, length: int, rng: np.random.Generator) -> np.ndarray:
        """One or two layers of cross-faded pieces, each with its own pitch, speed, direction, colour and swell."""
        power, colour = np.zeros((length, N_BANDS), np.float32), rng.uniform(0, 12)
        for level in (1, rng.random())[: 1 + (rng.random() < 0.3)]:
            position = -40
            while position < length:
                size, fade = int(rng.integers(120, 480)), int(rng.integers(5, 40))
                steps = np.arange(max(0, -position), min(size, length - position))
                speed = np.exp(rng.uniform(-0.3, 0.3)) * (1 if rng.random() < 0.7 else -1)
                start = rng.integers(len(self._noise_rows))
                rows = self._noise_rows.take(start + (speed * steps).astype(np.int64), mode="wrap")
                piece = self._varied(rows, 3, colour, rng) * self._gains[rows, None]
                fades = np.minimum(np.minimum((steps + 1) / fade, (size - steps) / 40), 1)[:, None].astype(np.float32)
                envelope = fades * _swell(len(steps), np.exp(rng.uniform(-4, -1.5)), rng)
                piece = _at_power(piece, level * np.exp(_DB * rng.normal(0, 1.5))) * envelope
                power[position + steps[0] : position + steps[-1] + 1] += piece
                position += size - 40 - int(rng.integers(fade))
        return power

    def _varied(self, rows: np.ndarray, pitch_steps: int, colour: float, rng: np.random.Generator) -> np.ndarray:
        """The power of some frames, shifted by up to so many semitones and coloured by about so many dB."""
        weights = band_weights(self._values.shape[1], 2 ** (int(rng.integers(-pitch_steps, pitch_steps + 1)) / 12))
        gains = np.exp(rng.normal(0, colour, len(_COLOURS)) @ _COLOURS).astype(np.float32)
        return np.exp(self._values.take(rows, axis=0), dtype=np.float32) @ (weights * gains)


def _states(code: int, length: int) -> np.ndarray:
    edge = min(_EDGE, length // 3)
    return np.repeat(1 + STATES_PER_CLASS * code + np.arange(3), (edge, length - 2 * edge, edge)) * (code >= 0)


def _swell(length: int, pace: float, rng: np.random.Generator) -> np.ndarray:
    phases = np.arange(length, dtype=np.float32) * np.float32(pace) + np.float32(rng.uniform(0, 2 * np.pi))
    return np.exp(np.float32(rng.normal(0, 2 * _DB)) * np.sin(phases))[:, None]


def _at_power(power: np.ndarray, mean: float) -> np.ndarray:
    return power * np.float32(mean * len(power) / max(float(power.sum()), 1e-30))
