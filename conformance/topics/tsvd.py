"""TruncatedSVD with each solver, on tall, wide and sparse data."""

import numpy as np
import scipy.sparse
from sklearn.decomposition import TruncatedSVD

from conformance.topics import Cases

# lowrank's settings, and scikit-learn's.
SOLVERS: list[tuple[dict[str, object], dict[str, object]]] = [
    ({"Solver": "auto"}, {"algorithm": "arpack"}),
    ({"Solver": "lanczos"}, {"algorithm": "arpack"}),
    ({"Solver": "full"}, {"algorithm": "arpack"}),
    ({"Solver": "randomized"}, {}),
    ({"Solver": "randomized", "Iterations": -1}, {"n_iter": 0}),
    (
        {"Solver": "randomized", "Iterations": 2, "Oversamples": 3},
        {"n_iter": 2, "n_oversamples": 3},
    ),
]


def cases() -> Cases:
    rng = np.random.default_rng(0)
    tall = rng.integers(0, 9, size=(70, 30)) * np.arange(30, 0, -1.0)
    counts = scipy.sparse.csr_array(rng.poisson(0.1, size=(45, 80)).astype(float))
    for name, x in {
        "tall": tall,
        "wide": tall.T.copy(),
        "sparse wide": counts,
        "sparse tall": counts.T.tocsr(),
    }.items():
        for config, settings in SOLVERS:
            model = TruncatedSVD(3, random_state=7, **settings)
            scores = model.fit_transform(x)
            yield (
                f"{name} {' '.join(map(str, config.values()))}",
                {
                    "x": x,
                    "config": {"Components": 3, "Seed": 7, **config},
                    "scores": scores,
                    "components": model.components_,
                    "singular_values": model.singular_values_,
                    "explained_variance": model.explained_variance_,
                    "explained_variance_ratio": model.explained_variance_ratio_,
                    "inverse": model.inverse_transform(scores[:1]),
                },
            )
