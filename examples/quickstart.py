"""Train on ten clips of breaking glass, then find it in a noisy recording."""

import audioverify as av

clips, labels = av.datasets.make_clips(["glass"], n_clips=10)
detector = av.EventDetector().fit(clips, labels)

recording, truth = av.datasets.make_soundscape(["glass"], n_events=6, snr=5, random_state=1)
events = detector.predict([recording])[0]

print(f"{'truth':<24}detected")
for true in truth:
    found = [
        f"{e.onset:5.2f} to {e.offset:5.2f} s {e.label}"
        for e in events
        if e.onset < true.offset and e.offset > true.onset
    ]
    print(f"{true.onset:5.2f} to {true.offset:5.2f} s {true.label}  {', '.join(found) or 'missed'}")
print(av.metrics.detection_report([truth], [events], offsets=False))
