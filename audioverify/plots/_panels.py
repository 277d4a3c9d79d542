"""The panels of the strip plot, which share an axis of time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.collections import PolyCollection

from ..audio import Recording
from ..core import Event, Frames, Label
from ._columns import Span, bars, boxes, envelope, peak_spectrogram
from ._style import FAINT, GREY, INK, colour, literal

_BAR = 0.36  # of a row's height
_DYNAMIC_RANGE = 70  # dB
_CLOCK_STEPS = (120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400)
_MAX_TICKS = 10


def stack(ax: Axes, heights: dict[str, float]) -> dict[str, Axes]:
    """Divide the place of ``ax`` among named panels, from the top down. ``ax`` itself becomes that of the events."""
    if len(heights) == 1:
        return {"events": ax}
    if (place := ax.get_subplotspec()) is None:
        raise ValueError("To make room for a spectrogram or scores, ax must be a subplot, as from plt.subplots().")
    grid, panels = place.subgridspec(len(heights), 1, height_ratios=list(heights.values())), {}
    for row, name in enumerate(heights):
        panels[name] = ax if name == "events" else ax.figure.add_subplot(grid[row], sharex=ax)
        panels[name].set_subplotspec(grid[row])
        panels[name].tick_params(labelbottom=row == len(heights) - 1)
    return panels


def draw_events(ax: Axes, labels: list[Label], true: Sequence[Event] | None, detected: list[Event], span: Span) -> None:
    """A row for each class, with the truth in its upper half and the detections in its lower."""
    for row, label in enumerate(labels):
        if row % 2:
            ax.axhspan(row - 0.5, row + 0.5, color=FAINT, linewidth=0, zorder=0)
        if true is not None:
            _draw_bars(ax, _bars_of(label, true, span), row - _BAR - 0.02, INK)
        _draw_bars(ax, _bars_of(label, detected, span), row + (-_BAR / 2 if true is None else 0.02), colour(row))
    ax.set_yticks(range(len(labels)), [literal(label) for label in labels])
    ax.set_ylim(max(len(labels), 1) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    key = "Detections" if true is None else "Truth (dark) above detections (colour)"
    ax.set_title(key, loc="right", fontsize="small", color=INK, pad=3)


def draw_unknown(ax: Axes, spans: list[tuple[float, float]], span: Span) -> None:
    """Hatching behind the events, over the time that was not reviewed."""
    if ranges := [(onset, offset - onset) for onset, offset in bars(spans, span).tolist()]:
        style: dict[str, Any] = {"facecolor": "none", "edgecolor": GREY, "hatch": "///", "linewidth": 0, "zorder": 0.5}
        ax.broken_barh(ranges, (0, 1), transform=ax.get_xaxis_transform(), label="unknown", **style)
        ax.set_title("Hatched: not reviewed", loc="left", fontsize="small", color=INK, pad=3)


def draw_margin(ax: Axes, margin: Frames, labels: list[Label], detected: list[Event], span: Span) -> None:
    """The margin against its threshold, shaded in a class's colour where that class was detected."""
    edges, low, high = envelope(margin, span)
    for row, label in enumerate(labels):
        _shade(ax, edges, np.maximum(high[:, 0], 0), _bars_of(label, detected, span), colour(row))
    _draw_line(ax, edges, low[:, 0], high[:, 0], color=GREY, zorder=0.5)
    ax.axhline(0, color=INK, linewidth=0.8, linestyle="--")
    ax.set_ylabel("Score over\nthreshold")


def draw_probabilities(ax: Axes, frames: Frames, labels: list[Label], detected: list[Event], span: Span) -> None:
    """A line for each class in the colour of its row, shaded below where that class was detected."""
    edges, low, high = envelope(frames, span)
    for column, label in enumerate(frames.columns):
        if column != frames.background:
            shade = colour(labels.index(label))
            _shade(ax, edges, high[:, column], _bars_of(label, detected, span), shade)
            _draw_line(ax, edges, low[:, column], high[:, column], color=shade)
    ax.set(ylabel="Probability", ylim=(0, 1), yticks=(0, 0.5, 1))


def draw_spectrogram(ax: Axes, recording: Recording, span: Span) -> None:
    levels, extent = peak_spectrogram(recording, span)
    top = levels.max()
    floor = min(max(top - _DYNAMIC_RANGE, np.quantile(levels, 0.2)), top - 1)
    ax.imshow(levels, origin="lower", aspect="auto", extent=extent, cmap="magma", vmin=floor, vmax=top)
    ax.set_ylabel("Frequency\n(kHz)")


def draw_boxes(ax: Axes, labels: list[Label], true: Sequence[Event], detected: list[Event], span: Span) -> None:
    """A box on the spectrogram around each event that has a band: dashed for the truth, in colour for a detection."""
    groups = [
        ([event for event in detected if event.label == label], colour(row), "-") for row, label in enumerate(labels)
    ]
    for events, shade, dashes in [*groups, (true, "white", "--")]:
        corners = [
            [(onset, low), (offset, low), (offset, high), (onset, high)]
            for onset, offset, low, high in boxes(events, span).tolist()
        ]
        if corners:
            outlines = PolyCollection(corners, facecolors="none", edgecolors=shade, linestyles=dashes, linewidths=1.2)
            ax.add_collection(outlines, autolim=False)


def draw_time_axis(ax: Axes, span: Span) -> None:
    """Seconds, which read as hours and minutes when there are many."""
    ax.set(xlim=span, xlabel="Time (s)")
    if span.length <= _CLOCK_STEPS[0] * _MAX_TICKS / 2:
        ax.ticklabel_format(axis="x", useOffset=False)
        return
    step = next((step for step in _CLOCK_STEPS if span.length <= step * _MAX_TICKS), _CLOCK_STEPS[-1])
    ax.set_xticks(np.arange(np.ceil(span.onset / step), span.offset // step + 1) * step)
    ax.xaxis.set_major_formatter(lambda seconds, _: f"{seconds // 3600:.0f}:{seconds % 3600 // 60:02.0f}")
    ax.set_xlabel("Time (h:mm)")


def _bars_of(label: Label, events: Sequence[Event], span: Span) -> np.ndarray:
    return bars([event[:2] for event in events if event.label == label], span)


def _draw_bars(ax: Axes, times: np.ndarray, top: float, shade: Any) -> None:
    ranges = [(onset, offset - onset) for onset, offset in times.tolist()]
    ax.broken_barh(ranges, (top, _BAR), color=shade, linewidth=0.6)  # the outline shows what is thinner than a pixel


def _draw_line(ax: Axes, edges: np.ndarray, low: np.ndarray, high: np.ndarray, **style: Any) -> None:
    """A line that passes through the lowest and the highest value of each column."""
    ax.plot(np.repeat((edges[:-1] + edges[1:]) / 2, 2), np.column_stack([low, high]).ravel(), linewidth=0.7, **style)


def _shade(ax: Axes, edges: np.ndarray, heights: np.ndarray, times: np.ndarray, shade: str) -> None:
    """Fill the columns that reach into ``times``. The colour is translucent, since classes may overlap."""
    is_inside = times[:, 0].searchsorted(edges[1:]) > times[:, 1].searchsorted(edges[:-1], "right")
    ax.stairs(np.where(is_inside, heights, 0), edges, fill=True, color=shade, alpha=0.6, linewidth=0)
