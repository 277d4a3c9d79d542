"""Reading audio, and MFCCs of long recordings and of many clips."""

from functools import partial

import librosa
import numpy as np
import python_speech_features as psf
import scipy.fft
import soundfile
from timing import audio, on_two_threads, row

from audioverify import MFCCTransformer, read_audio

HALVES = np.float32([0.5, 0.5])
SETTINGS = {"25/10 ms": (16_000, 400, 160), "the verifier's": (16_000, 320, 320), "the detector's": (22_050, 2048, 512)}


def transformer(rate, length=400, hop=160):
    settings = {"frame_length": length / rate, "hop_length": hop / rate, "n_mfcc": 13, "deltas": 0}
    return MFCCTransformer(sample_rate=rate, **settings).fit([(np.zeros(rate), rate)])


def fft_length(length):
    return 1 << (length - 1).bit_length()


def with_librosa(samples, rate=16_000, length=400, hop=160):
    framing = {"n_fft": fft_length(length), "win_length": length, "hop_length": hop, "center": False}
    return librosa.feature.mfcc(y=samples, sr=rate, n_mfcc=13, n_mels=26, **framing)


def with_psf(samples, rate=16_000, length=400, hop=160):
    return psf.mfcc(samples, rate, length / rate, hop / rate, nfft=fft_length(length))


def bare_ffts(n_frames, n_fft):
    """As many transforms, of one block that stays in the cache, on both cores."""
    block = np.ones((2**17 // n_fft, n_fft), np.float32)
    on_two_threads(lambda _: all(scipy.fft.rfft(block).size for _ in range(n_frames // len(block) // 2)), range(2))


def long_rows(name, rate, length, hop):
    samples, ours = audio(1200, rate), transformer(rate, length, hop)

    def librosa_on_two_cores():
        with scipy.fft.set_workers(2):
            with_librosa(samples, rate, length, hop)

    for peers in [
        {"librosa": lambda: with_librosa(samples, rate, length, hop), "librosa, 2 FFT workers": librosa_on_two_cores},
        {"python_speech_features": lambda: with_psf(samples, rate, length, hop)},
        {"SciPy's FFTs alone": lambda: bare_ffts(len(samples) // hop, fft_length(length))},
    ]:
        yield row(f"MFCCs of 20 minutes, {name} frames", lambda: ours.transform([(samples, rate)]), peers)


def for_each(extract, items):
    """The peers on one thread and on two."""
    return {
        "librosa": lambda: [with_librosa(extract(item)) for item in items],
        "librosa, 2 threads": lambda: on_two_threads(lambda item: with_librosa(extract(item)), items),
        "python_speech_features": lambda: [with_psf(extract(item)) for item in items],
        "python_speech_features, 2 threads": lambda: on_two_threads(lambda item: with_psf(extract(item)), items),
    }


def reading_rows(folder):
    for suffix in ("wav", "flac", "ogg", "mp3"):
        path = folder / f"reading.{suffix}"
        with soundfile.SoundFile(path, "w", 44_100, 2) as file:
            for second in np.split(audio(120, 44_100), 120):
                file.write(np.column_stack([second, second[::-1]]))
        peers = {"soundfile, then the mean": lambda path=path: soundfile.read(path, dtype="float32")[0] @ HALVES}
        yield row(f"Reading 2 minutes of stereo {suffix.upper()} as one channel", partial(read_audio, path), peers)


def rows(folder, corpus):
    yield from reading_rows(folder)
    for name, settings in SETTINGS.items():
        yield from long_rows(name, *settings)

    ours, clips = transformer(16_000), np.split(audio(1500), 3000)
    recordings = [(clip, 16_000) for clip in clips]
    yield row("MFCCs of 3,000 half-second arrays", lambda: ours.transform(recordings), for_each(np.asarray, clips))

    paths = [folder / f"{index}.wav" for index in range(len(clips))]
    for path, clip in zip(paths, clips, strict=True):
        soundfile.write(path, clip, 16_000)
    peers = for_each(lambda path: soundfile.read(path, dtype="float32")[0], paths)
    yield row("MFCCs of 3,000 half-second WAV files", lambda: ours.transform(paths), peers)

    stereo = folder / "stereo.wav"
    soundfile.write(stereo, np.column_stack([audio(600, 44_100)] * 2), 44_100)
    peers = {"librosa": lambda: with_librosa(librosa.load(stereo, sr=16_000)[0])}
    yield row("MFCCs of 10 minutes of 44.1 kHz stereo WAV, resampled", lambda: ours.transform([stereo]), peers)

    coded = [folder / f"{index}.ogg" for index in range(100)]
    for path, clip in zip(coded, np.split(audio(500), 100), strict=True):
        soundfile.write(path, clip, 16_000)
    peers = {
        "floor: decoding, 2 threads": lambda: on_two_threads(lambda path: soundfile.read(path, dtype="float32"), coded)
    }
    yield row("MFCCs of 100 Ogg files of 5 s", lambda: ours.transform(coded), peers)
