"""The stock tools of scikit-learn, on paths and on waveforms."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    StratifiedKFold,
    TunedThresholdClassifierCV,
    cross_val_predict,
)
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import audioverify as av


@parametrize_with_checks([av.TwoClassGMMVerifier(), av.OneClassGMMVerifier(), av.BakisHMMClassifier()])
@pytest.mark.filterwarnings("ignore:A class has only one example")
@pytest.mark.filterwarnings("default::sklearn.exceptions.DataConversionWarning")
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module", params=["waveforms", "paths"])
def clips(request, glass_clips, tmp_path_factory):
    X, y = glass_clips
    if request.param == "waveforms":
        return X, y
    folder = tmp_path_factory.mktemp("clips")
    for index, (samples, rate) in enumerate(X):
        soundfile.write(folder / f"{index}.wav", samples, rate)
    return [folder / f"{index}.wav" for index in range(len(X))], y


def verifier():
    return make_pipeline(av.MFCCTransformer(), av.TwoClassGMMVerifier(n_components=2))


def test_grid_search_gives_the_same_on_one_process_and_two(clips):
    grid = {"twoclassgmmverifier__n_components": [1, 2]}
    scoring = {"eer": av.eer_scorer, "auc": "roc_auc"}
    one, two = (
        GridSearchCV(verifier(), grid, scoring=scoring, refit="eer", cv=3, n_jobs=n).fit(*clips) for n in (1, 2)
    )
    assert one.best_score_ == two.best_score_ == 0
    np.testing.assert_array_equal(one.decision_function(clips[0]), two.decision_function(clips[0]))


def test_cross_val_predict(clips):
    assert cross_val_predict(verifier(), *clips, cv=3).tolist() == clips[1]
    assert (
        (cross_val_predict(verifier(), *clips, cv=3, method="decision_function") > 0) == np.equal(clips[1], "glass")
    ).all()


def test_calibration_and_threshold_tuning(clips):
    probabilities = CalibratedClassifierCV(verifier(), cv=3).fit(*clips).predict_proba(clips[0])
    assert ((probabilities[:, 1] > 0.5) == np.equal(clips[1], "glass")).all()
    tuned = TunedThresholdClassifierCV(verifier(), scoring=av.eer_threshold_scorer, cv=3).fit(*clips)
    assert tuned.best_score_ == 0


def test_clone_pickle_n_jobs_and_threads_change_nothing(clips):
    model = verifier().fit(*clips)
    expected = model.score_samples(clips[0])
    serial = clone(model).set_params(mfcctransformer__n_jobs=1, twoclassgmmverifier__n_jobs=1).fit(*clips)
    with ThreadPoolExecutor(4) as pool:
        for scores in pool.map(
            lambda m: m.score_samples(clips[0]), [serial, pickle.loads(pickle.dumps(model))] + [model] * 6
        ):
            np.testing.assert_allclose(scores, expected, rtol=1e-6)


def test_model_selection_on_annotated_recordings(scenes):
    pipe = make_pipeline(av.MFCCTransformer(), av.HierarchicalAED(n_components=2), av.HangoverSmoother())
    search = GridSearchCV(pipe, {"hierarchicalaed__event_cost": [1e9, None]}, cv=3).fit(*scenes)
    assert search.cv_results_["mean_test_score"][0] == 0
    assert search.best_score_ > 0.9
    assert av.metrics.event_scores(scenes[1], cross_val_predict(pipe, *scenes, cv=3)).f_score > 0.9


@pytest.mark.parametrize("model", [av.TwoClassGMMVerifier(), av.HierarchicalAED()], ids=repr)
def test_a_fold_of_one_class_names_the_remedy(glass_clips, model):
    pipe = make_pipeline(av.MFCCTransformer(), model, av.HangoverSmoother())
    with pytest.raises(ValueError, match="StratifiedKFold"):
        cross_val_predict(pipe, *glass_clips, cv=2)
    found = cross_val_predict(pipe, *glass_clips, cv=StratifiedKFold(2))
    assert [bool(events) for events in found] == [label == "glass" for label in glass_clips[1]]


@pytest.fixture(params=[{"transform_output": "pandas"}, {"enable_metadata_routing": True}], ids=str)
def setting(request):
    return request.param


@pytest.mark.parametrize(
    "steps",
    [
        [av.TwoClassGMMVerifier(n_components=2)],
        [av.Framewise(PCA(4)), av.BakisHMMClassifier(n_states=2, n_components=1)],
        [av.OneClassGMMVerifier(n_components=2), av.DurationDecoder()],
        [av.TwoClassGMMVerifier(n_components=2), av.HangoverSmoother()],
        [av.HierarchicalAED(n_components=1)],
    ],
    ids=lambda steps: "-".join(type(step).__name__ for step in steps),
)
def test_global_settings_change_no_result(glass_clips, setting, steps):
    def results():
        pipe = clone(make_pipeline(av.MFCCTransformer(), *steps))
        search = GridSearchCV(pipe, {}, cv=StratifiedKFold(2), error_score="raise").fit(*glass_clips)
        return search.best_score_, search.score(*glass_clips), search.predict(glass_clips[0]).tolist()

    expected = results()
    with config_context(**setting):
        assert results() == expected


@pytest.mark.parametrize("kind", [av.TwoClassGMMVerifier, av.OneClassGMMVerifier])
def test_routed_groups_reach_the_verifier(glass_clips, kind):
    groups = [0, 0, 1, 1, 2, 2] * 2
    pipe = make_pipeline(av.MFCCTransformer(), kind(n_components=1, cv=GroupKFold(2)))
    direct = clone(pipe).fit(*glass_clips, **{f"{kind.__name__.lower()}__groups": groups})
    with config_context(enable_metadata_routing=True):
        search = GridSearchCV(pipe, {}, cv=GroupKFold(3), scoring=av.eer_scorer, error_score="raise")
        search.fit(*glass_clips, groups=groups)
    assert search.best_estimator_[-1].threshold_ == direct[-1].threshold_
    assert search.best_score_ == 0
