"""Play the reviewer from the true labels of six birds, and compare verdicts on clips with as many more marks.

A detector learns from ten marks. The other files alternate between a pool to review and a test half. The verdicts come
in two rounds, each with a warm fit. The marks are the pool's first in file order; they come with all the audio that
was heard on the way to them, and with a fit from the start.
"""

import argparse
import sys
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import tasks
from corpus import percent, print_table

import audioverify as av
from audioverify.files import write_clips

BIRDS = [*tasks.TUNED_BIRDS, *tasks.BIRDS[:3]]
VERDICTS = (20, 50)  # in all, after each round
SENSITIVE_COST = 0.01


def split(corpus, bird):
    """The material to start from, and the (path, marks) of the pool and of the test half. No file is in two."""
    with_sound, without = tasks.field_files(corpus, "birds", bird)
    marked, _ = tasks.first_marks(with_sound, tasks.N_MARKS)
    taught, untaught = tasks.split_files_without(without)
    rest = with_sound[len(marked) :] + untaught
    return marked + tasks.read(taught), sorted(rest[::2]), rest[1::2]


def review(detector, pool, folder, limit):
    """Write more clips, and sort them. A clip is right if it touches a mark, and is deleted if in unknown time."""
    marks = {path.stem: own for path, own in pool}
    paths = [path for path, _ in pool]
    found = detector.set_operating_point(event_cost=SENSITIVE_COST).predict(paths)
    detector.set_operating_point()
    clips = write_clips(dict(zip(paths, found, strict=True)), folder, limit=limit)
    for clip in clips:
        *_, stem, times = clip.stem.split("_")
        onset, offset = map(float, times.removesuffix("s").split("-"))
        if any(mark.onset < offset and onset < mark.offset for mark in marks[stem]):
            continue
        if any(start < (onset + offset) / 2 < end for start, end in av.Annotation(marks[stem]).unreviewed()):
            clip.unlink()
        else:
            clip.rename(folder / "background" / clip.name)
    return len(clips)


def timed_fit(detector, X, y):
    start = time.process_time()
    detector.fit(X, y)
    return time.process_time() - start


def run(bird, options):
    """The F-scores, how many verdicts or marks each had, and the mean time of a warm fit over the first."""
    start, pool, test = split(options.corpus, bird)
    X, y = tasks.sides(tasks.read(test))
    settings = {"n_steps": options.n_steps, "random_state": options.seed, "progress": False}

    def f_score(detector):
        return av.metrics.event_scores(y, detector.predict(X), **tasks.BY_OVERLAP).f_score

    detector = av.EventDetector(warm_start=True, **settings)
    first, warm = timed_fit(detector, *tasks.sides(start)), []
    f_scores, counts = [f_score(detector)], [0]
    with TemporaryDirectory() as name:
        for total in VERDICTS:
            counts.append(counts[-1] + review(detector, pool, Path(name), total - counts[-1]))
            if any(Path(name).rglob("*.wav")):
                warm.append(timed_fit(detector, *av.load_folder(name)))
            f_scores.append(f_score(detector))
    by_count = {}  # a pool that has run out of marks gives the same fit again
    for total in VERDICTS:
        added, _ = tasks.first_marks(pool, total)
        counts.append(sum(len(marks) for _, marks in added))
        if counts[-1] not in by_count:
            by_count[counts[-1]] = f_score(av.EventDetector(**settings).fit(*tasks.sides(start + added)))
        f_scores.append(by_count[counts[-1]])
    return f_scores, counts, np.mean(warm) / first


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that holds field/birds/")
    parser.add_argument("--birds", nargs="+", default=BIRDS, metavar="LABEL", help="by default six")
    parser.add_argument("--seed", type=int, default=0, help="of the models")
    parser.add_argument("--n-steps", type=int, help="fewer training steps than usual, for a trial run")
    options = parser.parse_args()
    with warnings.catch_warnings(action="ignore"):  # a tiny fit loads the compiled loops, before any is timed
        av.EventDetector(n_steps=9).fit(*av.datasets.make_clips(["glass"], n_clips=3))
    rows, results = [], []
    for bird in options.birds:
        f_scores, counts, ratio = run(bird, options)
        notes = [f" ({had})" if had < asked else "" for had, asked in zip(counts, (0, *VERDICTS * 2), strict=True)]
        rows.append([bird, *(percent(f) + note for f, note in zip(f_scores, notes, strict=True)), f"{ratio:.2f}"])
        results.append([*f_scores, ratio])
        print(*rows[-1], sep=", ", file=sys.stderr, flush=True)
    *f_scores, ratio = np.mean(results, axis=0)
    added = [f"{count} {kind}" for kind in ("verdicts", "more marks") for count in VERDICTS]
    print_table(
        "Event F in % on the test half, and in brackets how many there were where the pool had too few:",
        ["Bird", "Ten marks", *added, "CPU time of a warm fit over the first"],
        [*rows, ["**Mean**", *map(percent, f_scores), f"{ratio:.2f}"]],
    )


if __name__ == "__main__":
    main()
