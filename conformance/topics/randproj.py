"""Random projections: the matrix for a seed, its product and its inverse."""

import warnings

import numpy as np
import scipy.sparse
from sklearn.exceptions import DataDimensionalityWarning
from sklearn.random_projection import GaussianRandomProjection, SparseRandomProjection

from conformance.topics import Cases


def cases() -> Cases:
    warnings.simplefilter("ignore", DataDimensionalityWarning)
    rng = np.random.default_rng(0)
    # The densities reach each way of sampling columns and of drawing their number.
    shapes = [
        (None, 40, 5),
        (None, 6, 9),
        (0.004, 900, 6),
        (0.01, 300, 7),
        (0.2, 200, 4),
        (0.995, 300, 2),
        (1, 30, 3),
    ]
    for density, columns, k in [*shapes, (0.1, 8, 6), (0.2, 5, 12)]:
        x = scipy.sparse.random_array((3, columns), density=0.3, rng=rng, format="csr")
        config: dict[str, object]
        if density is None:
            model = GaussianRandomProjection(k, random_state=3)
            config = {"Distribution": "gaussian"}
        else:
            model = SparseRandomProjection(k, density=density, random_state=3)
            config = {"Density": density}
        z = model.fit(x).transform(x.toarray())
        results = {"components": scipy.sparse.csr_array(model.components_).toarray(), "z": z}
        settings = {"Components": k, "Seed": 3, **config}
        case = {"x": x, "config": settings, "inverse": model.inverse_transform(z), **results}
        yield f"{columns} to {k} at density {density}", case
