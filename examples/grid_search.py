"""Choose the verifier's mixture count by equal error rate, then label a new clip with the best."""

from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import audioverify as av

# A hard case: coughs that are far fainter than the room.
X, y = [], []
for seed in range(40):
    recording, (event,) = av.datasets.make_soundscape(["cough"], n_events=1, snr=-9, random_state=seed)
    X += [av.cut_event(recording, event), av.read_audio(recording, offset=0.8)]
    y += ["cough", "background"]

# Features learn nothing from labels, so take them once, outside the search.
mfcc = av.MFCCTransformer().fit(X)
search = GridSearchCV(av.TwoClassGMMVerifier(), {"n_components": [1, 2, 4, 8]}, scoring=av.eer_scorer)
search.fit(mfcc.transform(X), y)
for params, score in zip(search.cv_results_["params"], search.cv_results_["mean_test_score"], strict=True):
    print(f"{params}: EER {abs(score):.1%}")

best = make_pipeline(mfcc, search.best_estimator_)
recording, (event,) = av.datasets.make_soundscape(["cough"], n_events=1, snr=0, random_state=100)
print("A new cough is labelled", best.predict([av.cut_event(recording, event)])[0])
