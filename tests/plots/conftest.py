import matplotlib
import matplotlib.pyplot as plt
import pytest

from audioverify import datasets, presets

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="package")
def verifier():
    return presets.two_class_verifier().fit(*datasets.make_clips(["alarm"], n_clips=4))
