"""Model files from python/lowrank_export, and what their estimators give on new rows."""

import base64
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from sklearn.base import is_classifier
from sklearn.cluster import FeatureAgglomeration, KMeans, MiniBatchKMeans
from sklearn.datasets import load_wine
from sklearn.decomposition import NMF, PCA, IncrementalPCA, KernelPCA, TruncatedSVD
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import (
    CountVectorizer,
    HashingVectorizer,
    TfidfTransformer,
    TfidfVectorizer,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    Normalizer,
    RobustScaler,
    StandardScaler,
)
from sklearn.random_projection import GaussianRandomProjection, SparseRandomProjection

from python.lowrank_export import save

Case = dict[str, object]

CORPUS = [
    "The Sailing ship left the harbour at 5 o'clock",
    "A ship's sail, and a café by the sea-side",
    "Stars and planets: the Night sky in 1910",
    "The night ship steers by the stars, the stars",
    "Čaj, кофе и 咖啡 at the CAFÉ",
    "planets of the sea",
]
QUERIES = [
    "the sailing SHIP and the stars of 1910",
    "cafe café кофе 咖啡 sea-side o'clock",
    "",
    "zzz",
]


def exported(estimator: Any) -> str:
    with tempfile.TemporaryDirectory() as folder:
        save(estimator, path := Path(folder, "model.lowrank"))
        return base64.b64encode(path.read_bytes()).decode()


def case(estimator: Any, train: Any, y: Any, new: Any, tolerance: float = 1e-10) -> Case:
    estimator.fit(train, y)
    found: Case = {"model": exported(estimator), "tolerance": tolerance}
    if isinstance(new, pd.DataFrame):
        found |= {"columns": list(new), "x": new.to_numpy()}
    else:
        found["documents" if isinstance(new, list) else "x"] = new
    if hasattr(estimator, "transform"):
        found["transform"] = z = estimator.transform(new)
    if is_classifier(estimator):
        found["probabilities"] = estimator.predict_proba(new)
        found["predictions"] = [str(label).removesuffix(".0") for label in estimator.predict(new)]
    elif hasattr(estimator, "predict"):
        found["clusters"] = estimator.predict(new).tolist()
    elif hasattr(estimator, "inverse_transform") and not isinstance(new, list):
        if getattr(estimator, "fit_inverse_transform", True):
            found["inverse"] = estimator.inverse_transform(z)
    if hasattr(estimator, "explained_variance_ratio_"):
        found["ratios"] = estimator.explained_variance_ratio_
    return found


def text_cases() -> Iterator[tuple[str, Case]]:
    estimators = {
        "default": TfidfVectorizer(),
        "options": TfidfVectorizer(
            ngram_range=(1, 2), stop_words="english", strip_accents="unicode", sublinear_tf=True
        ),
        "weights": TfidfVectorizer(lowercase=False, binary=True, smooth_idf=False, norm="l1"),
        "characters": TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 3), max_features=20),
        "vocabulary": TfidfVectorizer(vocabulary=["stars", "café", "ship"], use_idf=False),
        "pattern": TfidfVectorizer(token_pattern=r"\b([^\W\d]{,9}\w(?:['-]\w+?\b)*|\u5496.)\b"),
        "counts": CountVectorizer(min_df=2),
        "hashing": HashingVectorizer(n_features=16, ngram_range=(1, 2)),
        "hashing-binary": HashingVectorizer(n_features=4, binary=True, norm="l1"),
        "hashing-idf": make_pipeline(
            HashingVectorizer(n_features=32, alternate_sign=False), TfidfTransformer()
        ),
        "forest": make_pipeline(TfidfVectorizer(), RandomForestClassifier(4, random_state=0)),
        "two-steps": make_pipeline(CountVectorizer(), TfidfTransformer(norm=None)),
        "lsa": make_pipeline(TfidfVectorizer(), TruncatedSVD(3, random_state=0), Normalizer()),
        "classifier": make_pipeline(TfidfVectorizer(), LogisticRegression()),
    }
    topics = ["sea", "sea", "sky", "sky", "food", "sky"]
    for name, estimator in estimators.items():
        yield f"text-{name}", case(estimator, CORPUS, topics, QUERIES)


