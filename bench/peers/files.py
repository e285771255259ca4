"""Reading and writing matrices, each format with its usual library."""

import json
import os
import pickle
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import io, sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from threadpoolctl import threadpool_limits

from bench.peers import Trial


def read_csv(path: Path, dtype: type) -> Any:
    return pd.read_csv(path).drop(columns="id", errors="ignore").to_numpy(dtype)


def read_market(path: Path) -> Any:
    x = io.mmread(path, spmatrix=False)
    return x.tocsr() if sparse.issparse(x) else x


def market_threads() -> Any:
    """scipy's Matrix Market code takes its thread limit from threadpoolctl alone, once loaded."""
    io.mmwrite(BytesIO(), np.eye(1))
    return threadpool_limits(int(os.environ["OMP_NUM_THREADS"]))


READERS: dict[str, Callable[[Path], Any]] = {
    ".csv": lambda path: read_csv(path, np.float64),
    ".gz": lambda path: read_csv(path, np.float32),
    ".npy": np.load,
    ".npz": lambda path: sparse.load_npz(path).tocsr(),
    ".mtx": read_market,
    ".svm": lambda path: load_svmlight_file(path)[0],
}
WRITERS: dict[str, Callable[[Path, Any], None]] = {
    ".csv": lambda path, x: pd.DataFrame(x).to_csv(path, index=False),
    ".npy": np.save,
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
    with market_threads():
        return first_rows(trial.time(lambda: READERS[path.suffix](path)))


def write(trial: Trial) -> object:
    path, x = scratch_file(trial), trial.matrix()
    with market_threads():
        trial.time(lambda: WRITERS[path.suffix](path, x))
    return first_rows(READERS[path.suffix](path))


def read_texts(trial: Trial) -> object:
    def texts() -> list[str]:
        with trial.path.open(encoding="utf-8") as lines:
            return [json.loads(line)["text"] for line in lines]

    return [len(text.encode()) for text in trial.time(texts)]


def load_model(trial: Trial) -> object:
    def model() -> Any:
        with trial.path.with_suffix(".pickle").open("rb") as file:
            return pickle.load(file)

    return trial.time(model)[1].singular_values_
