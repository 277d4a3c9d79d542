import io
import tracemalloc
from unittest.mock import Mock

import matplotlib.pyplot as plt
import numpy as np
import pytest
import soundfile
from matplotlib.colors import to_rgb
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import audioverify as av
from audioverify import datasets
from audioverify.labels import Annotation
from audioverify.plots import StripDisplay

DAY = 86_400


def drawn_events(display):
    """The true and the detected bars, read from the picture: a true one lies above the middle of its row."""
    names = [label.get_text() for label in display.ax_.get_yticklabels()]
    true, detected = [], []
    for box in (path.get_extents() for bars in display.ax_.collections for path in bars.get_paths()):
        middle = (box.y0 + box.y1) / 2
        is_above = display.ax_.transData.transform([(0, middle), (0, round(middle))])[:, 1] @ [1, -1] > 1e-6
        (true if is_above else detected).append((round(box.x0, 6), round(box.x1, 6), names[round(middle)]))
    return sorted(true), sorted(detected)


def rounded(events):
    return sorted((round(onset, 6), round(offset, 6), label) for onset, offset, label, *_ in events)


def score_line(display):
    return display.axes_["scores"].lines[0].get_xydata()


def scores_of(values, columns=("background", "a"), hop=0.1):
    return av.Frames.from_hop(values, hop, columns=columns, background="background")


def test_truth_is_above_detections_in_the_row_of_its_class():
    true = [(1, 2, "knock"), (4, 6, "cough"), (7, 8, "knock")]
    detected = [(1.2, 2.5, "knock"), (4, 5, "phone")]
    display = StripDisplay.from_predictions([*true, (2, 4, "background")], detected)
    assert drawn_events(display) == (true, detected)


def test_overlapping_events_make_one_bar():
    display = StripDisplay.from_predictions(None, [(1, 9, "a"), (2, 3, "a"), (8, 10, "a"), (11, 12, "a")])
    assert drawn_events(display) == ([], [(1, 10, "a"), (11, 12, "a")])


def test_nothing_to_show_is_an_empty_strip():
    display = StripDisplay.from_predictions([], [], recording=(np.zeros(24_000), 8000))
    display.figure_.canvas.draw()
    assert (drawn_events(display), display.ax_.get_xlim()) == (([], []), (0, 3))


def test_the_score_is_the_best_class_less_the_background():
    scores = scores_of([[0, 1, -3], [5, 2, 3], [1, 1, 7], [4, 2, 0]], columns=["a", "background", "b"])
    display = StripDisplay.from_predictions(None, [(0.1, 0.2, "a"), (0.21, 0.29, "b")], scores=scores)
    np.testing.assert_allclose(score_line(display)[::2], [(0.05, -1), (0.15, 3), (0.25, 6), (0.35, 2)])
    shaded = [patch.get_data().values.tolist() for patch in display.axes_["scores"].patches]
    assert shaded == [[0, 3, 0, 0], [0, 0, 6, 0]]


def test_probabilities_get_a_line_for_each_class_and_overlaps_show_both():
    values = [[0.1, 0.9, 0.0, 0.0], [0.8, 0.1, 0.7, 0.2], [0.2, 0.3, 0.6, 0.1]]
    detected = [(0.11, 0.19, "a"), (0.11, 0.29, "b")]
    display = StripDisplay.from_predictions(None, detected, scores=scores_of(values, ["a", "background", "b", "c"]))
    panel = display.axes_["scores"]
    assert [line.get_ydata()[::2].tolist() for line in panel.lines] == np.delete(values, 1, axis=1).T.tolist()
    assert [patch.get_data().values.tolist() for patch in panel.patches] == [[0, 0.8, 0], [0, 0.7, 0.6], [0, 0, 0]]
    assert (panel.get_ylim(), panel.get_ylabel()) == ((0, 1), "Probability")
    assert drawn_events(display)[1] == detected


def test_bands_are_boxes_on_the_spectrogram():
    true = [av.Event(1, 2, "owl", band=(300, 900)), (2, 3, "owl")]
    detected = [av.Event(1.1, 2, "owl", 0.9, band=(250, 6000))]
    panel = StripDisplay.from_predictions(true, detected, recording=(np.zeros(24_000), 8000)).axes_["spectrogram"]
    boxes = [path.get_extents().extents for boxes in panel.collections for path in boxes.get_paths()]
    np.testing.assert_allclose(boxes, [(1.1, 0.25, 2, 6), (1, 0.3, 2, 0.9)])
    assert panel.get_ylim() == (0, 4)


