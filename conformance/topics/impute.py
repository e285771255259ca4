"""The simple imputer, on training rows and on new ones."""

import numpy as np
import scipy.sparse
from sklearn.impute import SimpleImputer

from conformance.topics import Cases


def cases() -> Cases:
    rng = np.random.default_rng(0)
    full = np.round(rng.normal(1, 3, size=(27, 6)), 2)
    full[:, 2] = np.round(full[:, 2])
    gappy = np.where(rng.random(full.shape) < 0.25, np.nan, full)
    thin = scipy.sparse.csr_array(np.where(rng.random(full.shape) < 0.6, gappy, 0))
    for name, x in {"dense": gappy, "sparse": thin}.items():
        for strategy in ("mean", "median"):
            model = SimpleImputer(strategy=strategy).fit(x[:20])
            yield (
                f"{name} {strategy}",
                {
                    "x": x[:20],
                    "new": x[20:],
                    "strategy": strategy,
                    "statistics": model.statistics_,
                    "z": model.transform(x[20:]),
                },
            )
