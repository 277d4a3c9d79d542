"""From recordings and their annotations to the training material, which stays within a fixed budget of frames."""

import hashlib
import itertools
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from ...audio import Channels, Recording, duration, open_recording, read_audio, read_blocks, warn_narrow_band
from ...core import Frames, spans, thread_map, timed
from ...features import MFCCTransformer
from ...labels import Annotation, Excerpt, Span, Targets, complement, touching

MOST_FRAMES = 300_000  # of all the material; training draws little more than this
_WINDOW = 512  # frames that are kept or left out together
_RUN = 4  # windows in a row, of a class or of background of which only a sample is kept
_CONTEXT = 0.1  # of a window: the time around an event that is kept with it
_MOST_SAMPLES = 1 << 25  # that are held in memory
_N_HASHED = 8  # seconds, from all over a long recording, that make its fingerprint
_LONGEST_COMPARED = 8.0  # seconds of a clip whose power is compared at two rates
_CLIP_MARGINS = 3.0  # seconds around a false alarm, at most, in a clip that was fed back


class Reader:
    """Reads stretches of the training recordings as one channel at one rate. Short material is decoded only once."""

    def __init__(self, recordings: Sequence[Recording], rate: int, channels: Channels) -> None:
        self.rate, self.lengths = rate, thread_map(duration, recordings)
        self._channels, self._originals, self._recordings = channels, recordings, recordings
        if sum(self.lengths) * rate <= _MOST_SAMPLES:
            self._recordings = thread_map(self._decoded, range(len(recordings)))

    def samples(self, index: int, onset: float, offset: float) -> np.ndarray:
        onset = min(onset, max(0.0, self.lengths[index] - 2 / self.rate))
        stretch = {"onset": onset, "offset": max(onset, offset)}
        return read_audio(self._recordings[index], sample_rate=self.rate, channels=self._channels, **stretch)[0]

    def frames(self, index: int, transformer: MFCCTransformer, span: Span) -> Frames:
        """The features of a stretch, with their times in the recording."""
        hop, length = transformer.hop_length_, self.lengths[index]
        if span[0] == 0 and span[1] >= length:
            return transformer.transform([self._recordings[index]])[0]
        first, blocks = round(span[0] / hop), []
        for part in spans(first, max(first + 1, round(min(span[1], length) / hop)), _RUN * _WINDOW):
            samples = self.samples(index, part.start * hop, part.stop * hop + transformer.frame_length)
            frames = transformer.transform([(samples, self.rate)])[0][: part.stop - part.start]
            grid = timed(frames.grid)
            blocks.append(replace(frames, grid=replace(grid, start=part.start * grid.hop, end=None)))
        return Frames.join(blocks)

    def kept_power(self, index: int, onset: float, offset: float) -> float:
        """The share of a stretch's power that is left at this rate."""
        offset = min(offset, onset + _LONGEST_COMPARED)
        whole = read_audio(self._originals[index], channels=self._channels, onset=onset, offset=offset)[0]
        return float(np.var(self.samples(index, onset, offset)) / (np.var(whole) + 1e-30))

    def fingerprint(self, index: int, transformer: MFCCTransformer) -> str:
        """A hash of a short recording's features, or of some seconds of a long one. Stored material holds it."""
        length = self.lengths[index]
        if length <= _RUN * _WINDOW * transformer.hop_length_:
            frames = self.frames(index, transformer, (0, length))
            values = np.round(frames.values[:: len(frames) // 64 + 1], 1)
        else:
            seconds = [
                read_audio(self._originals[index], channels=self._channels, onset=start, offset=min(start + 1, end))[0]
                for start, end in itertools.pairwise(np.linspace(0, length, _N_HASHED + 1).tolist())
            ]
            values = np.concatenate(seconds)
            if not values.any():  # recordings that are mostly digital silence differ in their length at least
                values = np.array(length)
        return hashlib.sha256(values.tobytes()).hexdigest()[:16]

    def _decoded(self, index: int) -> tuple[np.ndarray, int]:
        with open_recording(self._originals[index], f"X[{index}]") as source:
            warn_narrow_band(source.name, source.rate, self.rate / 2)
            blocks = list(read_blocks(source, 0, None, sample_rate=self.rate, channels=self._channels))
            if not blocks:
                raise ValueError(f"{source.name} is empty: it holds no samples.")
            return blocks[0] if len(blocks) == 1 else np.concatenate(blocks), self.rate


def read_material(
    reader: Reader,
    transformer: MFCCTransformer,
    targets: Targets,
    annotations: Sequence[Annotation],
    earlier: Sequence[Excerpt],
) -> list[Excerpt]:
    """Excerpts of the recordings, and of the material of ``earlier`` rounds where the new labels do not replace it."""
    fingerprints: dict[int, str] = {}
    if earlier:
        every = range(len(annotations))
        fingerprints = dict(enumerate(thread_map(lambda index: reader.fingerprint(index, transformer), every)))
        earlier = _not_replaced(earlier, fingerprints, targets, annotations)
    is_typical = _are_typical(reader.lengths, targets, annotations, earlier)
    chosen = sample_windows(
        [*annotations, *(excerpt.annotation for excerpt in earlier)],
        [*((0, length) for length in reader.lengths), *(excerpt.span for excerpt in earlier)],
        [*(("new", each) for each in is_typical), *(("earlier", bool(excerpt.typical)) for excerpt in earlier)],
        transformer.hop_length_,
    )

    def read(index: int) -> list[Excerpt]:
        annotation = annotations[index]
        is_clip = bool(annotation) and not annotation.reviewed
        shared = {
            "typical": annotation.reviewed if is_typical[index] else [],
            "kept_power": reader.kept_power(index, *annotation[0][:2]) if is_clip else 1.0,
            "fingerprint": fingerprints.get(index) or reader.fingerprint(index, transformer),
            "index": index,
        }
        stretches = (reader.frames(index, transformer, span) for span in chosen[index])
        return [Excerpt(frames, annotation, **shared).cropped() for frames in stretches]  # type: ignore[arg-type]

    new = thread_map(read, [index for index in range(len(annotations)) if chosen[index]])
    kept = [_part(old, span) for old, own in zip(earlier, chosen[len(annotations) :], strict=True) for span in own]
    return [*itertools.chain.from_iterable(new), *kept]


def sample_windows(
    annotations: Sequence[Annotation], extents: Sequence[Span], kinds: Sequence[Hashable], hop_length: float
) -> list[list[Span]]:
    """The spans of each recording to learn from: all that is known, or an even sample of ``MOST_FRAMES`` frames.

    The recordings are cut into windows, and those are sorted into strata by their recording's kind and by the rarest
    class in them, or as background. The strata share the budget equally, and a small one leaves its rest to the others.
    """
    counts = Counter(event.label for annotation in annotations for event in annotation)
    length, margin = _WINDOW * hop_length, _CONTEXT * _WINDOW * hop_length
    strata: dict[Hashable, list[tuple[int, Span]]] = defaultdict(list)
    for index, (annotation, (start, end)) in enumerate(zip(annotations, extents, strict=True)):
        bounds = [*(start + length * np.arange(max(1, round((end - start) / length)))).tolist(), end]
        windows = list(itertools.pairwise(bounds))
        labels = dict.fromkeys(itertools.compress(windows, touching(windows, annotation.reviewed or [])))
        for label in sorted(dict.fromkeys(event.label for event in annotation), key=counts.__getitem__, reverse=True):
            near = [(event.onset - margin, event.offset + margin) for event in annotation if event.label == label]
            labels |= dict.fromkeys(itertools.compress(windows, touching(windows, near)), label)
        for window in sorted(labels):
            strata[kinds[index], labels[window]].append((index, window))

    seconds = {key: [end - start for _, (start, end) in windows] for key, windows in strata.items()}
    left, chosen = MOST_FRAMES * hop_length, [[] for _ in annotations]  # type: float, list[list[Span]]
    for n_done, key in enumerate(sorted(strata, key=lambda key: sum(seconds[key]))):
        is_kept = even_sample(seconds[key], left / (len(strata) - n_done), _RUN)
        left -= np.dot(seconds[key], is_kept)
        for index, window in itertools.compress(strata[key], is_kept):
            chosen[index].append(window)
    return [complement(complement(own)) for own in chosen]


def even_sample(sizes: Sequence[float], budget: float, run: int = 1) -> np.ndarray:
    """Marks items from all over a list, in runs of neighbours, whose sizes add up to about a budget, or all of them."""
    share, is_kept, credit = budget / max(sum(sizes), 1e-9), np.zeros(len(sizes), bool), 0.0
    for part in spans(0, len(sizes), run):
        is_kept[part] = credit >= 0
        credit += sum(sizes[part]) * (share - is_kept[part.start])
    return is_kept


def _are_typical(
    lengths: Sequence[float], targets: Targets, annotations: Sequence[Annotation], earlier: Sequence[Excerpt]
) -> list[bool]:
    """Whether each recording's background is as the site usually sounds.

    That of a recording with tags is only inferred. Background clips about as short as events are taken for false alarms
    that were fed back, if there is longer background too.
    """
    by_class = defaultdict(list)
    for event in itertools.chain(*annotations, *(excerpt.annotation for excerpt in earlier)):
        by_class[event.label].append(event.offset - event.onset)
    longest_event = max(map(np.median, by_class.values()), default=0)
    untagged = [length for index, length in enumerate(lengths) if not targets.tags(index)]
    longest = np.inf if any(excerpt.typical for excerpt in earlier) else max(untagged, default=0)
    limit = min(2 * longest_event + _CLIP_MARGINS, 0.75 * longest)
    return [
        not targets.tags(index) and bool(annotation or length >= limit)
        for index, (annotation, length) in enumerate(zip(annotations, lengths, strict=True))
    ]


def _not_replaced(
    earlier: Sequence[Excerpt], fingerprints: dict[int, str], targets: Targets, annotations: Sequence[Annotation]
) -> list[Excerpt]:
    """The earlier material, without what the labels of a recording that is given again say anew."""
    given = defaultdict(list)
    for index, fingerprint in fingerprints.items():
        given[fingerprint].append(index)
    kept = []
    for excerpt in earlier:
        for index in given[excerpt.fingerprint]:
            new, old = annotations[index], excerpt.annotation
            reviewed = new.reviewed or [] if targets.is_timed(index) else [(0, np.inf)]
            is_replaced = touching(old, reviewed)
            for label in {event.label for event in new}:
                same = [event for event in new if event.label == label]
                is_replaced |= touching(old, same) & np.array([event.label == label for event in old], bool)
            excerpt = excerpt.hiding(
                [*reviewed, *(event[:2] for event in new)], [*itertools.compress(old, is_replaced)]
            )
        kept.append(replace(excerpt, index=None))
    return kept


def _part(excerpt: Excerpt, span: Span) -> Excerpt:
    """A stretch of an excerpt, which holds no memory of the rest."""
    if span == excerpt.span:
        return excerpt
    frames = excerpt.frames_in(span)
    return replace(excerpt, frames=replace(frames, values=frames.values.copy())).cropped()
