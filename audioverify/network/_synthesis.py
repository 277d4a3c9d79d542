"""Sounds and sites that no one recorded, made directly as band powers.

A detector that has heard only its targets and a quiet site fires on whatever else happens there. These sounds stand in
for all the rest, so they are drawn from wide ranges. Lengths are in frames, which scales them to the targets.
"""

import numpy as np
from scipy.ndimage import uniform_filter1d

from ..core import kernel
from ._bands import DECIBEL, to_hertz, to_mels

_STEPS = 4  # points of a pitch contour in each frame
_TEXTURE_FRAMES = 2000
_LONGEST = 200  # frames
_TAIL = 12  # frames of room for reverberation


class Synthesiser:
    """Makes arrays of shape (n_frames, n_bands) for mel bands at ``centres``, as frames of ``frame_length`` s hear.

    Pitches and resonances are drawn from ``focus``, the frequencies that the network listens to.
    """

    def __init__(self, centres: np.ndarray, focus: np.ndarray, frame_length: float, rng: np.random.Generator) -> None:
        self._rng, self._centres, self._mels, self._focus = rng, centres, to_mels(centres), to_mels(focus)
        self._heights = np.linspace(0, 1, len(centres))
        self._ripples = np.cos(np.pi * np.arange(5)[:, None] * self._heights)
        self._leakage = _leakage(centres, frame_length)
        self._white = white_noise(centres, frame_length, _TEXTURE_FRAMES, rng)

    def sound(self, usual_length: float) -> np.ndarray:
        """One syllable or a series of them, in a room or in the open, with a mean power of 1."""
        rng, colour = self._rng, self._colour()
        length = int(np.clip(usual_length * log_uniform(rng, 0.3, 3), 3, _LONGEST))
        power = np.zeros((length + _TAIL, len(colour)), np.float32)
        if length < 6 or rng.random() < 0.45:
            power[1 : length + 1] = self._syllable(length, colour)
        else:
            self._add_series(power, length, colour)
        power[1:-1] = 0.76 * power[1:-1] + 0.12 * (power[2:] + power[:-2])  # frames overlap
        if rng.random() < 0.6:
            reverberate(power, rng)
        loud = np.flatnonzero(power.sum(axis=1) > 1e-4 * power.sum(axis=1).max())
        power = self._roughened(power[loud[0] : loud[-1] + 1])
        return power / power.mean()

    def site(self, length: int) -> np.ndarray:
        """Background relative to its median: noise that swells, and may throb or hum."""
        rng, pace = self._rng, int(log_uniform(self._rng, 4, 60))
        slow = uniform_filter1d(uniform_filter1d(rng.normal(size=(length, 5)), pace, axis=0), pace, axis=0)
        slow *= log_uniform(rng, 0.03, 0.8) / slow.std() / np.arange(1, 6)
        power = self._texture(length) * np.exp(slow @ self._ripples)
        if rng.random() < 0.3:
            power *= np.exp(np.sin(np.arange(length) * log_uniform(rng, 0.3, 3)) * rng.uniform(0, 0.8))[:, None]
        if rng.random() < 0.3:
            tones = (rng.random(len(self._mels)) < 0.08) * rng.lognormal(1, 1.5, len(self._mels))
            power += tones @ self._leakage * self._texture(length) ** 0.4
        return (power / np.median(power, axis=0)).astype(np.float32)

    def _add_series(self, power: np.ndarray, length: int, colour: np.ndarray) -> None:
        """Syllables that repeat or change, at a steady or an uneven pace."""
        rng = self._rng
        period, is_varied, is_uneven = (
            log_uniform(rng, 2.5, max(length / 1.5, 3)),
            rng.random() < 0.4,
            rng.random() < 0.5,
        )
        size, spread, position = max(1, int(period * rng.uniform(0.4, 1.2))), rng.uniform(0, 1.5), 1.0
        syllable = self._syllable(size, colour)
        for count in range(14):
            room = power[int(position) : int(position) + len(syllable)]
            room += syllable[: len(room)] * np.float32(rng.lognormal(0, spread))
            position += period * (log_uniform(rng, 0.4, 2) if is_uneven else 1)
            if position >= length:
                break
            if is_varied and count < 4:
                other_size = max(1, int(size * log_uniform(rng, 0.5, 2)))
                syllable = self._syllable(other_size, colour + 4 * self._curve(len(colour), 4))

    def _syllable(self, length: int, colour: np.ndarray) -> np.ndarray:
        """A whistle, a harmonic voice, ringing partials or noise, either struck or held."""
        rng, is_struck = self._rng, self._rng.random() < 0.4
        envelope = self._envelope(_STEPS * length, is_struck)
        per_frame = envelope.reshape(length, _STEPS).mean(axis=1, keepdims=True)
        power = per_frame / per_frame.mean() * self._texture(length)
        kind = rng.choice(4, p=(0.25, 0.25, 0.15, 0.35))
        if kind < 3:
            tones = (self._whistle, self._voice, self._ringing)[kind](envelope) @ self._leakage
            noise = log_uniform(rng, 1e-4, 1) if kind else log_uniform(rng, 1e-6, 0.03)
            power = noise * power + tones / (tones.mean() + 1e-20) * self._texture(length) ** rng.uniform(0, 0.6)
        change = -self._heights * rng.uniform(0, 25) if is_struck else self._colour() * rng.uniform(0, 0.5)
        power *= np.exp(DECIBEL * (colour * (1 if kind else 0.3) + np.linspace(0, 1, length)[:, None] * change))
        return (power / power.mean()).astype(np.float32)

    def _envelope(self, n_points: int, is_struck: bool) -> np.ndarray:
        rng, time = self._rng, (np.arange(n_points) + 0.5) / n_points
        if is_struck:
            envelope = np.exp(-time * rng.uniform(3, 10)) * np.minimum(1, time / log_uniform(rng, 0.003, 0.1))
        else:
            attack, release = (np.minimum(1, side / log_uniform(rng, 0.02, 0.7)) for side in (time, 1 - time))
            envelope = (attack * release) ** 2 * np.exp(self._curve(n_points, rng.integers(8)) * rng.uniform(0, 1.2))
        if rng.random() < 0.2:
            envelope *= np.exp(np.sin(np.arange(n_points) * log_uniform(rng, 0.15, 1.5)) * rng.uniform(0.5, 2.5))
        return envelope

    def _whistle(self, envelope: np.ndarray) -> np.ndarray:
        pitch = to_hertz(self._focused_mel()) * self._contour(len(envelope))
        return self._partials(pitch, np.arange(1.0, 5), log_uniform(self._rng, 0.003, 0.5) ** np.arange(4), envelope)

    def _voice(self, envelope: np.ndarray) -> np.ndarray:
        top = float(to_hertz(self._focus[-len(self._focus) // 10]))
        pitch = log_uniform(self._rng, top / 75, top / 4) * self._contour(len(envelope))
        return self._partials(pitch, np.arange(1.0, 90), self._rng.lognormal(0, 0.7, 89), envelope)

    def _ringing(self, envelope: np.ndarray) -> np.ndarray:
        modes = np.sort(to_hertz(self._rng.uniform(self._mels[0], self._mels[-1], self._rng.integers(2, 20))))
        return self._partials(np.ones(len(envelope)), modes, self._rng.lognormal(0, 1.5, len(modes)), envelope)

    def _partials(self, pitch: np.ndarray, ratios: np.ndarray, powers: np.ndarray, envelope: np.ndarray) -> np.ndarray:
        result = np.zeros((len(pitch) // _STEPS, len(self._centres)), np.float32)
        _add_partials(pitch, ratios, powers, envelope, self._centres, result)
        return result

    def _contour(self, n_points: int) -> np.ndarray:
        """Factors on a pitch, which may glide and may have a vibrato."""
        rng = self._rng
        glide = self._curve(n_points, rng.integers(7)) * log_uniform(rng, 0.02, 0.3) * (rng.random() < 0.85)
        vibrato = np.sin(np.arange(n_points) * log_uniform(rng, 0.1, 1.5)) * log_uniform(rng, 0.01, 0.1)
        return np.exp(glide + vibrato * (rng.random() < 0.2))

    def _colour(self) -> np.ndarray:
        """A spectral envelope in dB, with or without a main resonance."""
        rng = self._rng
        colour = self._curve(len(self._mels), rng.integers(1, 10)) * rng.uniform(2, 9)
        if rng.random() < 0.6:
            distance = np.abs(self._mels - self._focused_mel()) / np.ptp(self._mels) / log_uniform(rng, 0.04, 0.5)
            colour -= np.minimum(8 * distance ** rng.uniform(1, 2), 45)
        return colour

    def _roughened(self, power: np.ndarray) -> np.ndarray:
        """With the irregularity and the faint hiss of a recording, lest smoothness give a sound away as synthetic."""
        rng, (length, n_bands) = self._rng, power.shape
        decibels = rng.normal(0, rng.uniform(0, 2), (length, 5)) @ self._ripples
        decibels += rng.normal(0, rng.uniform(0, 5), n_bands) @ self._leakage + rng.normal(
            0, rng.uniform(0, 4), (length, 1)
        )
        power = power * np.exp(DECIBEL * decibels, dtype=np.float32) * self._texture(length) ** rng.uniform(0.2, 0.7)
        if rng.random() < 0.5:
            hiss = np.exp(5 * DECIBEL * self._curve(n_bands, 4))
            power += self._texture(length) * (hiss / hiss.mean() * power.mean() * log_uniform(rng, 1e-4, 3e-2))
        return power

    def _curve(self, n_points: int, n_turns: int | np.integer) -> np.ndarray:
        """A smooth random curve of about unit size."""
        orders, rng = np.arange(1, n_turns + 2), self._rng
        phases = np.linspace(0, np.pi, n_points)[:, None] * orders + rng.uniform(0, 2 * np.pi, len(orders))
        return np.cos(phases) @ (rng.normal(size=len(orders)) / orders**0.7)

    def _focused_mel(self) -> float:
        return float(np.interp(self._rng.uniform(0, len(self._focus) - 1), np.arange(len(self._focus)), self._focus))

    def _texture(self, length: int) -> np.ndarray:
        return self._white[self._rng.integers(_TEXTURE_FRAMES - length) :][:length]


def white_noise(centres: np.ndarray, frame_length: float, n_frames: int, rng: np.random.Generator) -> np.ndarray:
    """The power of white noise over its mean: gamma distributed in a band of many bins, and shared among narrower."""
    n_bins, shape = np.maximum(np.gradient(centres) * frame_length, 1), (n_frames, len(centres))
    leakage = _leakage(centres, frame_length)
    amplitudes = rng.standard_normal((2, *shape), np.float32) @ np.sqrt(leakage / leakage.sum(axis=0))
    wide = rng.standard_gamma(n_bins, shape, np.float32) / n_bins.astype(np.float32)
    return np.where(n_bins > 1.2, wide, np.mean(amplitudes**2, axis=0))


def _leakage(centres: np.ndarray, frame_length: float) -> np.ndarray:
    """Each row shares the power of a tone among the bands, about as a Hann window does."""
    bins = (centres[:, None] - centres) * frame_length
    leakage = np.exp(-0.5 * (bins / 0.6) ** 2) + 1e-4 / (1 + (bins / 2) ** 4)
    return (leakage / leakage.sum(axis=1, keepdims=True)).astype(np.float32)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def reverberate(power: np.ndarray, rng: np.random.Generator) -> None:
    """Add an exponential tail of random strength and length to every frame, in place."""
    _add_tail(power, log_uniform(rng, 0.03, 1), np.exp(-1 / log_uniform(rng, 0.5, 4)))


@kernel
def _add_tail(power: np.ndarray, gain: float, decay: float) -> None:
    tail = np.zeros(power.shape[1], np.float32)
    for frame in power:
        for band in range(len(frame)):
            direct = frame[band]
            frame[band] += np.float32(gain) * tail[band]
            tail[band] += np.float32(1 - decay) * (direct - tail[band])


@kernel
def _add_partials(
    pitch: np.ndarray,
    ratios: np.ndarray,
    powers: np.ndarray,
    envelope: np.ndarray,
    centres: np.ndarray,
    result: np.ndarray,
) -> None:
    """Share each partial's power between the two bands around it. The ratios to the pitch must rise."""
    for point in range(len(pitch)):
        band = 0
        for partial in range(len(ratios)):
            frequency = pitch[point] * ratios[partial]
            if centres[0] <= frequency < centres[-1]:
                while centres[band + 1] <= frequency:
                    band += 1
                upper = (frequency - centres[band]) / (centres[band + 1] - centres[band])
                result[point // _STEPS, band] += powers[partial] * envelope[point] * (1 - upper)
                result[point // _STEPS, band + 1] += powers[partial] * envelope[point] * upper
