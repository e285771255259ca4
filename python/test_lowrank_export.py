"""Tests of what the exporter refuses. conformance/exported_test.go checks what it writes.

usage: python -m unittest python.test_lowrank_export
"""

import json
import tempfile
import unittest
from pathlib import Path

import numpy as np
from sklearn.cluster import FeatureAgglomeration
from sklearn.decomposition import NMF, PCA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from python.lowrank_export import ExportError, save

X = np.random.default_rng(0).random((12, 3))
Y = np.arange(12) % 2
TEXTS = ["one two", "two three"]


class ExportTest(unittest.TestCase):
    def setUp(self) -> None:
        self.path = Path(self.enterContext(tempfile.TemporaryDirectory()), "model.lowrank")

    def test_numpy_opens_the_file(self) -> None:
        save(pca := PCA(2).fit(X), self.path)
        with np.load(self.path) as file:
            self.assertEqual(json.loads(file["manifest.json"])["kind"], "pca")
            np.testing.assert_array_equal(file["weights"], pca.components_.T)

    def test_unfitted_estimator(self) -> None:
        self.assertRaises(NotFittedError, save, PCA(), self.path)

    def test_refusal_names_the_cause_and_keeps_the_old_file(self) -> None:
        self.path.write_text("old")
        broken = PCA(2).fit(X)
        broken.mean_[0] = np.nan
        refused = {
            "MinMaxScaler": make_pipeline(MinMaxScaler(), PCA()).fit(X),
            "Subclass": type("Subclass", (PCA,), {})().fit(X),
            "not finite": broken,
            "no variance": PCA(whiten=True).fit(np.c_[X, X.sum(axis=1)]),
            "lsqr": LinearDiscriminantAnalysis(solver="lsqr").fit(X, Y),
            "chi2": KernelPCA(2, kernel=chi2).fit(X),
            "degree": KernelPCA(2, kernel="poly", degree=1.5).fit(X),
            "beta_loss": NMF(1, solver="mu", beta_loss=1.5).fit(X),
            "pooling_func": FeatureAgglomeration(pooling_func=np.std).fit(X),
            "CountVectorizer": TfidfTransformer().fit(X),
            "tokenizer": TfidfVectorizer(tokenizer=str.split, token_pattern=None).fit(TEXTS),
            "preprocessor": TfidfVectorizer(preprocessor=str.upper).fit(TEXTS),
            "ASSERT": TfidfVectorizer(token_pattern=r"\w+(?= )").fit(TEXTS),
            "AT_END": TfidfVectorizer(token_pattern=r"\w+$").fit(TEXTS),
            "flag": TfidfVectorizer(token_pattern=r"(?a)\w+").fit(TEXTS),
            "empty": TfidfVectorizer(token_pattern=r"(t)?\w+").fit(TEXTS),
        }
        for cause, estimator in refused.items():
            with self.subTest(cause), self.assertRaisesRegex(ExportError, cause):
                save(estimator, self.path)
        self.assertEqual([file.read_text() for file in self.path.parent.iterdir()], ["old"])


def chi2(x: np.ndarray, y: np.ndarray) -> float:
    return float(np.sum(2 * x * y / (x + y)))
