"""The product that the sparse solvers are made of."""

import numpy as np

from bench.peers import Trial


def multiply(trial: Trial) -> object:
    x = trial.matrix()
    block = np.ones((x.shape[1], trial.k), trial.dtype)
    return trial.time(lambda: x @ block)[:100]
