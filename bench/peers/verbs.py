"""What scikit-learn's fitted models do: transform, one row, and the inverse."""

import numpy as np
from sklearn.cluster import FeatureAgglomeration
from sklearn.decomposition import NMF, PCA, KernelPCA, TruncatedSVD
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import StandardScaler
from sklearn.random_projection import GaussianRandomProjection, SparseRandomProjection

from bench.peers import Trial


def use(trial: Trial) -> object:
    x, k, method = trial.matrix(), trial.k, trial.args["method"]
    model = {
        "scale": StandardScaler(),
        "pca": PCA(k, svd_solver="covariance_eigh"),
        "tsvd": TruncatedSVD(k, algorithm="arpack"),
        "lda": LinearDiscriminantAnalysis(),
        "kpca": KernelPCA(k, kernel="rbf"),
        "project": GaussianRandomProjection(k, compute_inverse_components=True, random_state=0),
        "project-sparse": SparseRandomProjection(
            k, compute_inverse_components=True, random_state=0
        ),
        "nmf": NMF(k, init="nndsvda", max_iter=50, tol=0, random_state=0),
        "agglomerate": FeatureAgglomeration(k),
    }[method].fit(x, trial.labels() if method == "lda" else None)
    if method == "nmf":
        model.set_params(max_iter=200, tol=1e-4)
    scores, first = model.transform(x), x[:1]
    job = {
        "transform": lambda: model.transform(x),
        "row": lambda: model.transform(first),
        "inverse": lambda: model.inverse_transform(scores),
    }[trial.args["verb"].removesuffix("-into")]
    return np.abs(trial.time(job)[0])
