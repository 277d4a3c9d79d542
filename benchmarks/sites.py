"""The tasks of watch.py: sites that are full of other sounds, and cheap microphones with real codecs."""

import io
from typing import NamedTuple

import av as pyav
import numpy as np
import soxr
from corpus import BACKGROUND_LEVEL, RATE, load_background, load_sounds
from scipy import signal

import audioverify as av

CLIP_RATE = 44_100
N_TARGETS = 40
EARLIER_MINUTES, LATER_MINUTES = 30, 30
LEVELS = 5, 25  # dB over the steady noise
PAUSES = 0.5, 4  # seconds between two sounds

# The sound to find, the steady noise, and the microphone.
SITES = [
    ("laughter", "helicopter", "doorbell"),
    ("drawer", "rain", "intercom"),
    ("sneeze", "sea_waves", "webcam"),
    ("keyboard", "rain", "pocket"),
    ("doorslam", "sea_waves", "doorbell"),
    ("clearthroat", "helicopter", "intercom"),
    ("pageturn", "sea_waves", "webcam"),
    ("baby_cry", "babble", "pocket"),
]
ALIKE = [{"cough", "clearthroat", "sneeze"}, {"doorslam", "knock"}]  # a listener could not always tell these apart


class Site(NamedTuple):
    """Ten clean clips, earlier audio without the sound, and later audio with it, as a good microphone hears them."""

    sound: str
    microphone: str
    examples: list
    earlier: np.ndarray
    later: np.ndarray
    truth: list


def sites(corpus):
    """The earlier and the later audio have the same kinds of other sounds, and share no recording."""
    kinds = [folder.name for name in ("office", "esc10") for folder in sorted((corpus / name).glob("[!.]*/"))]
    sounds = {kind: load_sounds(corpus, kind, snr=0) for kind in kinds}
    birds = [av.read_audio(path, sample_rate=RATE) for path in sorted((corpus / "field" / "birds").glob("*.flac"))]
    for seed, (sound, noise, microphone) in enumerate(SITES):
        rng, bed = np.random.default_rng(seed), load_background(corpus, noise)
        left_out = next((group for group in ALIKE if sound in group), {sound})
        others = [
            [clip for kind in kinds if kind not in left_out for clip in sounds[kind][side]] + birds[side::4]
            for side in (0, 1)
        ]
        earlier, _ = _day([], others[0], bed.train, EARLIER_MINUTES, rng)
        later, truth = _day(sounds[sound].test, others[1], bed.test, LATER_MINUTES, rng)
        examples = load_sounds(corpus, sound, snr=20, rate=CLIP_RATE).train
        yield Site(sound, microphone, examples, earlier, later, [(*span, sound) for span in truth])


def _day(targets, others, noise, minutes, rng):
    """Sounds one after another over the noise, and the spans of the targets. Each round of sounds has its own pitch."""
    wave = np.resize(np.concatenate([samples for samples, _ in noise]), minutes * 60 * RATE)
    due = np.sort(rng.uniform(0, 0.97 * len(wave), N_TARGETS if targets else 0))
    spans, waiting, at = [], [], RATE
    while at < len(wave) - 8 * RATE:
        is_target = len(spans) < len(due) and at >= due[len(spans)]
        if not waiting:
            pitch = rng.uniform(0.9, 1.1)
            waiting = [soxr.resample(others[i][0], RATE * pitch, RATE) for i in rng.permutation(len(others))]
        sound = targets[len(spans) % len(targets)][0] if is_target else waiting.pop()
        sound = sound * signal.windows.tukey(len(sound), 0.2 if len(sound) > 4 * RATE else 0.002)
        gain = 10 ** ((BACKGROUND_LEVEL + rng.uniform(*LEVELS)) / 20) / np.sqrt(np.mean(sound**2))
        wave[at : at + len(sound)] += gain * sound
        spans += [(at / RATE, (at + len(sound)) / RATE)] * bool(is_target)
        at += len(sound) + round(rng.uniform(*PAUSES) * RATE)
    return wave, spans


