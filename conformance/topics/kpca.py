"""Kernel PCA for every kernel and solver, with its inverse and through landmarks."""

from typing import Any

import numpy as np
import scipy.sparse
from sklearn.decomposition import KernelPCA
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics import pairwise_kernels

from conformance.topics import Cases


def fitted(model: KernelPCA, x: Any, new: Any) -> dict[str, object]:
    scores = model.fit_transform(x)
    return {
        "eigenvalues": model.eigenvalues_,
        "scores": scores[:10],
        "new_scores": model.transform(new),
    }


def cases() -> Cases:
    rng = np.random.default_rng(0)
    # Enough rows for Lanczos to iterate.
    tall = (rng.normal(size=(335, 5)) * [1.5, 1.2, 1, 0.7, 0.4]).round(2)
    wide = rng.normal(size=(17, 30)).round(2)
    thin = scipy.sparse.random_array((45, 30), density=0.2, rng=rng, format="csr")
    for shape, data in {"tall": tall, "wide": wide, "sparse": thin}.items():
        x, new = data[5:], data[:5]
        for kind in ("linear", "poly", "rbf", "sigmoid", "laplacian", "cosine"):
            k, new_k = pairwise_kernels(x, metric=kind), pairwise_kernels(new, x, metric=kind)
            for solver, theirs in {"full": "dense", "lanczos": "arpack"}.items():
                model = KernelPCA(3, kernel="precomputed", eigen_solver=theirs, random_state=0)
                if kind == "laplacian":  # KernelPCA does not take it by name
                    results = fitted(model, k, new_k)
                else:
                    results = fitted(model.set_params(kernel=kind), x, new)
                config = {"Components": 3, "Kernel": {"kind": kind}, "Solver": solver}
                yield f"{shape} {kind} {solver}", {"x": x, "new": new, "config": config, **results}

    x, new = wide[5:], wide[:5]
    yield "all components", {"x": x, "new": new, "config": {}, **fitted(KernelPCA(), x, new)}
    k, new_k = pairwise_kernels(x, metric="rbf"), pairwise_kernels(new, x, metric="rbf")
    results = fitted(KernelPCA(4, kernel="precomputed"), k, new_k)
    yield (
        "precomputed",
        {"x": k, "new": new_k, "config": {"Components": 4, "Precomputed": True}, **results},
    )

    # Centred, since scikit-learn's inverse has no intercept.
    x, new = tall[5:45] - tall[5:45].mean(axis=0), tall[:5]
    for kind in ("rbf", "poly"):
        model = KernelPCA(3, kernel=kind, gamma=0.1, fit_inverse_transform=True, alpha=0.2)
        results = fitted(model, x, new)
        config = {
            "Components": 3,
            "Kernel": {"kind": kind, "gamma": 0.1},
            "Inverse": True,
            "Alpha": 0.2,
        }
        back = model.inverse_transform(results["new_scores"])
        yield f"inverse {kind}", {"x": x, "new": new, "config": config, "back": back, **results}

    x, new = tall[5:], tall[:5]
    features = Nystroem(gamma=0.2, n_components=25, random_state=7).fit(x)
    results = fitted(
        KernelPCA(3, eigen_solver="dense"), features.transform(x), features.transform(new)
    )
    config = {"Components": 3, "Kernel": {"kind": "rbf", "gamma": 0.2}, "Landmarks": 25, "Seed": 7}
    yield "landmarks", {"x": x, "new": new, "config": config, **results}
