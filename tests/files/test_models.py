import dataclasses
import importlib.util
import json
import os
import pickle
import re
import runpy
import subprocess
import sys
import zipfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
import skops.io
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    PredefinedSplit,
    RepeatedStratifiedKFold,
    TunedThresholdClassifierCV,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import audioverify as av
from audioverify import load_model, save_model
from audioverify.storage import _archive
from audioverify.storage._classes import CLASSES, entry_for, name_of
from audioverify.storage._entries import Record
from audioverify.storage._plain import map_objects

STORED = Path(__file__).parent / "stored"
MAKE = runpy.run_path(str(STORED / "make.py"))
CLIPS, LABELS = av.datasets.make_clips(["alarm"], n_clips=4)


def pipe(*steps):
    return make_pipeline(av.MFCCTransformer(n_mfcc=6, deltas=0), *steps)


def verifier(**options):
    return pipe(av.TwoClassGMMVerifier(**{"n_components": 1} | options))


def rewrite(path, replaced):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()} | replaced
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def write_format1(path, data):
    skops.io.dump(data, path)
    rewrite(path, {"audioverify.json": '{"format": 1}'})


def write_json(path, text):
    save_model(av.HangoverSmoother(), path)
    rewrite(path, {"model.json": text})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "door.model"


@pytest.fixture
def reloaded(path):
    def reload(model, **options):
        save_model(model, path)
        return load_model(path, **options)

    return reload


@pytest.fixture
def saved(path):
    save_model(load_model(STORED / "format1/two_class.model"), path)
    return path


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("file", sorted(STORED.glob("*/*.model")), ids=lambda file: f"{file.parent.name}-{file.stem}")
def test_stored_models_give_what_they_gave(file):
    if file.stem == "pretrained" and not importlib.util.find_spec("transformers"):
        pytest.skip("The extra for pretrained encoders is not installed.")
    model, scene = load_model(file, site_of=MAKE["site_of"]), file.with_name("scene.flac")
    if file.with_suffix(".npy").exists():
        np.testing.assert_allclose(MAKE["trace"](model, scene), np.load(file.with_suffix(".npy")), 2e-3, 5e-3)
    found = model.predict([scene])[0]
    expected = json.loads(file.with_suffix(".json").read_text())
    if isinstance(expected, str):
        assert found == expected
    else:
        assert found == [
            (pytest.approx(onset), pytest.approx(offset), label, pytest.approx(score, rel=1e-3, abs=1e-2))
            for onset, offset, label, score in expected
        ]


def test_the_list_of_classes_agrees_with_what_fit_makes(reloaded):
    seen = set()

    def check(value, where):
        name = name_of(type(value)) if not hasattr(value, "__name__") else None
        if name is None:
            return
        seen.add(name)
        entry = entry_for(name)
        state = entry.state_of(value)
        if isinstance(entry, Record):
            fields = (
                value._fields if isinstance(value, tuple) else [f.name for f in dataclasses.fields(value) if f.init]
            )
            assert set(fields) <= {entry.renamed.get(key, key) for key in state}, name
        elif name.startswith("audioverify.") and hasattr(value, "get_params"):
            fitted = set(state) - set(value.get_params(deep=False)) - set(entry.optional.split())
            assert fitted in (set(), set(entry.state.split())), name
        map_objects(state, check)

    check(av.EmbeddingTransformer(model=lambda samples, rate: samples[:3]).fit(CLIPS), "model")
    for _, model in MAKE["models"](n_steps=4, pretrained=False):
        check(model, "model")
        assert repr(reloaded(model, site_of=MAKE["site_of"]).predict(CLIPS[:1])) == repr(model.predict(CLIPS[:1]))
    estimators = {f"audioverify.{name}" for name in av.__all__ if hasattr(getattr(av, name), "fit")}
    assert estimators <= seen & set(CLASSES)


