"""Gaps, categories, and tables with a line for each cell."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder

from bench.peers import Trial


def impute(trial: Trial) -> object:
    x = trial.matrix().copy()
    x.flat[::7] = np.nan
    return trial.time(lambda: SimpleImputer(strategy=trial.args["strategy"]).fit_transform(x))[:7]


def one_hot(trial: Trial) -> object:
    x = np.floor(np.abs(trial.matrix()[:, :8]) * 1e5) % 10
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return trial.time(lambda: encoder.fit_transform(x))[:7]


def read_triplets(trial: Trial) -> object:
    x, path = trial.matrix().tocoo(), Path(trial.scratch, "triplets.csv")
    with path.open("w") as file:
        file.write("user,item,rating\n")
        cells = zip(x.row.tolist(), x.col.tolist(), x.data.tolist(), strict=True)
        file.writelines(f"u{i},i{j},{value:.3f}\n" for i, j, value in cells)

    def read() -> Any:
        table = pd.read_csv(path)
        rows, cols = (pd.factorize(table[name], sort=True)[0] for name in ("user", "item"))
        return sparse.csr_array((table["rating"], (rows, cols)))

    return trial.time(read)[:2].toarray()
