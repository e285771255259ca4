"""Linear discriminant analysis with each solver and option, on tall, wide and sparse input."""

from typing import Any

import numpy as np
import scipy.sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from conformance.topics import Cases

PRIORS = [0.1, 0.2, 0.3, 0.4]
SHOWN_ROWS = 6
OPTIONS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "svd": ({}, {}),
    "svd two": ({"Components": 2}, {"n_components": 2}),
    "svd priors": ({"Priors": PRIORS}, {"priors": PRIORS}),
    "svd tolerance": ({"Tolerance": 0.2}, {"tol": 0.2}),
    "eigen": ({"Solver": "eigen"}, {"solver": "eigen"}),
    "eigen priors": ({"Solver": "eigen", "Priors": PRIORS}, {"solver": "eigen", "priors": PRIORS}),
    "shrunk": ({"Shrinkage": 0.3}, {"solver": "eigen", "shrinkage": 0.3}),
    "shrunk priors": (
        {"Shrinkage": 0.3, "Priors": PRIORS},
        {"solver": "eigen", "shrinkage": 0.3, "priors": PRIORS},
    ),
    "ledoit-wolf": ({"LedoitWolf": True}, {"solver": "eigen", "shrinkage": "auto"}),
}


def cases() -> Cases:
    rng = np.random.default_rng(0)
    for name, rows, cols in [("tall", 80, 7), ("wide", 20, 30), ("sparse", 120, 20)]:
        y = np.concatenate([np.arange(8) % 4, rng.choice(4, rows - 8, p=PRIORS[::-1])])
        x = rng.normal(size=(rows, cols)) @ (np.eye(cols) + rng.normal(size=(cols, cols)) / 3)
        x = np.round((x + rng.normal(size=(4, cols))[y]) * rng.uniform(0.5, 5, cols), 1)
        if name == "sparse":
            x *= rng.random(x.shape) < 0.15
        for option, (config, settings) in OPTIONS.items():
            if name == "wide" and option.startswith("eigen"):
                continue  # scikit-learn refuses a singular scatter matrix
            model = LinearDiscriminantAnalysis(**settings).fit(x, y)
            scores = model.transform(x[:SHOWN_ROWS])
            directions = model.scalings_.T[: scores.shape[1]]
            signs = np.sign([row[np.abs(row).argmax()] for row in directions])
            case = {
                "x": scipy.sparse.csr_array(x) if name == "sparse" else x,
                "y": y,
                "config": config,
                "means": model.means_,
                "components": directions * signs[:, None],
                "scores": scores * signs,
                "explained_variance_ratio": model.explained_variance_ratio_[: len(signs)],
                "probabilities": model.predict_proba(x[:SHOWN_ROWS]),
                "predictions": model.predict(x),
            }
            if "solver" not in settings:
                case |= {"coefficients": model.coef_, "intercepts": model.intercept_}
            yield f"{name} {option}", case
