"""Where the sound lies in recordings that are labelled without times.

The sound is what the recordings with its label have in common, and those without it lack. The places found here only
begin the training: the networks then revise them.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import grey_opening, uniform_filter1d

from ...core import Event, Label, runs_of
from ...labels import Annotation, Span, Targets, complement
from ...network import SUSTAINED_SECONDS, band_centres
from ._reading import TrainingAudio
from ._scale import mel_transformer, within_rate
from ._survey import Survey, has_brief_sounds, novelty

_LONGEST_HOP, _HOP_SAMPLES, _N_MELS = 0.016, 256, 64
_SHORTEST_SEARCHED = 0.4  # seconds; a shorter clip is all sound
_SEARCHED_HOPS = 75  # the same for ultrasound, whose calls are far shorter
_HIGHEST_AUDIO_RATE = 96_000  # Hz; higher rates are there for ultrasound
_NOISE_RISE = 4.0  # dB by which a band of steady noise wavers
_MOST_PATCHES, _MOST_COMPARED = 250, 30  # frames of a recording, and recordings of a kind
_BASELINE = 200  # frames, as many as the longest event has
_EDGE, _SUSPECT = 0.45, 0.3  # shares of a peak's height: where its event ends, and what is not taken for background
_LONGEST_PAUSE, _PAUSE_CYCLES = 0.4, 300  # of a pause within an event, in seconds and in cycles of its frequency


class Places(NamedTuple):
    """The events that were found in a recording, and the time in which there may be more."""

    events: list[Event]
    suspect: list[Span]


def locate(
    audio: TrainingAudio, targets: Targets, sustained: Mapping[Label, bool]
) -> tuple[list[Annotation], list[bool]]:
    """An annotation for every recording, and whether it came from a search. ``sustained`` may leave classes open."""
    annotations = [targets.annotation(index, length) for index, length in enumerate(audio.lengths)]
    annotations = within_rate(annotations, audio.rate)
    tags = [targets.tags(index) for index in range(len(annotations))]
    is_searched = [False] * len(tags)
    if not any(tags):
        return annotations, is_searched
    hop = max(min(_LONGEST_HOP, _HOP_SAMPLES / audio.rate), 16 / audio.rate)
    shortest = _SEARCHED_HOPS * hop if audio.rate > _HIGHEST_AUDIO_RATE else _SHORTEST_SEARCHED
    meter = mel_transformer(audio.rate, hop, 2 * hop, _N_MELS)
    centres = band_centres((meter.min_frequency, audio.rate / 2), _N_MELS)
    features = audio.survey(meter, [bool(own) for own in tags], annotations)
    surveys = {index: Survey(frames, centres) for index, frames in features.items() if not frames.silent.all()}
    backgrounds = [survey for index, survey in surveys.items() if not tags[index]]

    found: dict[int, list[Places]] = {index: [] for index in surveys if tags[index]}
    for label in targets.classes.tolist():
        clips = {index: surveys[index] for index in found if label in tags[index]}
        is_sustained = sustained.get(label)
        shared = [index for index in clips if len(tags[index]) > 1 and not is_sustained]
        searched = sorted({*shared, *_needing_search(clips, backgrounds, is_sustained, shortest)})
        others = [survey for index, survey in surveys.items() if label not in tags[index]]
        results = _search(label, [clips[index] for index in searched], others, shortest)
        places = dict(zip(searched, results, strict=True))
        for index, clip in clips.items():
            is_searched[index] |= places.get(index) is not None
            found[index].append(
                places.get(index) or Places([Event(clip.trimmed[0], clip.trimmed[1], label)], [(0, clip.duration)])
            )
    for index, own in found.items():
        suspect = [span for places in own for span in places.suspect]
        events = sorted((event for places in own for event in places.events), key=lambda event: event.onset)
        annotations[index] = Annotation(events, complement(suspect, surveys[index].duration))
    return annotations, is_searched


def _needing_search(
    clips: dict[int, Survey], backgrounds: list[Survey], is_sustained: bool | None, shortest: float
) -> list[int]:
    """Those of a class's clips that hold more than the sound. The long ones decide together, and so do the short."""
    lengths = {index: clip.trimmed[1] - clip.trimmed[0] for index, clip in clips.items()}
    long = [index for index, length in lengths.items() if length > SUSTAINED_SECONDS]
    short = [index for index, length in lengths.items() if shortest < length <= SUSTAINED_SECONDS]
    if is_sustained:
        return []
    if long and is_sustained is None and not has_brief_sounds([clips[index] for index in long]):
        long = []
    is_padded = len(long) > len(short) or (short and novelty([clips[index] for index in short], backgrounds) <= 1)
    return long + short if is_padded else long


