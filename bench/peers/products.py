"""The product that the sparse solvers are made of."""

import numpy as np

from bench.peers import Trial


def multiply(trial: Trial) -> object:
    x = trial.matrix()
    block = np.ones((x.shape[1], trial.k), trial.dtype)
    return trial.time(lambda: x @ block)[:100]


def gram(trial: Trial) -> object:
    """scipy leaves the columns of each row unsorted, and is not asked to sort them."""
    x = trial.matrix()
    transposed = x.T.tocsr()
    return np.ravel(trial.time(lambda: transposed @ x).power(2).sum(axis=1))
