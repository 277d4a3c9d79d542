import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from audioverify import Frames, HangoverSmoother, HierarchicalAED, MFCCTransformer, datasets, metrics, presets

both_decoders = pytest.mark.parametrize("decoder", ["viterbi", "window"])


@pytest.fixture(scope="module")
def features(scenes):
    return MFCCTransformer().fit_transform(scenes[0]), scenes[1]


@both_decoders
@pytest.mark.parametrize(
    "hierarchy", [None, ["alarm", "cough", "glass"], {"any": ["alarm", {"short": ["cough", "glass"]}]}], ids=str
)
def test_unseen_events_are_found_under_any_tree(features, decoder, hierarchy):
    X, y = features
    model = HierarchicalAED(hierarchy=hierarchy, decoder=decoder).fit(X[:3], y[:3])
    assert (
        metrics.event_scores(y[3:], HangoverSmoother(min_duration=0.2).predict(model.score_samples(X[3:]))).f_score == 1
    )
    assert metrics.event_scores(y[3:], model.predict(X[3:])).recall == 1


@both_decoders
def test_the_hierarchy_governs_the_decisions(decoder):
    """A sound nearest to "left" goes to "middle" once "left" must first win as part of a very broad group."""
    rng = np.random.default_rng(0)
    levels = {"background": -40, "left": 0, "middle": 4, "far": 60}
    X = [Frames.from_hop(rng.normal(level, 1, (2000, 1)), 0.01) for level in levels.values()]
    options = {"n_states": 1, "n_components": {"wide": 1, **dict.fromkeys(levels, 1)}, "variance_floor": 1e-4}
    probe = [Frames.from_hop(np.full((100, 1), 1.95), 0.01)]
    for hierarchy, expected in [
        (["left", "middle", "far"], "left"),
        (["middle", {("wide", 1): ["left", "far"]}], "middle"),
    ]:
        model = HierarchicalAED(hierarchy=hierarchy, decoder=decoder, **options).fit(X, list(levels))
        assert [event.label for event in model.predict(probe)[0]] == [expected]


@pytest.mark.parametrize("pause", [0.15, 0.5])
@pytest.mark.parametrize("kind", ["alarm", "glass"])
def test_two_events_with_a_pause_stay_two(scenes, kind, pause):
    pipe = make_pipeline(MFCCTransformer(), HierarchicalAED(), HangoverSmoother()).fit(*scenes)
    sounds = [datasets.make_sound(kind, random_state=seed) for seed in (7, 8)]
    X, y = datasets.make_scenes(sounds, [kind] * 2, [datasets.make_background(9)], snrs=[15], gap=(pause, pause))
    assert pipe.score(X, y) == 1


@pytest.mark.parametrize("hop", [0.0025, 0.005, 0.025])
def test_the_default_cost_serves_any_frame_rate(scenes, hop):
    pipe = make_pipeline(MFCCTransformer(hop_length=hop), HierarchicalAED(n_components=2))
    assert pipe.fit(scenes[0][:3], scenes[1][:3]).score(scenes[0][3:], scenes[1][3:]) == 1


def test_clips_add_a_class_to_annotated_recordings(scenes):
    clips, labels = datasets.make_clips(["knock"], n_clips=5)
    pipe = make_pipeline(MFCCTransformer(), HierarchicalAED(background="background"))
    pipe.fit(scenes[0] + clips[:5], scenes[1] + labels[:5])
    recording, truth = datasets.make_soundscape(["knock", "alarm"], n_events=2, snr=20, random_state=9)
    assert pipe.score([recording], [truth]) == 1