def _search(label: Label, clips: Sequence[Survey], others: Sequence[Survey], shortest: float) -> list[Places | None]:
    """The places in each clip, or None where the sound fills the clip."""
    if not clips:
        return []
    own = [_patches(clip) for clip in clips]
    foreign = [_patches(other)[1] for other in others[:: len(others) // _MOST_COMPARED + 1]]
    merits = []
    for index, (_, patches) in enumerate(own):
        alike = [theirs for _, theirs in own[index + 1 :] + own[:index]][:_MOST_COMPARED]
        strength = np.linalg.norm(patches[:, :-1], axis=1)
        merits.append(_likeness(patches, alike, 0.5) - _likeness(patches, foreign, 0.15) + 0.1 * strength)
    bests = np.array([merit.max() for merit in merits])
    least = min(bests.max(), 0.4 * np.quantile(bests, 0.75))
    results: list[Places | None] = []
    for clip, (rows, _), merit in zip(clips, own, merits, strict=True):
        spans, suspect = _places(clip, rows, merit)
        if merit.max() < least:  # nothing here is like the other clips, so the networks must find it
            results.append(Places([], [(0, clip.duration)]))
        elif clip.duration <= SUSTAINED_SECONDS and spans[0][0] < shortest / 4 and spans[0][1] > clip.duration / 2:
            results.append(None)
        else:
            results.append(Places([Event(start, end, label) for start, end in spans], suspect + spans))
    return results


def _patches(survey: Survey) -> tuple[np.ndarray, np.ndarray]:
    """The most salient frames, and for each a unit vector of the rises around it. Faint frames all look alike."""
    rows = np.sort(np.argsort(survey.salience)[-max(1, len(survey) // 3) :][-4 * _MOST_PATCHES :])
    rows = rows[:: len(rows) // _MOST_PATCHES + 1]
    around = np.clip(rows[:, None] + (-4, 0, 4), 0, len(survey) - 1)
    rises = np.maximum(survey.rise[around] - _NOISE_RISE, 0)
    rises = (rises - rises.mean(axis=2, keepdims=True)).reshape(len(rows), -1)
    patches = np.column_stack([rises, np.full(len(rows), 3 * _NOISE_RISE, np.float32)])
    return rows, patches / np.linalg.norm(patches, axis=1, keepdims=True)


def _likeness(patches: np.ndarray, recordings: Sequence[np.ndarray], share: float) -> np.ndarray:
    """For each patch, the cosine to its best match in a recording, averaged over the best share of the recordings."""
    if not recordings:
        return np.zeros(len(patches))
    best = np.sort([np.max(patches @ theirs.T, axis=1) for theirs in recordings], axis=0)
    return best[-max(1, round(share * len(best))) :].mean(axis=0)


def _places(clip: Survey, rows: np.ndarray, merits: np.ndarray) -> tuple[list[Span], list[Span]]:
    """The stretches that sound like the best frame, and all those in which its bands rise at all."""
    best, good = rows[merits.argmax()], rows[merits >= (merits.max() + np.median(merits)) / 2]
    template = np.mean(np.maximum(clip.rise[good] - _NOISE_RISE, 1e-3) ** 2, axis=0)
    template /= template.sum()
    curve = clip.rise @ template
    curve -= grey_opening(uniform_filter1d(curve, 9), _BASELINE)  # the site changes
    height = max(np.quantile(curve[good], 0.8), 1e-6)

    def runs(share: float) -> list[list[int]]:
        is_high = curve >= share * height
        is_high[best] = True
        return runs_of(is_high).tolist()

    def seconds(first: int, stop: int) -> Span:
        return float(clip.onsets[max(first, 0)]), float(clip.offsets[min(stop, len(clip)) - 1])

    sure = [seconds(first, stop) for first, stop in runs(_EDGE) if ((first <= good) & (good < stop)).any()]
    pause = min(_LONGEST_PAUSE, _PAUSE_CYCLES / np.exp(template @ np.log(clip.centres)))  # small things are quick
    return _joined(sure, pause), [seconds(first - 4, stop + 8) for first, stop in runs(_SUSPECT)]


def _joined(spans: list[Span], gap: float) -> list[Span]:
    result = spans[:1]
    for start, end in spans[1:]:
        result[-1:] = [(result[-1][0], end)] if start - result[-1][1] < gap else [result[-1], (start, end)]
    return result
