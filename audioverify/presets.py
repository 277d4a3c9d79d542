"""The two published systems, as plain pipelines."""

from sklearn.pipeline import Pipeline, make_pipeline

from .audio import Channels
from .core import Label
from .decoding import HangoverSmoother
from .features import MFCCTransformer
from .gaussian import HierarchicalAED, TwoClassGMMVerifier

__all__ = ["AIT_MICROPHONES", "ait_detector", "two_class_verifier"]

AIT_MICROPHONES = (12, 22, 32, 42, 52)
"""The channels, counted from 0, of the paper's microphones 13, 23, 33, 43 and 53 in its array of 64."""


def two_class_verifier(*, background: Label = None) -> Pipeline:
    """The verifier of Ramasubramanian, Thiyagarajan, Pradnya, Claussen and Rosca [1]_.

    It takes 12 MFCCs on 20 ms frames that do not overlap, and decides each successive 200 ms by the likelihood ratio
    of two mixtures, at the threshold of equal error on held-out data. Neighbours with one decision merge.

    Parameters
    ----------
    background : label, optional
        The class that gives no events; by default "background" in any letter case, or the 0 of two labels.

    References
    ----------
    .. [1] Ramasubramanian, Thiyagarajan, Pradnya, Claussen and Rosca, "Two-class verifier framework for audio
       indexing".

    Examples
    --------
    >>> from audioverify import datasets
    >>> pipe = two_class_verifier().fit(*datasets.make_clips(["alarm"]))
    >>> recording, truth = datasets.make_soundscape(["alarm"], n_events=1, random_state=1)
    >>> {event.label for event in pipe.predict([recording])[0]}
    {'alarm'}
    """
    return make_pipeline(
        MFCCTransformer(frame_length=0.02, hop_length=0.02, n_mfcc=12, deltas=0),
        TwoClassGMMVerifier(n_components=8, window=0.2, step=0.2, background=background),
        HangoverSmoother(min_gap=0, min_duration=0),
    )


def ait_detector(*, channels: Channels = None, background: Label = None) -> Pipeline:
    """The acoustic event detector of Boukis and Polymenakos [1]_.

    It takes 40 features on frames of 2,048 samples at 22,050 Hz, and gives each frame to silence or any event, then to
    a class, by left-right HMMs with one full Gaussian per state. Speech ("sp") has 8 states, laughter ("la") and the
    phone ("pr") 4, and any other class 3. Hangover follows.

    Parameters
    ----------
    channels : int or sequence of int, optional
        The channels to average; by default all. :data:`AIT_MICROPHONES` is the paper's choice.
    background : label, optional
        By default "background" in any letter case. Pass "sl" where silence is labelled as in the paper.

    References
    ----------
    .. [1] Boukis and Polymenakos, "The Acoustic Event Detector of AIT", CLEAR evaluation.

    Examples
    --------
    >>> len(ait_detector()[0].get_feature_names_out())
    40
    """
    rate = 22_050
    return make_pipeline(
        MFCCTransformer(
            sample_rate=rate,
            frame_length=2048 / rate,
            hop_length=512 / rate,
            n_mfcc=13,
            deltas=2,
            zero_crossings=True,
            channels=channels,
        ),
        HierarchicalAED(
            n_states={"sp": 8, "la": 4, "pr": 4},
            n_components=1,
            covariance_type="full",
            decoder="window",
            variance_floor=0.1,
            background=background,
        ),
        HangoverSmoother(),
    )
