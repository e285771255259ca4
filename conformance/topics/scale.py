"""The standard scaler and the row normalizer."""

import numpy as np
import scipy.sparse
from sklearn.preprocessing import StandardScaler, normalize

from conformance.topics import Cases


def cases() -> Cases:
    rng = np.random.default_rng(0)
    tall = np.round(rng.normal(5, 3, size=(20, 6)), 2)
    tall[:, 2] = 0.5
    wide = np.round(rng.normal(size=(3, 21)), 2)
    missing = np.where(rng.random(tall.shape) < 0.2, np.nan, tall)
    thin = scipy.sparse.csr_array(tall * (rng.random(tall.shape) < 0.2))
    for name, x in {"tall": tall, "wide": wide, "missing": missing, "sparse": thin}.items():
        for no_mean, no_std in (
            [(True, False)] if name == "sparse" else [(False, False), (True, False), (False, True)]
        ):
            model = StandardScaler(with_mean=not no_mean, with_std=not no_std).fit(x)
            case = {
                "x": x,
                "config": {"no_mean": no_mean, "no_std": no_std},
                "mean": model.mean_,
                "z": model.transform(x),
            }
            if not no_std:
                case |= {"variance": model.var_, "scale": model.scale_}
            yield f"columns {name} {no_mean=} {no_std=}", case
        if name != "missing":
            for norm in ("l2", "l1", "max"):
                yield f"rows {name} {norm}", {"x": x, "norm": norm, "z": normalize(x, norm)}
