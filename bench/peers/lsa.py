"""Latent semantic analysis by scikit-learn: TfidfVectorizer, then TruncatedSVD."""

import itertools
import json
import subprocess
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.sparse.linalg import svds
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from bench.peers import Trial


def _fit(trial: Trial, documents: Iterable[str]) -> tuple[Any, Any, Any]:
    vectorizer, svd = TfidfVectorizer(dtype=trial.dtype), TruncatedSVD(trial.k, random_state=0)
    return vectorizer, svd, svd.fit_transform(vectorizer.fit_transform(documents))


def fit(trial: Trial) -> object:
    def from_file() -> Any:
        with trial.path.open(encoding="utf-8") as documents:
            return _fit(trial, documents)

    return trial.time(from_file)[1].singular_values_


def fit_lines(trial: Trial) -> object:
    documents = trial.lines()
    return trial.time(lambda: _fit(trial, documents))[1].singular_values_


def transform(trial: Trial) -> object:
    documents = trial.lines()
    vectorizer, svd, _ = _fit(trial, documents)
    return trial.time(lambda: svd.transform(vectorizer.transform(documents)))[:10]


def inverse(trial: Trial, rows: int = 101) -> object:
    _, svd, vectors = _fit(trial, trial.lines())
    return trial.time(lambda: svd.inverse_transform(vectors[:rows]))[:1]


def inverse_one(trial: Trial) -> object:
    return inverse(trial, 1)


def exact(trial: Trial) -> object:
    x = TfidfVectorizer().fit_transform(trial.lines())
    return np.sort(trial.time(lambda: svds(x, trial.k, solver="propack", rng=0))[1])[::-1]


def in_memory(trial: Trial) -> object:
    """lowrank's own fit without a budget, which a streamed one must agree with."""
    command = [
        "bin/lowrank",
        "lsa",
        str(trial.path),
        "-k",
        str(trial.k),
        "--json",
        "--model",
        f"{trial.scratch}/model.lowrank",
    ]
    return json.loads(trial.time(lambda: subprocess.check_output(command)))["singular_values"]


def embed(trial: Trial) -> object:
    (vectorizer, svd, _), sample = _fit(trial, trial.lines()), trial.lines()[::16]
    turns = itertools.cycle(sample)
    trial.time(lambda: svd.transform(vectorizer.transform([next(turns)])))
    return svd.transform(vectorizer.transform([sample[100 % len(sample)]]))


def embed_by_term(trial: Trial) -> object:
    """Spares the copy of the components that TruncatedSVD.transform makes on each call."""
    (vectorizer, svd, _), sample = _fit(trial, trial.lines()), trial.lines()[::16]
    turns, by_term = itertools.cycle(sample), np.ascontiguousarray(svd.components_.T)
    trial.time(lambda: vectorizer.transform([next(turns)]) @ by_term)
    return vectorizer.transform([sample[100 % len(sample)]]) @ by_term


def search(trial: Trial) -> object:
    import faiss  # here, so that the rows that time a whole process do not pay for it

    vectorizer, svd, vectors = _fit(trial, trial.lines())
    index, by_term = faiss.IndexFlatIP(trial.k), np.ascontiguousarray(svd.components_.T)
    index.add(normalize(vectors))

    def scores(query: str) -> object:
        vector = vectorizer.transform([query]) @ by_term
        faiss.normalize_L2(vector)
        return index.search(vector, 10)[0]

    long_enough = [words for words in map(str.split, trial.lines()[::16]) if len(words) >= 20]
    queries = [" ".join(words[12:20]) for words in long_enough[:100]]
    turns = itertools.cycle(queries)
    trial.time(lambda: scores(next(turns)))
    return scores(queries[0])
