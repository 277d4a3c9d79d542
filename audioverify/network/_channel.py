"""What lies between a sound and its recording: a room, a microphone, a gain control and a codec, on band powers."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d

from ..audio import AudioWarning
from ..core import Band, Frames, Label, kernel
from ._augmentation import Augmentation
from ._bands import DECIBEL
from ._synthesis import log_uniform, white_noise

_QUANTILES = np.array([0.2, 0.9])  # of each band: the quiet moments, and the loud ones
_NATURAL_FALL = 12.0  # dB per octave by which the spectrum of a site may fall of itself
_NATURAL_RIPPLE = 6.0  # dB
_MOST_COLOUR = 30.0  # dB
_CUT_OFF = 20.0  # dB of attenuation from which a band counts as absent
_LEAST_HEARD = 0.2  # the share of a class's band that new audio must hold
_CHECK_STEP, _CHECKED_FRAMES = 8, (40, 256)  # every so many frames are checked, in groups of at least and at most
_TEXTURE_FRAMES = 4000
_SQUARE_WAVE = 0.23  # the power of its harmonics, over that of its fundamental


@dataclass(frozen=True, eq=False)
class Site:
    """What a site's recordings show of its microphone and codec, in dB for the bands at ``centres``, in Hz.

    Attributes
    ----------
    attenuation : ndarray
        What no natural spectrum explains. That of everyday sound does not rise with frequency, and falls by at most
        12 dB an octave. This is how far the site's lies below the lowest such spectrum above it, less some ripple, in
        its loud and in its quiet moments alike: beside a loud, narrow sound all other bands seem cut off.
    colour : ndarray
        How far the rest lies below pink noise. Any share of this may be the microphone's doing, or the sounds' own.
    """

    centres: np.ndarray
    attenuation: np.ndarray
    colour: np.ndarray

    @classmethod
    def heard_in(cls, log_power: np.ndarray, centres: np.ndarray) -> Site:
        """The site as some frames of log mel bands show it."""
        if not len(log_power):
            return cls(centres, np.zeros(len(centres)), np.zeros(len(centres)))
        levels = np.sort(log_power[:: len(log_power) // 4000 + 1].T)
        levels = levels[:, (_QUANTILES * levels.shape[1]).astype(int)].T - np.log(np.gradient(centres))
        densities = median_filter(levels / DECIBEL, (1, 7), mode="nearest")  # without tones
        fall = _NATURAL_FALL * np.maximum(np.log2(centres[:, None] / centres), 0)
        envelopes = np.max(densities[:, None] - fall, axis=2)
        attenuations = np.maximum(envelopes - densities - _NATURAL_RIPPLE, 0)
        over_pink = uniform_filter1d((densities + attenuations)[-1] + 10 * np.log10(centres), 7)
        return cls(centres, attenuations.min(axis=0), np.minimum(over_pink.max() - over_pink, _MOST_COLOUR))

    @property
    def band(self) -> Band:
        """The lowest and the highest frequency that it passes."""
        heard = self.centres[self.attenuation < _CUT_OFF]
        return float(heard[0]), float(heard[-1])


class BandCheck:
    """A processor that passes log mel bands on, and warns once if they lack the band of a class, which the site had."""

    delay = 0.0

    def __init__(self, site: Site, bands: Mapping[Label, Band]) -> None:
        self._site, self._bands = site, dict(bands)
        self._sample, self._position = np.empty((0, len(site.centres)), np.float32), 0

    def push(self, block: Frames, last: bool) -> Frames:
        rows = np.arange(-self._position % _CHECK_STEP, len(block), _CHECK_STEP)
        self._position += len(block)
        self._sample = np.concatenate([self._sample, block.values[rows[~block.silent[rows]]]])
        least, most = _CHECKED_FRAMES
        while len(self._sample) >= (least if last else most):
            if self._bands:
                self._check(self._sample[:most])
            self._sample = self._sample[most:]
        return block

    def _check(self, log_power: np.ndarray) -> None:
        centres = self._site.centres
        now = Site.heard_in(log_power, centres)
        lost = now.attenuation - self._site.attenuation
        for label, (low, high) in list(self._bands.items()):
            is_heard = lost[(low <= centres) & (centres <= high)] < _CUT_OFF
            if is_heard.sum() < _LEAST_HEARD * len(is_heard):
                del self._bands[label]
                warnings.warn(
                    f"This audio holds only about {now.band[0]:.0f} to {now.band[1]:.0f} Hz, and the model listens for "
                    f"{label!r} at {low:.0f} to {high:.0f} Hz. It may miss that sound, so few detections do not mean "
                    "that it is absent. Train again with background from this microphone.",
                    AudioWarning,
                    stacklevel=2,
                )


class Channel:
    """Draws rooms and cheap microphones for scenes of shape (n_frames, n_bands).

    The bands lie at ``focus``, in Hz, and each is the mean of finer ones that are ``widths`` Hz wide.
    """

    def __init__(
        self,
        focus: np.ndarray,
        widths: np.ndarray,
        frame_length: float,
        settings: Augmentation,
        rng: np.random.Generator,
    ) -> None:
        self._focus, self._settings, self._rng = focus, settings, rng
        self._to_total = (np.gradient(focus) / widths).astype(np.float32)
        self._flat = (widths / np.gradient(focus).sum()).astype(np.float32)  # white noise with a total power of 1
        # Clipping spreads each band's power evenly up to three times its frequency, and falls by 6 dB an octave beyond.
        spread = 1 / (1 + (focus / (3 * focus[:, None])) ** 2) * np.gradient(focus)
        spread /= spread.sum(axis=1, keepdims=True)
        self._harmonics = (self._to_total[:, None] * spread / self._to_total).astype(np.float32)
        self._texture = white_noise(focus, frame_length, _TEXTURE_FRAMES, rng)

    def pass_band(self) -> np.ndarray:
        """The gain of each band under a high-pass and a low-pass filter, either of which may be absent."""
        rng, settings, gains = self._rng, self._settings, np.ones(len(self._focus))
        if rng.random() < settings.filtered_share:
            if rng.random() < 0.75:
                bottom = log_uniform(rng, *settings.low_cut) * min(1, self._focus[-1] / 8000)
                gains /= 1 + (bottom / self._focus) ** rng.uniform(3, 14)
            if rng.random() < 0.75:
                top = self._focus[-1] * log_uniform(rng, *settings.high_cut)
                gains /= 1 + (self._focus / top) ** log_uniform(rng, 6, 60)
        return np.maximum(gains, 1e-12).astype(np.float32)

    def deliver(self, sounds: np.ndarray, noise: np.ndarray, site: Site) -> np.ndarray:
        """Clean sounds as a site might record them over its noise, in the site's own bands.

        A sound with a mean power of 1 is as loud as the usual noise before the microphone.
        """
        colour = site.colour * self._rng.uniform(*self._settings.site_colour)
        usual = np.median(noise, axis=0) * np.exp(DECIBEL * (np.minimum(site.attenuation, _CUT_OFF) + colour))
        sounds = sounds * (usual.mean() * np.exp(-DECIBEL * (site.attenuation + colour))).astype(np.float32)
        if self._rng.random() < self._settings.room_share:
            self.reverberate(sounds)
        power = sounds + noise
        self.record(power, np.ones(power.shape[1], np.float32))
        return power

    def reverberate(self, *parts: np.ndarray) -> None:
        """Add the exponential tail of one random room to every frame of each part, in place."""
        gain, frames = (log_uniform(self._rng, *span) for span in (self._settings.room_gain, self._settings.room_decay))
        for power in parts:
            _add_diffuse_tail(power, gain, np.exp(-1 / frames), self._noise(len(power)))

    def record(self, power: np.ndarray, pass_band: np.ndarray) -> None:
        """Send a scene through a pass band and, by chance, a gain control, distortion and a codec, in place."""
        rng, settings = self._rng, self._settings
        is_filtered = pass_band.min() < 0.5
        if rng.random() < settings.levelled_share:
            heard = power @ (self._to_total * (pass_band if rng.random() < 0.5 else 1))
            attack, release = log_uniform(rng, 0.3, 3), log_uniform(rng, 5, 60)
            power *= _control_gains(heard, attack, release, min(1, rng.uniform(0.5, 1.3)))[:, None]
        if rng.random() < settings.clipped_share:
            total = power @ self._to_total
            ceiling = np.quantile(total, rng.uniform(0.6, 0.98))
            overload = (total / ceiling)[:, None]
            share = _SQUARE_WAVE * (overload / (1 + overload)) ** 3
            power += share * (power @ self._harmonics) * self._noise(len(power))
            power /= 1 + overload
        power *= pass_band
        if rng.random() < (0.7 if is_filtered else settings.distorted_share):
            share = np.float32(np.exp(DECIBEL * rng.uniform(*settings.distortion)))
            spectrum = self._flat * np.maximum.accumulate(pass_band[::-1])[::-1] ** rng.integers(2)
            power += (share * power @ self._to_total)[:, None] * spectrum * self._noise(len(power))
        if rng.random() < settings.coded_share:
            low, high = np.sort(rng.uniform(*settings.coded_range, 2)) * power.shape[1]
            cut_offs = rng.uniform(low, high if rng.random() < 0.5 else low, (len(power), 1))
            is_dropped = np.arange(power.shape[1]) > cut_offs
            power[is_dropped] *= np.float32(np.exp(DECIBEL * rng.uniform(*settings.coded_depth)))

    def _noise(self, length: int) -> np.ndarray:
        return self._texture.take(self._rng.integers(_TEXTURE_FRAMES) + np.arange(length), axis=0, mode="wrap")


@kernel
def _add_diffuse_tail(power: np.ndarray, gain: float, decay: float, texture: np.ndarray) -> None:
    tail = np.zeros(power.shape[1], np.float32)
    for frame in range(len(power)):
        for band in range(power.shape[1]):
            direct = power[frame, band]
            tail[band] += np.float32(1 - decay) * (direct + np.float32(1e-20) - tail[band])
            power[frame, band] = (direct + np.float32(gain) * tail[band] * texture[frame, band]) / np.float32(1 + gain)


@kernel
def _control_gains(power: np.ndarray, attack: float, release: float, strength: float) -> np.ndarray:
    """The gain on each frame's power. The amplitude that steers it rises and falls with time constants in frames."""
    usual = level = np.sqrt(power[:8].mean()) + 1e-12
    gains, up, down = np.empty(len(power), np.float32), 1 - np.exp(-1 / attack), 1 - np.exp(-1 / release)
    for frame in range(len(power)):
        amplitude = np.sqrt(power[frame]) + 1e-12
        level += (amplitude - level) * (up if amplitude > level else down)
        gains[frame] = (usual / level) ** (2 * strength)
    return gains
