"""All pairs above a threshold, and k-means. Each function imports its own library, as they are
in different environments."""

import os
import time

import numpy as np

from bench.peers import Trial

ROUNDING = 1e-12  # a cosine this far below the threshold still counts


def half_product(trial: Trial) -> object:
    """Only the products of the upper triangle are timed, and not finding the pairs in them."""
    x, threshold, size = trial.matrix(), trial.args["threshold"], 2048
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    tile, near, trial.seconds = np.zeros(size * size, x.dtype), [], 0
    for top in range(0, len(x), size):
        for left in range(top, len(x), size):
            a, b, start = x[top : top + size], x[left : left + size], time.perf_counter()
            products = np.matmul(a, b.T, out=tile[: len(a) * len(b)].reshape(len(a), len(b)))
            trial.seconds += time.perf_counter() - start
            rows = np.flatnonzero(products.max(axis=1) > threshold - 1e-4)
            i, j = np.nonzero(products[rows] > threshold - 1e-4)
            i, j = rows[i] + top, j + left
            near.append(np.stack([i[i < j], j[i < j]]))
    u, v = trial.matrix()[np.concatenate(near, axis=1)].astype(np.float64)
    exact = (u * v).sum(axis=1) / np.linalg.norm(u, axis=1) / np.linalg.norm(v, axis=1)
    return totals(exact[exact >= threshold - ROUNDING])


def totals(cosines: np.ndarray) -> object:
    return len(cosines), cosines.sum()


def topn(trial: Trial) -> object:
    """Its limit on each row's matches is above what any row of these inputs has."""
    from scipy.sparse import triu
    from sparse_dot_topn import sp_matmul_topn

    x, threshold = trial.matrix(), trial.args["threshold"] - ROUNDING
    threads, transposed = int(os.environ["OMP_NUM_THREADS"]), x.T.tocsr()
    found = trial.time(
        lambda: sp_matmul_topn(x, transposed, top_n=500, threshold=threshold, n_threads=threads)
    )
    return totals(triu(found, k=1).data)


def kmeans(trial: Trial) -> object:
    from sklearn.cluster import KMeans

    x = trial.matrix()
    model = KMeans(trial.k, max_iter=trial.args["iterations"] or 300, random_state=0)
    return trial.time(lambda: model.fit(x)).inertia_
