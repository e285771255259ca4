"""The scripts that a user would write in place of each command. Each imports only what it uses."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from bench.peers import DATA, Trial


def save(trial: Trial, x: Any) -> object:
    np.save(Path(trial.scratch, "out.npy"), x)
    return x[:2]


def saved_model(trial: Trial) -> Any:
    with trial.path.with_suffix(".pickle").open("rb") as file:
        return pickle.load(file)


def run(trial: Trial) -> object:
    """CSV in, CSV out."""
    import pandas as pd
    from sklearn.decomposition import PCA, TruncatedSVD
    from sklearn.preprocessing import StandardScaler

    model, answer = {
        "pca": (PCA(trial.k), "explained_variance_"),
        "svd": (TruncatedSVD(trial.k, algorithm="arpack"), "singular_values_"),
        "scale": (StandardScaler(), "scale_"),
    }[trial.args["method"]]
    scores = model.fit_transform(pd.read_csv(trial.path).to_numpy(float))
    pd.DataFrame(scores).to_csv(Path(trial.scratch) / "out.csv", index=False)
    return getattr(model, answer)


def tfidf(trial: Trial) -> object:
    from scipy.sparse import save_npz
    from sklearn.feature_extraction.text import TfidfVectorizer

    with trial.path.open(encoding="utf-8") as lines:
        x = TfidfVectorizer().fit_transform(lines)
    save_npz(Path(trial.scratch, "out.npz"), x, compressed=False)
    return x[:2].toarray()


def lda(trial: Trial) -> object:
    import pandas as pd
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    table, model = pd.read_csv(trial.path), LinearDiscriminantAnalysis()
    classes = table.pop("kind")
    save(trial, model.fit_transform(table.to_numpy(float), classes))
    return model.explained_variance_ratio_


def kpca(trial: Trial) -> object:
    from sklearn.decomposition import KernelPCA

    model = KernelPCA(trial.k, kernel="rbf")
    save(trial, model.fit_transform(trial.matrix()))
    return model.eigenvalues_


def project(trial: Trial) -> object:
    from sklearn.random_projection import GaussianRandomProjection

    return save(
        trial, GaussianRandomProjection(trial.k, random_state=0).fit_transform(trial.matrix())
    )


def nmf(trial: Trial) -> object:
    from sklearn.decomposition import NMF

    model = NMF(trial.k, random_state=0)
    save(trial, model.fit_transform(trial.matrix()))
    return model.reconstruction_err_


def agglomerate(trial: Trial) -> object:
    from sklearn.cluster import FeatureAgglomeration

    model = FeatureAgglomeration(trial.k)
    save(trial, model.fit_transform(trial.matrix()))
    return model.labels_


def transform(trial: Trial) -> object:
    return save(trial, saved_model(trial).transform(np.load(DATA / "fashion-part.npy")))


def inverse(trial: Trial) -> object:
    return save(trial, saved_model(trial).inverse_transform(np.load(DATA / "fashion-scores.npy")))


def search(trial: Trial) -> object:
    vectorizer, svd, vectors = saved_model(trial)
    query = svd.transform(vectorizer.transform(["sailing ship"]))[0]
    scores = vectors @ (query / np.linalg.norm(query))
    return np.sort(np.partition(scores, -10)[-10:])[::-1]


def distances(trial: Trial) -> object:
    from sklearn.metrics import pairwise_distances

    return save(trial, pairwise_distances(trial.matrix()))


def neighbors(trial: Trial) -> object:
    from sklearn.neighbors import NearestNeighbors

    lengths, indices = NearestNeighbors(n_neighbors=10).fit(trial.matrix()).kneighbors()
    np.save(Path(trial.scratch, "indices.npy"), indices)
    return save(trial, lengths)
