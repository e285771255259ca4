"""Logistic regression at its optimum, and seeded random forests."""

import numpy as np
import scipy.sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from conformance.topics import Cases


def cases() -> Cases:
    rng = np.random.default_rng(0)
    inputs = {
        "tall": (rng.normal(size=(200, 5)) * [1, 10, 0.1, 1, 3] + [0, 50, 0, -3, 0]).round(2),
        "wide": rng.normal(size=(20, 40)).round(2),
        "sparse": scipy.sparse.csr_array(
            rng.integers(-3, 4, (60, 30)) * (rng.random((60, 30)) < 0.15), dtype=float
        ),
        "repeated": rng.integers(0, 2, (60, 4)) * [1.0, 0, 1, 1],
    }
    for name, x in inputs.items():
        dense = x.toarray() if name == "sparse" else x
        new = (dense[:8] + rng.normal(size=dense[:8].shape)).round(1)
        for classes in (2, 4):
            ranks = np.argsort(np.argsort(dense[:, 0] + rng.normal(size=len(dense))))
            y = ranks * classes // len(dense)
            given = {"x": x, "y": y, "new": new}

            solvers = {False: LogisticRegression(C=0.5, solver="newton-cholesky", tol=1e-12)}
            if classes == 2:
                solvers[True] = LogisticRegression(
                    C=0.5, solver="liblinear", tol=1e-14, max_iter=1000
                )
            for penalize, model in solvers.items():
                model.fit(x, y)
                yield (
                    f"logistic {name}, {classes} classes, {model.solver}",
                    {
                        **given,
                        "config": {"C": 0.5, "PenalizeIntercept": penalize, "Tolerance": 1e-9},
                        "coef": model.coef_,
                        "intercept": model.intercept_,
                        "probabilities": model.predict_proba(new),
                        "predicted": model.predict(new),
                    },
                )

            forest = RandomForestClassifier(15, random_state=7).fit(dense, y)
            yield (
                f"forest {name}, {classes} classes",
                {
                    **given,
                    "config": {"Trees": 15, "Seed": 7},
                    "importances": forest.feature_importances_,
                    "probabilities": forest.predict_proba(new),
                    "predicted": forest.predict(new),
                },
            )
