"""Truncated SVD by scikit-learn and scipy. The answer is the singular values."""

import contextlib

import numpy as np
import scipy.linalg
from scipy.sparse.linalg import svds
from sklearn.decomposition import TruncatedSVD

from bench.peers import Trial


def _truncated(trial: Trial, algorithm: str) -> object:
    x = trial.matrix()
    model = TruncatedSVD(trial.k, algorithm=algorithm, random_state=0)
    trial.time(lambda: model.fit_transform(x))
    return model.singular_values_


def _svds(trial: Trial, solver: str) -> object:
    x = trial.matrix()
    return np.sort(trial.time(lambda: svds(x, trial.k, solver=solver, rng=0))[1])[::-1]


def randomized(trial: Trial) -> object:
    return _truncated(trial, "randomized")


def arpack(trial: Trial) -> object:
    return _truncated(trial, "arpack")


def propack(trial: Trial) -> object:
    return _svds(trial, "propack")


def exact(trial: Trial) -> object:
    return propack(trial)


def best(trial: Trial) -> object:
    """The faster of PROPACK and ARPACK, since the trial keeps its best time."""
    with contextlib.suppress(np.linalg.LinAlgError):  # PROPACK gives up after 10·k steps
        propack(trial)
    return _svds(trial, "arpack")


def full(trial: Trial) -> object:
    x = trial.matrix()
    return trial.time(lambda: scipy.linalg.svd(x, full_matrices=False))[1][: trial.k]
