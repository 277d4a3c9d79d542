"""The strip plot: truth above detections, along one recording."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

from ..audio import Recording
from ..base import setting_of
from ..core import Event, Frames, Label, as_events, check_number, is_background, is_label, sorted_labels
from ._columns import Span
from ._panels import draw_events, draw_margin, draw_spectrogram, draw_time_axis, stack
from ._responses import best_margin, find_events, find_margin, length_of, with_rate
from ._style import axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WIDTH, _ROW_HEIGHT, _PANEL_HEIGHT, _TRIM = 11.0, 0.32, 1.3, 0.8  # inches


class StripDisplay:
    """The events of one recording, a row per class, with the truth above the detections.

    A spectrogram may go above them, and below them the score against its threshold.
    Make one with :meth:`from_estimator` or :meth:`from_predictions`.

    Parameters
    ----------
    y_true : list of Event or None
    y_pred : list of Event
    margin : Frames, optional
        One column: by how much the best class beats the background.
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
        y_true: list[Event] | None,
        y_pred: list[Event],
        margin: Frames | None = None,
        recording: Recording = None,
        duration: float | None = None,
    ) -> None:
        self.y_true = y_true
        self.y_pred = y_pred
        self.margin = margin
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
        y_true : list of events or label, optional
        spectrogram : bool, default=False
        scores : bool, default=True
            Whether to show the score against its threshold.
        onset, offset, ax
            As for :meth:`plot`.
        """
        if spectrogram and isinstance(recording, Frames):
            raise ValueError("spectrogram=True needs audio, got Frames. Pass the audio to from_predictions instead.")
        model = estimator.model_for(recording) if hasattr(estimator, "model_for") else estimator
        recording = with_rate(model, recording)
        length = length_of(recording)
        y_true = [(0, length, y_true)] if is_label(y_true) else y_true
        display = cls(
            duration=length,
            y_true=None if y_true is None else _events(y_true, "y_true", setting_of(model, "background_")),
            y_pred=_events(find_events(model, recording), "The prediction"),
            margin=find_margin(model, recording) if scores else None,
            recording=recording if spectrogram else None,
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
        y_true : list of events or None
        y_pred : list of events
        scores : Frames, optional
            The recording's score frames, to show against their threshold.
        recording : path or (samples, sample_rate), optional
            The audio, to show as a spectrogram.
        onset, offset, ax
            As for :meth:`plot`.
        """
        margin = None if scores is None else best_margin(scores)
        display = cls(
            y_true=None if y_true is None else _events(y_true, "y_true"),
            y_pred=_events(y_pred, "y_pred"),
            margin=margin,
            recording=recording,
            duration=max((length_of(part) for part in (margin, recording) if part is not None), default=None),
        )
        return display.plot(ax, onset=onset, offset=offset)

    def plot(self, ax: Axes | None = None, *, onset: float = 0.0, offset: float | None = None) -> Self:
        """Draw the whole recording, or a stretch of it in more detail.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Its place is parted among the panels. By default a new figure is made.
        onset, offset : float, optional
            The stretch in seconds.
        """
        events = [*(self.y_true or []), *self.y_pred]
        span, labels = self._span(events, onset, offset), sorted_labels(event.label for event in events)
        heights = {
            "spectrogram": _PANEL_HEIGHT * (self.recording is not None),
            "events": _ROW_HEIGHT * max(len(labels), 2),
            "scores": _PANEL_HEIGHT * (self.margin is not None),
        }
        self.ax_ = axes_or_new(ax, (_WIDTH, sum(heights.values()) + _TRIM))
        self.figure_ = self.ax_.figure
        self.axes_ = stack(self.ax_, {name: height for name, height in heights.items() if height})
        if self.recording is not None:
            draw_spectrogram(self.axes_["spectrogram"], self.recording, span)
        draw_events(self.ax_, labels, self.y_true, self.y_pred, span)
        if self.margin is not None:
            draw_margin(self.axes_["scores"], self.margin, labels, self.y_pred, span)
        draw_time_axis(self.axes_.get("scores", self.ax_), span)
        return self

    def _span(self, events: list[Event], onset: float, offset: float | None) -> Span:
        check_number(onset, "onset", at_least=0)
        check_number(offset, "offset", above=onset, optional=True)
        end = self.duration or offset or 1.02 * max((event.offset for event in events), default=0) or 1.0
        if onset >= end:
            raise ValueError(f"onset={onset:g} is in seconds, and there is nothing to show after {end:g} s.")
        return Span(onset, min(offset or end, end))


def _events(events: Any, name: str, background: Label = None) -> list[Event]:
    return [event for event in as_events(events, name) if not is_background(event.label, background)]
