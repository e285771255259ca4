"""Reading and writing matrices, each format with its usual library."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import io, sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from bench.peers import Trial

READERS: dict[str, Callable[[Path], Any]] = {
    ".csv": lambda path: pd.read_csv(path).to_numpy(np.float64),
    ".npy": np.load,
    ".npz": sparse.load_npz,
    ".mtx": lambda path: io.mmread(path, spmatrix=False).tocsr(),
    ".svm": lambda path: load_svmlight_file(path)[0],
}
WRITERS: dict[str, Callable[[Path, Any], None]] = {
    ".csv": lambda path, x: pd.DataFrame(x).to_csv(path, index=False),
    ".npz": lambda path, x: sparse.save_npz(path, x, compressed=False),
    ".mtx": io.mmwrite,
    ".svm": lambda path, x: dump_svmlight_file(x, np.zeros(x.shape[0]), str(path)),
}


def scratch_file(trial: Trial) -> Path:
    return Path(trial.scratch, f"matrix{trial.args['extension']}")


def first_rows(x: Any) -> object:
    return x[:2].toarray() if sparse.issparse(x) else x[:2]


def read(trial: Trial) -> object:
    path = trial.path
    if path.suffix != trial.args["extension"]:
        path = scratch_file(trial)
        WRITERS[path.suffix](path, trial.matrix())
    return first_rows(trial.time(lambda: READERS[path.suffix](path)))


def write(trial: Trial) -> object:
    path, x = scratch_file(trial), trial.matrix()
    trial.time(lambda: WRITERS[path.suffix](path, x))
    return first_rows(READERS[path.suffix](path))
