"""Files of every format, which hold a sweep so that any stretch of them can be placed in time."""

from fractions import Fraction

import av
import numpy as np
import pytest
import scipy.signal
import soundfile

from audioverify import read_audio

RATE, SECONDS = 16_000, 12
TIME = np.arange(RATE * SECONDS) / RATE
SWEEP = (0.5 * scipy.signal.chirp(TIME, 200, SECONDS, 2000)).astype(np.float32)  # no two stretches are alike


def save(path, samples=SWEEP, rate=RATE, **options):
    """Write with libsndfile."""
    soundfile.write(path, samples, rate, **options)
    return path


def encode(path, codec, video=False, *, samples=SWEEP[None], rate=RATE, lost=(0, 0), stamp=None, options=None):
    """Write ``samples`` of shape (n_channels, n) with FFmpeg, without the seconds in ``lost``.

    ``stamp`` gives each packet's time stamp from its true one.
    """
    layout = {1: "mono", 2: "stereo"}[len(samples)]
    with av.open(f"file:{path}", "w", options=options) as container:
        picture = container.add_stream("mpeg4", 5, width=32, height=32) if video else None
        sound = container.add_stream(codec, rate, layout=layout) if codec else None

        def mux(packets):
            for packet in packets:
                packet.pts = packet.dts = packet.pts if stamp is None else stamp(packet.pts)
                container.mux(packet)

        for index, first in enumerate(range(0, samples.shape[1], rate // 5)):
            if picture:
                frame = av.VideoFrame.from_ndarray(np.full((32, 32, 3), index, np.uint8))
                frame.pts = index
                container.mux(picture.encode(frame))
            if sound and not lost[0] <= first / rate < lost[1]:
                frame = av.AudioFrame.from_ndarray(samples[:, first : first + rate // 5].copy(), "fltp", layout)
                frame.rate, frame.pts, frame.time_base = rate, first, Fraction(1, rate)
                mux(sound.encode(frame))
        if picture:
            container.mux(picture.encode())
        if sound:
            mux(sound.encode())
    return path


def at_rate(samples, rate):
    return read_audio((samples, rate), sample_rate=RATE)[0]


def lag(samples, onset):
    """The seconds by which the samples come later than the sweep from ``onset`` on, which they must resemble."""
    expected = SWEEP[round(onset * RATE) :][: len(samples)]
    match = scipy.signal.correlate(samples, expected) / np.sum(expected**2)
    assert match.max() == pytest.approx(1, abs=0.15)
    return (match.argmax() - len(expected) + 1) / RATE
