"""Where the sound lies in recordings that are labelled without times.

It fills a clip that was cut to it, or that is an excerpt of a sustained sound. Other recordings are searched for it,
and briefly trained networks then find where it comes again.
"""

import functools
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import clone

from ...core import Event, Frames, Label, thread_map
from ...decoding import onset_order
from ...features import MFCCTransformer
from ...labels import Annotation, Excerpt, Span, Targets, background_of, complement, touching
from ...network import DECIBEL, SUSTAINED_SECONDS, NetworkAED, band_centres
from ._held_out import score_of
from ._reading import Reader, even_sample
from ._search import Proposals, pooled_costs, propose, smoothed_levels

_BLOCK = 4000  # frames that are looked at together
_MOST_TAGGED, _MOST_BACKGROUNDS = 450_000, 40  # the frames of a class's recordings, and the blocks of background
_MOST_PROPOSALS = 2000  # of a recording

# Whether the sound fills its recordings
_SHORTEST_MARGIN = 0.25  # seconds of quiet at an end of a clip that are not part of its sound
_SHORTEST_SEARCHED = 0.4  # seconds; a shorter clip is all sound
_HIGHEST_AUDIO_RATE, _SEARCHED_HOPS = 96_000, 75  # above this rate, calls are far shorter, and so is that limit
_TOWERING, _DISTINCT, _NOTICEABLE = 26.0, 13.0, 8.0  # dB
_FAMILIAR = 0.7  # the novelty below which long recordings are mostly the site's background
_N_COMPARED = 150  # frames of each recording

# Which proposals and detections are the sound
_ALIKE = 0.8  # a proposal is an example if its cost is within this quantile of the best one's in each recording
_POSSIBLE = 0.4  # it is unknown time if its cost is no more than this above that
_STEP_SHARE, _LEAST_STEPS = 0.3, 200  # of the two briefly trained networks
_SURE, _FAINTEST = 0.33, 0.03  # the least score of a detection that becomes an example, and of one that is unknown


@dataclass(frozen=True, eq=False)
class _Outline:
    """What is kept of a tagged recording, in memory that does not grow with its length."""

    seconds: float  # without digital silence
    sound: Span  # the recording without the silence or the bare noise at its ends
    peak: float  # the most dB by which its three strongest bands rise above their floor
    usual: float  # the lower quartile of that
    shapes: np.ndarray  # the spectra of some frames
    proposals: Proposals


