"""Endless training scenes, mixed as band powers: far cheaper than mixing and analysing audio."""

from collections.abc import Iterator

import numpy as np

from ..core import kernel
from ..labels import ABSENT, PRESENT
from ._augmentation import Augmentation
from ._bands import DECIBEL
from ._inputs import InputScaling, NoiseFloor
from ._material import Material
from ._synthesis import log_uniform
from ._variation import Variation

_CROP, _CROPS_PER_BATCH, _SHUFFLED_CROPS = 160, 6, 120
_CROPS_PER_SCENE, _CROPS_PER_SLOW_SCENE = 3, 24  # the noise floor needs a scene of several time constants
_NOISE_REACH = 8  # frames around a sound whose noise sets its level
_SHORT_SOUND = 16  # frames


class Remixer:
    """Lays targets and other sounds over background, and says which class is present in each frame.

    ``sustained`` marks the classes that go on and on. ``pauses`` has, for each class, the frames of a pause that its
    events may hold: repeats are laid further apart. ``n_bins`` is the number of frequency bins in each band.
    """

    def __init__(
        self,
        material: Material,
        variation: Variation,
        scaling: InputScaling,
        *,
        sustained: np.ndarray,
        pauses: np.ndarray,
        n_bins: np.ndarray,
        suspicion: np.ndarray,
        snr_range: tuple[float, float],
        settings: Augmentation,
        rng: np.random.Generator,
    ) -> None:
        self._material, self._variation, self._scaling = material, variation, scaling
        self._sustained, self._pauses, self._snr_range, self._settings, self._rng = (
            sustained,
            pauses,
            snr_range,
            settings,
            rng,
        )
        self._profiles = material.profiles @ scaling.weights
        anchors = (material.tracks == PRESENT).any(axis=1).astype(float)
        anchors[material.quiet] = suspicion
        self._anchors = np.cumsum(anchors)
        self._real_share = settings.real_share * (anchors.sum() >= 1)
        phases = rng.uniform(0, 2 * np.pi, (2 * _CROP * _CROPS_PER_SLOW_SCENE, len(n_bins))).astype(np.float32)
        self._interference = 2 * np.cos(phases) / np.sqrt(n_bins, dtype=np.float32)

    def batches(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Inputs and true tracks, without end. The noise floor runs over whole scenes, which are cut and shuffled."""
        n_crops = _CROPS_PER_SLOW_SCENE if self._sustained.any() else _CROPS_PER_SCENE
        audible = np.zeros(n_crops * _CROP, bool)
        while True:
            inputs, tracks = [], []
            for _ in range(_SHUFFLED_CROPS // n_crops):
                power, truth = self.scene(len(audible))
                inputs += list(NoiseFloor(self._scaling).inputs(power, audible).reshape(n_crops, _CROP, 2, -1))
                tracks += list(truth.reshape(n_crops, _CROP, -1))
            for batch in self._rng.permutation(len(inputs)).reshape(-1, _CROPS_PER_BATCH):
                yield np.stack([inputs[crop] for crop in batch], 1), np.stack([tracks[crop] for crop in batch], 1)

    def scene(self, length: int) -> tuple[np.ndarray, np.ndarray]:
        """Power of shape (length, n_bands), and tracks of shape (length, n_sounds)."""
        rng, settings = self._rng, self._settings
        is_real = rng.random() < self._real_share
        power, tracks = self._recorded(length) if is_real else self._backdrop(length)
        power *= self._variation.colour(rng.uniform(0, settings.noise_colour))
        sounds = self._add_sounds(power, tracks, settings.real_density if is_real else 1)
        _interfere(power, sounds, self._interference[rng.integers(len(self._interference) - length) :])
        if rng.random() < settings.coded_share:
            self._empty_upper_bands(power)
        return power, tracks

    def _recorded(self, length: int) -> tuple[np.ndarray, np.ndarray]:
        """Audio around an event or a false alarm, a little changed and under some more noise."""
        rng, settings, material = self._rng, self._settings, self._material
        anchor = self._anchors.searchsorted(rng.random() * self._anchors[-1])
        offsets = (np.arange(length) - rng.integers(length)) * np.exp(rng.uniform(-1, 1) * settings.real_speed)
        rows = (anchor + offsets.astype(np.int64)) % len(material.whitened)
        power = material.whitened[rows] @ self._variation.shift(0.75 * settings.pitch)
        power += self._variation.noise(length) * np.float32(np.exp(DECIBEL * rng.uniform(*settings.real_noise)))
        return power * self._profile(material.sources[anchor]), material.tracks[rows]

    def _backdrop(self, length: int) -> tuple[np.ndarray, np.ndarray]:
        power = self._variation.noise(length) * self._profile(self._rng.integers(max(1, len(self._profiles))))
        return power, np.full((length, len(self._sustained)), ABSENT, np.int8)

    def _profile(self, index: int | np.integer) -> np.ndarray:
        """The spectrum of a recording's noise with a mean of 1, or without any a random one from white to brown."""
        if len(self._profiles):
            return self._profiles[index] / self._profiles[index].mean()
        return np.exp(np.linspace(0, -self._rng.uniform(0, 7), self._profiles.shape[1], dtype=np.float32))

    def _add_sounds(self, noise: np.ndarray, tracks: np.ndarray, density: float) -> np.ndarray:
        """The power of sounds to lay over the noise. Those that are targets are entered in ``tracks``."""
        rng, settings, total = self._rng, self._settings, np.zeros_like(noise)
        gap = (settings.sustained_gap if self._sustained.any() else settings.gap) / density
        position = int(rng.uniform(0, 2) * gap)
        while position < len(noise):
            code = int(rng.integers(len(self._sustained))) if rng.random() < settings.target_share else None
            is_sustained = code is not None and self._sustained[code]
            power, present = self._variation.other() if code is None else self._variation.target(code, is_sustained)
            level, is_bout = (
                self._level(is_sustained),
                rng.random() * max(len(power) / _SHORT_SOUND, 1) < settings.bout_share,
            )
            n_repeats = 1 + rng.integers(1, 4) if is_bout and not is_sustained else 1
            period = len(power) + int(log_uniform(rng, *settings.bout_gap) + 1.5 * self._pauses[code or 0])
            for start in range(position, min(position + n_repeats * period, len(noise)), period):
                own = tracks[start : start + len(power)]
                is_taken = tracks[max(0, start - 1) : start + len(power) + 1] == PRESENT
                if code is None or not is_taken[:, code].any():
                    limit = settings.masker_level if code is None and is_taken.any() else np.inf
                    decibels = min(level, limit) + rng.normal(0, settings.level_spread)
                    _add_at_level(power, noise, start, np.exp(DECIBEL * decibels), total)
                    own[present[: len(own)]] = PRESENT
            overlaps = rng.random() < settings.overlap_share
            position = (
                start + 1 + int(rng.random() * len(power) if overlaps else len(power) + rng.uniform(0.1, 2) * gap)
            )
        return total

    def _level(self, is_sustained: bool) -> float:
        settings = self._settings
        low, high = np.add(self._snr_range, settings.audibility)
        if self._rng.random() < settings.loud_share:
            return self._rng.uniform(high, high + settings.loud_level)
        return self._rng.uniform(min(low + settings.sustained_audibility * is_sustained, high), high)

    def _empty_upper_bands(self, power: np.ndarray) -> None:
        """A codec's cut-off, which is fixed or changes from frame to frame."""
        rng, n_bands = self._rng, power.shape[1]
        low, high = np.sort(rng.uniform(*self._settings.coded_range, 2)) * n_bands
        cut_offs = rng.uniform(low, high if rng.random() < 0.5 else low, (len(power), 1))
        power[np.arange(n_bands) > cut_offs] *= np.float32(np.exp(DECIBEL * rng.uniform(*self._settings.coded_depth)))


@kernel
def _add_at_level(sound: np.ndarray, noise: np.ndarray, start: int, level: float, total: np.ndarray) -> None:
    """Add a sound so that the RMS, over its frames and bands, of its ratio to the mean noise there is ``level``."""
    around = noise[max(0, start - _NOISE_REACH) : start + len(sound) + _NOISE_REACH]
    means, squares = np.zeros(noise.shape[1]), np.zeros(noise.shape[1])
    for frame in range(len(around)):
        for band in range(len(means)):
            means[band] += around[frame, band]
    for frame in range(len(sound)):
        for band in range(len(means)):
            squares[band] += np.float64(sound[frame, band]) ** 2
    means = (means + 1e-6 * means.mean()) / len(around)  # an empty band would make any sound seem loud
    gain = np.float32(level / np.sqrt(np.sum(squares / means**2) / sound.size))
    for frame in range(min(len(sound), len(total) - start)):
        for band in range(len(means)):
            total[start + frame, band] += gain * sound[frame, band]


@kernel
def _interfere(noise: np.ndarray, sounds: np.ndarray, interference: np.ndarray) -> None:
    """Add the sounds to the noise with the cross term of random phases, as adding the waves would."""
    for frame in range(len(noise)):
        for band in range(noise.shape[1]):
            first, second = noise[frame, band], sounds[frame, band]
            crossed = first + second + np.sqrt(first * second) * interference[frame, band]
            noise[frame, band] = max(crossed, np.float32(0.02) * (first + second))
