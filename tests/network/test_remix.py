"""Properties of the training scenes, on a tone whose every change can be measured."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audioverify import Annotation, Frames
from audioverify.labels import PRESENT, UNKNOWN, Excerpt
from audioverify.network._augmentation import Augmentation
from audioverify.network._bands import band_centres, gathering_weights
from audioverify.network._channel import Channel, Site
from audioverify.network._inputs import InputScaling
from audioverify.network._remix import Remixer
from audioverify.network._sound_bank import SiteAudio, SoundBank
from audioverify.network._variation import Variation

CENTRES = band_centres((50, 8000), 96)
UNVARIED = ["pitch", "speed", "equalisation", "modulation", "splice_share", "blend_share"]
CHANNEL = ["room_share", "filtered_share", "levelled_share", "clipped_share", "distorted_share", "coded_share"]
PLAIN = Augmentation(**dict.fromkeys(UNVARIED + CHANNEL, 0), contrast=1, n_synthetic=20)


def material(reviewed=((0, 12),)):
    """A low and a high note of 40 frames, each with an overtone, and a whistle that is not marked."""
    power = np.random.default_rng(0).gamma(20, 1 / 20, (1200, 96))
    power[100:140, [40, 80]] = power[300:340, [50, 80]] = power[900:940, [20, 21]] = 1e6
    marks = Annotation([(1, 1.4, "note"), (3, 3.4, "note")], reviewed)
    excerpts = [Excerpt(Frames.from_hop(np.log(power), 0.01), marks)]
    return SoundBank(excerpts, ["note"], SiteAudio(excerpts, ["note"], CENTRES))


def variation(settings, source, seed=0):
    result = Variation(source, CENTRES, CENTRES, 0.025, 40, settings, np.random.default_rng(seed))
    result.stress(np.zeros(len(source.quiet)))
    return result


def remixer(settings, source, seed):
    return Remixer(
        source,
        variation(settings, source, seed),
        Channel(CENTRES, np.gradient(CENTRES), 0.025, settings, np.random.default_rng(seed)),
        InputScaling(gathering_weights(CENTRES, CENTRES)),
        sustained=np.array([False]),
        pauses=np.zeros(1),
        n_bins=np.ones(96),
        snr_range=(15, 15),
        settings=settings,
        rng=np.random.default_rng(seed),
    )


MEASURES = {
    "pitch": lambda power: power[:, 70:].sum(axis=0).argmax(),
    "speed": len,
    "equalisation": lambda power: np.log(power[:, 70:].sum() / power.sum()),
    "modulation": lambda power: np.log(power[5].sum() / power[25].sum()),
    "splice_share": lambda power: power[5, :70].argmax() != power[-5, :70].argmax(),
    "blend_share": lambda power: np.log(power[:, 70:].sum() / power.sum()),
}


@pytest.mark.parametrize("name", MEASURES)
def test_each_variation_is_on_by_default_and_changes_what_it_names(name):
    def spread(settings):
        draw = variation(settings, material()).target
        return np.std([MEASURES[name](draw(0, False)[0]) for _ in range(80)])

    assert spread(PLAIN) < 0.01
    assert spread(replace(PLAIN, **{name: getattr(Augmentation(), name)})) > 0.1


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_a_class_is_present_just_where_it_was_laid(seed):
    only_targets = replace(PLAIN, target_share=1, loud_share=0, noise_equalisation=0)
    power, tracks = remixer(replace(only_targets, real_share=0), material([(0, 8)]), seed).scene(1000)
    is_loud = power[:, 80] > 30 * np.median(power[:, 70])
    assert np.isfinite(power).all()
    assert power.min() > 0
    assert (tracks == PRESENT).mean() > 0.1
    assert np.mean(is_loud == (tracks[:, 0] == PRESENT)) > 0.97


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_the_foreground_holds_targets_and_other_sounds_with_a_break_before_each(seed):
    close = replace(PLAIN, real_share=0, recorded_share=(0, 0), noise_equalisation=0, overlap_share=0.3)
    power, tracks = remixer(close, material([(0, 8)]), seed).scene(3000)
    note, foreground = (tracks == PRESENT).T
    is_loud = (power > 100 * np.quantile(power, 0.1, axis=0)).any(axis=1)
    assert (is_loud & ~note).mean() > 0.05
    assert foreground[is_loud & ~note].mean() > 0.9
    assert foreground[note].mean() > 0.9
    assert (~foreground).mean() > 0.1
    assert not foreground[:-1][note[1:] & ~note[:-1]].any()


@settings(max_examples=10)
@given(st.integers(0, 999), st.booleans())
def test_unreviewed_sound_is_never_heard_as_background(seed, is_reviewed):
    source = material([(0, 12 if is_reviewed else 8)])
    mixer = remixer(
        replace(PLAIN, real_share=0, gap=1e9, noise_equalisation=0, noise_pitch=0, calm_share=0), source, seed
    )
    assert (max(mixer.scene(3000)[0][:, 20].max() for _ in range(4)) > 1e4) == is_reviewed
    assert UNKNOWN not in source.tracks


def test_a_loud_narrow_sound_is_not_taken_for_the_pass_band():
    power = np.random.default_rng(0).gamma(20, 1 / 20, (1000, 96)) * np.gradient(CENTRES)
    power[:300, 60:70] *= 1e5
    assert Site.heard_in(np.log(power), CENTRES).band == (CENTRES[0], CENTRES[-1])
    power[300:, 60:70] *= 1e5
    assert Site.heard_in(np.log(power), CENTRES).band[0] == CENTRES[60]


def test_other_sounds_cover_the_spectrum():
    draw = variation(replace(PLAIN, n_synthetic=100), material()).other
    sounds = [draw() for _ in range(200)]
    assert all(np.isfinite(power).all() for power, _ in sounds)
    assert np.bincount([power.sum(axis=0).argmax() // 24 for power, _ in sounds]).min() > 15