def test_a_renamed_attribute_keeps_its_name_in_the_file(saved, monkeypatch):
    @dataclasses.dataclass
    class Bank:
        priors: np.ndarray
        means: np.ndarray
        covariances: np.ndarray
        sizes: np.ndarray

    weights, before = load_model(saved)[1].mixtures_.weights, zipfile.Path(saved, "model.json").read_text()
    monkeypatch.setattr(av.gaussian, "Bank", Bank, raising=False)
    entry = dataclasses.replace(
        CLASSES["audioverify.Mixtures"], home="audioverify.gaussian:Bank", renamed={"weights": "priors"}
    )
    monkeypatch.setitem(CLASSES, "audioverify.Mixtures", entry)
    model = load_model(saved)
    np.testing.assert_array_equal(model[1].mixtures_.priors, weights)
    save_model(model, saved)
    assert zipfile.Path(saved, "model.json").read_text() == before


def test_missing_state_is_named(saved):
    rewrite(saved, {"model.json": zipfile.Path(saved, "model.json").read_text().replace("n_fft_", "other_")})
    with pytest.raises(ValueError, match="MFCCTransformer is only partly fitted: it lacks n_fft_"):
        load_model(saved)


def test_the_file_names_nothing_private(reloaded, path):
    scoring = {"f": make_scorer(f1_score, pos_label="alarm"), "eer": av.eer_scorer}
    for options in ({}, {"scoring": scoring, "refit": "f"}):
        reloaded(
            GridSearchCV(CalibratedClassifierCV(verifier(threshold=0), cv=2), {}, cv=2, **options).fit(CLIPS, LABELS)
        )
        names = re.findall(r'"(?:instance|name)":\["(.*?)"', zipfile.Path(path, "model.json").read_text())
        assert "sklearn.model_selection.GridSearchCV" in names
        assert [name for name in names if "._" in name] == []


def test_loading_imports_only_what_the_file_needs():
    code = "import sys, audioverify; audioverify.load_model(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", code, STORED / "format1/two_class.model"]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "audioverify.gaussian" in modules
    assert not {"skops", "torch", "sklearn.ensemble", "audioverify.network"} & set(modules)


@pytest.mark.parametrize("classes", [(1, 0), (True, False), (np.int8(7), np.int8(0)), (2.0, 0.0), ("é", "Background")])
def test_labels_keep_their_type(reloaded, classes):
    labels = [classes[label == "background"] for label in LABELS]
    sizes = dict(zip(classes, (2, 1), strict=True))
    model = pipe(av.HierarchicalAED(n_components=sizes, hierarchy=[{("any", 2): [(classes[0], 2)]}])).fit(CLIPS, labels)
    expected = model.predict(CLIPS).tolist()
    loaded = reloaded(model)
    assert any(expected)
    assert repr(loaded.predict(CLIPS).tolist()) == repr(expected)
    assert repr(loaded[1].get_params()) == repr(model[1].get_params())


def test_parameters_of_every_form(reloaded):
    forms = [{1: "a", "1": (), None: {2}, (1, 2): b"x"}, range(1, 9, 2), Path("a/b"), -np.inf, 10**30, np.str_("s")]
    forms += [np.array([["a", 1], [None, 2.5]], object), av.Event(0, 1, "x"), np.float32(0.5), np.True_]
    forms += [av.Event(0, 1, "x", band=(1, 2)), np.array([(1, 2.5)], [("a", "i1"), ("b", ">f4")]), np.empty((0, 3))]
    assert repr(reloaded(av.HierarchicalAED(hierarchy=forms)).hierarchy) == repr(forms)
    assert reloaded(av.HierarchicalAED(hierarchy=defaultdict(list, a=["b"]))).hierarchy == {"a": ["b"]}
    seeded = av.HierarchicalAED(random_state=np.random.RandomState(3))
    assert reloaded(seeded).random_state.rand() == seeded.random_state.rand()


