import pickle

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import median_filter
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

import audioverify as av
from audioverify import datasets, presets


class Median(BaseEstimator):
    """A user's step, with nothing to learn."""

    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return [self.smooth(frames) for frames in X]

    def smooth(self, frames):
        return frames.with_values(median_filter(frames.values, (5, 1)))

    def processor(self, hop_length):
        return av.Sliding(self.smooth, hop_length, before=2, after=2)


def bands(samples, sample_rate):
    return np.log(np.abs(np.fft.rfft(samples.reshape(-1, 320)))[:, :160].reshape(-1, 16, 10).mean(axis=2) + 1e-6)


MODELS = {
    "own steps": lambda: [Median(), av.TwoClassGMMVerifier(), Median(), av.HangoverSmoother()],
    "classifier": lambda: [
        av.FrameClassifier(DecisionTreeClassifier(max_depth=3, random_state=0), context=0.05),
        av.HangoverSmoother(),
    ],
    "own encoder": lambda: make_pipeline(av.EmbeddingTransformer(model=bands, window=0.4), av.HierarchicalAED()),
    "verifier": lambda: [av.TwoClassGMMVerifier(), av.HangoverSmoother()],
    "adapting": lambda: [av.Framewise(PCA(8)), av.TwoClassGMMVerifier(adaptation_time=5), av.DurationDecoder()],
    "one class": lambda: [av.OneClassGMMVerifier(), av.HangoverSmoother()],
    "bakis": lambda: [av.BakisHMMClassifier(), av.HangoverSmoother()],
    "viterbi": lambda: [av.HierarchicalAED()],
    "viterbi smoothed": lambda: ["passthrough", av.HierarchicalAED(), av.HangoverSmoother()],
    "verifier preset": presets.two_class_verifier,
    "ait preset": presets.ait_detector,
}
(SAMPLES, RATE), TRUTH = datasets.make_soundscape(["alarm"], n_events=2, snr=20, random_state=3)


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    X, y = datasets.make_clips(["alarm"], n_clips=5)
    steps = MODELS[request.param]()
    pipe = make_pipeline(av.MFCCTransformer(), *steps) if isinstance(steps, list) else steps
    return pipe.fit(X[5:]) if request.param == "one class" else pipe.fit(X, y)


@settings(max_examples=6)
@given(cuts=st.lists(st.integers(0, len(SAMPLES)), max_size=60), rate=st.sampled_from([RATE, 24_000]))
def test_a_stream_gives_the_events_of_predict(model, cuts, rate):
    samples = soxr.resample(SAMPLES, RATE, rate)
    stream, (expected,) = av.EventStream(model, rate), model.predict([(samples, rate)])
    found = [event for block in np.split(samples, sorted(cuts)) for event in stream.push(block)] + stream.close()
    assert len(expected) >= 2
    assert [event[:3] for event in found] == [event[:3] for event in expected]
    np.testing.assert_allclose(
        [event.score for event in found], [event.score for event in expected], rtol=1e-3, atol=1e-3
    )


def test_onsets_and_ends_are_known_within_the_stated_delay(model):
    stream, seen = av.EventStream(model, RATE), set()
    assert stream.delay < 2
    for first in range(0, len(SAMPLES), 160):
        ended = stream.push(SAMPLES[first : first + 160])
        for event in ended:
            assert stream.time - event.offset <= stream.end_delay + 0.0101
        for onset in {event.onset for event in stream.ongoing + ended} - seen:
            assert stream.time - onset <= stream.delay + 0.0101
            seen.add(onset)
    assert len(seen) >= 2


def test_what_a_stream_holds_does_not_grow(model):
    def held(thing, depth=0):
        if isinstance(thing, np.ndarray):
            return thing.size
        parts = thing if isinstance(thing, (list, tuple)) else getattr(thing, "__dict__", {}).values()
        return 1 + sum(held(part, depth + 1) for part in parts) if depth < 9 else 0

    stream, sizes, before = av.EventStream(model, RATE), [], pickle.dumps(model)
    for _ in range(30):
        stream.push(SAMPLES)
        sizes.append(held(stream))
    assert max(sizes[20:]) < 1.5 * max(sizes[:10])
    assert pickle.dumps(model) == before