def test_unknown_time_is_hatched():
    truth = Annotation([(1, 2, "owl"), (6, 7, "background")], reviewed=[(0.5, 4)])
    display = StripDisplay.from_predictions(truth, [], recording=(np.zeros(80_000), 8000))
    (hatched,) = (bars for bars in display.ax_.collections if bars.get_hatch())
    assert [path.get_extents().intervalx.tolist() for path in hatched.get_paths()] == [[0, 0.5], [4, 6], [7, 10]]


@pytest.mark.parametrize(
    ("truth", "rows"), [("owl", ["owl"]), ({"owl", "fox"}, ["fox", "owl"]), (0, []), ("Background", [])]
)
def test_a_label_is_drawn_across_the_recording(verifier, truth, rows):
    display = StripDisplay.from_estimator(verifier, datasets.make_background(2), truth, scores=False)
    assert drawn_events(display)[0] == [(0, 2, label) for label in rows]
    assert list(display.axes_) == ["events"]


@pytest.mark.parametrize("last", [[av.HangoverSmoother()], []])
def test_the_model_runs_once(monkeypatch, last):
    model = make_pipeline(av.MFCCTransformer(), av.HierarchicalAED(n_components=1), *last)
    model.fit(*datasets.make_clips(["alarm"], n_clips=2))
    for step in model[:2]:
        monkeypatch.setattr(step, "processor", Mock(wraps=step.processor))
    assert "scores" in StripDisplay.from_estimator(model, datasets.make_background(2)).axes_
    assert [step.processor.call_count for step in model[:2]] == [1, 1]


def test_a_stretch_shows_its_own_frames_and_events():
    scores = scores_of(np.column_stack([np.zeros(100), np.arange(100)]))
    display = StripDisplay.from_predictions([(1, 2, "a"), (4, 6, "a")], [], scores=scores, onset=5, offset=5.3)
    np.testing.assert_allclose(score_line(display)[::2], [(5.05, 50), (5.15, 51), (5.25, 52)])
    assert drawn_events(display)[0] == [(4, 6, "a")]
    assert {ax.get_xlim() for ax in display.axes_.values()} == {(5, 5.3)}


def test_a_slice_of_scores_keeps_its_times():
    scores = scores_of(np.ones((100, 2)))[50:]
    assert score_line(StripDisplay.from_predictions([], [], scores=scores))[0, 0] == pytest.approx(5.05)
    assert not len(score_line(StripDisplay.from_predictions([], [], scores=scores, offset=2)))


@pytest.mark.parametrize(("length", "onset"), [(1, 0), (600, 0), (600, 300)])
def test_the_spectrogram_shows_a_beep_at_its_time_and_pitch(tmp_path, length, onset):
    rate, start = 8000, 0.7 * length
    samples = np.zeros((length * rate, 2), np.float32)
    samples[round(start * rate) :][:400, 1] = np.hanning(400) * np.sin(2 * np.pi * 1500 * np.arange(400) / rate)
    soundfile.write(tmp_path / "beep.wav", samples, rate)
    display = StripDisplay.from_predictions([], [], recording=tmp_path / "beep.wav", onset=onset)
    image = display.axes_["spectrogram"].images[0]
    levels, (left, right, _, top) = image.get_array(), image.get_extent()
    row, column = np.unravel_index(levels.argmax(), levels.shape)
    assert left + (column + 0.5) / levels.shape[1] * (right - left) == pytest.approx(start + 0.025, abs=length / 1000)
    assert row / (len(levels) - 1) * top == pytest.approx(1.5, abs=0.02)
    assert image.origin == "lower"


def test_a_day_is_drawn_small_and_loses_no_single_frame():
    values = np.zeros((DAY * 100, 2), np.float32)
    values[[1_234_567, 7_654_321], 1] = 9, -4
    scores, crowd = scores_of(values, hop=0.01), [(second, second + 1, "b") for second in range(0, DAY, 20)]
    ax = plt.subplots()[1]
    tracemalloc.start()
    display = StripDisplay.from_predictions(crowd, [(12_345.67, 12_345.68, "a")], scores=scores, ax=ax)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    line = score_line(display)
    assert peak < values.nbytes
    assert len(line) < 10_000
    assert len(drawn_events(display)[0]) == 1
    np.testing.assert_allclose(line[[line[:, 1].argmax(), line[:, 1].argmin()], 0], [12_345, 76_543], atol=DAY / 2000)

    display.figure_.canvas.draw()
    pixels = np.asarray(display.figure_.canvas.buffer_rgba())[::-1, :, :3] / 255
    x, y = ax.transData.transform((12_345.67, 0.2)).astype(int)
    assert np.abs(pixels[y, x - 1 : x + 2] - to_rgb("white")).max() > 0.3
    ticks = {tick.get_position()[0]: tick.get_text() for tick in display.axes_["scores"].get_xticklabels()}
    assert ticks[43_200] == "12:00"


