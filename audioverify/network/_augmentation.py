"""How far the training scenes depart from what was recorded."""

from dataclasses import dataclass, replace

Range = tuple[float, float]


@dataclass(frozen=True)
class Augmentation:
    """The settings of the remixer. A share is a probability, a length is in frames, and a level is in dB."""

    # Scenes
    real_share: float = 0.3
    """Of scenes that are annotated audio as it was recorded, around an event or a past false alarm."""
    real_density: float = 0.15
    """How often sounds are added to such a scene, relative to the others."""
    real_speed: float = 0.15
    """The most by which such a scene is slowed or hurried, as a natural logarithm."""
    real_noise: Range = (-20, 2)
    """The level of the other background that is laid over it."""

    # The channel
    room_share: float = 0.5
    """Of scenes in a room, whose reverberation has ``room_gain`` times the power of the direct sound."""
    room_gain: Range = (0.1, 4)
    room_decay: Range = (0.5, 6)
    """The time constant with which that power falls."""
    filtered_share: float = 0.18
    """Of scenes that pass a narrower band than the site's."""
    low_cut: Range = (80, 500)
    """Where that band begins, in Hz. It is as much lower as the top of the bands is below 8 kHz."""
    high_cut: Range = (0.35, 0.9)
    """Where it ends, as a share of the highest frequency."""
    levelled_share: float = 0.5
    """Of scenes that pass an automatic gain control."""
    clipped_share: float = 0.4
    """Of scenes whose loudest moments are clipped."""
    distorted_share: float = 0.15
    """Of scenes with noise that follows the signal, as from quantisation; most filtered ones have it."""
    distortion: Range = (-45, -18)
    """The level of quantisation noise against the signal."""
    steepness: Range = (0.8, 3)
    """The factor on the site's attenuation in dB, whose estimate its own noise and distortion make too shallow."""
    site_colour: Range = (0, 1)
    """The share of the site's colour that is put down to its microphone, and so is given to sounds from elsewhere."""
    coded_share: float = 0.05
    """Of scenes whose upper bands are empty, always or now and then, as after lossy coding or resampling."""
    coded_range: Range = (0.6, 1.0)
    """Where that begins, as a share of the network's bands."""
    coded_depth: Range = (-70, -20)
    """The level that is left there."""

    # Background
    n_searches: int = 3
    """How often a network in training listens to all the background for its false alarms, the hard negatives."""
    least_hardness: float = 0.2
    """The probability from which a frame counts as one."""
    piece_length: tuple[int, int] = (120, 480)
    """Of the cross-faded pieces that make up a background."""
    fade_length: int = 40
    noise_pitch: float = 3
    """The most semitones by which a piece is shifted."""
    noise_speed: float = 0.3
    reversed_share: float = 0.3
    noise_equalisation: float = 5
    """The largest standard deviation of the smooth random filters on a piece and on a scene."""
    noise_pace: Range = (0.018, 0.22)
    """The radians per frame of a piece's amplitude modulation."""
    calm_share: float = 0.6
    """Of backgrounds that are made of the calmest frames alone, without the sounds of the site."""
    enough_background: int = 600
    """With fewer frames of known background, synthetic sites make up the difference."""

    # Which sounds are added, and where
    target_share: float = 0.5
    """Of added sounds that are examples."""
    n_synthetic: int = 300
    """The synthetic sounds that the others are drawn from."""
    n_recorded: int = 200
    """The stretches of the background that are denoised like examples, so that the denoising itself is no cue."""
    recorded_share: Range = (0.04, 0.3)
    """Of other sounds that are such stretches: without past false alarms, and with many."""
    gap: float = 20
    """A usual pause between two sounds."""
    sustained_gap: float = 240
    overlap_share: float = 0.04
    """Of sounds that begin before the last has ended."""
    bout_share: float = 0.25
    """Of short sounds that repeat up to three times, after a pause of ``bout_gap``."""
    bout_gap: Range = (2, 25)
    audibility: Range = (9, 11)
    """What is added to the ends of ``snr_range``, since a level is the mean ratio to the noise over all bands."""
    loud_share: float = 0.05
    """Of sounds that are up to ``loud_level`` above ``snr_range``."""
    loud_level: float = 25
    masker_level: float = 5
    """The highest level of another sound that falls on an event."""
    level_spread: float = 1
    """The standard deviation of the level of each repeat, and of each piece of background."""

    # How each sound is varied
    pitch: float = 3.5
    """The most semitones by which it is shifted."""
    speed: float = 0.25
    """The most by which it is slowed or hurried, as a natural logarithm."""
    equalisation: float = 4
    """The standard deviation of the smooth random filter on it."""
    modulation: float = 2
    """The standard deviation of the depth of its slow amplitude modulation."""
    contrast: float = 1.3
    """The most by which its range in dB is widened or narrowed, as a factor."""
    splice_share: float = 0.2
    """Of examples that end as another one does."""
    blend_share: float = 0.5
    """Of examples that are averaged in dB with another, which weighs up to a half."""
    longest_example: int = 400
    """The most that is taken at once from a sustained example."""
    most_excerpts: int = 6
    """The examples that a sustained sound goes on through."""

    def on_site(self) -> Augmentation:
        """The settings for examples that were marked in the site's own recordings, which then count for more."""
        return replace(
            self,
            real_share=0.4,
            recorded_share=(0.12, 0.4),
            target_share=0.35,
            gap=30,
            audibility=(10, 11),
            pitch=1.5,
            speed=0.15,
            room_share=0.25,
            room_gain=(0.03, 1),
            filtered_share=0.08,
            levelled_share=0.1,
            clipped_share=0.05,
            distorted_share=0.05,
            coded_share=0.15,
        )

    def for_counterexamples(self) -> Augmentation:
        """The settings where false alarms were fed back. They are near the examples, so wide shifts would mix them."""
        return replace(self, pitch=min(self.pitch, 1))

    def for_classes(self, n_classes: int) -> Augmentation:
        """The settings for several classes, which are other sounds to one another and must not be blurred."""
        kept = n_classes**-0.4
        return replace(
            self,
            target_share=1 - (1 - self.target_share) * kept,
            overlap_share=self.overlap_share / kept,
            pitch=max(self.pitch * kept**2, min(self.pitch, 1.5)),
            equalisation=self.equalisation * kept**0.7,
            contrast=self.contrast**kept,
            blend_share=self.blend_share * kept,
            room_share=self.room_share * kept**2,
        )