def doorbell(wave):
    """A porch, a fast gain control, and Opus at 12 kbit/s."""
    return _coded(_levelled(_filtered(_in_room(wave, 0.4, 0), 2, 200, "high"), 0.01, 0.3), "libopus", RATE, 12_000)


def intercom(wave):
    """A stairwell, a tiny microphone, and G.726 at 24 kbit/s."""
    return _coded(_filtered(_in_room(wave, 1.2, 3), 3, 450, "high"), "g726", 8000, 24_000)


def webcam(wave):
    """A resonant housing, an amplifier that clips, and AAC at 24 kbit/s."""
    resonance = signal.lfilter(*signal.iirpeak(2500, 3, fs=RATE), wave)
    return _coded(np.clip(6 * _filtered(wave + 4 * resonance, 1, 300, "high"), -0.8, 0.8), "aac", RATE, 24_000)


def pocket(wave):
    """Cloth over the microphone, its own hiss, a slow gain control, and MP3 at 16 kbit/s."""
    hiss = np.random.default_rng(0).normal(0, 10 ** ((BACKGROUND_LEVEL - 20) / 20), len(wave))
    return _coded(_levelled(_filtered(wave, 2, 1500, "low") + hiss, 0.05, 2), "libmp3lame", RATE, 16_000)


MICROPHONES = {microphone.__name__: microphone for microphone in (doorbell, intercom, webcam, pocket)}


def _in_room(wave, seconds, direct_db):
    """Reverberation that falls by 60 dB in so many seconds, and in half of them above 2 kHz."""
    decay = 10 ** (-3 * np.arange(round(seconds * RATE)) / RATE / seconds)
    noise = np.random.default_rng(0).normal(size=len(decay))
    low = _filtered(noise, 2, 2000, "low")
    response = low * decay + (noise - low) * decay**2
    response[0] = np.linalg.norm(response) * 10 ** (direct_db / 20)
    return signal.oaconvolve(wave, (response / np.linalg.norm(response)).astype(np.float32))[: len(wave)]


def _filtered(wave, order, frequency, kind):
    return signal.sosfilt(signal.butter(order, frequency, kind, fs=RATE, output="sos"), wave).astype(np.float32)


def _levelled(wave, attack, release, block=80):
    """An automatic gain control, whose level follows the peaks with these time constants in seconds."""
    peaks = np.abs(wave[: len(wave) // block * block]).reshape(-1, block).max(axis=1)
    levels = [peaks.mean()]
    for peak in peaks.tolist():
        levels.append(levels[-1] + (peak - levels[-1]) * block / RATE / (attack if peak > levels[-1] else release))
    gains = np.minimum(0.4 / np.array(levels[:-1], np.float32), 30)
    return np.clip(wave[: len(peaks) * block] * gains.repeat(block), -1, 1)


def _coded(wave, codec, rate, bit_rate):
    """The wave after an encoder and a decoder of FFmpeg's, at the usual rate again."""
    file, samples = io.BytesIO(), np.clip(soxr.resample(wave.astype(np.float32), RATE, rate), -1, 1)
    with pyav.open(file, "w", format="wav" if codec == "g726" else "matroska") as container:
        stream = container.add_stream(codec, rate=rate, layout="mono")
        stream.bit_rate = bit_rate
        for start in range(0, len(samples), rate):
            frame = pyav.AudioFrame.from_ndarray(samples[None, start : start + rate], format="flt", layout="mono")
            frame.sample_rate, frame.pts = rate, start
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    file.seek(0)
    with pyav.open(file) as container:
        floats = pyav.AudioResampler("flt", "mono")
        frames = [part for frame in container.decode() for part in floats.resample(frame)]
    return soxr.resample(np.concatenate([frame.to_ndarray()[0] for frame in frames]), frames[0].sample_rate, RATE)
