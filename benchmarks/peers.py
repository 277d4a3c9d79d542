"""What a researcher would try instead of EventDetector: a small CRNN, and spectrogram cross-correlation."""

import numpy as np
import torch
from scipy import ndimage, signal
from torch import nn

import audioverify as av

N_MELS = 48
CROP = 96  # frames
BATCH = 16
STEPS = 750  # for one class
MIX_SNRS = np.linspace(-10, 25, 24)


class CRNN:
    """Three convolutions and a two-way GRU on log mel bands, with a sigmoid per class.

    It trains on annotated recordings as they are, and on labelled clips by mixing them into the background.
    """

    def __init__(self, n_steps=None, random_state=0):
        self.n_steps, self.random_state = n_steps, random_state

    def fit(self, X, y):
        torch.manual_seed(self.random_state)
        rng = np.random.default_rng(self.random_state)
        if isinstance(y[0], str):
            X, y = _mixtures(X, y, rng)
        self.labels_, self.duration_ = sorted({event.label for events in y for event in events}), _usual_duration(y)
        self.mels_ = _log_mels(X, self.duration_)
        features = self.mels_.transform(X)
        values = np.vstack([frames.values for frames in features])
        tracks = torch.from_numpy(np.vstack([self._tracks(*pair) for pair in zip(features, y, strict=True)]))
        self.mean_, self.scale_ = values.mean(axis=0), values.std()
        values, active = self._standardised(values), np.flatnonzero((tracks == 1).any(dim=1).numpy())

        self.network_ = _Network(len(self.labels_))
        n_steps = self.n_steps or round(STEPS * len(self.labels_) ** 0.7)
        optimiser = torch.optim.AdamW(self.network_.parameters())
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=n_steps)
        for _ in range(n_steps):
            at_events = rng.choice(active, BATCH // 2) - rng.integers(CROP, size=BATCH // 2)
            starts = np.concatenate([at_events, rng.integers(len(values), size=BATCH // 2)])
            rows = torch.from_numpy((starts[:, None] + np.arange(CROP)) % len(values))
            logits, truth = self.network_(values[rows] + 0.3 * torch.randn(BATCH, 1, 1)), tracks[rows]  # a random gain
            optimiser.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(logits[truth >= 0], truth[truth >= 0]).backward()
            optimiser.step()
            schedule.step()
        self.network_.eval()
        return self

    def predict(self, X):
        return [self._events(frames) for frames in self.mels_.transform(X)]

    def _standardised(self, values):
        return torch.from_numpy((values - self.mean_) / self.scale_).float()

    def _tracks(self, frames, events):
        """For each frame and class 1 if it sounds, 0 if not, and -1 if that is unknown."""
        centres, tracks = _centres(frames), np.zeros((len(frames), len(self.labels_)), np.float32)
        for span in av.Annotation(events).unreviewed():
            tracks[slice(*centres.searchsorted(span))] = -1
        for event in events:
            tracks[slice(*centres.searchsorted(event[:2])), self.labels_.index(event.label)] = 1
        return tracks

    @torch.inference_mode()
    def _events(self, frames):
        pieces = self._standardised(frames.values).tensor_split(1 + len(frames) // 4096)
        logits = torch.cat([self.network_(piece[None])[0] for piece in pieces]).numpy()
        width = round(self.duration_ / 3 / self.mels_.hop_length) | 1
        return [
            av.Event(float(frames.edges[run.start]), float(frames.edges[run.stop]), label)
            for label, column in zip(self.labels_, logits.T, strict=True)
            for (run,) in ndimage.find_objects(ndimage.label(ndimage.median_filter(column, width) > 0)[0])
        ]


class _Network(nn.Module):
    def __init__(self, n_classes):
        super().__init__()
        layers = []
        for before, after, pool in [(1, 16, 3), (16, 32, 2), (32, 32, 2)]:
            layers += [
                nn.Conv2d(before, after, 3, padding=1),
                nn.BatchNorm2d(after),
                nn.MaxPool2d((1, pool)),
                nn.ReLU(),
            ]
        self.convolutions = nn.Sequential(*layers).to(memory_format=torch.channels_last)
        self.recurrence = nn.GRU(32 * N_MELS // 12, 32, batch_first=True, bidirectional=True)
        self.output = nn.Sequential(nn.Dropout(0.2), nn.Linear(64, n_classes))

    def forward(self, bands):
        return self.output(self.recurrence(self.convolutions(bands[:, None]).transpose(1, 2).flatten(2))[0])


class CrossCorrelation:
    """Each mark of one class is a template, cut to the bands in which the marks stand out.

    ``predict`` gives every peak of the best template's correlation, so a threshold on the scores is still needed.
    """

    def fit(self, X, y):
        self.duration_ = _usual_duration(y)
        self.mels_, self.templates_ = _log_mels(X, self.duration_), []
        for frames, events in zip(self.mels_.transform(X), y, strict=True):
            values = _above_median(frames)
            for event in events:
                first, stop = _centres(frames).searchsorted(event[:2])
                self.templates_.append((values[max(0, first - 1) : stop + 1], event))
        profile = np.mean([template.max(axis=0) for template, _ in self.templates_], axis=0)
        strong = np.flatnonzero(profile >= profile.max() / 2)
        self.bands_ = slice(max(0, strong[0] - 2), strong[-1] + 3)
        return self

    def predict(self, X):
        return [self._events(frames) for frames in self.mels_.transform(X)]

    def _events(self, frames):
        values, centres = _above_median(frames)[:, self.bands_], _centres(frames)
        curves = np.array([_correlation(values, template[:, self.bands_]) for template, _ in self.templates_])
        distance = max(1, self.duration_ / self.mels_.hop_length)
        events = []
        for peak in signal.find_peaks(curves.max(axis=0), height=0.1, distance=distance)[0]:
            mark = self.templates_[curves[:, peak].argmax()][1]
            centre, half = float(centres[peak]), (mark.offset - mark.onset) / 2
            events.append(av.Event(max(0, centre - half), centre + half, mark.label, float(curves[:, peak].max())))
        return events


def _correlation(values, template):
    """Pearson's correlation of the template with the patch around each frame."""
    template = template - template.mean()
    products = signal.fftconvolve(values, template[::-1], mode="same", axes=0).sum(axis=1)
    mean, square = (ndimage.uniform_filter1d((values**power).mean(axis=1), len(template)) for power in (1, 2))
    return products / np.sqrt(np.maximum(template.size * (square - mean**2) * (template**2).sum(), 1e-6))


def _above_median(frames):
    return (frames.values - np.median(frames.values, axis=0)).astype(float)


def _centres(frames):
    return (frames.edges[:-1] + frames.edges[1:]) / 2


def _usual_duration(y):
    return float(np.median([event.offset - event.onset for events in y for event in events]))


def _log_mels(X, duration):
    """Frames that suit the sound: ten hops to a usual event, and at most 32 ms each."""
    rate = X[0][1]
    hop = max(4, round(min(duration / 10, 0.032) * rate))
    length = max(32, 2 * hop)
    framing = {"hop_length": hop / rate, "frame_length": length / rate, "n_fft": max(256, 1 << length.bit_length())}
    return av.MFCCTransformer(n_mfcc=None, n_mels=N_MELS, energy=False, deltas=0, **framing).fit(X)


def _mixtures(clips, labels, rng):
    noise = [clip for clip, label in zip(clips, labels, strict=True) if label == "background"]
    sounds, names = zip(*(pair for pair in zip(clips, labels, strict=True) if pair[1] != "background"), strict=True)
    return av.datasets.make_scenes(sounds, names, noise, snrs=MIX_SNRS, random_state=rng)