def test_twelve_labels_are_drawn_as_typed_and_apart():
    labels = ["$x_1", "$x_1$", "_a", r"$\nonsense{$", r"a\$b", *"bcdefgh"]
    display = StripDisplay.from_predictions([(0, 1, label) for label in labels], [])
    with plt.rc_context({"svg.fonttype": "none"}):
        display.figure_.savefig(picture := io.StringIO(), format="svg")
    assert all(f"{label}</text>" in picture.getvalue() for label in labels)
    display.figure_.canvas.draw()
    boxes = [label.get_window_extent() for label in display.ax_.get_yticklabels()]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 12


def test_panels_share_the_place_of_the_given_axes():
    figure, (ax, other) = plt.subplots(1, 2)
    place, untouched = ax.get_position(), other.get_position().bounds
    display = StripDisplay.from_predictions([], [], scores=scores_of([[0, 1]]), recording=(np.ones(800), 8000), ax=ax)
    boxes = [panel.get_position() for panel in display.axes_.values()]
    assert (display.ax_, display.figure_, other.get_position().bounds) == (ax, figure, untouched)
    np.testing.assert_allclose(place.union(boxes).bounds, place.bounds)
    assert boxes[0].y0 > boxes[1].y1 > boxes[1].y0 > boxes[2].y1


@pytest.mark.parametrize("form", ["blocks", "bare samples", "foreign step", "features", "no smoother", "per site"])
def test_from_estimator_draws_what_the_model_says(verifier, form):
    clips = datasets.make_clips(["alarm"], n_clips=3)
    (samples, rate), truth = datasets.make_soundscape(["alarm"], n_events=2, random_state=1)
    model, recording = verifier, (samples, rate)
    if form == "blocks":
        recording = np.tile(samples, 20), rate  # more than is read at once
    elif form == "bare samples":
        model, recording = clone(verifier).set_params(mfcctransformer__input_rate=rate).fit(*clips), samples
    elif form == "foreign step":
        model = make_pipeline(verifier[0], FunctionTransformer(), verifier[1], verifier[2])
    elif form == "features":
        model, recording = verifier[1:], verifier[0].transform([recording])[0]
    elif form == "no smoother":
        model = make_pipeline(av.MFCCTransformer(), av.HierarchicalAED(n_components=1)).fit(*clips)
    scores = (model if form == "no smoother" else model[:-1]).transform([recording])[0]
    if form == "per site":
        model = av.PerSite(verifier, site_of=lambda _: None).fit(*datasets.make_clips(["alarm"], n_clips=4))

    display = StripDisplay.from_estimator(model, recording, truth).plot(onset=max(0, scores.duration - 15))
    detected = model.predict([recording])[0]
    assert rounded(display.y_pred) == rounded(detected) != []
    assert drawn_events(display)[1][-1][1] == pytest.approx(detected[-1].offset, abs=1e-5)
    drawn = score_line(display)[::2, 1]
    np.testing.assert_allclose(drawn, (scores[:, 0] - scores[:, 1])[-len(drawn) :], rtol=1e-3, atol=1e-2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"onset": 50}, "onset=50 .* nothing to show"),
        ({"onset": 2, "offset": 1}, "offset must be"),
        ({"scores": np.zeros((3, 2))}, "scores must be the score Frames of one recording"),
        ({"scores": av.Frames.from_hop(np.zeros((3, 2)), 0.1)}, "background"),
        ({"ax": [1, 2]}, "ax must be one matplotlib Axes"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        StripDisplay.from_predictions([(0, 3, "a")], [], **options)


def test_a_model_of_labels_is_told_what_it_lacks(verifier):
    with pytest.raises(ValueError, match="HangoverSmoother"):
        StripDisplay.from_estimator(verifier[:-1], datasets.make_background(1))
