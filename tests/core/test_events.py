import copy
import pickle

import pytest

from audioverify import Event
from audioverify.labels.tables import as_events

OWL = Event(1.0, 2.0, "owl", 0.9, band=(300, 900))


def test_an_event_with_a_band_is_still_four_values():
    assert tuple(OWL) == OWL == (1.0, 2.0, "owl", 0.9)
    assert Event(1, 2, "owl").band is None
    assert repr(OWL) == "Event(onset=1.0, offset=2.0, label='owl', score=0.9, band=(300.0, 900.0))"


@pytest.mark.parametrize(
    "passed_on",
    [
        lambda event: event._replace(label="bird"),
        lambda event: Event(**event._asdict()),
        lambda event: pickle.loads(pickle.dumps(event)),
        lambda event: as_events([event])[0],
        copy.copy,
        copy.deepcopy,
    ],
)
def test_the_band_survives(passed_on):
    assert passed_on(OWL).band == (300, 900)


def test_the_band_can_be_replaced():
    assert OWL._replace(band=(1, 2)).band == (1, 2)
    assert OWL._replace(band=None).band is None


@pytest.mark.parametrize("band", [(900, 300), (-1, 5), (0, float("inf")), 300, (1, 2, 3), ("a", "b")])
def test_a_wrong_band_is_refused(band):
    with pytest.raises(ValueError, match="band must be"):
        Event(1, 2, "owl", band=band)
