"""Listen to a machine that has not failed yet: train on normal sound alone."""

from sklearn.pipeline import make_pipeline

import audioverify as av

normal = av.datasets.make_background(120)
monitor = make_pipeline(av.MFCCTransformer(), av.OneClassGMMVerifier(), av.DurationDecoder(min_duration=0.5))
monitor.fit([normal])

later, faults = av.datasets.make_soundscape(["rattle"], n_events=3, snr=0, random_state=1)
for fault in faults:
    print(f"fault   {fault.onset:5.2f} to {fault.offset:5.2f} s")
for event in monitor.predict([later])[0]:
    print(f"{event.label} {event.onset:5.2f} to {event.offset:5.2f} s, score {event.score:.0f}")
