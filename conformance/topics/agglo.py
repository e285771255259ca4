"""Feature agglomeration for each linkage, metric and pooling, free and on grids."""

from typing import Any

import numpy as np
import scipy.sparse
from sklearn.cluster import FeatureAgglomeration
from sklearn.feature_extraction.image import grid_to_graph

from conformance.topics import Cases

POOLINGS = {"mean": np.mean, "median": np.median, "max": np.max}


def case(x: Any, config: dict[str, Any], grid: tuple[int, ...] = ()) -> dict[str, Any]:
    connectivity = scipy.sparse.csr_array(grid_to_graph(*grid), dtype=float) if grid else None
    model = FeatureAgglomeration(
        config.get("Components"),
        distance_threshold=config.get("Threshold"),
        linkage=config["Linkage"],
        metric=config.get("Metric", "euclidean"),
        pooling_func=POOLINGS[config.get("Pooling", "mean")],
        connectivity=connectivity,
        compute_distances=True,
    )
    z = model.fit_transform(x)
    merges = x.shape[1] - config["Components"] if config.get("Components", 0) >= 100 else None
    tree = {"children": model.children_[:merges].tolist(), "heights": model.distances_[:merges]}
    links = (
        {"grid": grid, "connectivity": connectivity.toarray()} if connectivity is not None else {}
    )
    return {"x": x, "config": config, "labels": model.labels_.tolist(), "z": z, **tree, **links}


def cases() -> Cases:
    rng = np.random.default_rng(0)
    x, wide = rng.normal(size=(7, 24)), rng.normal(size=(2, 120))
    tied = rng.integers(0, 3, size=(4, 24)).astype(float)
    for linkage in ("ward", "complete", "average", "single"):
        for pooling in POOLINGS:
            yield (
                f"{linkage} {pooling}",
                case(x, {"Components": 5, "Linkage": linkage, "Pooling": pooling}),
            )
        yield f"{linkage} threshold", case(x, {"Threshold": 2.4, "Linkage": linkage})
        for metric in (
            () if linkage == "ward" else ("sqeuclidean", "cosine", "manhattan", "chebyshev")
        ):
            yield (
                f"{linkage} {metric}",
                case(x, {"Components": 6, "Linkage": linkage, "Metric": metric}),
            )
    for linkage in ("complete", "single"):
        yield (
            f"{linkage} ties",
            case(tied, {"Components": 6, "Linkage": linkage, "Metric": "manhattan"}),
        )
    # With connectivity, scikit-learn's complete and average linkage measure only along edges.
    for linkage in ("ward", "single"):
        yield f"{linkage} image", case(x, {"Components": 5, "Linkage": linkage}, (4, 6))
        yield f"{linkage} volume", case(x, {"Threshold": 3.5, "Linkage": linkage}, (2, 3, 4))
    yield "ward stopped early", case(wide, {"Components": 100, "Linkage": "ward"}, (10, 12))
