import shutil
import sys
from fractions import Fraction

import av
import numpy as np
import pytest
import scipy.signal

from audioverify import AudioWarning, cut_event, read_audio
from audioverify.audio import duration, open_recording

RATE, SECONDS = 16_000, 12
TIME = np.arange(RATE * SECONDS) / RATE
SWEEP = (0.5 * scipy.signal.chirp(TIME, 200, SECONDS, 2000)).astype(np.float32)  # no two stretches are alike
CODECS = {
    "camera.mp4": ("aac", True),
    "memo.m4a": ("aac", False),
    "camera.mkv": ("flac", True),
    "lossy.mkv": ("aac", True),
    "camera.mov": ("pcm_s16le", True),
    "camera.avi": ("pcm_s16le", True),
    "call.webm": ("libopus", False),
    "radio.aac": ("aac", False),
}


def encode(path, codec, video=False, *, samples=SWEEP[None], lost=(0, 0), options=None):
    """Write ``samples`` of shape (n_channels, n), without the seconds in ``lost``."""
    layout = {1: "mono", 2: "stereo"}[len(samples)]
    with av.open(f"file:{path}", "w", options=options) as container:
        picture = container.add_stream("mpeg4", 5, width=32, height=32) if video else None
        sound = container.add_stream(codec, RATE, layout=layout) if codec else None
        for index, first in enumerate(range(0, samples.shape[1], RATE // 5)):
            if picture:
                frame = av.VideoFrame.from_ndarray(np.full((32, 32, 3), index, np.uint8))
                frame.pts = index
                container.mux(picture.encode(frame))
            if sound and not lost[0] <= first / RATE < lost[1]:
                frame = av.AudioFrame.from_ndarray(samples[:, first : first + RATE // 5].copy(), "fltp", layout)
                frame.rate, frame.pts, frame.time_base = RATE, first, Fraction(1, RATE)
                container.mux(sound.encode(frame))
        for stream in container.streams:
            container.mux(stream.encode())
    return path


def at_rate(samples, rate):
    return read_audio((samples, rate), sample_rate=RATE)[0]


def lag(samples, onset):
    """The seconds by which the samples come later than the sweep from ``onset`` on, which they must resemble."""
    expected = SWEEP[round(onset * RATE) :][: len(samples)]
    match = scipy.signal.correlate(samples, expected) / np.sum(expected**2)
    assert match.max() == pytest.approx(1, abs=0.12)
    return (match.argmax() - len(expected) + 1) / RATE


@pytest.fixture(scope="module", params=CODECS)
def media(request, tmp_path_factory):
    return encode(tmp_path_factory.mktemp("media") / request.param, *CODECS[request.param])


def test_the_whole_track(media):
    samples, rate = read_audio(media)
    assert rate == (48_000 if media.suffix == ".webm" else RATE)  # Opus knows no other rate
    assert duration(media) == len(samples) / rate == pytest.approx(SECONDS, abs=0.15)
    keeps_lead_in = media.name in ("lossy.mkv", "radio.aac")
    assert abs(lag(at_rate(samples, rate), 0)) <= (0.065 if keeps_lead_in else 0.001)


@pytest.mark.parametrize("onset", [0.5, 2.3, 7.77, 11.0])
def test_an_event_is_cut_from_where_it_is_in_the_whole(media, onset):
    samples = at_rate(*cut_event(media, (onset, onset + 0.5, "sweep"), margin=0.25))
    assert len(samples) == RATE
    assert lag(samples, onset - 0.25) == pytest.approx(lag(at_rate(*read_audio(media)), 0), abs=0.002)


def test_a_cut_beyond_the_end_is_refused(media):
    with pytest.raises(ValueError, match="from 100 s on is empty"):
        cut_event(media, (100, 101, "late"))


def test_blocks_are_bounded_and_only_the_last_says_so(media):
    with open_recording(media) as source:
        blocks, lasts = zip(*source.blocks(0, RATE), strict=True)
    assert max(map(len, blocks)) < 1.5 * RATE
    assert lasts == (False,) * (len(blocks) - 1) + (True,)
    np.testing.assert_array_equal(np.concatenate(blocks)[:, 0], read_audio(media)[0])


def test_a_track_that_changes_its_channels_midway(tmp_path):
    first = encode(tmp_path / "mono.aac", "aac", samples=SWEEP[None, : 2 * RATE])
    second = encode(tmp_path / "stereo.aac", "aac", samples=np.stack([SWEEP, SWEEP])[:, : 2 * RATE])
    (tmp_path / "both.aac").write_bytes(first.read_bytes() + second.read_bytes())
    assert duration(tmp_path / "both.aac") == pytest.approx(duration(first) + duration(second))


def test_channels_stay_apart(tmp_path):
    path = encode(tmp_path / "stereo.mkv", "flac", samples=np.stack([0 * SWEEP, SWEEP]))
    assert not read_audio(path, channels=0)[0].any()
    np.testing.assert_allclose(read_audio(path, channels=1)[0], SWEEP, atol=1e-4)


@pytest.mark.parametrize("lost", [(3, 7), (0, 4)])
def test_missing_sound_is_silence_so_that_times_agree_with_the_picture(tmp_path, lost):
    path = encode(tmp_path / "gap.mkv", "pcm_s16le", True, lost=lost)
    expected = np.where((lost[0] <= TIME) & (lost[1] > TIME), 0, SWEEP)
    np.testing.assert_allclose(read_audio(path)[0], expected, atol=1e-4)
    for onset in (3.5, 6, 9):
        cut = read_audio(path, onset=onset, offset=onset + 2)[0]
        np.testing.assert_allclose(cut, expected[round(onset * RATE) :][: 2 * RATE], atol=1e-4)


@pytest.mark.parametrize(
    ("name", "codec", "options"), [("cut.mkv", "flac", None), ("cut.mp4", "aac", {"movflags": "faststart"})]
)
def test_a_truncated_file_is_used_as_far_as_it_reads(tmp_path, name, codec, options):
    path = encode(tmp_path / name, codec, True, options=options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.warns(AudioWarning, match=f"{name} ends early"):
        samples, _ = read_audio(path)
    assert 4 < len(samples) / RATE < 10
    assert lag(samples, 0) == 0


def test_damage_in_the_middle_does_not_lose_the_rest(tmp_path):
    path = encode(tmp_path / "scratched.m4a", "aac")
    content = bytearray(path.read_bytes())
    content[len(content) // 3 : len(content) // 3 + 1500] = b"\xff" * 1500
    path.write_bytes(content)
    with pytest.warns(AudioWarning, match="scratched.m4a is damaged"):
        samples, _ = read_audio(path)
    assert lag(samples[9 * RATE : 11 * RATE], 9) == 0


def test_sound_that_stops_before_the_picture_is_no_damage(tmp_path):
    path = encode(tmp_path / "short.mkv", "pcm_s16le", True, lost=(6, SECONDS))
    assert len(read_audio(path)[0]) == 6 * RATE


def test_an_mp4_that_lost_its_index(tmp_path):
    path = encode(tmp_path / "cut.mp4", "aac", True)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ValueError, match=r"cut\.mp4: it is damaged"):
        read_audio(path)


def test_no_sound_track(tmp_path):
    with pytest.raises(ValueError, match=r"mute\.mp4: it has no sound track"):
        read_audio(encode(tmp_path / "mute.mp4", None, True))


@pytest.mark.parametrize("text", ["", "Not a film.\n" * 50, "ffconcat version 1.0\nfile real.m4a\n"])
def test_text_is_no_media_file(tmp_path, text):
    encode(tmp_path / "real.m4a", "aac", samples=SWEEP[None, :RATE])
    (tmp_path / "notes.mp4").write_text(text)
    with pytest.raises(ValueError, match=r"notes\.mp4: it is damaged, or is not a media file"):
        read_audio(tmp_path / "notes.mp4")


def test_a_name_with_a_colon_is_a_file(media, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert duration(shutil.copy(media, f"door:12:30 é{media.suffix}")) == duration(media)


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    (tmp_path / "camera.mp4").touch()
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(ImportError, match=r"camera\.mp4.*video extra"):
        read_audio(tmp_path / "camera.mp4")
