"""Endless variants of a few sounds and of a little background, as band powers."""

import numpy as np

from ._augmentation import Augmentation
from ._bands import DECIBEL, gathering_weights
from ._sound_bank import SoundBank, without_noise
from ._synthesis import Synthesiser, log_uniform

_PITCH_STEPS, _MOST_SEMITONES = 2, 8  # shifts are tabulated in quarter tones
_N_EQUALISERS, _COSINE_ORDERS = 512, np.arange(1, 7)[:, None]
_SITE_FRAMES, _N_SITES = 500, 16
_N_CANDIDATES, _NOISE_PEAK = 2000, 4.0  # frames of background to look at, and the highest ratio in bare noise

Sound = tuple[np.ndarray, np.ndarray]  # power of shape (n_frames, n_bands), and which classes are present in each frame


class Variation:
    """Draws examples, other sounds and background, each time with another pitch, speed, equalisation and modulation.

    They go from the features' bands, at ``centres``, to the network's, at ``focus``. Clips and synthetic sounds
    are filtered as the site's microphone would filter them.
    """

    def __init__(
        self,
        bank: SoundBank,
        centres: np.ndarray,
        focus: np.ndarray,
        frame_length: float,
        usual_length: float,
        settings: Augmentation,
        rng: np.random.Generator,
    ) -> None:
        self._bank, self._settings, self._rng = bank, settings, rng
        steps = np.arange(-_MOST_SEMITONES * _PITCH_STEPS, _MOST_SEMITONES * _PITCH_STEPS + 1) / _PITCH_STEPS
        self._shifts = [gathering_weights(centres, focus * 2 ** (-semitones / 12)) for semitones in steps]
        curves = np.cos(np.pi * _COSINE_ORDERS * np.arange(len(focus)) / len(focus)) / _COSINE_ORDERS**0.8
        self._equalisers = (DECIBEL * rng.normal(size=(_N_EQUALISERS, len(curves))) @ curves).astype(np.float32)
        self._odds = [np.cumsum([example.weight for example in examples]) for examples in bank.examples]

        synthesiser = Synthesiser(centres, focus, frame_length, rng)
        self._synthetic = [synthesiser.sound(usual_length) for _ in range(settings.n_synthetic)]
        self._synthetic_share = max(0.0, 1 - len(bank.quiet) / settings.enough_background)
        self._sites = [synthesiser.site(_SITE_FRAMES) for _ in range(_N_SITES if self._synthetic_share else 0)]
        self._usual_length = usual_length
        losses = bank.audio.site.attenuation, bank.audio.site.colour
        self._losses = np.array([DECIBEL * np.interp(focus, centres, each) for each in losses], np.float32)

    def stress(self, hardness: np.ndarray) -> None:
        """Draw other sounds from the background anew, given how readily each quiet frame is taken for a target."""
        self._recorded = self._denoised_background(self._usual_length, hardness) if len(hardness) else []
        n_false_alarms = hardness.sum() / self._usual_length
        self._recorded_share = np.interp(n_false_alarms, (0, 20), self._settings.recorded_share) * bool(self._recorded)

    def shift(self, most_semitones: float) -> np.ndarray:
        """Weights that gather the features' bands into the network's, at a random pitch."""
        return self._shifts[len(self._shifts) // 2 + round(self._rng.uniform(-1, 1) * most_semitones * _PITCH_STEPS)]

    def equaliser(self, decibels: float) -> np.ndarray:
        """The gains of a smooth random filter."""
        return np.exp(self._equalisers[self._rng.integers(_N_EQUALISERS)] * np.float32(decibels))

    def noise(self, length: int) -> np.ndarray:
        """Cross-faded pieces of whitened background."""
        rng, settings, bank = self._rng, self._settings, self._bank
        power, decibels = (
            np.zeros((length, self._equalisers.shape[1]), np.float32),
            rng.uniform(0, settings.noise_equalisation),
        )
        position, frames = (
            -settings.fade_length,
            bank.calm if rng.random() < settings.calm_share else bank.quiet,
        )
        while position < length:
            size, fade = int(rng.integers(*settings.piece_length)), int(rng.integers(5, settings.fade_length))
            steps = np.arange(max(0, -position), min(size, length - position))
            speed = np.exp(rng.uniform(-1, 1) * settings.noise_speed) * (
                1 - 2 * (rng.random() < settings.reversed_share)
            )
            piece = self._background(frames, (speed * steps).astype(np.int64)) @ (
                self.shift(settings.noise_pitch) * self.equaliser(decibels)
            )
            fades = np.minimum(np.minimum((steps + 1) / fade, (size - steps) / settings.fade_length), 1)
            gains = fades * self._modulation(len(steps), log_uniform(rng, *settings.noise_pace))
            piece *= (gains * np.exp(DECIBEL * rng.normal(0, settings.level_spread))).astype(np.float32)[:, None]
            power[position + steps[0] : position + steps[-1] + 1] += piece
            position += size - settings.fade_length - int(rng.integers(fade))
        return power

    def target(self, code: int, is_sustained: bool) -> Sound:
        """An example of a class, or a cross between two. A sustained sound goes on through several."""
        rng, settings = self._rng, self._settings
        power, present = self._example(code)
        if rng.random() < settings.splice_share:
            head, other = int(rng.uniform(0.2, 0.8) * len(power)) + 1, self._example(code)
            tail = int(rng.uniform(0.2, 0.8) * len(other[0]))
            power, present = (
                np.concatenate([a[:head], b[tail:]]) for a, b in zip((power, present), other, strict=True)
            )
        if rng.random() < settings.blend_share:
            other_power, weight = self._example(code)[0], np.float32(rng.uniform(0, 0.5))
            power = power ** (1 - weight) * other_power[_stretched(len(other_power), len(power))] ** weight
        if is_sustained:
            more = [self._example(code) for _ in range(rng.integers(settings.most_excerpts))]
            power, present = map(np.concatenate, zip((power, present), *more, strict=True))
            present[:, code] = True
        return power, present

    def other(self) -> Sound:
        """A sound that is no target, with a single track."""
        is_recorded = self._rng.random() < self._recorded_share
        sounds = self._recorded if is_recorded else self._synthetic
        power, _ = self._varied(sounds[self._rng.integers(len(sounds))], not is_recorded)
        return power, np.ones(len(power), bool)

    def _example(self, code: int) -> Sound:
        odds, longest = self._odds[code], self._settings.longest_example
        example = self._bank.examples[code][odds.searchsorted(self._rng.random() * odds[-1])]
        start = self._rng.integers(len(example.power) - longest) if len(example.power) > longest else 0
        power, rows = self._varied(example.power[start : start + longest], not example.is_on_site)
        return power, example.present[start + rows]

    def _varied(self, power: np.ndarray, is_foreign: bool) -> tuple[np.ndarray, np.ndarray]:
        """A variant with a mean power of 1, and the frame of the original that each of its frames comes from."""
        rng, settings = self._rng, self._settings
        rows = _stretched(len(power), max(2, round(len(power) * np.exp(rng.uniform(-1, 1) * settings.speed))))
        gains = self.equaliser(settings.equalisation)
        if is_foreign:
            shares = np.array([rng.uniform(*settings.steepness), rng.uniform(*settings.site_colour)], np.float32)
            gains *= np.exp(-np.minimum(shares @ self._losses, 16))
        power = power[rows] @ (self.shift(settings.pitch) * gains)
        power *= self._modulation(len(rows), rng.uniform(0, 4 * np.pi / len(rows)))[:, None] / (
            power.max() + np.float32(1e-30)
        )
        power += np.float32(1e-12)  # or the powers below would be denormal numbers, which are slow
        power **= np.float32(settings.contrast ** rng.uniform(-1, 1))
        return power * np.float32(power.size / power.sum()), rows

    def _modulation(self, length: int, pace: float) -> np.ndarray:
        phases = np.arange(length, dtype=np.float32) * np.float32(pace) + np.float32(self._rng.uniform(0, 2 * np.pi))
        return np.exp(np.float32(DECIBEL * self._rng.normal(0, self._settings.modulation)) * np.sin(phases))

    def _background(self, frames: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Whitened power at these offsets from a random one of the site's ``frames``."""
        rng = self._rng
        if rng.random() < self._synthetic_share:
            return self._sites[rng.integers(_N_SITES)].take(rng.integers(_SITE_FRAMES) + offsets, axis=0, mode="wrap")
        return self._bank.audio.whitened[frames[(rng.integers(len(frames)) + offsets) % len(frames)]]

    def _denoised_background(self, usual_length: float, hardness: np.ndarray) -> list[np.ndarray]:
        """Stretches of background without their noise, above all salient ones and hard negatives."""
        bank, rng = self._bank, self._rng
        candidates = np.union1d(rng.integers(len(hardness), size=_N_CANDIDATES), np.flatnonzero(hardness))
        around = bank.quiet[(candidates[:, None] + (-1, 0, 1)) % len(hardness)]
        salience = np.log(np.maximum(bank.audio.whitened[around].mean(axis=1).max(axis=1) / _NOISE_PEAK, 1)) + 0.05
        odds = salience / salience.sum() + hardness[candidates] / (5 * usual_length)  # five false alarms weigh as much
        stretches = []
        for middle in rng.choice(candidates, self._settings.n_recorded, p=odds / odds.sum()):
            reach = int(usual_length * log_uniform(rng, 0.3, 1.25))
            rows = bank.quiet[np.arange(middle - reach, middle + reach + 1) % len(hardness)]
            stretches.append(
                without_noise(bank.audio.whitened[rows], 1) * bank.audio.profiles[bank.audio.sources[rows[reach]]]
            )
        return stretches


def _stretched(length: int, new_length: int) -> np.ndarray:
    """The indices that stretch a sequence to a new length."""
    return (2 * np.arange(new_length) + 1) * length // (2 * new_length)
