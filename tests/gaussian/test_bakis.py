import numpy as np
import pytest
from hmmlearn.hmm import GaussianHMM
from sklearn.pipeline import make_pipeline

from audioverify import BakisHMMClassifier, Frames, HangoverSmoother, MFCCTransformer, datasets


def stairs(levels, n=8, hold=10, seed=0):
    rng = np.random.default_rng(seed)
    return [Frames.from_hop(rng.normal(np.repeat(levels, hold))[:, None], 0.01) for _ in range(n)]


X, Y = stairs([0, 9, 18]) + stairs([18, 9, 0]), ["up"] * 8 + ["down"] * 8


@pytest.fixture(scope="module")
def model():
    return BakisHMMClassifier(n_states=3, n_components=1, covariance_type="diag", variance_floor=1e-3).fit(X, Y)


def test_order_alone_tells_classes_apart_and_the_model_shows_it(model):
    assert model.predict(stairs([0, 9, 18], n=1, seed=1) + stairs([18, 9, 0], n=1, seed=1)).tolist() == ["up", "down"]
    np.testing.assert_allclose(model.models_["up"].states.means.ravel(), [0, 9, 18], atol=0.4)
    np.testing.assert_allclose(np.diag(model.models_["up"].transitions), [0.9, 0.9, 1], atol=1e-6)
    assert model.align(X[:1])[0].tolist() == np.repeat([0, 1, 2], 10).tolist()
    assert model.align(X[:1], ["down"])[0].tolist() != model.align(X[:1])[0].tolist()


def test_scores_are_hmmlearns_log_likelihood_per_frame(model):
    own, peer = model.models_["up"], GaussianHMM(3)
    peer.startprob_, peer.transmat_ = np.eye(3)[0], own.transitions
    peer.means_, peer.covars_ = own.states.means, own.states.covariances
    many = stairs([0, 9, 18], n=400, seed=2)  # more than one block of work
    np.testing.assert_allclose(model.score_samples(many)[:, 1], [peer.score(x.values) / 30 for x in many])


def test_length_alone_does_not_saturate_probabilities():
    model = BakisHMMClassifier(n_states=1, n_components=1).fit(stairs([0], hold=200) + stairs([0.5], hold=200), Y)
    short, long = (model.predict_proba(stairs([0], n=1, hold=hold, seed=3))[0, 1] for hold in (500, 50_000))
    assert 0.5 < long < 0.9
    assert long == pytest.approx(short, abs=0.05)


def test_priors_decide_what_the_sound_does_not():
    alike, y = stairs([0], n=1) * 10, ["a"] * 8 + ["b"] * 2
    for priors, expected in [(None, [0.5, 0.5]), ("empirical", [0.8, 0.2]), ({"a": 1, "b": 3}, [0.25, 0.75])]:
        model = BakisHMMClassifier(n_states=1, n_components=1, priors=priors).fit(alike, y)
        np.testing.assert_allclose(model.predict_proba(alike[:1])[0], expected, atol=1e-6)


@pytest.mark.parametrize("kind", ["diag", "full"])
def test_states_and_components_per_class(kind):
    model = BakisHMMClassifier(n_states={"up": 2, "down": 4}, n_components={"up": 3, "down": 1}, covariance_type=kind)
    assert [hmm.states.sizes.tolist() for hmm in model.fit(X, Y).models_.values()] == [[1] * 4, [3] * 2]


def test_padding_does_not_change_a_label_and_scores_give_events():
    clips, labels = datasets.make_clips(["alarm", "glass"], n_clips=4)
    pipe = make_pipeline(MFCCTransformer(), BakisHMMClassifier(), HangoverSmoother(min_duration=0.2)).fit(clips, labels)
    padded = [(np.pad(samples, 30_000), rate) for samples, rate in clips] + [(np.zeros(999), 16_000)]
    assert pipe[:-1].predict(padded).tolist() == [*labels, "background"]
    recording, truth = datasets.make_soundscape(["alarm", "glass"], n_events=2, snr=20, random_state=1)
    assert pipe.score([recording], [truth]) == 1
