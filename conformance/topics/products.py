"""Products of dense and sparse matrices with blocks of vectors."""

import numpy as np
import scipy.sparse

from conformance.topics import Cases


def cases() -> Cases:
    rng = np.random.default_rng(0)
    x = scipy.sparse.random_array((23, 17), density=0.2, rng=rng)
    for width in (1, 9):
        right, left = rng.normal(size=(17, width)), rng.normal(size=(23, width))
        products = {"right": right, "left": left, "mul": x @ right, "mul_trans": x.T @ left}
        yield f"sparse by {width}", {"x": x, **products}
        yield f"dense by {width}", {"x": x.toarray(), **products}
