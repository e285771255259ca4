"""The script that a user would write in place of a command: CSV in, CSV out."""

from pathlib import Path

import pandas as pd
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.preprocessing import StandardScaler

from bench.peers import Trial


def run(trial: Trial) -> object:
    model, answer = {
        "pca": (PCA(trial.k), "explained_variance_"),
        "svd": (TruncatedSVD(trial.k, algorithm="arpack"), "singular_values_"),
        "scale": (StandardScaler(), "scale_"),
    }[trial.args["method"]]
    scores = model.fit_transform(pd.read_csv(trial.path).to_numpy(float))
    pd.DataFrame(scores).to_csv(Path(trial.scratch) / "out.csv", index=False)
    return getattr(model, answer)
