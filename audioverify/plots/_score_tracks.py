"""A recording's score frames, reduced to what the strip plot shows of them."""

from collections.abc import Iterable

import numpy as np

from ..core import Frames


def score_tracks(blocks: Iterable[Frames]) -> tuple[Frames | None, Frames | None]:
    """The margin and the probabilities from consecutive blocks of scores. At most one of them is not None.

    Scores that all lie between 0 and 1 are probabilities. Of others, only the margin is kept.
    """
    margins, probabilities = [], []
    are_probabilities = True
    for block in blocks:
        if not isinstance(block, Frames):
            raise ValueError(f"scores must be the score Frames of one recording, got {type(block).__name__}.")
        margins.append(_best_margin(block))
        are_probabilities &= block.values.min(initial=0) >= 0 and block.values.max(initial=1) <= 1
        if are_probabilities:
            probabilities.append(block)
    if not margins:
        return None, None
    return (None, Frames.join(probabilities)) if are_probabilities else (Frames.join(margins), None)


def _best_margin(scores: Frames) -> Frames:
    """By how much the best class beats the background at each frame."""
    background, values = scores.background_column(), scores.values
    best = np.full((len(scores), 1), -np.inf, values.dtype)
    for column in set(range(values.shape[1])) - {background}:  # one at a time, so that a day's scores are not copied
        np.maximum(best, values[:, column, None], out=best)
    best -= values[:, background, None]
    return scores.with_values(best, ("margin",))
