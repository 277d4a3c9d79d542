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


def transformer():
    return MFCCTransformer(sample_rate=16_000, n_mfcc=13, deltas=0).fit([(np.zeros(16_000), 16_000)])


def fft_length(length):
    return 1 << (length - 1).bit_length()


def with_librosa(samples, rate=16_000, length=400, hop=160):
    framing = {"n_fft": fft_length(length), "win_length": length, "hop_length": hop, "center": False}
    return librosa.feature.mfcc(y=samples, sr=rate, n_mfcc=13, n_mels=26, **framing)


def with_psf(samples):
    return psf.mfcc(samples, 16_000, 0.025, 0.01, nfft=512)


def headline_rows(folder, corpus):
    samples, ours = audio(1200), transformer()

    def librosa_on_two_cores():
        with scipy.fft.set_workers(2):
            with_librosa(samples)

    peers = {"librosa": lambda: with_librosa(samples), "librosa, 2 FFT workers": librosa_on_two_cores}
    yield row("MFCCs of 20 minutes", lambda: ours.transform([(samples, 16_000)]), peers)

    paths = [folder / f"{index}.wav" for index in range(3000)]
    for path, clip in zip(paths, np.split(audio(1500), len(paths)), strict=True):
        soundfile.write(path, clip, 16_000)

    def theirs(path):
        return with_psf(soundfile.read(path, dtype="float32")[0])

    peers = {
        "python_speech_features": lambda: list(map(theirs, paths)),
        "python_speech_features, 2 threads": lambda: on_two_threads(theirs, paths),
    }
    yield row("MFCCs of 3,000 half-second WAV files", lambda: ours.transform(paths), peers)


def rows(folder, corpus):
    for suffix in ("wav", "flac", "mp3"):
        path = folder / f"reading.{suffix}"
        with soundfile.SoundFile(path, "w", 44_100, 2) as file:
            for second in np.split(audio(120, 44_100), 120):
                file.write(np.column_stack([second, second[::-1]]))
        peers = {"soundfile, then the mean": lambda path=path: soundfile.read(path, dtype="float32")[0] @ HALVES}
        yield row(f"Reading 2 minutes of stereo {suffix.upper()} as one channel", partial(read_audio, path), peers)

    ours = transformer()
    stereo = folder / "stereo.wav"
    soundfile.write(stereo, np.column_stack([audio(600, 44_100)] * 2), 44_100)
    peers = {"librosa": lambda: with_librosa(librosa.load(stereo, sr=16_000)[0])}
    yield row("MFCCs of 10 minutes of 44.1 kHz stereo WAV, resampled", lambda: ours.transform([stereo]), peers)
