"""Choose the verifier's mixture count by equal error rate, then find timed events with the best."""

from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import audioverify as av

# A hard case: faint coughs, against a background that has knocks in it.
X, y = [], []
for seed in range(60):
    recording, (event,) = av.datasets.make_soundscape(
        ["cough" if seed % 2 else "knock"], n_events=1, snr=-6, random_state=seed
    )
    X.append(av.cut_event(recording, event))
    y.append("cough" if seed % 2 else "background")

# Features learn nothing from labels, so take them once, outside the search.
mfcc = av.MFCCTransformer().fit(X)
search = GridSearchCV(av.TwoClassGMMVerifier(), {"n_components": [1, 2, 4, 8]}, scoring=av.eer_scorer)
search.fit(mfcc.transform(X), y)
for params, score in zip(search.cv_results_["params"], search.cv_results_["mean_test_score"], strict=True):
    print(f"{params}: EER {abs(score):.1%}")

pipe = make_pipeline(mfcc, search.best_estimator_, av.DurationDecoder())
recording, truth = av.datasets.make_soundscape(["cough"], n_events=3, snr=0, random_state=100)
print("true onsets: ", [round(event.onset, 2) for event in truth])
print("found onsets:", [round(event.onset, 2) for event in pipe.predict([recording])[0]])
