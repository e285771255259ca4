"""Steps that reduce the number of columns."""

from typing import Any

import numpy as np
import scipy.sparse
from sklearn.cluster import FeatureAgglomeration
from sklearn.decomposition import NMF, PCA, IncrementalPCA, KernelPCA, TruncatedSVD
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.random_projection import GaussianRandomProjection, SparseRandomProjection

from .model import Converters, Model, allow, classes, csr, require


def _total_deviation(variance: float, ratio: float) -> float:
    """The root of the data's total variance, from one component's part and share of it."""
    return float(np.sqrt(variance / ratio)) if ratio > 0 else 0.0


def _solver(name: str) -> str:
    return {"arpack": "lanczos", "covariance_eigh": "covariance", "dense": "full"}.get(name, name)


def _has_null_component(m: Any, solver: str, rows: int) -> bool:
    """Whether a component is within the rounding of the columns that it is made of."""
    eps = float(np.finfo(m.components_.dtype).eps)
    axes = np.abs(m.components_, dtype=np.float64)
    deviations = m.singular_values_.astype(np.float64) / np.sqrt(rows)
    sizes = np.hypot(np.hypot.reduce(deviations[:, None] * axes), m.mean_)  # of each column
    sizes[m.mean_ == 0] = deviations[0]  # a column of zeros gets the others' rounding
    if solver == "covariance":  # which squares the columns before it centres them
        noise = np.sqrt(8 * eps) * np.hypot.reduce(axes * sizes, axis=1)
    else:
        noise = 8 * eps * (axes @ sizes)
    return len(axes) >= rows or bool(np.any(deviations <= noise))


def _pca(m: Any) -> Model:
    is_incremental = type(m) is IncrementalPCA
    rows, values = int(m.n_samples_seen_ if is_incremental else m.n_samples_), m.singular_values_
    require(rows > 1 and len(values) > 0, "a PCA needs two rows and one component")
    solver = "incremental" if is_incremental else _solver(m._fit_svd_solver)
    require(
        not (m.whiten and _has_null_component(m, solver, rows)),
        "PCA(whiten=True) has a component with no variance, whose scores are noise; keep fewer",
    )
    settings = {
        "whiten": bool(m.whiten),
        "solver": solver,
        "n_samples": rows,
        "total_deviation": _total_deviation(values[0] ** 2 / rows, m.explained_variance_ratio_[0]),
        "noise_deviation": float(np.sqrt(max(m.noise_variance_, 0))),
    }
    arrays = {"weights": m.components_.T, "singular_values": values, "mean": m.mean_}
    return Model("pca", settings, arrays, m.components_.dtype)


def _truncated_svd(m: Any) -> Model:
    total = _total_deviation(m.explained_variance_.sum(), m.explained_variance_ratio_.sum())
    arrays = {
        "weights": m.components_.T,
        "singular_values": m.singular_values_,
        "deviations": np.sqrt(m.explained_variance_),
    }
    settings = {"solver": _solver(m.algorithm), "total_deviation": total}
    return Model("tsvd", settings, arrays, m.components_.dtype)


def _lda(m: Any) -> Model:
    allow(m, solver=("svd", "eigen"))
    require(m.priors_.min() > 0, "a prior of 0 cannot be carried over")
    weights = m.scalings_[:, : m._max_components]
    mean = m.xbar_ if m.solver == "svd" else m.priors_ @ m.means_
    coefficients, intercepts = m.coef_.T, m.intercept_
    if len(m.classes_) == 2:  # scikit-learn keeps only the second class's lead over the first
        coefficients, intercepts = np.pad(coefficients, ((0, 0), (1, 0))), np.r_[0, intercepts]
    priors = m.priors_.astype(np.float64)
    priors /= priors.sum()
    arrays = {
        **classes(m),
        "weights": weights,
        "mean": mean,
        "explained_variance_ratio": m.explained_variance_ratio_[: weights.shape[1]],
        "priors": priors,
        "means": m.means_,
        "coefficients": coefficients,
        "offsets": intercepts + mean @ coefficients - np.log(priors),
    }
    return Model("lda", {"solver": m.solver}, arrays, weights.dtype)


