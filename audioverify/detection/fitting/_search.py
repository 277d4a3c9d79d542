"""The search for the sound that some recordings share and others lack, which is multiple-instance learning.

Each recording is a bag of proposals: the sounds that stand out in it, each with a descriptor of what it is like.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import grey_opening, uniform_filter, uniform_filter1d

from ...core import Frames, runs_of, timed
from ...network import DECIBEL, SUSTAINED_SECONDS

_LEAST_REACH = 200  # frames, for the floor and for the longest sound
_NOISE_QUANTILES, _MOST_WAVERING = (0.1, 0.4), 10.0  # of a band above its floor; dB
_LEAST_RISE = 1.5  # dB beyond the wavering of the noise
_EDGE = 0.13  # a sound lasts while its bands rise by this share of its peak, in dB
_LONGEST_PAUSE, _PAUSE_CYCLES = 0.4, 450  # of a pause within a sound, in seconds and in cycles of its frequency
_FRAMES_PER_PROPOSAL, _LEAST_PROPOSALS = 50, 40  # bounds on how many a recording may have
_RANGE = 30.0  # dB below its peak down to which a spectrum counts
_DISTINCT = 15.0  # the root of a sound's summed squared rise, in dB, from which it is surely no quirk of the noise

# The pooled loss
_MOST_STARTS, _N_UPDATES = 600, 2
_SOFTNESS = 0.6  # the distance below which descriptors count as about the same
_FAINTNESS_WEIGHT = 0.1
_N_NEAREST = 3  # the recordings without the label that a prototype is compared with
_SPREAD = 0.02  # prototypes whose loss is worse by this have 1 / e of the best one's say


@dataclass(frozen=True, eq=False)
class Proposals:
    """The sounds of one recording.

    Attributes
    ----------
    spans : ndarray of shape (n_sounds, 2)
        The onset and the offset of each, in seconds.
    descriptors : ndarray of shape (n_sounds, n_dimensions)
        Points that lie close together for sounds that are alike, whatever their level.
    faintness : ndarray of shape (n_sounds,)
        The logarithm of the factor by which each falls short of being distinct, and 0 for one that is.
    """

    spans: np.ndarray
    descriptors: np.ndarray
    faintness: np.ndarray

    @classmethod
    def join(cls, parts: list[Proposals], most: int) -> Proposals:
        """The ``most`` distinct sounds of several stretches."""
        arrays = [np.concatenate([getattr(part, name) for part in parts]) for name in cls.__annotations__]
        order = np.argsort(arrays[-1], kind="stable")[:most]
        return cls(*(array[order] for array in arrays))


def smoothed_levels(frames: Frames, size: tuple[int, int]) -> np.ndarray:
    """The audible frames in dB, after a moving average of their power over so many frames and bands."""
    power = uniform_filter(np.exp(frames.values[~frames.silent], dtype=float), size, mode="nearest")
    return (np.log(np.maximum(power, 1e-9 * power.mean())) / DECIBEL).astype(np.float32)


def propose(frames: Frames, centres: np.ndarray) -> Proposals:
    """The sounds in some log mel bands, whose centres in Hz are given. There is at least one.

    The frame that rises most above the noise begins a sound, which lasts while the same bands stay raised, across short
    pauses. Then the same is done with the frames that are left.
    """
    hop, audible = timed(frames.grid).hop_length, np.flatnonzero(~frames.silent)
    reach = max(_LEAST_REACH, round(SUSTAINED_SECONDS / hop))
    levels = smoothed_levels(frames, (3, 3))
    rises = _rises(levels, reach)
    salience, is_free = np.sqrt(np.mean(rises**2, axis=1)), np.ones(len(rises), bool)
    bounds: list[tuple[int, int]] = []
    while not bounds or (
        salience.max() > _LEAST_RISE and len(bounds) < max(_LEAST_PROPOSALS, len(rises) / _FRAMES_PER_PROPOSAL)
    ):
        peak = int(salience.argmax())
        weights = np.mean(rises[max(0, peak - 2) : peak + 3] ** 2, axis=0) + 1e-6
        weights /= weights.sum()
        near = slice(max(0, peak - reach), peak + reach)
        curve = rises[near] @ weights
        pause = min(_LONGEST_PAUSE, _PAUSE_CYCLES / np.exp(weights @ np.log(centres))) / hop  # small things are quick
        is_raised = (curve >= max(_EDGE * curve[peak - near.start], _LEAST_RISE)) & is_free[near]
        is_raised[peak - near.start] = True
        first, stop = _run_around(peak, runs_of(is_raised) + near.start, pause)
        salience[max(0, first - 2) : stop + 4], is_free[first:stop] = 0, False
        bounds.append((first, stop))
    firsts, stops = np.transpose(bounds)
    sizes = np.array([np.sqrt(np.mean(rises[first:stop] ** 2, axis=1).sum()) for first, stop in bounds])
    return Proposals(
        frames.edges[np.column_stack([audible[firsts], audible[stops - 1] + 1])],
        np.array([_describe(levels, rises, first, stop) for first, stop in bounds], np.float32),
        np.log((_DISTINCT + 0.5) / (np.minimum(sizes, _DISTINCT) + 0.5)),
    )


def pooled_costs(positives: Sequence[Proposals], negatives: Sequence[Proposals]) -> list[np.ndarray]:
    """For each sound of the positives, and then of the negatives, its cost against what the positives share.

    The cost of a sound is the logarithm of its distance to a prototype, and that of a recording is the least of its
    sounds'. The loss of a prototype is the mean cost of the ``positives``, less that of the nearest ``negatives``,
    much as in the diverse density of Maron and Lozano-Pérez (1998). Each sound starts a prototype, which moves to the
    mean of the sounds that it picks in each recording.
    """
    points, faintness = (
        np.concatenate([getattr(own, name) for own in positives]) for name in ("descriptors", "faintness")
    )
    bounds = np.cumsum([0, *(len(own.spans) for own in positives)])
    prototypes = points[np.sort(np.argsort(faintness, kind="stable")[: 4 * _MOST_STARTS])]
    prototypes = prototypes[:: len(prototypes) // _MOST_STARTS + 1]
    for n_done in range(_N_UPDATES + 1):
        costs = _costs(prototypes, points, faintness)
        pooled = np.minimum.reduceat(costs, bounds[:-1], axis=1)
        if n_done < _N_UPDATES:
            picks = (costs == pooled.repeat(np.diff(bounds), axis=1)).astype(np.float32)
            prototypes = picks @ points / picks.sum(axis=1, keepdims=True)
    losses = pooled.mean(axis=1)
    if negatives:
        nearest = np.sort([_log_distances(prototypes, own.descriptors).min(axis=1) for own in negatives], axis=0)
        losses -= nearest[:_N_NEAREST].mean(axis=0)
    weights = np.exp((losses.min() - losses) / _SPREAD)
    return [
        weights @ _costs(prototypes, own.descriptors, own.faintness) / weights.sum() for own in [*positives, *negatives]
    ]


def _costs(prototypes: np.ndarray, descriptors: np.ndarray, faintness: np.ndarray) -> np.ndarray:
    return _log_distances(prototypes, descriptors) + (_FAINTNESS_WEIGHT * faintness).astype(np.float32)


def _log_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    squares = np.sum(first**2, axis=1)[:, None] + np.sum(second**2, axis=1) - 2 * first @ second.T
    return np.log(np.maximum(squares, 0) + np.float32(_SOFTNESS**2)) / 2


def _rises(levels: np.ndarray, reach: int) -> np.ndarray:
    """The dB by which each band exceeds its noise, which is a floor that follows slow changes, and its wavering."""
    floor = uniform_filter1d(grey_opening(uniform_filter1d(levels, 9, axis=0), (reach, 1)), 9, axis=0)
    low, usual = np.quantile(levels - floor, _NOISE_QUANTILES, axis=0).astype(np.float32)
    return np.maximum(levels - floor - usual - np.minimum(2 * (usual - low), _MOST_WAVERING) - 1, 0)


def _run_around(frame: int, runs: np.ndarray, pause: float) -> tuple[int, int]:
    """The first frame, and the one after the last, of the runs that lie within a pause of each other around a frame."""
    groups = np.cumsum(np.append(0, runs[1:, 0] - runs[:-1, 1] > pause))
    own = runs[groups == groups[runs[:, 0].searchsorted(frame, "right") - 1]]
    return int(own[0, 0]), int(own[-1, 1])


def _describe(levels: np.ndarray, rises: np.ndarray, first: int, stop: int) -> np.ndarray:
    """A sound's spectrum and its shape in time, each scaled by how well it tells kinds of sound apart."""
    rise, before = rises[first:stop] + 1e-3, min(first, 4)
    around = levels[first - before : stop + 4]
    own = slice(before, before + len(rise))
    by_frame = np.sum(rise**2, axis=1) / np.sum(rise**2)
    weights = rise * by_frame[:, None] / (by_frame @ rise).sum()  # of each frame and band

    decibels = np.log(np.mean(np.exp(DECIBEL * around[own]) * -np.expm1(-DECIBEL * rise), axis=0) + 1e-30) / DECIBEL
    spectrum = np.maximum(decibels - decibels.max() + _RANGE, 0)
    ripple = np.sum(weights * np.abs(around - uniform_filter1d(around, 7, axis=1))[own])  # high for tones
    flux = np.sum(weights * np.abs(around - uniform_filter1d(around, 7, axis=0))[own])  # high for clicks
    in_time, in_frequency = (each[1:-1][own] for each in np.gradient(np.pad(around, ((1, 1), (0, 0)), "edge")))
    products = [np.sum(weights * each) for each in (in_time * in_frequency, in_time**2, in_frequency**2)]
    sweep = products[0] / np.sqrt(products[1] * products[2] + 1e-9)  # from -1 for a rising pitch to 1 for a falling one
    centroid = by_frame @ (np.arange(len(rise)) + 0.5) / len(rise)
    return np.concatenate(
        [
            0.5 * _unit(spectrum),
            0.7 * _unit(uniform_filter1d(spectrum, 7)),
            0.3 * _unit(uniform_filter1d(by_frame @ rise, 7)),
            [0.4 * np.log(len(rise) + 3), np.log(ripple + 0.1), 0.5 * np.log(flux + 0.1), sweep, 0.5 * centroid],
        ]
    )


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / (np.linalg.norm(vector) + 1e-9)
