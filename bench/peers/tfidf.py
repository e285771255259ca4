"""Term weights by scikit-learn. The answer is a fingerprint of the vocabulary and the matrix."""

import re
import unicodedata
import zlib
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer, TfidfVectorizer

from bench.peers import Trial

UNSPACED = "\u3005-\u3007\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"


def _fit(trial: Trial, model: Any) -> object:
    documents = trial.lines()
    return _fingerprint(model, trial.time(lambda: model.fit_transform(documents)))


def _fingerprint(model: Any, x: Any) -> object:
    x.sort_indices()
    terms = model.get_feature_names_out() if hasattr(model, "vocabulary_") else []
    total = (1 + np.arange(x.shape[0]) % 89) @ (x @ (1.0 + np.arange(x.shape[1]) % 97))
    return [
        zlib.crc32("\n".join(terms).encode()),
        zlib.crc32(x.indices.astype("<u4").tobytes()),
        *x.shape,
        total,
    ]


def fit(trial: Trial) -> object:
    args = {
        key: tuple(value) if isinstance(value, list) else value
        for key, value in (trial.args or {}).items()
    }
    vectorizer = HashingVectorizer if "n_features" in args else TfidfVectorizer
    return _fit(trial, vectorizer(dtype=trial.dtype, **args))


def transform(trial: Trial) -> object:
    documents = trial.lines()
    model = TfidfVectorizer(dtype=trial.dtype).fit(documents)
    return _fingerprint(model, trial.time(lambda: model.transform(documents)))


def one_by_one(trial: Trial) -> object:
    documents = trial.lines()
    model = TfidfVectorizer().fit(documents)
    rows = trial.time(lambda: [model.transform([document]) for document in documents[::16]])
    return rows[-1].sorted_indices().data


def counts(trial: Trial) -> object:
    x, model = trial.matrix(), TfidfTransformer()
    return _fingerprint(model, trial.time(lambda: model.fit_transform(x)))


def fit_pairs(trial: Trial) -> object:
    """Cuts Chinese into pairs of characters by one regular expression."""
    han = f"[{UNSPACED}]"
    pattern = re.compile(f"(?=({han}{{2}})){han}|(?<!{han})({han})|([^\\W{UNSPACED}]{{2,}})")

    def analyze(document: str) -> list[str]:
        return [
            a or b or c
            for a, b, c in pattern.findall(unicodedata.normalize("NFC", document.lower()))
        ]

    return _fit(trial, TfidfVectorizer(analyzer=analyze))