def test_times_are_exact_after_a_month():
    model = presets.two_class_verifier().fit(*datasets.make_clips(["alarm"], n_clips=3))
    stream, month = av.EventStream(model, RATE), 30 * 86_400
    framer = stream._chain.processors[0].processors[1]
    framer._start = framer._n_samples = month * RATE
    later, (now,) = stream.push(SAMPLES) + stream.close(), model.predict([(SAMPLES, RATE)])
    assert (
        [event.onset for event in later] == [(round(event.onset * RATE) + month * RATE) / RATE for event in now] != []
    )


def test_a_bad_block_is_refused_and_the_stream_goes_on():
    model = presets.two_class_verifier().fit(*datasets.make_clips(["alarm"], n_clips=3))
    stream = av.EventStream(model, RATE)
    events = stream.push(SAMPLES[:50_000])
    for block, message in [(np.full(9, np.nan), "NaN"), (np.zeros((2, 99)), "axis order")]:
        with pytest.raises(ValueError, match=message):
            stream.push(block)
    events += stream.push(SAMPLES[50_000:]) + stream.close() + stream.close()
    assert [event[:3] for event in events] == [event[:3] for event in model.predict([(SAMPLES, RATE)])[0]]
    with pytest.raises(ValueError, match="closed"):
        stream.push(SAMPLES)
    with pytest.raises(ValueError, match="to a step that gives events"):
        av.EventStream(model[:-1], RATE)


def test_frozen_steps_stream(glass_clips):
    model = make_pipeline(av.MFCCTransformer(), av.TwoClassGMMVerifier(), av.HangoverSmoother()).fit(*glass_clips)
    frozen = make_pipeline(FrozenEstimator(model[:1]), FrozenEstimator(model[1]), av.HangoverSmoother())
    recording, _ = datasets.make_soundscape(["glass"], n_events=2)
    stream = av.EventStream(frozen.fit(*glass_clips), recording[1])
    found = stream.push(recording[0]) + stream.close()
    assert [event[:3] for event in found] == [event[:3] for event in model.predict([recording])[0]] != []


def test_a_step_without_a_processor_serves_an_archive_but_no_stream(tmp_path):
    centre = FunctionTransformer(lambda X: [each.with_values(each.values - each.values.min(axis=0)) for each in X])
    model = make_pipeline(av.MFCCTransformer(), centre, av.HierarchicalAED()).fit([(SAMPLES, RATE)], [TRUTH])
    soundfile.write(tmp_path / "a.wav", SAMPLES, RATE)
    ((path, events, error),) = av.index_files(model, tmp_path, progress=False)
    assert error is None
    assert events == model.predict([path])[0] != []
    with pytest.raises(ValueError, match="FunctionTransformer has no processor method"):
        av.EventStream(model, RATE)
    with pytest.raises(ValueError, match="a step that takes audio"):
        av.index_files(make_pipeline(model[-1], av.HangoverSmoother()), tmp_path)


def test_own_processors_from_samples_to_events():
    class Level:
        """Gives a frame of half a second for each block."""

        hop_length_, delay = 0.5, 0.25

        def processor(self, name, rate):
            return self

        def push(self, block, last):
            return av.Frames.from_hop(np.abs(block[:1, None]), 0.5)

    class Slower:
        hop_length, delay = 1.0, 0.5

        def processor(self, hop_length):
            return self

        def push(self, block, last):
            return block

    class Alarm:
        delay = 0.0

        def event_processor(self, hop_length):
            self.hop_length = hop_length
            return self

        def push(self, block, last):
            return [av.Event(0, self.hop_length, "loud") for row in block if row[0] > 1]

    stream = av.EventStream(make_pipeline(Level(), Slower(), Alarm()), 100)
    assert stream.push(np.ones(50)) + stream.push(np.full(50, 2.0)) + stream.close() == [av.Event(0, 1, "loud")]
    assert (stream.delay, stream.end_delay, stream.ongoing) == (0.75, 0.75, [])
