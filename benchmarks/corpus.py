"""What the scripts share: the public data, its split, and how tables are printed.

Every split is fixed by file name, and no recording gives audio to both sides. docs/papers.md describes the folder.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage

import audioverify as av

RATE = 16_000  # that of the babble, the lowest among the sources
BACKGROUND_LEVEL = -40  # dB of full scale
CLIP_LENGTH = 5  # seconds, as in ESC-10
TEST_FOLDS = ("4", "5")
SYSTEMS = {"preset": "Preset", "pipeline": "Default pipeline"}


class Split(NamedTuple):
    """Two lists of (samples, sample_rate)."""

    train: list
    test: list


def load_sounds(corpus, name, *, snr, rate=RATE):
    """Ten clips of a sound to train on and ten to test, ``snr`` dB above the backgrounds' level.

    A class of ESC-10 gives the loudest call of each of ten source recordings a side, or of as many as there are.
    """
    if (corpus / "office" / name).is_dir():
        clips = [_read(path, rate) for path in _files(corpus / "office" / name)]
        sides = clips[: len(clips) // 2], clips[len(clips) // 2 :]
    else:
        sources = {path.stem.split("-")[1]: path for path in _files(corpus / "esc10" / name)}.values()
        paths = ([path for path in sources if path.name.startswith(TEST_FOLDS) == is_test] for is_test in (False, True))
        sides = ([_loudest_call(_read(path, rate), rate) for path in side[:10]] for side in paths)
    return Split(*([at_level(clip, BACKGROUND_LEVEL + snr, rate) for clip in side] for side in sides))


def load_background(corpus, name):
    """Clips of babble or of an ESC-10 class, all at one level. The sides share no speaker and no source recording."""
    if name == "babble":
        sides = [_cut(_read(corpus / "babble" / file)) for file in ("a.flac", "b.flac")]
    else:
        sides = [], []
        for path in _files(corpus / "esc10" / name):
            sides[path.name.startswith(TEST_FOLDS)].append(_read(path))
    return Split(*([at_level(clip, BACKGROUND_LEVEL) for clip in side] for side in sides))


def parse_options(description):
    """The command line of the scripts that reproduce the papers. The output folder is made."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpus", type=Path, help="the folder that holds office/, esc10/ and babble/")
    parser.add_argument("output", type=Path, help="the folder for the pictures")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS), help="by default all")
    options = parser.parse_args()
    if missing := [name for name in ("office", "esc10", "babble") if not (options.corpus / name).is_dir()]:
        parser.error(f"corpus {options.corpus} lacks the folders {', '.join(missing)}; see docs/papers.md.")
    options.output.mkdir(parents=True, exist_ok=True)
    return options


def print_table(caption, header, rows):
    """A Markdown table under its caption."""
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, *rows)]
    print(caption, "", lines[0], "|---" * len(header) + "|", *lines[1:], "", sep="\n", flush=True)


def percent(fraction):
    return f"{100 * fraction:.1f}"


def seconds(recording):
    return len(recording[0]) / recording[1]


def at_level(samples, level, rate=RATE):
    return samples * np.float32(10 ** (level / 20) / np.sqrt(np.mean(samples**2))), rate


def _files(folder):
    paths = sorted(path for path in folder.glob("[!.]*") if path.suffix in (".flac", ".ogg", ".wav"))
    if len(paths) < 2:
        raise SystemExit(f"{folder} must hold FLAC, Ogg or WAV files; see docs/papers.md.")
    return paths


def _read(path, rate=RATE):
    """The samples, without the digital silence that pads some clips."""
    return np.trim_zeros(av.read_audio(path, sample_rate=rate)[0])


def _cut(samples):
    return np.array_split(samples, round(len(samples) / RATE / CLIP_LENGTH))


def _loudest_call(samples, rate):
    """The stretch around the peak in which the power over 0.1 s stays within 20 dB of it."""
    power = ndimage.uniform_filter1d(samples.astype(float) ** 2, rate // 10)
    stretches, _ = ndimage.label(power > power.max() / 100)
    return samples[stretches == stretches[power.argmax()]]
