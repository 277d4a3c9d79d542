"""Detect five classes with a tree of HMMs of your own design, beside the paper's system."""

from sklearn.pipeline import make_pipeline

import audioverify as av

kinds = ["alarm", "cough", "glass", "knock", "rattle"]
recordings, annotations = zip(
    *(av.datasets.make_soundscape(kinds, n_events=2, snr=8, random_state=seed) for seed in range(6)), strict=True
)

hierarchy = {"any event": {"periodic": ["alarm", "rattle"], "sudden": [("cough", 4), "glass", ("knock", 6)]}}
own = make_pipeline(av.MFCCTransformer(), av.HierarchicalAED(hierarchy=hierarchy), av.HangoverSmoother())

for model in (av.presets.ait_detector(), own):
    model.fit(recordings[:4], annotations[:4])
    print(model[1].tree_, av.metrics.detection_report(annotations[4:], model.predict(recordings[4:])), sep="\n\n")
