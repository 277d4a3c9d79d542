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
    coded_share: float = 0.08
    """Of scenes whose upper bands are empty, always or now and then, as after lossy coding or resampling."""
    coded_range: Range = (0.6, 1.0)
    """Where that begins, as a share of the network's bands."""
    coded_depth: Range = (-70, -20)
    """The level that is left there."""

    # Background
    piece_length: tuple[int, int] = (120, 480)
    """Of the cross-faded pieces that make up a background."""
    fade_length: int = 40
    noise_pitch: float = 3
    """The most semitones by which a piece is shifted."""
    noise_speed: float = 0.3
    reversed_share: float = 0.3
    noise_colour: float = 8
    """The largest standard deviation of the smooth random filters on a piece and on a scene."""
    noise_pace: Range = (0.018, 0.22)
    """The radians per frame of a piece's swell."""
    enough_background: int = 600
    """With fewer frames of known background, synthetic sites make up the difference."""

    # Which sounds are added, and where
    target_share: float = 0.5
    """Of added sounds that are examples."""
    n_synthetic: int = 300
    """The synthetic sounds that the others are drawn from."""
    n_recorded: int = 100
    """The stretches of the background that are lifted out like examples, so that the lifting itself is no cue."""
    recorded_share: Range = (0.04, 0.3)
    """Of other sounds that are such stretches: without past false alarms, and with many."""
    gap: float = 20
    """A usual pause between two sounds."""
    sustained_gap: float = 240
    overlap_share: float = 0.1
    """Of sounds that begin before the last has ended."""
    bout_share: float = 0.25
    """Of short sounds that repeat up to three times, after a pause of ``bout_gap``."""
    bout_gap: Range = (2, 25)
    audibility: Range = (11, 17)
    """What is added to the ends of ``snr_range``, since a level is the RMS of the ratio to the noise over all bands."""
    sustained_audibility: float = 6
    """The further level by which a sustained sound is never faint."""
    loud_share: float = 0.08
    """Of sounds that are up to ``loud_level`` above ``snr_range``."""
    loud_level: float = 25
    masker_level: float = 5
    """The highest level of another sound that falls on an event."""
    level_spread: float = 1.5
    """The standard deviation of the level of each repeat, and of each piece of background."""

    # How each sound is varied
    pitch: float = 2
    """The most semitones by which it is shifted."""
    speed: float = 0.15
    """The most by which it is slowed or hurried, as a natural logarithm."""
    colour: float = 4
    """The standard deviation of the smooth random filter on it."""
    swell: float = 2
    """The standard deviation of the depth of its slow change in level."""
    contrast: float = 1.5
    """The most by which its range in dB is widened or narrowed, as a factor."""
    splice_share: float = 0.2
    """Of examples that end as another one does."""
    blend_share: float = 0.5
    """Of examples that are averaged in dB with another, which weighs up to a half."""
    reverberant_share: float = 0.15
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
            audibility=(13, 17),
            pitch=1.5,
            reverberant_share=0.3,
            coded_share=0.15,
        )

    def for_classes(self, n_classes: int) -> Augmentation:
        """The settings for several classes, which are other sounds to one another and must not be blurred."""
        kept = n_classes**-0.4
        return replace(
            self,
            target_share=1 - (1 - self.target_share) * kept,
            overlap_share=self.overlap_share + 0.4 * (1 - kept),
            colour=self.colour * kept**0.7,
            contrast=self.contrast**kept,
            blend_share=self.blend_share * kept,
            reverberant_share=self.reverberant_share * kept**2,
        )