def test_state_counts_and_the_printed_tree(features):
    hierarchy = [["cough", ("glass", 2), "absent"], {("tonal", 6): ["alarm"]}, ("background", 1)]
    model = HierarchicalAED(hierarchy=hierarchy, n_states={"alarm": 4}, n_components=1, decoder="window").fit(*features)
    assert repr(model.tree_).splitlines() == [
        "all",
        "├─ cough + glass + absent (8 x 1 Gaussians)",
        "│  ├─ cough (3 x 1 Gaussians)",
        "│  └─ glass (2 x 1 Gaussians)",
        "├─ tonal (6 x 1 Gaussians)",
        "│  └─ alarm (4 x 1 Gaussians)",
        "└─ background (1 x 1 Gaussians)",
    ]


def nested(depth):
    return ["alarm", "cough", "glass"] if depth == 1 else [nested(depth - 1)]


@pytest.mark.parametrize(
    ("hierarchy", "message"),
    [
        (["alarm", "cough"], "lacks 'glass'"),
        (["alarm", "cough", {"g": ["glass", "alarm"]}], "'alarm' is in the hierarchy 2 times"),
        (["alarm", ("cough", "glass")], "state count of 'cough'"),
        ({"g": []}, "not empty"),
        (nested(33), "more than 32 levels"),
    ],
)
def test_bad_hierarchies_are_named(features, hierarchy, message):
    with pytest.raises(ValueError, match=message):
        HierarchicalAED(hierarchy=hierarchy).fit(*features)


def test_clone_pickle_set_params_and_n_jobs_give_the_same(features):
    hierarchy = {"any": ["alarm", {("short", 2): ["cough", "glass"]}]}
    model = HierarchicalAED(hierarchy=hierarchy, n_components=2).fit(*features)
    rebuilt = HierarchicalAED(n_components=2, n_jobs=1).set_params(hierarchy=hierarchy).fit(*features)
    for other in (clone(model).fit(*features), pickle.loads(pickle.dumps(model)), rebuilt):
        assert other.predict(features[0]).tolist() == model.predict(features[0]).tolist()


@both_decoders
def test_silent_and_tiny_recordings_have_finite_scores_and_no_events(scenes, decoder):
    pipe = make_pipeline(MFCCTransformer(), HierarchicalAED(decoder=decoder, n_components=1)).fit(*scenes)
    odd = [(np.zeros(20_000), 16_000), (scenes[0][0][0][:9], 16_000)]
    assert np.isfinite(np.vstack(pipe.transform(odd))).all()
    assert pipe.predict(odd)[0] == []


def test_the_preset_is_the_papers_system(scenes):
    names = {"alarm": "pr", "cough": "sp", "glass": "kj"}
    y = [[(onset, offset, names[label]) for onset, offset, label, _ in events] for events in scenes[1]]
    pipe = presets.ait_detector(channels=presets.AIT_MICROPHONES).fit(scenes[0][:3], y[:3])
    (frames,) = pipe[0].transform(scenes[0][:1])
    assert (frames.grid.rate, frames.grid.length, frames.grid.hop, frames.shape[1]) == (22_050, 2048, 512, 40)
    models = {node.name: node.model for node in pipe[1].tree_.descendants()}
    assert {name: len(model) for name, model in models.items()} == {
        "background": 3,
        "any event": 8,
        "sp": 8,
        "pr": 4,
        "kj": 3,
    }
    assert models["kj"].states.covariances.shape == (3, 40, 40)
    assert metrics.clear_scores(y[3:], pipe.predict(scenes[0][3:])).recall == 1


@pytest.mark.parametrize(("zeros", "n_events"), [(0.02, 1), (0.3, 2)])
def test_a_dropout_does_not_part_an_event_but_a_pause_of_digital_silence_does(scenes, zeros, n_events):
    pipe = make_pipeline(MFCCTransformer(), HierarchicalAED(), HangoverSmoother()).fit(*scenes)
    (samples, rate), ((onset, offset, *_),) = datasets.make_soundscape(["alarm"], n_events=1, random_state=5)
    samples[round((onset + offset) / 2 * rate) :][: round(zeros * rate)] = 0
    assert len(pipe.predict([(samples, rate)])[0]) == n_events
