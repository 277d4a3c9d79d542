import os
from pathlib import Path

import pytest
from hypothesis import settings

from audioverify import datasets

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings and annotation files."""
    if "AUDIOVERIFY_DATA" not in os.environ:
        pytest.skip("AUDIOVERIFY_DATA is not set")
    return Path(os.environ["AUDIOVERIFY_DATA"])


@pytest.fixture(scope="session")
def glass_clips():
    """Clips of glass and of background, and their labels."""
    return datasets.make_clips(["glass"], n_clips=6)


@pytest.fixture(scope="session")
def scenes():
    """Annotated recordings of three classes."""
    made = [datasets.make_soundscape(["alarm", "cough", "glass"], n_events=2, random_state=seed) for seed in range(4)]
    return [recording for recording, _ in made], [events for _, events in made]