def test_the_deepest_hierarchy(reloaded):
    hierarchy = ["alarm"]
    for level in range(31):
        hierarchy = [{f"level {level}": hierarchy}]
    model = pipe(av.HierarchicalAED(hierarchy=hierarchy, n_components=1, tol=10)).fit(CLIPS[3:5], LABELS[3:5])
    assert repr(reloaded(model)[1].tree_) == repr(model[1].tree_)


@pytest.mark.parametrize(
    "options",
    [
        {"scoring": av.eer_scorer, "cv": PredefinedSplit([0, -1] * 4)},
        {"scoring": None, "cv": RepeatedStratifiedKFold(n_splits=2, n_repeats=1, random_state=0)},
        {"scoring": {"f": make_scorer(f1_score, pos_label="alarm"), "eer": av.eer_scorer}, "refit": "eer", "cv": 2},
    ],
)
def test_a_search_predicts_scores_and_fits_again(reloaded, options):
    grid = {"twoclassgmmverifier__n_components": [1, {"alarm": 2, "background": 1}]}
    search = clone(GridSearchCV(verifier(), grid, **options)).fit(CLIPS, LABELS)
    loaded = reloaded(search)
    np.testing.assert_array_equal(loaded.decision_function(CLIPS), search.decision_function(CLIPS))
    assert repr(loaded.cv_results_) == repr(search.cv_results_)
    assert loaded.score(CLIPS, LABELS[::-1]) == search.score(CLIPS, LABELS[::-1])
    assert clone(loaded).fit(CLIPS, LABELS).best_params_ == search.best_params_


@pytest.mark.parametrize(
    ("model", "method"),
    [
        (CalibratedClassifierCV(verifier(), cv=2), "predict_proba"),
        (CalibratedClassifierCV(verifier(), cv=2, method="isotonic"), "predict_proba"),
        (TunedThresholdClassifierCV(verifier(), scoring=av.eer_threshold_scorer, cv=2, thresholds=5), "predict"),
    ],
)
def test_scikit_learns_wrappers(reloaded, model, method):
    model.fit(CLIPS, LABELS)
    np.testing.assert_array_equal(getattr(reloaded(model), method)(CLIPS), getattr(model, method)(CLIPS))


