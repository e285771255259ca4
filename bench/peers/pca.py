"""The scaler, PCA and LDA in scikit-learn. Each fits and then transforms its input."""

from typing import Any

import numpy as np
import scipy.sparse
from sklearn.decomposition import PCA, IncrementalPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import StandardScaler

from bench.peers import Trial


def _input(trial: Trial) -> Any:
    x = trial.matrix()
    if cols := trial.args.get("cols"):
        x = np.ascontiguousarray(x[:, :cols])
    return np.sqrt(x) if trial.args.get("roots") else x


def _fitted(trial: Trial, model: Any, *labels: Any) -> Any:
    x = _input(trial)
    trial.time(lambda: model.fit_transform(x, *labels))
    return model


def scale(trial: Trial) -> object:
    return _fitted(trial, StandardScaler(with_mean=trial.path.suffix != ".npz")).scale_[:1000]


def pca(trial: Trial) -> object:
    solver = trial.args["solver"]
    if solver == "incremental":
        return _fitted(trial, IncrementalPCA(trial.k)).singular_values_
    return _fitted(trial, PCA(trial.k or None, svd_solver=solver, random_state=0)).singular_values_


def exact(trial: Trial) -> object:
    x = _input(trial).astype(np.float64)
    solver = (
        "arpack"
        if scipy.sparse.issparse(x)
        else "covariance_eigh"
        if trial.k and len(x) > 10 * x.shape[1]
        else "full"
    )
    return PCA(trial.k or None, svd_solver=solver, random_state=0).fit(x).singular_values_


def lda(trial: Trial) -> object:
    shrinkage = "auto" if trial.args.get("ledoit_wolf") else None
    model = LinearDiscriminantAnalysis("eigen" if shrinkage else "svd", shrinkage)
    model = _fitted(trial, model, trial.labels())
    if shrinkage:
        return model.predict_proba(_input(trial)[:100])
    return model.explained_variance_ratio_
