"""The smallest eigenvalues of a sparse symmetric matrix."""

import numpy as np
from scipy.sparse.linalg import eigsh

from bench.peers import Trial


def smallest(trial: Trial) -> object:
    """The fastest basis size that was found; LOBPCG is slower at this accuracy."""
    a = trial.matrix()
    return np.sort(trial.time(lambda: eigsh(a, trial.k, which="SA", ncv=40, tol=1e-10))[0])


def by_factorising(trial: Trial) -> object:
    return np.sort(eigsh(trial.matrix().tocsc(), trial.k, sigma=-1e-5)[0])
