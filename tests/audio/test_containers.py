import shutil

import av
import numpy as np
import pytest
from media import RATE, SECONDS, SWEEP, TIME, at_rate, encode, lag

from audioverify import AudioWarning, cut_event, read_audio
from audioverify.audio import duration, open_recording

CODECS = {
    "camera.mp4": ("aac", True),
    "memo.m4a": ("aac", False),
    "camera.mkv": ("flac", True),
    "lossy.mkv": ("aac", True),
    "camera.mov": ("pcm_s16le", True),
    "camera.avi": ("pcm_s16le", True),
    "call.webm": ("libopus", False),
    "radio.aac": ("aac", False),
    "logger.wv": ("wavpack", False),
}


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
    assert max(map(len, blocks)) < 6 * RATE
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


@pytest.mark.parametrize("text", ["Not a film.\n" * 50, "ffconcat version 1.0\nfile real.m4a\n"])
def test_text_is_no_media_file(tmp_path, text):
    encode(tmp_path / "real.m4a", "aac", samples=SWEEP[None, :RATE])
    (tmp_path / "notes.mp4").write_text(text)
    with pytest.raises(ValueError, match=r"notes\.mp4: it is damaged, or is not a media file"):
        read_audio(tmp_path / "notes.mp4")


def test_a_name_with_a_colon_is_a_file(media, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert duration(shutil.copy(media, f"door:12:30 é{media.suffix}")) == duration(media)


def test_the_default_track_is_read_even_if_it_is_not_the_first(tmp_path):
    with av.open(tmp_path / "two.mkv", "w") as container:
        tracks = [container.add_stream("pcm_f32le", RATE, layout="mono") for _ in range(2)]
        tracks[1].disposition = av.stream.Disposition.default
        for track, samples in zip(tracks, [0 * SWEEP, SWEEP], strict=True):
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.rate, frame.pts = RATE, 0
            container.mux(track.encode(frame))
    np.testing.assert_array_equal(read_audio(tmp_path / "two.mkv")[0], SWEEP)


@pytest.mark.parametrize(
    "stamp",
    [lambda at: at + 600 * RATE, lambda at: int(0.9 * at), lambda at: int(0.998 * at)],
    ids=["late", "slow", "drift"],
)
@pytest.mark.parametrize("name", ["odd.mkv", "odd.mp4"])
def test_time_stamps_that_start_late_or_run_slow_shift_nothing(tmp_path, name, stamp):
    path = encode(tmp_path / name, "flac", stamp=stamp)
    np.testing.assert_allclose(read_audio(path)[0], SWEEP, atol=1e-4)
    assert abs(lag(read_audio(path, onset=10, offset=11)[0], 10)) <= 0.001


@pytest.mark.parametrize(("suffix", "codec"), [("aac", "aac"), ("mp3", "libmp3lame")])
def test_a_stream_that_changes_its_rate_keeps_true_times(tmp_path, suffix, codec):
    faster = read_audio((SWEEP[4 * RATE :], RATE), sample_rate=48_000)[0]
    first = encode(tmp_path / f"first.{suffix}", codec, samples=SWEEP[None, : 4 * RATE])
    second = encode(tmp_path / f"second.{suffix}", codec, samples=faster[None], rate=48_000)
    (path := tmp_path / f"both.{suffix}").write_bytes(first.read_bytes() + second.read_bytes())
    whole = at_rate(*read_audio(path))
    assert duration(path) == pytest.approx(duration(first) + duration(second), abs=0.01)
    shift = lag(whole[10 * RATE : 11 * RATE], 10)
    assert 0 <= shift < 0.15  # the encoders' lead-in
    assert lag(at_rate(*read_audio(path, onset=10, offset=11)), 10) == pytest.approx(shift, abs=0.002)
