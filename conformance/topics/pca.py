"""PCA with each solver and option, on tall, wide and sparse input."""

from typing import Any

import numpy as np
import scipy.sparse
from sklearn.decomposition import PCA, IncrementalPCA
from sklearn.preprocessing import StandardScaler

from conformance.topics import Cases

EXACT_SOLVERS = ["auto", "full", "covariance", "lanczos", "incremental"]
SHOWN_ROWS = 4
OPTIONS: dict[str, tuple[dict[str, Any], float]] = {
    "count": ({"Components": 3}, 3),
    "share": ({"Variance": 0.8}, 0.8),
    "whitened": ({"Components": 3, "Whiten": True}, 3),
    "standardized": ({"Components": 3, "Standardize": True}, 3),
}


def _inputs() -> dict[str, Any]:
    rng = np.random.default_rng(0)

    def mixed(rows: int, cols: int) -> Any:
        rank = min(rows, cols)
        signal = (
            rng.normal(size=(rows, rank))
            * 0.7 ** np.minimum(np.arange(rank), 8)
            @ rng.normal(size=(rank, cols))
        )
        return np.round(signal + rng.normal(size=cols), 2)

    thin = scipy.sparse.random_array((90, 24), density=0.12, rng=rng).tocsr()
    thin.data = np.ceil(thin.data * 9) * (1 + thin.indices % 5)
    return {"tall": mixed(70, 16), "wide": mixed(18, 40), "sparse": thin}


def _case(x: Any, model: Any, config: dict[str, Any], solvers: list[str]) -> dict[str, Any]:
    rows = x.toarray() if scipy.sparse.issparse(x) else x
    scaler = StandardScaler(with_mean=False, with_std=bool(config.get("Standardize")))
    rows = scaler.fit_transform(rows)
    scores = model.fit(rows).transform(rows[:SHOWN_ROWS])
    case = {
        "x": x,
        "config": config,
        "solvers": solvers,
        "components": model.components_,
        "singular_values": model.singular_values_,
        "explained_variance": model.explained_variance_,
        "explained_variance_ratio": model.explained_variance_ratio_,
        "scores": scores,
        "inverse": scaler.inverse_transform(model.inverse_transform(scores)),
    }
    # On wide or whitened data scikit-learn's likelihood is not that of probabilistic PCA.
    if isinstance(model, PCA) and len(rows) > rows.shape[1] and not model.whiten:
        case |= {
            "noise_variance": model.noise_variance_,
            "log_likelihood": model.score_samples(rows[:SHOWN_ROWS]),
        }
    return case


def cases() -> Cases:
    for name, x in _inputs().items():
        for option, (config, wanted) in OPTIONS.items():
            exact = PCA(wanted, whiten=option == "whitened", svd_solver="full")
            yield f"{name} {option}", _case(x, exact, config, EXACT_SOLVERS)
        if name != "wide":
            yield f"{name} all", _case(x, PCA(svd_solver="full"), {}, EXACT_SOLVERS)
            direct = [solver for solver in EXACT_SOLVERS if solver != "lanczos"]
            yield f"{name} mle", _case(x, PCA("mle", svd_solver="full"), {"Rule": "mle"}, direct)

        sampled = PCA(3, svd_solver="randomized", random_state=0)
        yield f"{name} randomized", _case(x, sampled, {"Components": 3}, ["randomized"])
        rough = PCA(3, svd_solver="randomized", iterated_power=1, n_oversamples=2, random_state=7)
        settings = {"Components": 3, "Iterations": 1, "Oversamples": 2, "Seed": 7}
        yield f"{name} roughly randomized", _case(x, rough, settings, ["randomized"])
        settings = {"Components": 3, "BatchSize": 13, "Memory": 1}
        yield (
            f"{name} truncated",
            _case(x, IncrementalPCA(3, batch_size=13), settings, ["incremental"]),
        )
