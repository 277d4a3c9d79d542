"""What the estimators with Gaussian models share."""

import warnings
from collections.abc import Iterable, Mapping

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from ..core import Label, check_choice, check_number
from ..decoding import FrameScorer, setting_for
from ._em import Fit, Training, feature_variances


class GaussianScorer(FrameScorer):
    """A scorer whose models are Gaussians, fitted by EM."""

    covariance_type: str
    variance_floor: float
    max_iter: int
    tol: float

    def _training(self, values: np.ndarray) -> Training:
        check_choice(self.covariance_type, "covariance_type", ("diag", "full"))
        check_number(self.variance_floor, "variance_floor", above=0)
        check_number(self.max_iter, "max_iter", at_least=1, whole=True)
        check_number(self.tol, "tol", at_least=0)
        full = self.covariance_type == "full"
        return Training(full, feature_variances(values), self.variance_floor, self.max_iter, self.tol)

    def _record_convergence(self, fits: Iterable[Fit]) -> None:
        iterations, converged = zip(*((fit.n_iter, fit.converged) for fit in fits), strict=True)
        self.n_iter_, self.converged_ = max(iterations), all(converged)
        if not self.converged_:
            message = f"EM did not converge in max_iter={self.max_iter} iterations. Raise max_iter or tol."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)


def count_for(label: Label, counts: int | Mapping[Label, int], name: str, default: int | None = None) -> int:
    """One class's value of a parameter that is a number for all classes, or a dict by class."""
    count = setting_for(label, counts, default)
    if count is None and isinstance(counts, Mapping):
        raise ValueError(f"{name}={counts!r} has no entry for the class {label!r}.")
    check_number(count, f"{name} (one for all classes, or a dict by class)", at_least=1, whole=True)
    return int(count or 0)
