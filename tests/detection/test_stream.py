import pickle

import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

import audioverify as av
from audioverify import datasets, presets

MODELS = {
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