def locate(
    reader: Reader,
    meter: MFCCTransformer,
    targets: Targets,
    annotations: Sequence[Annotation],
    earlier: Sequence[Excerpt],
    is_sustained: Mapping[Label, bool],
) -> list[Annotation]:
    """The annotations, with a place for the sound of each tag. Of very many tagged recordings, a sample gets one.

    ``meter`` gives log mel bands, which are those of the ``earlier`` material if there is any. ``is_sustained`` may
    leave classes open.
    """
    if not (chosen := _sample_of_tagged(reader, targets, meter.hop_length_)):
        return list(annotations)
    centres = band_centres((meter.min_frequency, reader.rate / 2), meter.n_mels)
    outlined = thread_map(lambda index: _outline(reader, meter, centres, index), chosen)
    outlines = {index: outline for index, outline in zip(chosen, outlined, strict=True) if outline}
    backgrounds = _backgrounds(reader, meter, annotations, earlier)
    background_shapes = thread_map(_shapes, backgrounds)
    background_sounds = functools.cache(lambda: thread_map(lambda frames: propose(frames, centres), backgrounds))
    shortest = _SEARCHED_HOPS * meter.hop_length_ if reader.rate > _HIGHEST_AUDIO_RATE else _SHORTEST_SEARCHED

    events: dict[int, list[Event]] = {index: [] for index in outlines}
    unknown: dict[int, list[Span]] = {index: [] for index in outlines}
    for label in targets.classes.tolist():
        own = {index: outline for index, outline in outlines.items() if label in targets.tags(index)}
        found = {index: ([outline.sound], [(0.0, np.inf)]) for index, outline in own.items()}
        shared = [index for index in own if len(targets.tags(index)) > 1]
        searched = {*shared, *_holding_more(own, background_shapes, label in is_sustained, shortest)}
        if searched and not is_sustained.get(label):
            others = [outline.proposals for index, outline in outlines.items() if index not in own]
            others = others[:: len(others) // _MOST_BACKGROUNDS + 1] + background_sounds()
            found |= _search({index: own[index].proposals for index in sorted(searched)}, others, events)
        for index, (places, possible) in found.items():
            events[index] += [Event(onset, offset, label) for onset, offset in places]
            unknown[index] += possible
    located = {
        index: Annotation(sorted(events[index], key=onset_order), complement(unknown[index], reader.lengths[index]))
        for index in outlines
    }
    return [located.get(index, annotation) for index, annotation in enumerate(annotations)]


def with_repeats(material: Sequence[Excerpt], targets: Targets, model: NetworkAED) -> list[Excerpt]:
    """The material after briefly trained networks have listened to the recordings that were searched.

    Recordings without a tag show how high other sounds can score. What scores higher than nearly all of them, in a
    recording with the tag, is the sound once more. Fainter detections there become unknown time.
    """
    tags = [targets.tags(own.index) if own.index is not None and own.is_on_site else frozenset() for own in material]
    if not any(tags):
        return list(material)
    n_steps = model.get_params()["n_steps"]
    brief = clone(model).set_params(n_networks=2, n_steps=max(round(_STEP_SHARE * n_steps), min(n_steps, _LEAST_STEPS)))
    brief.fit([own.frames for own in material], [own.annotation for own in material], hard_negatives=False)
    detections = thread_map(lambda excerpt: brief.candidates(excerpt.frames), material)
    result = list(material)
    for label in brief.durations_:
        found = [[event for event in events if event.label == label] for events in detections]
        untagged = [place for place, own in enumerate(tags) if label not in own]
        highest = sorted(_highest_false_alarm(material[place], found[place]) for place in untagged)
        sure = max([_SURE, *highest[-2:-1]])
        for place in sorted(set(range(len(material))) - set(untagged)):
            excerpt = result[place]
            new = list(itertools.compress(found[place], ~touching(found[place], excerpt.annotation)))
            events = [*excerpt.annotation, *(Event(*event[:3]) for event in new if score_of(event) >= sure)]
            known = excerpt.hiding([event[:2] for event in new if score_of(event) >= _FAINTEST]).annotation.reviewed
            result[place] = replace(excerpt, annotation=Annotation(sorted(events, key=onset_order), known))
    return result


def _highest_false_alarm(excerpt: Excerpt, found: list[Event]) -> float:
    return max(map(score_of, itertools.compress(found, ~touching(found, complement(excerpt.background())))), default=0)


def _sample_of_tagged(reader: Reader, targets: Targets, hop_length: float) -> list[int]:
    """The recordings with tags, or an even sample of those of a class that has too many."""
    chosen: set[int] = set()
    tags = [targets.tags(index) for index in range(len(reader.lengths))]
    for label in targets.classes.tolist():
        own = [index for index, labels in enumerate(tags) if label in labels]
        is_kept = even_sample([reader.lengths[index] for index in own], _MOST_TAGGED * hop_length)
        chosen.update(itertools.compress(own, is_kept))
    return sorted(chosen)


def _search(
    bags: dict[int, Proposals], others: list[Proposals], taken: dict[int, list[Event]]
) -> dict[int, tuple[list[Span], list[Span]]]:
    """For each recording, the places of the sound and those where it may be. Other labels have ``taken`` some."""
    costs = pooled_costs(list(bags.values()), others)
    bests, found = [own.min() for own in costs], {}
    alike = np.quantile(bests[: len(bags)], _ALIKE)
    sure = min([alike, *sorted(bests[len(bags) :])[1:2]])  # and nearly no recording without the label has such a sound
    for (index, bag), own in zip(bags.items(), costs, strict=False):
        times = list(map(tuple, bag.spans.tolist()))
        own = own + 1e3 * touching(times, taken[index])
        places, possible = (own <= max(limit, own.min()) for limit in (sure, alike + _POSSIBLE))
        found[index] = list(itertools.compress(times, places)), list(itertools.compress(times, possible))
    return found


def _holding_more(
    outlines: dict[int, _Outline], backgrounds: list[np.ndarray], is_brief: bool, shortest: float
) -> list[int]:
    """Those of a class's recordings that hold more than the sound. The long ones decide together, and so do the short.

    Long ones do if the sound ``is_brief``, or if something stands out from the rest of most, as a shot does and a
    running machine does not. Short ones do if most are long, or if much of them sounds like the background.
    """

    def novelty(indices: list[int]) -> float:
        return _novelty([outlines[index].shapes for index in indices], backgrounds)

    longest = SUSTAINED_SECONDS * shortest / _SHORTEST_SEARCHED
    long = [index for index, outline in outlines.items() if outline.seconds > longest]
    short = [index for index, outline in outlines.items() if shortest < outline.seconds <= longest]
    if long and not is_brief:
        peak, usual = np.median([(outlines[index].peak, outlines[index].usual) for index in long], axis=0)
        enough = _NOTICEABLE if novelty(long) < _FAMILIAR else _DISTINCT
        long = long if peak > _TOWERING or peak - 2 * usual > enough else []
    return long + short if len(long) > len(short) or (short and novelty(short) <= 1) else long


def _novelty(clips: list[np.ndarray], backgrounds: list[np.ndarray]) -> float:
    """The median distance of the clips to the background, over the 90% quantile of that of its own parts to the rest.

    A recording's distance is the 30% quantile, over its spectra, of the Euclidean distance to the nearest other one.
    """
    parts = [part for shapes in backgrounds for part in np.array_split(shapes, -(-4 // len(backgrounds)))]
    parts = [part for part in parts[:: len(parts) // 30 + 1] if len(part)]
    if len(parts) < 2:
        return np.inf

    def distance(shapes: np.ndarray, others: list[np.ndarray]) -> float:
        known = np.concatenate(others)
        squares = np.sum(shapes**2, axis=1) + np.min(np.sum(known**2, axis=1) - 2 * shapes @ known.T, axis=1)
        return float(np.sqrt(np.quantile(squares.clip(0), 0.3)))

    own = [distance(part, parts[:index] + parts[index + 1 :]) for index, part in enumerate(parts)]
    distances = [distance(shapes, parts) for shapes in clips[:: len(clips) // 30 + 1]]
    return float(np.median(distances) / (np.quantile(own, 0.9) + 1e-6))


def _outline(reader: Reader, meter: MFCCTransformer, centres: np.ndarray, index: int) -> _Outline | None:
    """None for a recording of digital silence."""
    length, parts = reader.lengths[index], []
    for span in _blocks((0, length), meter.hop_length_):
        frames = reader.frames(index, meter, span)
        if not frames.silent.all():
            levels = smoothed_levels(frames, (5, 2))
            salience = np.partition(levels - np.quantile(levels, 0.3, axis=0), -3, axis=1)[:, -3:].mean(axis=1)
            seconds, sound = len(levels) * meter.hop_length_, _without_quiet_ends(frames)
            peak, usual = np.quantile(salience, [1, 0.25])
            parts.append(_Outline(seconds, sound, peak, usual, _shapes(frames), propose(frames, centres)))
            parts = [_joined(*parts)] if len(parts) > 1 else parts
    if not parts:
        return None
    onset, offset = parts[0].sound
    sound = onset * (onset > _SHORTEST_MARGIN), offset if offset < length - _SHORTEST_MARGIN else length
    return replace(parts[0], sound=sound)


def _joined(first: _Outline, second: _Outline) -> _Outline:
    usual = float(np.average([first.usual, second.usual], weights=[first.seconds, second.seconds]))
    proposals = Proposals.join([first.proposals, second.proposals], _MOST_PROPOSALS)
    sound, peak = (first.sound[0], second.sound[1]), max(first.peak, second.peak)
    return _Outline(first.seconds + second.seconds, sound, peak, usual, first.shapes, proposals)


def _without_quiet_ends(frames: Frames) -> Span:
    audible = np.flatnonzero(~frames.silent)
    decibels = np.log(np.exp(frames.values[audible], dtype=float).sum(axis=1)) / DECIBEL
    peak, floor = decibels.max(), np.quantile(decibels, 0.1)
    loud = audible[decibels > max(peak - 40, floor + 8 if floor < peak - 15 else -np.inf)]
    return float(frames.edges[loud[0]]), float(frames.edges[loud[-1] + 1])


def _shapes(frames: Frames) -> np.ndarray:
    """The spectra of some frames in dB, whatever their level."""
    levels = smoothed_levels(frames, (5, 2))
    levels = levels[:: len(levels) // _N_COMPARED + 1]
    return levels - levels.mean(axis=1, keepdims=True)


def _backgrounds(
    reader: Reader, meter: MFCCTransformer, annotations: Sequence[Annotation], earlier: Sequence[Excerpt]
) -> list[Frames]:
    """The longest blocks of known background, from all over the material."""
    known = [*map(background_of, annotations, reader.lengths, strict=True), *(old.background() for old in earlier)]
    blocks = [(at, block) for at, own in enumerate(known) for span in own for block in _blocks(span, meter.hop_length_)]
    sizes = np.round([np.log2(end - start) for _, (start, end) in blocks])
    order = np.lexsort([np.random.default_rng(0).random(len(blocks)), -sizes])

    def frames(number: int) -> Frames:
        at, span = blocks[number]
        return (
            reader.frames(at, meter, span) if at < len(annotations) else earlier[at - len(annotations)].frames_in(span)
        )

    return [each for each in thread_map(frames, sorted(order[:_MOST_BACKGROUNDS])) if not each.silent.all()]


def _blocks(span: Span, hop_length: float) -> list[Span]:
    """A span in equal parts of at most ``_BLOCK`` frames."""
    count = int((span[1] - span[0]) / hop_length // _BLOCK) + 1
    return list(itertools.pairwise(np.linspace(*span, count + 1).tolist()))
