"""faiss's exhaustive distances and searches, apart so that other peers do not load its threads."""

import itertools

import faiss
import numpy as np

from bench.peers import Trial
from bench.peers.pairwise import load_pairs


def matrix(trial: Trial) -> object:
    rows, queries = load_pairs(trial)
    return trial.time(lambda: faiss.pairwise_distances(queries, rows))[-1, :100]


def nearest(trial: Trial) -> object:
    rows, queries = load_pairs(trial)
    return np.sqrt(trial.time(lambda: faiss.knn(queries, rows, trial.k))[0][:, -1])


def search(trial: Trial) -> object:
    rows, queries = load_pairs(trial)
    if trial.args["metric"] == "cosine":
        faiss.normalize_L2(rows)
        faiss.normalize_L2(queries)
    euclidean = trial.args["metric"] == "euclidean"
    index = (faiss.IndexFlatL2 if euclidean else faiss.IndexFlatIP)(rows.shape[1])
    index.add(rows)
    if trial.args["batch"]:
        scores = trial.time(lambda: index.search(queries, trial.k))[0][:, -1]
    else:
        turns = itertools.cycle(queries[:, np.newaxis])
        trial.time(lambda: index.search(next(turns), trial.k))
        scores = index.search(queries[:1], trial.k)[0][0]
    return -np.sqrt(scores) if euclidean else scores


def kmeans(trial: Trial) -> object:
    """Its usual 25 iterations, on all rows. On its usual sample the inertia is not within 0.3%."""
    x = trial.matrix()
    model = faiss.Kmeans(x.shape[1], trial.k, max_points_per_centroid=len(x))
    trial.time(lambda: model.train(x))
    return model.assign(x)[0].sum(dtype=np.float64)
