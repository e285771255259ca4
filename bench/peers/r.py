"""Peers in R, which r.R times by the same rule on a copy of the sparse input."""

import subprocess
import sys
from pathlib import Path

import numpy as np

from bench.peers import Trial


def _run(trial: Trial, method: str) -> object:
    x = trial.matrix().tocsc()
    with Path(trial.scratch, "matrix").open("wb") as out:
        for integers in ([*x.shape, x.nnz], x.indptr, x.indices):
            np.asarray(integers, np.int32).tofile(out)
        x.data.astype(np.float64).tofile(out)
        settings = [out.name, method, trial.k, trial.slow_seconds, trial.batches]
    command = [Path(sys.prefix, "bin/Rscript"), Path(__file__).with_suffix(".R"), *settings]
    trial.seconds, *answer = map(float, subprocess.check_output(list(map(str, command))).split())
    return answer


def irlba(trial: Trial) -> object:
    return _run(trial, "irlba")


def rspectra(trial: Trial) -> object:
    return _run(trial, "rspectra")


def rcppml(trial: Trial) -> object:
    return _run(trial, "rcppml")
