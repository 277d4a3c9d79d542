"""The strip plot: truth above detections, along one recording."""

from collections.abc import Iterator
from typing import Any, Self

lazy from matplotlib.axes import Axes

from ..audio import Recording, with_rate
from ..core import Event, Frames, Label, check_number, sorted_labels
from ..features import setting_of
from ..labels import Annotation, check_items, is_timed, labels_in
from ..labels.tables import as_events
from ..metrics import end_of, find_sounds, reviewed_spans, truth_for
from ._columns import Span, score_tracks
from ._panels import (
    draw_boxes,
    draw_events,
    draw_margin,
    draw_probabilities,
    draw_spectrogram,
    draw_time_axis,
    draw_unknown,
    stack,
)
from ._responses import run_detector
from ._style import axes_or_new

_WIDTH, _ROW_HEIGHT, _PANEL_HEIGHT, _TRIM = 11.0, 0.32, 1.3, 0.8  # inches


class StripDisplay:
    """The events of one recording, a row per class, with the truth above the detections.

    Above them may go a spectrogram, with a box around each event that has a frequency band, and below them the
    scores. Time that an :class:`~audioverify.Annotation` leaves unreviewed is hatched.
    Make one with :meth:`from_estimator` or :meth:`from_predictions`.

    Parameters
    ----------
    y_true : list of Event, Annotation or None
    y_pred : list of Event
    margin : Frames, optional
        One column: by how much the best class beats the background.
    probabilities : Frames, optional
        A column per class, to show in place of ``margin``.
    recording : path or (samples, sample_rate), optional
        The audio for the spectrogram.
    duration : float, optional
        The seconds of the recording; by default up to the last event.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The panel of the events.
    axes_ : dict of matplotlib Axes
        "spectrogram", "events" and "scores", as far as they are shown.
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from audioverify import datasets, presets
    >>> model = presets.two_class_verifier().fit(*datasets.make_clips(["alarm"]))
    >>> recording, truth = datasets.make_soundscape(["alarm"], random_state=1)
    >>> list(StripDisplay.from_estimator(model, recording, truth, spectrogram=True).axes_)
    ['spectrogram', 'events', 'scores']
    """

    def __init__(
        self,
        *,
        y_true: list[Event] | Annotation | None,
        y_pred: list[Event],
        margin: Frames | None = None,
        probabilities: Frames | None = None,
        recording: Recording = None,
        duration: float | None = None,
    ) -> None:
        self.y_true = y_true
        self.y_pred = y_pred
        self.margin = margin
        self.probabilities = probabilities
        self.recording = recording
        self.duration = duration

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        recording: Recording,
        y_true: Any = None,
        *,
        spectrogram: bool = False,
        scores: bool = True,
        onset: float = 0.0,
        offset: float | None = None,
        ax: Axes | None = None,
    ) -> Self:
        """Run a detector on one recording, and draw what it finds.

        Parameters
        ----------
        estimator : estimator
            Fitted, and predicting events.
        recording : path, (samples, sample_rate) or Frames
            One item of the estimator's ``X``.
        y_true : list of events, Annotation, label or set of labels, optional
            A label is drawn across the whole recording.
        spectrogram : bool, default=False
            Whether to show the audio.
        scores : bool, default=True
            Whether to show the frames' scores: each class's probability, or else the margin over the background.
        onset, offset, ax
            As for :meth:`plot`.
        """
        if spectrogram and isinstance(recording, Frames):
            raise ValueError("spectrogram=True needs audio, got Frames. Pass the audio to from_predictions instead.")
        model = estimator.model_for(recording) if hasattr(estimator, "model_for") else estimator
        if not isinstance(recording, Frames):
            recording = with_rate(recording, setting_of(model, "input_rate"))
        duration = end_of(recording)
        detections: list[Event] = []

        def score_blocks() -> Iterator[Frames]:
            for block, events in run_detector(model, recording):
                detections.extend(events)
                if scores and block is not None:
                    yield block

        truth, background = _checked(y_true), setting_of(model, "background_")
        if truth is not None:
            (truth,), background = truth_for(model, [recording], [truth])
        margin, probabilities = score_tracks(score_blocks())
        true, detected = _sounds_only(truth, as_events(detections, "The prediction"), background, duration)
        display = cls(
            y_true=true,
            y_pred=detected,
            margin=margin,
            probabilities=probabilities,
            recording=recording if spectrogram else None,
            duration=duration,
        )
        return display.plot(ax, onset=onset, offset=offset)

    @classmethod
    def from_predictions(
        cls,
        y_true: Any,
        y_pred: Any,
        *,
        scores: Frames | None = None,
        recording: Recording = None,
        onset: float = 0.0,
        offset: float | None = None,
        ax: Axes | None = None,
    ) -> Self:
        """Draw the events of one recording.

        Parameters
        ----------
        y_true : list of events, Annotation, label, set of labels or None
        y_pred : list of events
        scores : Frames, optional
            The recording's score frames. If they all lie between 0 and 1, they are shown as probabilities.
        recording : path or (samples, sample_rate), optional
            The audio, to show as a spectrogram.
        onset, offset, ax
            As for :meth:`plot`.
        """
        margin, probabilities = score_tracks([] if scores is None else [scores])
        duration = max((end_of(part) for part in (scores, recording) if part is not None), default=None)
        background = None if scores is None else scores.columns[scores.background_column()]
        true, detected = _sounds_only(_checked(y_true), as_events(y_pred, "y_pred"), background, duration)
        display = cls(
            y_true=true,
            y_pred=detected,
            margin=margin,
            probabilities=probabilities,
            recording=recording,
            duration=duration,
        )
        return display.plot(ax, onset=onset, offset=offset)

    def plot(self, ax: Axes | None = None, *, onset: float = 0.0, offset: float | None = None) -> Self:
        """Draw the whole recording, or a stretch of it in more detail.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            The panels share its place. By default a new figure is made.
        onset, offset : float, optional
            The stretch in seconds.
        """
        events = [*(self.y_true or []), *self.y_pred]
        span, labels = self._span(events, onset, offset), self._labels(events)
        heights = {
            "spectrogram": _PANEL_HEIGHT * (self.recording is not None),
            "events": _ROW_HEIGHT * max(len(labels), 2),
            "scores": _PANEL_HEIGHT * (self.margin is not None or self.probabilities is not None),
        }
        self.ax_ = axes_or_new(ax, (_WIDTH, sum(heights.values()) + _TRIM))
        self.figure_ = self.ax_.figure
        self.axes_ = stack(self.ax_, {name: height for name, height in heights.items() if height})
        if self.recording is not None:
            draw_spectrogram(self.axes_["spectrogram"], self.recording, span)
            draw_boxes(self.axes_["spectrogram"], labels, self.y_true or [], self.y_pred, span)
        draw_events(self.ax_, labels, self.y_true, self.y_pred, span)
        if isinstance(self.y_true, Annotation):
            draw_unknown(self.ax_, self.y_true.unreviewed(span.offset), span)
        if self.probabilities is not None:
            draw_probabilities(self.axes_["scores"], self.probabilities, labels, self.y_pred, span)
        elif self.margin is not None:
            draw_margin(self.axes_["scores"], self.margin, labels, self.y_pred, span)
        draw_time_axis(self.axes_.get("scores", self.ax_), span)
        return self

    def _labels(self, events: list[Event]) -> list[Label]:
        """The classes that get a row: those of the events, and those whose probabilities the rows' colours explain."""
        labels, frames = {event.label for event in events}, self.probabilities
        if frames is not None:
            labels |= {label for column, label in enumerate(frames.columns) if column != frames.background}
        return sorted_labels(labels)

    def _span(self, events: list[Event], onset: float, offset: float | None) -> Span:
        check_number(onset, "onset", at_least=0)
        check_number(offset, "offset", above=onset, optional=True)
        end = self.duration or offset or 1.02 * max((event.offset for event in events), default=0) or 1.0
        if onset >= end:
            raise ValueError(f"onset={onset:g} is in seconds, and there is nothing to show after {end:g} s.")
        return Span(onset, min(offset or end, end))


def _checked(y_true: Any) -> Any:
    return None if y_true is None else check_items([y_true], "y_true")[0]


def _sounds_only(
    truth: Any, detected: list[Event], background: Label, duration: float | None
) -> tuple[Any, list[Event]]:
    """The true and the detected events without those of the background. A label becomes an event over all the time."""
    sounds = find_sounds([[] if truth is None else truth], [detected], background)
    detected = [event for event in detected if event.label in sounds]
    if truth is None:
        return None, detected
    if not is_timed(truth):
        end = duration or max((event.offset for event in detected), default=1.0)
        truth = [Event(0.0, end, label) for label in sorted_labels(labels_in(truth))]
    true = [event for event in truth if event.label in sounds]
    return Annotation(true, reviewed_spans(truth, sounds)) if isinstance(truth, Annotation) else true, detected
