"""Synthetic sounds, so that examples run without a download."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.fft

from ..core import BACKGROUND, Event, check_choice, check_number
from ._scenes import Waveform, make_scenes, rms

RATE = 16_000
_BACKGROUND_RMS = 0.005
_CLIP_SNR = 20


def make_sound(kind: str, *, random_state: Any = 0) -> Waveform:
    """One synthetic "alarm", "cough", "glass", "knock" or "rattle" as ``(samples, 16000)``, new for each seed.

    Examples
    --------
    >>> samples, rate = make_sound("knock")
    >>> 0.3 < len(samples) / rate < 2
    True
    """
    check_choice(kind, "kind", tuple(_SOUNDS))
    wave = _SOUNDS[kind](np.random.default_rng(random_state))
    return _at_level(wave, _BACKGROUND_RMS * 10 ** (_CLIP_SNR / 20))


def make_background(duration: float, *, random_state: Any = 0) -> Waveform:
    """``duration`` seconds of a synthetic room, with rumble, mains hum and a swelling hiss, as ``(samples, 16000)``.

    Examples
    --------
    >>> make_background(2)[0].shape
    (32000,)
    """
    check_number(duration, "duration", at_least=0.01)
    rng, time = np.random.default_rng(random_state), _time(duration)
    swell = np.interp(time, np.arange(duration + 1), rng.uniform(0.1, 0.5, int(np.ceil(duration + 1))))
    hum = 0.3 * np.sin(2 * np.pi * 100 * time) + 0.1 * np.sin(2 * np.pi * 300 * time)
    return _at_level(_noise(rng, time, 200, 2.0) + swell * _noise(rng, time, 2500, 1.0) + hum, _BACKGROUND_RMS)


def make_clips(kinds: Sequence[str], *, n_clips: int = 10, random_state: Any = 0) -> tuple[list[Waveform], list[str]]:
    """``n_clips`` labelled clips of each kind of :func:`make_sound` in the room, and as many of the room alone.

    Returns
    -------
    clips : list of (samples, sample_rate)
    labels : list of str

    Examples
    --------
    >>> make_clips(["glass"], n_clips=2)[1]
    ['glass', 'glass', 'background', 'background']
    """
    rng, labels = np.random.default_rng(random_state), _repeated(kinds, n_clips, "n_clips")
    sounds = [make_sound(kind, random_state=rng)[0] for kind in labels]
    clips = [(wave + make_background(len(wave) / RATE, random_state=rng)[0], RATE) for wave in sounds]
    return clips + [make_background(4, random_state=rng) for _ in range(n_clips)], labels + [BACKGROUND] * n_clips


def make_soundscape(
    kinds: Sequence[str], *, n_events: int = 5, snr: float = 15, random_state: Any = 0
) -> tuple[Waveform, list[Event]]:
    """A recording of the room with ``n_events`` of each kind of :func:`make_sound`, ``snr`` dB above it.

    Returns
    -------
    recording : (samples, sample_rate)
    events : list of Event

    Examples
    --------
    >>> recording, events = make_soundscape(["glass", "knock"], n_events=3)
    >>> len(events)
    6
    """
    rng, labels = np.random.default_rng(random_state), _repeated(kinds, n_events, "n_events")
    sounds = [make_sound(kind, random_state=rng) for kind in labels]
    room = make_background(min(60, 4 * len(sounds) + 3), random_state=rng)
    recordings, annotations = make_scenes(sounds, labels, [room], snrs=[snr], random_state=rng)
    return recordings[0], annotations[0]


def _alarm(rng: np.random.Generator) -> np.ndarray:
    time = _time(rng.uniform(1.0, 1.8))
    pitch = rng.uniform(850, 1000) * (1 + 0.15 * np.sin(2 * np.pi * rng.uniform(3, 4) * time))
    phase = 2 * np.pi * np.cumsum(pitch) / RATE
    return (np.sin(phase) + 0.4 * np.sin(3 * phase)) * np.minimum(1, 100 * np.minimum(time, time[::-1]))


def _cough(rng: np.random.Generator) -> np.ndarray:
    time = _time(rng.uniform(0.4, 0.6))
    voice = _noise(rng, time, rng.uniform(500, 700), 0.3) + 0.6 * _noise(rng, time, rng.uniform(1500, 1900), 0.3)
    return voice * _strikes(time, [0, time[-1] * rng.uniform(0.45, 0.55)], 10)


def _glass(rng: np.random.Generator) -> np.ndarray:
    time = _time(rng.uniform(0.6, 1.0))
    shards = [
        np.sin(2 * np.pi * rng.uniform(2500, 7500) * time) * _strikes(time, [rng.uniform(0, 0.7) * time[-1]], 12)
        for _ in range(25)
    ]
    return 3 * _noise(rng, time, 4500, 0.6) * _strikes(time, [0], 8) + np.sum(shards, axis=0)


def _knock(rng: np.random.Generator) -> np.ndarray:
    pace = rng.uniform(0.14, 0.18)
    time = _time(3 * pace)
    wood = sum(np.sin(2 * np.pi * mode * rng.uniform(0.93, 1.07) * time) for mode in (180, 410, 760))
    return (wood + 0.3 * _noise(rng, time, 1000, 1.0)) * _strikes(time, [0, pace, 2 * pace], 20)


def _rattle(rng: np.random.Generator) -> np.ndarray:
    time = _time(rng.uniform(1.2, 2.0))
    return _noise(rng, time, rng.uniform(1800, 2200), 0.4) * _strikes(time, np.arange(0, time[-1], 0.045), 50)


_SOUNDS = {"alarm": _alarm, "cough": _cough, "glass": _glass, "knock": _knock, "rattle": _rattle}


def _time(duration: float) -> np.ndarray:
    return np.arange(round(duration * RATE)) / RATE


def _strikes(time: np.ndarray, onsets: Any, decay: float) -> np.ndarray:
    """An envelope that jumps at each onset, and dies away by ``decay`` nepers a second."""
    return np.sum([np.exp(-decay * np.abs(time - onset)) * (time >= onset) for onset in onsets], axis=0)


def _noise(rng: np.random.Generator, time: np.ndarray, centre: float, octaves: float) -> np.ndarray:
    """Noise of unit level in a bell-shaped band."""
    size = scipy.fft.next_fast_len(len(time), real=True)
    distance = np.log2((scipy.fft.rfftfreq(size, 1 / RATE) + 1) / centre) / octaves
    wave = scipy.fft.irfft(scipy.fft.rfft(rng.normal(size=size)) * np.exp(-(distance**2) / 2), size)[: len(time)]
    return wave / rms(wave)


def _at_level(wave: np.ndarray, level: float) -> Waveform:
    return (wave * (level / rms(wave))).astype(np.float32), RATE


def _repeated(kinds: Sequence[str], count: int, name: str) -> list[str]:
    check_number(count, name, at_least=1, whole=True)
    return [kind for kind in ([kinds] if isinstance(kinds, str) else kinds) for _ in range(count)]
