"""The tasks of accuracy.py and review.py. Their data is the same for every system and seed."""

import math
from itertools import chain, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import av as pyav
import numpy as np
from corpus import BACKGROUND_LEVEL, at_level, load_background, load_sounds, seconds

import audioverify as av
from audioverify.datasets import make_scenes

BY_OVERLAP, BY_ONSET = {"iou": 0.3}, {"collar": 0.5, "offsets": False}
N_MARKS, N_FILES_WITHOUT = 10, 12
CLIP_SNR = 20

# The folder and the label of each real task. Of several kinds of bat and of jaw movement, the commonest is sought.
BIRDS = [
    "Periparus_ater_song",
    "Cyanistes_caeruleus_call",
    "Petronia_petronia_song",
    "Anthus_trivialis_song",
    "Troglodytes_troglodytes_song",
    "Sylvia_melanocephala_call",
]
TUNED_BIRDS = ["Passer_domesticus_call", "Turdus_merula_call", "Phylloscopus_collybita_song"]
REAL = [*(("birds", bird) for bird in BIRDS), ("piha", "bird"), ("fly", "mel-pulse")]
TUNED_REAL = [
    *(("birds", bird) for bird in TUNED_BIRDS),
    ("zebra_finch", "zebra_finch_0"),
    ("bats", "Rhynchonycteris_naso"),
    ("cattle", "chew"),
]

# The sound and the site of each mixed task.
OTHERS = [
    ("phone", "rain"),
    ("rooster", "babble"),
    ("keys", "helicopter"),
    ("knock", "sea_waves"),
    ("drawer", "babble"),
    ("speech", "rain"),
]
TUNED_OTHERS = [("cough", "sea_waves"), ("dog", "helicopter")]
ALONE = [("laughter", "rain"), ("doorslam", "babble"), ("pageturn", "sea_waves"), ("keyboard", "helicopter")]
LOOSE = [("cough", "rain"), ("doorslam", "babble"), ("phone", "sea_waves")]
OUTDOOR_SOUNDS = ["baby_cry", "dog", "rooster", "sneeze"]
DRUMS = {"KD", "SD", "HH"}
CODECS = {"WAV": ("wav", "pcm_s16le"), "AAC": ("m4a", "aac"), "MP3": ("mp3", "libmp3lame")}
BIT_RATE = 64_000


class Task(NamedTuple):
    """Both sides come as (recordings, y). ``others`` has the other sounds of each test recording, if they are timed."""

    name: str
    train: tuple
    test: tuple
    matching: dict
    others: list | None = None


def real(corpus, sounds):
    """The first ten marks and some files without the sound, against all the rest."""
    for folder, label in sounds:
        with_sound, without = field_files(corpus, folder, label)
        train, test = first_marks(with_sound, N_MARKS)
        taught, untaught = split_files_without(without)
        name = label if folder == "birds" else folder
        yield Task(name, sides(train + read(taught)), sides(test + read(untaught)), BY_OVERLAP)


def others(corpus, pairs):
    """Clean examples and background, against scenes with four times as many sounds of other kinds."""
    kinds = [*sorted(folder.name for folder in (corpus / "office").iterdir() if folder.is_dir()), *OUTDOOR_SOUNDS]
    for target, site in pairs:
        sounds, noise = load_sounds(corpus, target, snr=CLIP_SNR), load_background(corpus, site)
        by_kind = [load_sounds(corpus, kind, snr=CLIP_SNR).test for kind in kinds if kind != target]
        strangers = [clip for clip in chain(*zip_longest(*by_kind)) if clip][: 4 * len(sounds.test)]
        labels = [target] * len(sounds.test) + ["other"] * len(strangers)
        X, y = make_scenes(sounds.test + strangers, labels, noise.test, snrs=(20, 10, 0))
        truth, rest = ([only(events, {label}) for events in y] for label in (target, "other"))
        yield Task(f"{target} in {site}", clips(sounds.train, target, noise.train), (X, truth), BY_ONSET, rest)


def alone(corpus, pairs=ALONE, with_background=True):
    """Clean examples, against scenes in which the target is the only sound."""
    for target, site in pairs:
        sounds, noise = load_sounds(corpus, target, snr=CLIP_SNR), load_background(corpus, site)
        train = clips(sounds.train, target, noise.train if with_background else [])
        yield Task(f"{target} in {site}", train, scenes(sounds.test, target, noise.test, (20, 10, 0, -10)), BY_ONSET)


def overlap(corpus):
    """Kick, snare and hi-hat as played. Every other piece is for training."""
    X, y = av.load_folder(corpus / "field" / "drums")
    pieces = read((path, only(events, DRUMS)) for path, events in zip(X, y, strict=True))
    yield Task("drums", sides(pieces[::2]), sides(pieces[1::2]), {"collar": 0.05, "offsets": False})


