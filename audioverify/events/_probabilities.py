"""Events from a probability per frame and class."""

from collections.abc import Mapping

from ..core import Event, Frames, Label, Processor, check_number, timed
from ..models import USUAL_COST, EventRule, PeakDecoder, check_by_class, setting_for
from ._base import EventFinder

_USUAL_DURATION = 0.5


class ProbabilityDecoder(EventFinder):
    """Turn each class's probabilities into events, which may overlap those of other classes.

    An event lasts while its curve stays above 30% of the highest peak nearby. Its score is the highest mean probability
    over half a usual event, whatever the cost. Where the frames mark the ``foreground``, as those of
    :class:`NetworkAED` do, an event begins with the sound that leads up to it.

    Parameters
    ----------
    event_cost : float or dict by class, default=0.4
        The evidence that an event must bring, in nats: it is reported if ``-log(1 - score)`` is at least this. So 0.01
        keeps scores above 0.01, 0.4 those above 0.33, 1.6 those above 0.8, and 4.6 those above 0.99.
    duration : float or dict by class, default=0.5
        The seconds that an event usually lasts.
    min_gap : float or dict by class, default=0
        Detections of a class that are less than this many seconds apart are joined.
    bands : dict, optional
        The lowest and the highest frequency of each class in Hz, which its events carry.
    calibration : (float, float), default=(1, 0)
        The slope and the intercept of a Platt scaling, which acts on the logit of each score.
    max_delay : float, default=0.85
        The most seconds from an onset until the event is certain. With a foreground, an onset may lie two usual events
        further back, each of at most 32 frames.

    See Also
    --------
    NetworkAED : Gives such probabilities.

    Examples
    --------
    >>> from audioverify import Frames
    >>> rows = [[1, 0, 0]] * 9 + [[0, 0.75, 0]] * 9 + [[0, 0.75, 0.5]] * 9 + [[1, 0, 0]] * 9
    >>> scores = Frames.from_hop(rows, 0.1, columns=["background", "bell", "dog"], background="background")
    >>> [(*event[:3], round(event.score, 2)) for event in ProbabilityDecoder().predict([scores])[0]]
    [(0.9, 2.7, 'bell', 0.75), (1.8, 2.7, 'dog', 0.5)]
    """

    def __init__(
        self,
        *,
        event_cost: float | Mapping[Label, float] = USUAL_COST,
        duration: float | Mapping[Label, float] = _USUAL_DURATION,
        min_gap: float | Mapping[Label, float] = 0.0,
        bands: Mapping[Label, tuple[float, float]] | None = None,
        calibration: tuple[float, float] = (1.0, 0.0),
        max_delay: float = 0.85,
    ) -> None:
        self.event_cost = event_cost
        self.duration = duration
        self.min_gap = min_gap
        self.bands = bands
        self.calibration = calibration
        self.max_delay = max_delay

    def _check_parameters(self) -> None:
        check_by_class(self.event_cost, "event_cost", at_least=0)
        check_by_class(self.duration, "duration", above=0)
        check_by_class(self.min_gap, "min_gap", at_least=0)
        check_number(self.calibration[0], "calibration[0]", above=0)
        check_number(self.calibration[1], "calibration[1]")
        check_number(self.max_delay, "max_delay", above=0)

    def event_processor(self, hop_length: float | None) -> Processor:
        """A block processor from probability frames, ``hop_length`` seconds apart, to events."""
        self._check_parameters()
        return _ColumnDecoder(self, timed(hop_length))

    def _decoder(self, labels: list[Label], hop_length: float) -> PeakDecoder:
        rules = {
            label: EventRule(
                setting_for(label, self.duration, _USUAL_DURATION),
                setting_for(label, self.min_gap, 0.0),
                setting_for(label, self.event_cost, USUAL_COST),
                setting_for(label, self.bands, None),
            )
            for label in labels
        }
        return PeakDecoder(rules, hop_length, self.max_delay, self.calibration)


class _ColumnDecoder:
    """The peak decoder for the classes of the first block. Until then, those of ``duration`` give the delays."""

    def __init__(self, settings: ProbabilityDecoder, hop_length: float) -> None:
        self._settings, self._hop_length = settings, hop_length
        named = list(settings.duration) if isinstance(settings.duration, Mapping) else []
        self._decoder = settings._decoder(named or [0, 1], hop_length)
        self.delay, self.linger = self._decoder.delay, self._decoder.linger
        self._has_begun = False

    @property
    def ongoing(self) -> list[Event]:
        return self._decoder.ongoing

    def push(self, block: Frames, last: bool) -> list[Event]:
        if not self._has_begun:
            labels = [label for column, label in enumerate(block.columns) if column != block.background]
            check_by_class(self._settings.event_cost, "event_cost", labels)
            self._decoder, self._has_begun = self._settings._decoder(labels, self._hop_length), True
        if len(block) and not 0 <= block.values.min() <= block.values.max() <= 1:
            raise ValueError(
                "ProbabilityDecoder needs probabilities from 0 to 1. For other scores use DurationDecoder."
            )
        return self._decoder.push(block, last)
