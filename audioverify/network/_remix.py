"""Endless training scenes, mixed as band powers: far cheaper than mixing and analysing audio."""

import itertools
from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from ..core import kernel, spans
from ..labels import ABSENT, PRESENT, UNKNOWN
from ._augmentation import Augmentation
from ._bands import DECIBEL
from ._channel import Channel
from ._inputs import InputScaling, NoiseFloor
from ._sound_bank import SoundBank
from ._synthesis import log_uniform
from ._trunk import Network
from ._variation import Variation

_CROP, _CROPS_PER_BATCH, _SHUFFLED_CROPS = 160, 6, 120
_CROPS_PER_SCENE, _CROPS_PER_SLOW_SCENE = 3, 24  # the noise floor needs a scene of several time constants
_LEAST_ROUND = 20  # batches; after fewer a network has no false alarms worth looking for
_NOISE_REACH = 8  # frames around a sound whose noise sets its level
_CLEAR = 2.0  # dB; where the site attenuates more, the ratio of a sound to the noise is unsure and sets no level
_SHORT_SOUND = 16  # frames
_BREAK = 2  # frames before each onset that count as no foreground, so that it shows where one sound follows another


class Remixer:
    """Lays targets and other sounds over background, and says which class is present in each frame.

    After the classes' tracks comes that of the foreground, which is present wherever any of those sounds is.

    ``sustained`` marks the classes that go on and on. ``pauses`` has, for each class, the frames of a pause that its
    events may hold: repeats are laid further apart. ``n_bins`` is the number of frequency bins in each band.
    """

    def __init__(
        self,
        bank: SoundBank,
        variation: Variation,
        channel: Channel,
        scaling: InputScaling,
        *,
        sustained: np.ndarray,
        pauses: np.ndarray,
        n_bins: np.ndarray,
        snr_range: tuple[float, float],
        settings: Augmentation,
        rng: np.random.Generator,
    ) -> None:
        self._bank, self._variation, self._scaling = bank, variation, scaling
        self._sustained, self._pauses, self._snr_range, self._settings, self._rng = (
            sustained,
            pauses,
            snr_range,
            settings,
            rng,
        )
        self._profiles = bank.audio.profiles @ scaling.weights
        self._channel = channel
        self._is_clear = bank.audio.site.attenuation @ scaling.weights < _CLEAR
        self._stress(np.zeros(len(bank.quiet)))
        self._shuffled = self._shuffled_batches()
        phases = rng.uniform(0, 2 * np.pi, (2 * _CROP * _CROPS_PER_SLOW_SCENE, len(n_bins))).astype(np.float32)
        self._interference = 2 * np.cos(phases) / np.sqrt(n_bins, dtype=np.float32)

    def _stress(self, hardness: np.ndarray) -> None:
        """Show hard negatives more often. ``hardness`` is the probability of a target in each quiet frame."""
        anchors = (self._bank.tracks == PRESENT).any(axis=1).astype(float)
        anchors[self._bank.quiet] = hardness
        self._anchors = np.cumsum(anchors)
        self._real_share = self._settings.real_share * (anchors.sum() >= 1)
        self._variation.stress(hardness)

    def batches(self, network: Network, n_steps: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Inputs and true tracks for a network in training, whose false alarms are shown more often as it goes."""
        quiet, settings = self._bank.quiet, self._settings
        hardness, n_rounds = np.zeros(len(quiet)), settings.n_searches + 1
        for index, n_batches in enumerate(np.diff(np.arange(n_rounds + 1) * n_steps // n_rounds)):
            if index and n_batches >= _LEAST_ROUND and len(quiet):
                highest = expit(self._highest_logits(network)[quiet])
                hardness = np.maximum(0.5 * hardness, highest * (highest > settings.least_hardness))
                self._stress(hardness)
            yield from itertools.islice(self._shuffled, n_batches)

    def _highest_logits(self, network: Network) -> np.ndarray:
        """For each frame of the site's audio, the highest logit that the network gives to any class."""
        audio, floor, highest = self._bank.audio, NoiseFloor(self._scaling), []
        for span in spans(0, len(audio.whitened), 2048):
            power = (audio.whitened[span] @ self._scaling.weights) * self._profiles[audio.sources[span]]
            highest.append(network.logits(floor.inputs(power, np.zeros(len(power), bool)))[:, :-1].max(axis=1))
        return np.concatenate(highest)

    def _shuffled_batches(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The noise floor runs over whole scenes, which are then cut and shuffled."""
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
        """Power of shape (length, n_bands), and tracks of shape (length, n_sounds + 1)."""
        rng, settings = self._rng, self._settings
        is_real = rng.random() < self._real_share
        power, tracks = self._recorded(length) if is_real else self._backdrop(length)
        power *= self._variation.equaliser(rng.uniform(0, settings.noise_equalisation))
        pass_band = self._channel.pass_band()
        sounds, others = self._add_sounds(
            power, tracks, settings.real_density if is_real else 1, (pass_band > 0.05) & self._is_clear
        )
        if rng.random() < settings.room_share:
            self._channel.reverberate(*(sounds, power)[: rng.integers(1, 3)])
        _interfere(power, sounds, self._interference[rng.integers(len(self._interference) - length) :])
        self._channel.record(power, pass_band)
        return power, np.column_stack([tracks, _foreground(np.column_stack([tracks, others]))])

    def _recorded(self, length: int) -> tuple[np.ndarray, np.ndarray]:
        """Audio around an event or a false alarm, a little changed and under some more noise."""
        rng, settings, bank = self._rng, self._settings, self._bank
        anchor = self._anchors.searchsorted(rng.random() * self._anchors[-1])
        offsets = (np.arange(length) - rng.integers(length)) * np.exp(rng.uniform(-1, 1) * settings.real_speed)
        rows = (anchor + offsets.astype(np.int64)) % len(bank.audio.whitened)
        power = bank.audio.whitened[rows] @ self._variation.shift(0.75 * settings.pitch)
        power += self._variation.noise(length) * np.float32(np.exp(DECIBEL * rng.uniform(*settings.real_noise)))
        return power * self._profile(bank.audio.sources[anchor]), bank.tracks[rows]

    def _backdrop(self, length: int) -> tuple[np.ndarray, np.ndarray]:
        power = self._variation.noise(length) * self._profile(self._rng.integers(max(1, len(self._profiles))))
        return power, np.full((length, len(self._sustained)), ABSENT, np.int8)

    def _profile(self, index: int | np.integer) -> np.ndarray:
        """The spectrum of a recording's noise with a mean of 1, or without any a random one from white to brown."""
        if len(self._profiles):
            return self._profiles[index] / self._profiles[index].mean()
        return np.exp(np.linspace(0, -self._rng.uniform(0, 7), self._profiles.shape[1], dtype=np.float32))

    def _add_sounds(
        self, noise: np.ndarray, tracks: np.ndarray, density: float, is_passed: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The power of sounds to lay over the noise, and the track of the others. Targets are entered in ``tracks``."""
        rng, settings = self._rng, self._settings
        total, others = np.zeros_like(noise), np.full(len(noise), ABSENT, np.int8)
        gap = (settings.sustained_gap if self._sustained.any() else settings.gap) / density
        position = int(rng.uniform(0, 2) * gap)
        while position < len(noise):
            code = int(rng.integers(len(self._sustained))) if rng.random() < settings.target_share else None
            is_sustained = code is not None and self._sustained[code]
            power, present = self._variation.other() if code is None else self._variation.target(code, is_sustained)
            level = self._level()
            is_bout = rng.random() * max(len(power) / _SHORT_SOUND, 1) < settings.bout_share
            n_repeats = 1 + rng.integers(1, 4) if is_bout and not is_sustained else 1
            period = len(power) + int(log_uniform(rng, *settings.bout_gap) + 1.5 * self._pauses[code or 0])
            for start in range(position, min(position + n_repeats * period, len(noise)), period):
                own = (others if code is None else tracks)[start : start + len(power)]
                is_taken = tracks[max(0, start - 1) : start + len(power) + 1] == PRESENT
                if code is None or not is_taken[:, code].any():
                    limit = settings.masker_level if code is None and is_taken.any() else np.inf
                    decibels = min(level, limit) + rng.normal(0, settings.level_spread)
                    is_heard = _add_at_level(power, noise, is_passed, start, np.exp(DECIBEL * decibels), total)
                    own[present[: len(own)]] = PRESENT if is_heard else UNKNOWN
            overlaps = rng.random() < settings.overlap_share
            position = (
                start + 1 + int(rng.random() * len(power) if overlaps else len(power) + rng.uniform(0.1, 2) * gap)
            )
        return total, others

    def _level(self) -> float:
        settings = self._settings
        low, high = np.add(self._snr_range, settings.audibility)
        if self._rng.random() < settings.loud_share:
            return self._rng.uniform(high, high + settings.loud_level)
        return self._rng.uniform(low, high)


def _foreground(tracks: np.ndarray) -> np.ndarray:
    """The track that is present where any of these is, but for a short break before each of their onsets."""
    present = tracks == PRESENT
    result = np.select([present.any(axis=1), (tracks == UNKNOWN).any(axis=1)], [PRESENT, UNKNOWN], ABSENT)
    for onset in 1 + np.flatnonzero((present[1:] & ~present[:-1]).any(axis=1)):
        result[max(0, onset - _BREAK) : onset] = ABSENT
    return result.astype(np.int8)


@kernel
def _add_at_level(
    sound: np.ndarray, noise: np.ndarray, is_passed: np.ndarray, start: int, level: float, total: np.ndarray
) -> bool:
    """Add a sound so that the mean, over its frames and bands, of its ratio to the mean noise there is ``level``.

    Only the bands that are passed count. The result is whether they hold enough of the sound for it to be heard.
    """
    around = noise[max(0, start - _NOISE_REACH) : start + len(sound) + _NOISE_REACH]
    means, sums = np.zeros(noise.shape[1]), np.zeros(noise.shape[1])
    for frame in range(len(around)):
        for band in range(len(means)):
            means[band] += around[frame, band]
    for frame in range(len(sound)):
        for band in range(len(means)):
            sums[band] += sound[frame, band]
    means = (means + 1e-6 * means.mean()) / len(around)  # an empty band would make any sound seem loud
    ratios = sums / means
    passed, least = np.sum(ratios * is_passed), 0.03 * ratios.sum()
    gain = np.float32(level * sound.size / max(passed, least))
    for frame in range(min(len(sound), len(total) - start)):
        for band in range(len(means)):
            total[start + frame, band] += gain * sound[frame, band]
    return passed >= least


@kernel
def _interfere(noise: np.ndarray, sounds: np.ndarray, interference: np.ndarray) -> None:
    """Add the sounds to the noise with the cross term of random phases, as adding the waves would."""
    for frame in range(len(noise)):
        for band in range(noise.shape[1]):
            first, second = noise[frame, band], sounds[frame, band]
            crossed = first + second + np.sqrt(first * second) * interference[frame, band]
            noise[frame, band] = max(crossed, np.float32(0.02) * (first + second))