def cases() -> Iterator[tuple[str, Case]]:
    yield from text_cases()
    wine = load_wine(as_frame=True)
    frame, target = wine.data.iloc[:, :6], wine.target.to_numpy()
    x, y, new = frame.to_numpy()[::8], target[::8], frame.to_numpy()[3::50]
    estimators = {
        "scale": StandardScaler(),
        "scale-nothing": StandardScaler(with_mean=False, with_std=False),
        "min-max": MinMaxScaler((-1, 3)),
        "max-abs": MaxAbsScaler(),
        "robust": RobustScaler(quantile_range=(10, 90), unit_variance=True),
        "robust-uncentred": RobustScaler(with_centering=False),
        "forest": RandomForestClassifier(7, min_samples_leaf=3, random_state=0),
        "extra-trees": ExtraTreesClassifier(3, random_state=0),
        "normalize": Normalizer("max"),
        "pca": PCA(3),
        "pca-whiten": PCA(0.9999, whiten=True),
        "pca-incremental": IncrementalPCA(2, whiten=True, batch_size=8),
        "svd": TruncatedSVD(3, algorithm="arpack", random_state=0),
        "lda": LDA(n_components=1, priors=[0.2, 0.3, 0.5]),
        "lda-eigen": LDA(solver="eigen", shrinkage="auto"),
        "kpca-linear": KernelPCA(2),
        "kpca-rbf": KernelPCA(3, kernel="rbf", gamma=0.01, fit_inverse_transform=True),
        "kpca-poly": KernelPCA(2, kernel="poly", degree=2, coef0=0),
        "kpca-cosine": KernelPCA(2, kernel="cosine"),
        "gaussian": GaussianRandomProjection(3, random_state=0),
        "sparse-projection": SparseRandomProjection(3, density=0.6, random_state=0),
        "agglomerate": FeatureAgglomeration(3, compute_distances=True),
        "agglomerate-max": FeatureAgglomeration(2, linkage="average", pooling_func=np.max),
        "logistic": LogisticRegression(solver="newton-cg"),
        "pipeline": make_pipeline(
            make_pipeline(StandardScaler(), "passthrough"),
            KernelPCA(4, kernel="sigmoid", gamma=0.05),
            LDA(),
            LogisticRegression(),
        ),
    }
    for name, estimator in estimators.items():
        yield name, case(estimator, x, y, new)

    yield "lda-two-classes", case(LDA(), x, np.where(y == 1, "b", "a"), new)
    binary = LogisticRegression(solver="liblinear", fit_intercept=False, random_state=0)
    yield "logistic-two-classes", case(binary, x, 1.0 * (y == 1), new)
    gaps = np.where(new > 14, np.nan, new)
    yield "impute", case(make_pipeline(SimpleImputer(), LDA()), x, y, gaps)
    yield "named-columns", case(PCA(2), frame[::8], y, frame[3::50])
    yield "float32", case(PCA(2), x.astype(np.float32), y, new, tolerance=1e-4)
    kernel, new_kernel = rbf_kernel(x, gamma=0.01), rbf_kernel(new, x, gamma=0.01)
    yield "kpca-precomputed", case(KernelPCA(2, kernel="precomputed"), kernel, y, new_kernel)
    csr, new_csr = scipy.sparse.csr_array(x * (x < 15)), scipy.sparse.csr_array(new * (new < 15))
    yield "kpca-sparse", case(KernelPCA(2, kernel="rbf"), csr, y, new_csr)

    settings: dict[str, Case] = {
        "frobenius": {},
        "penalised": {"alpha_W": 0.01, "l1_ratio": 0.3},
        "kullback-leibler": {"solver": "mu", "beta_loss": 1},
    }
    for name, extra in settings.items():
        nmf = NMF(2, tol=1e-10, max_iter=200_000, random_state=0, **extra)
        yield f"nmf-{name}", case(nmf, x, y, new, tolerance=1e-4)

    kmeans = make_pipeline(StandardScaler(), KMeans(3, random_state=0))
    yield "kmeans", case(kmeans, x, y, new)
    yield "kmeans-minibatch", case(MiniBatchKMeans(3, random_state=0), x, y, new, tolerance=1e-8)
    topics = make_pipeline(
        TfidfVectorizer(), TruncatedSVD(3, random_state=0), Normalizer(), KMeans(2, random_state=0)
    )
    yield "kmeans-text", case(topics, CORPUS, None, QUERIES[:2])
