"""Tests of what the exporter refuses. conformance/exported_test.go checks what it writes.

usage: make test-exporter
"""

import json
import os
import tempfile
import unittest
from pathlib import Path

import numpy as np
from sklearn.cluster import FeatureAgglomeration
from sklearn.compose import make_column_transformer
from sklearn.decomposition import NMF, PCA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, PowerTransformer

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

    def settings(self, estimator: object) -> object:
        save(estimator, self.path)
        with np.load(self.path) as file:
            return json.loads(file["manifest.json"])["settings"]

    def test_small_real_components_are_whitened(self) -> None:
        normal = np.random.default_rng(0).normal(size=(100_000, 3))
        single = (normal * [100, 10, 1]).astype(np.float32)
        timestamps = normal * [1e11, 10, 0.05] + [1.7e12, 0, 0]
        for solver in ("covariance_eigh", "full"):
            for x in (single, timestamps):
                save(pca := PCA(whiten=True, svd_solver=solver).fit(x), self.path)
                with np.load(self.path) as file:
                    np.testing.assert_array_equal(file["singular_values"], pca.singular_values_)

    def test_null_components_are_not_whitened(self) -> None:
        for seed, rows in enumerate((3, 12, 500, 100_000) * 3):
            x = np.random.default_rng(seed).normal(seed, 1, (rows, 4))
            for extra in (x.sum(axis=1), x[:, 0], np.zeros(rows), np.ones(rows)):
                for dtype in (np.float32, np.float64):
                    data = np.insert(x, 2, extra, axis=1).astype(dtype)
                    with self.subTest(rows=rows, dtype=dtype, extra=extra[0]):
                        pca = PCA(whiten=True).fit(data)
                        self.assertRaisesRegex(ExportError, "no variance", save, pca, self.path)

    def test_settings_that_transform_ignores_change_nothing(self) -> None:
        changes = {"norm": "l1", "use_idf": False, "sublinear_tf": True}
        vectorizer = TfidfVectorizer().fit(TEXTS)
        want, weights = self.settings(vectorizer), vectorizer.transform(TEXTS).toarray()
        vectorizer.set_params(**changes)
        np.testing.assert_array_equal(vectorizer.transform(TEXTS).toarray(), weights)
        self.assertEqual(self.settings(vectorizer), want)

    @unittest.skipUnless(hasattr(os, "getuid") and os.getuid() == 0, "needs root")
    def test_owner_and_mode_survive(self) -> None:
        self.path.touch(0o640)
        os.chown(self.path, 2001, 3001)
        save(PCA(2).fit(X), self.path)
        got = self.path.stat()
        self.assertEqual((got.st_uid, got.st_gid, got.st_mode & 0o777), (2001, 3001, 0o640))

    def test_unfitted_estimator(self) -> None:
        self.assertRaises(NotFittedError, save, PCA(), self.path)

    def test_refusal_names_the_cause_and_keeps_the_old_file(self) -> None:
        self.path.write_text("old")
        broken = PCA(2).fit(X)
        broken.mean_[0] = np.nan
        refused = {
            "PowerTransformer": make_pipeline(PowerTransformer(), PCA()).fit(X),
            "clip": MinMaxScaler(clip=True).fit(X),
            "missing_values": SimpleImputer(missing_values=0).fit(X),
            "infrequent": OneHotEncoder(max_categories=2).fit(X),
            "None and NaN": OneHotEncoder().fit(np.array([["a"], [None], [np.nan]], object)),
            "outer spaces": OneHotEncoder().fit([["a"], [" a"]]),
            "first step": make_column_transformer((TfidfVectorizer(), 0)).fit(np.c_[TEXTS]),
            "norm=None": make_pipeline(HashingVectorizer(), TfidfTransformer(norm=None)).fit(TEXTS),
            "several targets": RandomForestClassifier(1).fit(X, np.c_[Y, Y]),
            "refit": GridSearchCV(PCA(), {"n_components": [1]}, cv=2, refit=False).fit(X),
            "Subclass": type("Subclass", (PCA,), {})().fit(X),
            "not finite": broken,
            "no variance": PCA(whiten=True).fit(np.c_[X, X.sum(axis=1)]),
            "lsqr": LinearDiscriminantAnalysis(solver="lsqr").fit(X, Y),
            "chi2": KernelPCA(2, kernel=chi2).fit(X),
            "degree": KernelPCA(2, kernel="poly", degree=1.5).fit(X),
            "beta_loss": NMF(1, solver="mu", beta_loss=1.5).fit(X),
            "pooling_func": FeatureAgglomeration(pooling_func=np.std).fit(X),
            "CountVectorizer": TfidfTransformer().fit(X),
            "ngram_range": TfidfVectorizer(ngram_range=(0, 1)).fit(TEXTS),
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
