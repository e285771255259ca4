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
    faiss.normalize_L2(rows)
    faiss.normalize_L2(queries)
    index = faiss.IndexFlatIP(rows.shape[1])
    index.add(rows)
    turns = itertools.cycle(queries[:, np.newaxis])
    trial.time(lambda: index.search(next(turns), trial.k))
    return index.search(queries[:1], trial.k)[0][0]
