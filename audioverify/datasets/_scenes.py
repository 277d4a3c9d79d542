"""Sounds mixed over a background, with the truth."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..audio import Recording, check_recordings, read_audio, sample_rates
from ..core import Event, Label, check_number

Waveform = tuple[np.ndarray, int]


def make_scenes(
    sounds: Sequence[Recording],
    labels: Sequence[Label],
    backgrounds: Sequence[Recording],
    *,
    snrs: Sequence[float] = (20, 10, 0),
    gap: tuple[float, float] = (1.0, 3.0),
    gain_range: float = 0.0,
    sample_rate: int | None = None,
    random_state: Any = 0,
) -> tuple[list[Waveform], list[list[Event]]]:
    """Mix sounds over a background: one scene per signal-to-noise ratio, each with every sound once.

    Parameters
    ----------
    sounds : list of recordings
    labels : list
        The class of each sound.
    backgrounds : list of recordings
        They are joined, and looped from a random point.
    snrs : sequence of float, default=(20, 10, 0)
        In dB: each sound's RMS over the background's.
    gap : (float, float), default=(1, 3)
        The shortest and longest pause between sounds, in seconds.
    gain_range : float, default=0
        Each scene's level changes at random by up to this many dB, either way.
    sample_rate : int, optional
        By default the lowest among the sounds and backgrounds.
    random_state : int, Generator or None, default=0

    Returns
    -------
    recordings : list of (samples, sample_rate)
        Float samples, which may exceed 1.
    annotations : list of lists of Event

    Examples
    --------
    >>> from audioverify.datasets import make_background, make_sound
    >>> X, y = make_scenes([make_sound("glass")], ["glass"], [make_background(10)], snrs=[10, 0], gap=(2, 2))
    >>> len(X), y[0][0].onset, y[0][0].label
    (2, 2.0, 'glass')
    """
    sounds, backgrounds = check_recordings(sounds), check_recordings(backgrounds)
    if isinstance(labels, str) or len(labels) != len(sounds):
        raise ValueError(f"labels needs one item for each of the {len(sounds)} sounds, got {labels!r}.")
    for snr in np.ravel(snrs).tolist():
        check_number(snr, "Each of snrs", at_least=-200, at_most=200)
    check_number(gap[0], "gap[0]", at_least=0)
    check_number(gap[1], "gap[1]", at_least=gap[0])
    check_number(gain_range, "gain_range", at_least=0, at_most=100)
    rate = sample_rate or min(sample_rates([*sounds, *backgrounds]))
    waves = [_audible(sound, rate, f"sounds[{index}]") for index, sound in enumerate(sounds)]
    noise = np.concatenate([_audible(noise, rate, f"backgrounds[{index}]") for index, noise in enumerate(backgrounds)])
    rng, level = np.random.default_rng(random_state), rms(noise)

    recordings, annotations = [], []
    for snr in np.ravel(snrs):
        order = rng.permutation(len(waves))
        pauses = (rng.uniform(*gap, len(waves) + 1) * rate).astype(int)
        scaled = [waves[index] * np.float32(level * 10 ** (snr / 20) / rms(waves[index])) for index in order]
        scene, stretches = lay_over(noise, scaled, pauses, rng)
        scene *= 10 ** (rng.uniform(-gain_range, gain_range) / 20)
        recordings.append((scene, rate))
        annotations.append([Event(a / rate, b / rate, labels[i]) for (a, b), i in zip(stretches, order, strict=True)])
    return recordings, annotations


def lay_over(
    noise: np.ndarray, waves: Sequence[np.ndarray], pauses: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, list[tuple[int, int]]]:
    """Waves one after another on looped noise, with a pause before each and after all. Also gives where they lie."""
    scene = looped(noise, int(rng.integers(len(noise))), int(pauses.sum()) + sum(map(len, waves)))
    stretches, stop = [], 0
    for wave, pause in zip(waves, pauses.tolist(), strict=False):
        start, stop = stop + pause, stop + pause + len(wave)
        scene[start:stop] += wave
        stretches.append((start, stop))
    return scene, stretches


def looped(wave: np.ndarray, start: int, length: int) -> np.ndarray:
    """A copy of ``length`` samples from ``start`` on, going round as often as it takes."""
    head = wave[start : start + length]
    return np.concatenate([head, np.resize(wave[: length - len(head)], length - len(head))])


def rms(wave: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(wave))))


def _audible(recording: Recording, rate: int, name: str) -> np.ndarray:
    """The samples without digital silence at either end, which is not part of the sound."""
    wave = np.trim_zeros(read_audio(recording, sample_rate=rate)[0])
    if not len(wave):
        raise ValueError(f"{name} is digital silence, so it has no level to set a signal-to-noise ratio by.")
    return wave
