"""Draw the pictures of the manual, from synthetic data: python docs/images/make.py."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image
from sklearn.pipeline import make_pipeline

import audioverify as av
from audioverify import datasets, plots, presets

KINDS = ["alarm", "cough", "glass", "knock", "rattle"]


def strip():
    recording, events = datasets.make_soundscape(KINDS, n_events=8)
    model = make_pipeline(av.MFCCTransformer(), av.HierarchicalAED(), av.HangoverSmoother()).fit([recording], [events])
    recording, truth = datasets.make_soundscape(KINDS, n_events=2, random_state=1)
    return plots.StripDisplay.from_estimator(model, recording, truth, spectrogram=True).figure_


def verification():
    figure, (roc, det, histogram) = plt.subplots(1, 3, figsize=(13, 3.8), layout="constrained")
    rng, labels = np.random.default_rng(0), np.repeat(["background", "glass"], [2000, 400])
    for name, distance in (("far", 1.6), ("near", 3.0)):
        scores = rng.normal(distance * ((labels == "glass") - 0.5))
        plots.ErrorCurveDisplay.from_predictions(labels, scores, name=name, ax=roc).plot(det, kind="det")
    plots.ScoreHistogramDisplay.from_predictions(labels, scores, ax=histogram)
    return figure


def recall():
    figure, ax = plt.subplots(figsize=(5.5, 3.6), layout="constrained")
    recording, events = datasets.make_soundscape(["cough"], n_events=40, snr=-6)
    model = presets.two_class_verifier().fit([recording], [events])
    for snr in (-3, -6, -9):
        recording, truth = datasets.make_soundscape(["cough"], n_events=60, snr=snr, random_state=1)
        plots.RecallCurveDisplay.from_estimator(model, [recording], [truth], name=f"{snr} dB", ax=ax)
    return figure


if __name__ == "__main__":
    for draw in (strip, verification, recall):
        path = Path(__file__).with_name(f"{draw.__name__}.png")
        draw().savefig(path, dpi=130 if draw is strip else 90)
        Image.open(path).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)
