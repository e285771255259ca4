"""Every metric and kernel, and the nearest neighbours under every metric."""

from typing import Any

import numpy as np
from sklearn.metrics import pairwise_distances, pairwise_kernels
from sklearn.neighbors import NearestNeighbors

from conformance.topics import Cases

KERNELS: list[dict[str, Any]] = [
    *({"metric": kind} for kind in ("linear", "poly", "rbf", "sigmoid", "laplacian", "cosine")),
    {"metric": "poly", "gamma": 0.3, "degree": 2, "coef0": 0},
    {"metric": "sigmoid", "gamma": 0.2, "coef0": -0.5},
    {"metric": "rbf", "gamma": 0.7},
    {"metric": "laplacian", "gamma": 0.4},
]


def cases() -> Cases:
    rng = np.random.default_rng(0)
    x, y = (rng.normal(size=(rows, 19)) * (rng.random((rows, 19)) < 0.6) for rows in (9, 21))
    # Without zeros there are no ties, whose order scikit-learn leaves open.
    queries, rows = rng.normal(size=(5, 6)), rng.normal(size=(21, 6))
    for metric in ("euclidean", "sqeuclidean", "cosine", "manhattan", "chebyshev"):
        results = {
            "self": pairwise_distances(x, metric=metric),
            "other": pairwise_distances(x, y, metric=metric),
        }
        yield f"metric {metric}", {"x": x, "y": y, "metric": metric, **results}

        search = NearestNeighbors(n_neighbors=4, metric=metric, algorithm="brute").fit(rows)
        distances, indices = search.kneighbors(queries)
        radius = float(np.mean(distances[:, 2:]))
        within = search.radius_neighbors(queries, radius, sort_results=True)[1]
        given = {"x": queries, "y": rows, "metric": metric}
        found = {"distances": distances, "nearest": indices, "own": search.kneighbors()[1]}
        yield (
            f"neighbors {metric}",
            {**given, **found, "radius": radius, "within": [row.tolist() for row in within]},
        )
    for options in KERNELS:
        kernel = {"kind" if key == "metric" else key: value for key, value in options.items()}
        results = {
            "self": pairwise_kernels(x, **options),
            "other": pairwise_kernels(x, y, **options),
        }
        yield (
            "kernel " + " ".join(map(str, options.values())),
            {"x": x, "y": y, "kernel": kernel, **results},
        )
