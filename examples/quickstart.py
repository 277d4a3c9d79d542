"""Train on ten clips of breaking glass, then find it among sounds that the detector has never heard."""

import audioverify as av

clips, labels = av.datasets.make_clips(["glass"], n_clips=10)
detector = av.EventDetector().fit(clips, labels)

kinds = ["glass", "alarm", "cough", "knock", "rattle"]
recording, sounds = av.datasets.make_soundscape(kinds, n_events=3, snr=10, random_state=1)
events = detector.predict([recording])[0]

print(f"{'in the recording':<26}detected")
for sound in sounds:
    found = [
        f"{event.onset:5.2f} to {event.offset:5.2f} s {event.label}, score {event.score:.2f}"
        for event in events
        if event.onset < sound.offset and event.offset > sound.onset
    ]
    print(f"{sound.onset:5.2f} to {sound.offset:5.2f} s {sound.label:<9}{', '.join(found) or '-'}")
print(av.metrics.detection_report([[sound for sound in sounds if sound.label == "glass"]], [events], offsets=False))
