import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings and annotation files."""
    if "AUDIOVERIFY_DATA" not in os.environ:
        pytest.skip("AUDIOVERIFY_DATA is not set")
    return Path(os.environ["AUDIOVERIFY_DATA"])