def test_per_site_asks_for_its_function_again(reloaded, path):
    def site_of(recording):
        return None if len(recording[0]) == 64_000 else ("hall", len(recording[0]) > len(CLIPS[0][0]) // 2)

    model = av.PerSite(pipe(av.HierarchicalAED(n_components=1)), site_of=site_of).fit(CLIPS, LABELS)
    loaded = reloaded(model, site_of=site_of)
    assert loaded.model_for(CLIPS[0]) is loaded.estimators_["hall", True]
    assert loaded.predict(CLIPS).tolist() == model.predict(CLIPS).tolist()
    assert model.site_of is site_of
    with pytest.raises(ValueError, match=r"door\.model: it holds a PerSite.*load_model\(path, site_of="):
        load_model(path)


def test_a_parameter_that_is_newer_than_the_file_gets_its_default(path):
    write_format1(path, ("instance", "audioverify.HangoverSmoother", {"min_gap": 2}))
    assert load_model(path).get_params() == av.HangoverSmoother(min_gap=2).get_params()


class HangoverSmoother(av.HangoverSmoother):
    """A user's class with the name of one of ours."""


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (pipe(av.Framewise(FunctionTransformer(lambda x: x))), r"steps\[1\]\[1\]\.transformer\.func needs .*<lambda>"),
        (pipe(av.Framewise(FunctionTransformer(np.log))), r"func needs numpy\.ufunc"),
        (pipe(HangoverSmoother()), r"steps\[1\]\[1\] needs .*test_models\.HangoverSmoother"),
        (av.TwoClassGMMVerifier(cv=(fold for fold in ())), r"model\.cv needs builtins\.generator"),
        ("door.model", r"must be an estimator.*\(model, path\)"),
    ],
)
def test_what_could_not_be_loaded_is_not_saved(saved, model, cause):
    before = saved.read_bytes()
    with pytest.raises(ValueError, match=cause):
        save_model(model, saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_model_that_contains_itself(path):
    model = av.Framewise(None)
    with pytest.raises(ValueError, match="contains itself"):
        save_model(model.set_params(transformer=[model]), path)


def test_a_full_disk_leaves_the_old_file(saved, monkeypatch):
    def fail(_):
        raise OSError("No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="No space"):
        save_model(av.HangoverSmoother(), saved)
    assert saved.read_bytes() == before


def test_damage_anywhere_is_noticed_or_harmless(saved):
    content, expected = saved.read_bytes(), load_model(saved).predict(CLIPS[:1]).tolist()
    messages = []
    for position in np.random.default_rng(0).integers(len(content), size=40):
        flipped = content[:position] + bytes([content[position] ^ 0x55]) + content[position + 1 :]
        for damaged in (flipped, content[:position]):
            saved.write_bytes(damaged)
            try:
                assert load_model(saved).predict(CLIPS[:1]).tolist() == expected
            except ValueError as error:
                messages.append(str(error))
    assert len(messages) > 60
    assert all(message.startswith(f"Cannot load {saved}: it ") for message in messages)


@pytest.mark.parametrize("content", [b"", b"Some text.", pickle.dumps(av.HangoverSmoother()), skops.io.dumps([1])])
def test_other_files_are_refused(path, content):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=r"door\.model: it is damaged, or (is|was) not"):
        load_model(path)


def test_a_newer_format_is_named_before_it_is_read(saved):
    rewrite(saved, {"audioverify.json": '{"format": 9, "audioverify": "9.0"}', "model.json": "unheard of"})
    with pytest.raises(ValueError, match=r"format 9, from audioverify 9\.0.*Upgrade"):
        load_model(saved)


@pytest.mark.parametrize(
    "data",
    [("name", "os.getcwd"), ("instance", "pathlib.Path", {}), ("instance", "audioverify.EventWriter", {}), [os.getcwd]],
)
def test_only_trusted_names_are_looked_up(path, data):
    write_format1(path, data)
    with pytest.raises(ValueError, match=r"does not trust|no part of the format"):
        load_model(path)


def test_the_unpacked_size_is_limited_both_ways(saved, monkeypatch):
    monkeypatch.setattr(_archive, "MAX_UNPACKED_BYTES", 1_000_000)
    with pytest.raises(ValueError, match=r"Cannot save .* unpacks to 2 MB, and the limit is 1 MB"):
        save_model(av.TwoClassGMMVerifier(cv=np.zeros(250_000)), saved)
    rewrite(saved, {"model.json": " " * 3_000_000})
    with pytest.raises(ValueError, match=r"Cannot load .* unpacks to 3 MB"):
        load_model(saved)


@pytest.mark.parametrize(
    "text",
    [
        "[" + "[]," * 1_500_000 + "0]",
        "[" + '{"instance":["audioverify.HangoverSmoother",[],[]]},' * 90_000 + "0]",
        '{"range":[0,10000000000,1]}',
    ],
    ids=["lists", "estimators", "range"],
)
def test_what_loading_builds_is_limited(path, text):
    write_json(path, text)
    with pytest.raises(ValueError, match="more than the limit of 2,000,000 values"):
        load_model(path)


def test_an_array_counts_each_time_it_is_used(path, monkeypatch):
    monkeypatch.setattr(_archive, "MAX_UNPACKED_BYTES", 1_000_000)
    write_format1(path, [np.zeros(50_000)] * 3)
    with pytest.raises(ValueError, match="the limit is 1 MB"):
        load_model(path)


def test_a_random_generator_names_only_a_bit_generator(path):
    write_format1(path, ("instance", "audioverify.HierarchicalAED", {"random_state": np.random.default_rng(5)}))
    assert load_model(path).random_state.random() == np.random.default_rng(5).random()
    rewrite(path, {"schema.json": zipfile.Path(path, "schema.json").read_text().replace("PCG64", "seed")})
    with pytest.raises(ValueError, match=r"damaged.*seed"):
        load_model(path)
