"""What a detector keeps of its training material, so that a later fit can go on without forgetting."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core import Frames, Grid, Label, frames_within, timed
from ...labels import Annotation
from ._lessons import Lesson
from ._reading import Excerpt, is_sampled

_MOST_EXAMPLES = 40  # of each class
_LONGEST_EXAMPLE, _CONTEXT = 400, 12  # frames
_MOST_BACKGROUND, _RUN = 6000, 200  # frames: of typical background and of fed-back clips each, and in one piece


@dataclass(frozen=True, eq=False)
class Memento:
    """Stretches of the log mel bands of one training recording, which ``key`` identifies."""

    key: str
    values: np.ndarray
    annotation: Annotation
    is_typical: bool

    def as_lesson(self, like: Frames) -> Lesson:
        frames = Frames(
            self.values.astype(np.float32), _from_start(like), like.columns, np.zeros(len(self.values), bool)
        )
        return Lesson(frames, self.annotation, is_typical=self.is_typical)


def remember(lessons: Sequence[Lesson], keys: Sequence[str], with_background: bool) -> list[Memento]:
    """An even sample of the examples with the frames around them, and if asked for, one of the background."""
    n_examples = Counter(event.label for lesson in lessons for event in lesson.annotation)
    n_seen: Counter[Label] = Counter()
    n_frames, passed = [0, 0], [0, 0]  # of clips, and of typical recordings
    for lesson in lessons:
        n_frames[lesson.is_typical] += len(lesson.frames)
    memory = []
    for lesson, key in zip(lessons, keys, strict=True):
        frames, kind = lesson.frames, lesson.is_typical
        edges, kept = frames.edges, np.zeros(len(frames), bool)
        if with_background and lesson.annotation.reviewed:
            runs = (passed[kind] + np.arange(len(frames))) // _RUN if kind else np.full(len(frames), passed[kind])
            kept = is_sampled(runs, _MOST_BACKGROUND / n_frames[kind])
            passed[kind] += len(frames) if kind else 1
        for event in lesson.annotation:
            if is_sampled(n_seen[event.label], _MOST_EXAMPLES / n_examples[event.label]):
                span = frames_within(edges, *event[:2])
                kept[max(0, span.start - _CONTEXT) : min(span.stop, span.start + _LONGEST_EXAMPLE) + _CONTEXT] = True
            n_seen[event.label] += 1
        if (kept := kept & ~frames.silent).any():
            part = replace(frames, values=frames.values[kept], grid=_from_start(frames), silent=frames.silent[kept])
            annotation = Excerpt(part, edges, part.edges[np.append(0, np.cumsum(kept))]).inward(lesson.annotation)
            memory.append(Memento(key, part.values.astype(np.float16), annotation, kind))
    return memory


def _from_start(frames: Frames) -> Grid:
    return replace(timed(frames.grid), start=0, end=None)
