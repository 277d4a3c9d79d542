"""Raise an alarm while the sound is still going on."""

from sklearn.pipeline import make_pipeline

import audioverify as av

model = make_pipeline(av.MFCCTransformer(), av.TwoClassGMMVerifier(), av.HangoverSmoother())
model.fit(*av.datasets.make_clips(["alarm"]))

# The blocks stand in for those of a microphone.
(samples, rate), _ = av.datasets.make_soundscape(["alarm"], n_events=3, random_state=1)
blocks = (samples[start : start + rate // 10] for start in range(0, len(samples), rate // 10))

stream, announced = av.EventStream(model, rate), None
for block in blocks:
    for event in stream.push(block):
        print(f"{stream.time:5.1f} s: the {event.label} ended at {event.offset:.2f} s")
    for event in stream.ongoing:
        if event.onset != announced:
            announced = event.onset
            print(f"{stream.time:5.1f} s: {event.label} since {event.onset:.2f} s")
for event in stream.close():
    print(f"The feed ended during the {event.label}.")
