"""Use features of your own: any array with a row per hop will do."""

import numpy as np
from scipy.signal import spectrogram
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

import audioverify as av


def log_spectra(recording):
    samples, rate = recording
    power = spectrogram(samples, rate, nperseg=256, noverlap=0)[2]
    return av.Frames.from_hop(np.log(power.T + 1e-12), hop_length=256 / rate)


clips, labels = av.datasets.make_clips(["knock"])
pipe = make_pipeline(av.Framewise(PCA(12)), av.TwoClassGMMVerifier(), av.DurationDecoder())
pipe.fit([log_spectra(clip) for clip in clips], labels)

recording, truth = av.datasets.make_soundscape(["knock"], random_state=1)
print(av.metrics.detection_report([truth], pipe.predict([log_spectra(recording)])))