def loose(corpus):
    """The same audio with full labels and with loose ones."""
    for target, site in LOOSE:
        sounds, noise = load_sounds(corpus, target, snr=CLIP_SNR), load_background(corpus, site)
        test = scenes(sounds.test, target, noise.test, (20, 10, 0))
        padded = [scenes([clip], target, noise.train, [10], gap=(1, 6), seed=i) for i, clip in enumerate(sounds.train)]
        X, y = sides((recording, events) for [recording], [events] in padded)
        long, [marks] = scenes(sounds.train * 2, target, noise.train, [10], gap=(3, 8))
        for labels, train in {
            "clips with times": (X + noise.train, y + ["background"] * len(noise.train)),
            "clips without times": clips(X, target, noise.train),
            "all 20 marks": (long, [marks]),
            "the first 5 marks": (long, [marks[:5]]),
        }.items():
            yield Task(f"{target} in {site}, {labels}", train, test, BY_ONSET)


def formats(corpus, rate=44_100):
    """Keys, whose highest frequencies the encoders drop, learnt from uncompressed audio in pink noise."""
    sounds = load_sounds(corpus, "keys", snr=10, rate=rate)
    spectrum = np.fft.rfft(np.random.default_rng(0).standard_normal(200 * rate))
    pink = np.fft.irfft(spectrum / np.sqrt(np.maximum(np.fft.rfftfreq(200 * rate, 1 / rate), 20))).astype(np.float32)
    noise = [at_level(piece, BACKGROUND_LEVEL - 10, rate) for piece in np.split(pink, 40)]
    train, (X, y) = clips(sounds.train, "keys", noise[:20]), scenes(sounds.test, "keys", noise[20:], (20, 10, 0))
    with TemporaryDirectory() as folder:
        for name, (suffix, codec) in CODECS.items():
            paths = [encode(*scene, Path(folder, f"{index}.{suffix}"), codec) for index, scene in enumerate(X)]
            yield Task(f"keys as {name}", train, (paths, y), BY_ONSET)


def field_files(corpus, folder, label):
    """The (path, marks) of the files with the sound, and of those without. Marks named "Unknown" are unknown time."""
    with_sound, without = [], []
    for path, events in zip(*av.load_folder(corpus / "field" / folder), strict=True):
        marks = sorted(only(events, {label}))
        if unknown := [event[:2] for event in only(events, {"Unknown"})]:
            marks = av.Annotation(marks, reviewed=av.Annotation([], unknown).unreviewed())
        (with_sound if len(marks) else without).append((path, marks))
    return with_sound, without


def split_files_without(files):
    """Every other file, up to a dozen, for training; and the rest."""
    taught = files[::2][:N_FILES_WITHOUT]
    return taught, [file for file in files if file not in taught]


def first_marks(files, count):
    """The audio up to the middle of the pause after so many marks, and the rest, each as (recording, marks)."""
    head, tail = [], []
    for recording, marks in read(files):
        if count <= 0 or len(marks) <= count:
            (head if count > 0 else tail).append((recording, marks))
        else:
            cut = (marks[count - 1].offset + marks[count].onset) / 2
            head.append(excerpt(recording, marks, marks[:count], 0, cut))
            tail.append(excerpt(recording, marks, marks[count:], cut, seconds(recording)))
        count -= len(marks)
    return head, tail


def excerpt(recording, marks, kept, start, end):
    def moved(span):
        return tuple(min(max(time, start), end) - start for time in span)

    samples, rate = recording
    events = [av.Event(*moved(event[:2]), event.label) for event in kept]
    if isinstance(marks, av.Annotation):
        events = av.Annotation(events, reviewed=list(map(moved, marks.reviewed)))
    return (samples[math.floor(start * rate) : math.ceil(end * rate)], rate), events


def encode(samples, rate, path, codec):
    with pyav.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=rate, layout="mono")
        stream.bit_rate = BIT_RATE
        frame = pyav.AudioFrame.from_ndarray(samples[None].astype(np.float32), format="flt", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def scenes(sounds, label, noise, snrs, gap=(2, 6), seed=0):
    return make_scenes(sounds, [label] * len(sounds), noise, snrs=snrs, gap=gap, random_state=seed)


def clips(examples, label, noise):
    return examples + noise, [label] * len(examples) + ["background"] * len(noise)


def only(events, labels):
    return [event for event in events if event.label in labels]


def read(files):
    return [(av.read_audio(path), marks) for path, marks in files]


def sides(pairs):
    return tuple(map(list, zip(*pairs, strict=True)))
