import warnings

import numpy as np
import pytest

from audioverify.files import read_events, read_events_by_recording
from audioverify.metrics import event_scores, segment_scores

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    from sed_eval.sound_event import EventBasedMetrics, SegmentBasedMetrics


def assert_same(scores, reference, y_true, y_pred):
    for pair in zip(y_true, y_pred, strict=True):
        rows = ([{"onset": event[0], "offset": event[1], "event_label": event[2]} for event in side] for side in pair)
        reference.evaluate(*rows)
    parts = [(scores, reference.overall, reference.results_overall_metrics())]
    for label, results in reference.results_class_wise_metrics().items():
        parts.append((scores.per_class[label], reference.class_wise[label], results))
    for ours, counts, results in parts:
        assert (ours.n_true, ours.n_detected, ours.n_matched) == (counts["Nref"], counts["Nsys"], counts["Ntp"])
        if ours.n_true:
            assert ours.error_rate == pytest.approx(results["error_rate"]["error_rate"])
        if ours.n_true and ours.n_detected:  # sed_eval gives NaN otherwise
            expected = [results["f_measure"][name] for name in ("f_measure", "precision", "recall")]
            assert [ours.f_score, ours.precision, ours.recall] == pytest.approx(expected)


def assert_all_same(y_true, y_pred, collar=0.2, segment_length=1.0):
    labels = sorted({event[2] for events in y_true + y_pred for event in events})
    for offsets in (True, False):
        reference = EventBasedMetrics(labels, evaluate_offset=offsets, t_collar=collar)
        assert_same(event_scores(y_true, y_pred, collar=collar, offsets=offsets), reference, y_true, y_pred)
    reference = SegmentBasedMetrics(labels, time_resolution=segment_length)
    assert_same(segment_scores(y_true, y_pred, segment_length=segment_length), reference, y_true, y_pred)


@pytest.mark.parametrize("name", ["office_snr0_high_v2", "office_snr0_med_v2"])
def test_real_recording(data, name):
    folder = data / "formats/annotations"
    assert_all_same([read_events(folder / f"{name}.txt")], [read_events(folder / f"{name}_detected.txt")])


@pytest.mark.parametrize(
    "names", [("binary5", "binary5_detected"), ("street_fold1_reference", "street_fold1_detected")]
)
def test_real_sets_of_recordings(data, names):
    true, detected = (read_events_by_recording(data / f"formats/annotations/{name}.txt") for name in names)
    y_true, y_pred = list(true.values()), [detected[name] for name in true]
    assert_all_same(y_true, y_pred)
    assert event_scores(true, detected) == event_scores(y_true, y_pred)


def random_events(rng, span):
    """On a grid of tenths, so that many differences lie on the very edge of a collar or a segment."""
    onsets = rng.integers(0, 10 * span, rng.integers(0, 16))
    return [(int(n) / 10, int(n + rng.integers(0, 15)) / 10, "abc"[rng.integers(3)]) for n in onsets]


@pytest.mark.parametrize("seed", range(30))
def test_random_lists(seed):
    rng = np.random.default_rng(seed)
    span = [2, 5, 12][seed % 3]
    y_true, y_pred = ([random_events(rng, span) for _ in range(3)] for _ in range(2))
    assert_all_same(y_true, y_pred, collar=[0.2, 0.5][seed % 2], segment_length=[1.0, 0.3][seed % 2])
