"""NMF after a fixed number of iterations, for each solver, loss, start and penalty."""

import itertools
import warnings

import numpy as np
import scipy.sparse
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning

from conformance.topics import Cases

METHODS = [
    ("cd", "frobenius"),
    ("mu", "frobenius"),
    ("mu", "kullback-leibler"),
    ("mu", "itakura-saito"),
]


def cases() -> Cases:
    warnings.simplefilter("ignore", ConvergenceWarning)
    warnings.filterwarnings("ignore", "The multiplicative update")
    rng = np.random.default_rng(0)
    positive = rng.gamma(1, size=(21, 16)).round(2) + 0.25
    thinned = scipy.sparse.csr_array(positive * (rng.random(positive.shape) < 0.5))
    given = {"W": rng.random((21, 3)), "H": rng.random((3, 16))}
    inputs = {"dense": positive, "sparse": thinned, "wide": positive.T}
    starts = ("nndsvd", "nndsvda", "nndsvdar", "random", "custom")
    for (solver, loss), init, (layout, x) in itertools.product(METHODS, starts, inputs.items()):
        if (layout, loss) == ("sparse", "itakura-saito") or (
            layout == "wide" and init != "nndsvdar"
        ):
            continue
        start = given if init == "custom" else {}
        alpha_w, alpha_h, l1_ratio = (
            (0.01, 0.02, 0.3) if init in ("custom", "nndsvdar") else (0, 0, 0)
        )
        model = NMF(3, init=init, solver=solver, beta_loss=loss, tol=0, max_iter=12, random_state=5)
        model.set_params(alpha_W=alpha_w, alpha_H=alpha_h, l1_ratio=l1_ratio)
        w = model.fit_transform(x, **{name: factor.copy() for name, factor in start.items()})
        config = {
            "Components": 3,
            "Solver": solver,
            "Loss": loss,
            "Init": "auto" if start else init,
            "Seed": 5,
        }
        config |= {"Iterations": 12, "AlphaW": alpha_w, "AlphaH": alpha_h, "L1Ratio": l1_ratio}
        results = {"w": w, "components": model.components_, "error": model.reconstruction_err_}
        yield f"{solver} {loss} {init} {layout}", {"x": x, "config": config, **start, **results}
