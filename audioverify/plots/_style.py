"""The look that all displays share, and the late import of matplotlib."""

from typing import Any

lazy from matplotlib import pyplot
lazy from matplotlib.axes import Axes

from ..core import Label

# Okabe and Ito's palette for colour-blind readers, without the yellow that is faint on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
INK, GREY, FAINT = "#333333", "#999999", "#F2F2F2"
CURVE = "audioverify curve"  # the gid by which a display knows how many curves came before it
_DASHES = ("-", "--", ":", "-.")


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (5.5, 4.5)) -> Axes:
    """``ax``, or the axes of a new figure of ``size`` inches."""
    try:
        is_axes = isinstance(ax, Axes)  # the first use of matplotlib imports it
    except ImportError as error:
        raise ImportError("Plots need matplotlib. In the project's folder, run: pip install '.[plot]'") from error
    if ax is None:
        return pyplot.subplots(figsize=size, layout="constrained")[1]
    if not is_axes:
        raise ValueError(f"ax must be one matplotlib Axes, got {type(ax).__name__}.")
    return ax


def literal(label: Label) -> str:
    """Text that is drawn as typed: matplotlib takes ``$`` for mathematics, and keeps ``_a`` out of legends."""
    text = str(label).replace("$", r"\$")
    return "\N{ZERO WIDTH SPACE}" + text if text.startswith("_") else text


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def next_curve_style(ax: Axes) -> dict[str, Any]:
    """A look that the curves on ``ax`` do not have yet: each colour in turn, then each again with other dashes."""
    count = sum(line.get_gid() == CURVE for line in ax.lines)
    return {"gid": CURVE, "color": colour(count), "linestyle": _DASHES[count // len(COLOURS) % len(_DASHES)]}


def add_legend(ax: Axes, location: Any) -> None:
    """A legend if anything has a name, in smaller type if much has."""
    if labels := ax.get_legend_handles_labels()[1]:
        ax.legend(loc=location, fontsize="small" if len(labels) <= len(COLOURS) else "x-small")