def _kernel(m: Any) -> dict[str, Any]:
    kinds = ("linear", "poly", "polynomial", "rbf", "sigmoid", "laplacian", "cosine", "precomputed")
    allow(m, kernel=kinds)
    kind = {"polynomial": "poly", "precomputed": "linear"}.get(m.kernel, m.kernel)
    kernel = {"kind": kind}
    if kind not in ("linear", "cosine"):
        require(m.gamma_ > 0, "KernelPCA(gamma=0) cannot be carried over")
        kernel["gamma"] = m.gamma_
    if kind in ("poly", "sigmoid"):
        kernel["coef0"] = m.coef0
    if kind == "poly":
        require(m.degree >= 1 and m.degree % 1 == 0, "KernelPCA's degree must be a whole number")
        kernel["degree"] = int(m.degree)
    return kernel


def _kernel_pca(m: Any) -> Model:
    settings = {
        "kernel": _kernel(m),
        "precomputed": m.kernel == "precomputed",
        "solver": _solver(m.eigen_solver),
    }
    values = m.eigenvalues_
    weights = m.eigenvectors_ / np.sqrt(np.where(values > 0, values, np.inf))
    arrays = {
        "eigenvalues": values,
        "weights": weights - weights.mean(axis=0),  # which takes each kernel row's own mean from it
        "mean": m._centerer.K_fit_rows_,
    }
    if m.kernel != "precomputed":
        is_sparse = scipy.sparse.issparse(m.X_fit_)
        arrays |= csr("sparse_basis", m.X_fit_) if is_sparse else {"basis": m.X_fit_}
    if m.fit_inverse_transform:
        require(m.alpha > 0, "KernelPCA(fit_inverse_transform=True) needs an alpha above 0")
        settings["alpha"] = m.alpha
        arrays["inverse_basis"], arrays["inverse_weights"] = m.X_transformed_fit_, m.dual_coef_
        arrays["inverse_mean"] = np.zeros(m.n_features_in_)
    return Model("kpca", settings, arrays, weights.dtype)


def _nmf(m: Any) -> Model:
    losses = {2: "frobenius", 1: "kullback-leibler", 0: "itakura-saito"}
    allow(m, beta_loss=(*losses, *losses.values()))
    settings = {
        "solver": m.solver,
        "loss": losses.get(m.beta_loss, m.beta_loss),
        "n_iter": m.n_iter_,
        "hit_limit": m.n_iter_ >= m.max_iter,
        "reconstruction_err": m.reconstruction_err_,
        "scale": 1,
    }
    strength = np.full(len(m.components_), float(m.n_features_in_ * m.alpha_W))
    arrays = {
        "basis": m.components_.T,
        "linear_penalty": strength * m.l1_ratio,
        "ridge_penalty": strength * (1 - m.l1_ratio),
    }
    return Model("nmf", settings, arrays, m.components_.dtype)


def _projection(m: Any) -> Model:
    weights = m.components_.T
    if type(m) is GaussianRandomProjection:
        return Model("randproj", {"distribution": "gaussian"}, {"weights": weights}, weights.dtype)
    settings = {"distribution": "sparse", "density": m.density_}
    return Model("randproj", settings, csr("sparse_weights", weights), weights.dtype)


def _agglomeration(m: Any) -> Model:
    poolings = {np.mean: "mean", np.median: "median", np.max: "max", np.amax: "max"}
    aliases = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan"}
    metrics = ("euclidean", "sqeuclidean", "manhattan", "cosine", "chebyshev", *aliases)
    require(m.pooling_func in poolings, "pooling_func must be numpy's mean, median or max")
    allow(m, metric=metrics)
    settings = {
        "linkage": m.linkage,
        "metric": aliases.get(m.metric, m.metric),
        "pooling": poolings[m.pooling_func],
    }
    heights = getattr(m, "distances_", np.zeros(0))  # without them the tree is left out
    children = m.children_[: len(heights)].ravel()
    return Model("agglo", settings, {"labels": m.labels_, "children": children, "heights": heights})


CONVERTERS: Converters = {
    PCA: _pca,
    IncrementalPCA: _pca,
    TruncatedSVD: _truncated_svd,
    LinearDiscriminantAnalysis: _lda,
    KernelPCA: _kernel_pca,
    NMF: _nmf,
    GaussianRandomProjection: _projection,
    SparseRandomProjection: _projection,
    FeatureAgglomeration: _agglomeration,
}
