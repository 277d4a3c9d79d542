"""From a data frame of paths, labels and sites to a grid search that always tests on a site it has not heard."""

import tempfile
from pathlib import Path

import pandas as pd
import soundfile
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import audioverify as av


def field_notes(folder):
    """Stands in for ``pd.read_csv("clips.csv")``: three sites, at each of which the sounds are fainter."""
    rows, sounds = [], ["cough", "knock", "rattle"]
    for seed, (site, snr) in enumerate({"barn": 10, "yard": 0, "road": -5}.items()):
        recording, events = av.datasets.make_soundscape(sounds, n_events=5, snr=snr, random_state=seed)
        for index, event in enumerate(events):
            path = Path(folder, f"{site}_{index}.wav")
            soundfile.write(path, *av.cut_event(recording, event))
            rows.append({"path": path, "site": site, "label": event.label})
    return pd.DataFrame(rows)


with tempfile.TemporaryDirectory() as folder:
    clips = field_notes(folder)

    # With av.EmbeddingTransformer() in place of the MFCCs, this uses a pretrained encoder.
    audio = make_pipeline(av.MFCCTransformer(), av.Pooling())
    model = Pipeline(
        [
            ("columns", make_column_transformer((audio, "path"))),
            ("scale", StandardScaler()),
            ("classify", LogisticRegression()),
        ]
    )
    grid = {"columns__pipeline__pooling__statistics": [None, ("mean", "std")], "classify__alpha": [1, 100]}
    search = GridSearchCV(model, grid, cv=LeaveOneGroupOut()).fit(clips, clips["label"], groups=clips["site"])

print(f"Accuracy at a new site: {search.best_score_:.1%}, with {search.best_params_}")
