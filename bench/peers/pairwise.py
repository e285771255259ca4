"""Distances, kernels and nearest neighbours."""

from typing import Any

import numpy as np
from sklearn.metrics import pairwise_distances, pairwise_kernels
from sklearn.neighbors import NearestNeighbors

from bench.peers import Trial


def load_pairs(trial: Trial) -> tuple[Any, Any]:
    """The rows and the queries, or None, as loadPairs in pairwise.go makes them."""
    x, queries = trial.matrix(), trial.args["queries"]
    if trial.args["cols"]:
        x = np.ascontiguousarray(x[:, : trial.args["cols"]])
    if trial.args["divisor"]:
        x /= trial.args["divisor"]
    return (x[:-queries], x[-queries:]) if queries else (x, None)


def matrix(trial: Trial) -> object:
    rows, queries = load_pairs(trial)
    inputs = (rows,) if queries is None else (queries, rows)
    if "kernel" in trial.args:
        return trial.time(lambda: pairwise_kernels(*inputs, metric=trial.args["kernel"]))[-1, :100]
    # The name sqeuclidean would go to scipy's plain loop.
    squared = {"metric": "euclidean", "squared": True}
    options = squared if trial.args["metric"] == "sqeuclidean" else {"metric": trial.args["metric"]}
    return trial.time(lambda: pairwise_distances(*inputs, **options))[-1, :100]


def nearest(trial: Trial) -> object:
    rows, queries = load_pairs(trial)
    search = NearestNeighbors(n_neighbors=trial.k, metric=trial.args["metric"])
    return trial.time(lambda: search.fit(rows).kneighbors(queries))[0][:, -1]
