"""Steps that cluster rows."""

from typing import Any

import numpy as np
from sklearn.cluster import KMeans, MiniBatchKMeans

from .model import Converters, Model


def _kmeans(m: Any) -> Model:
    centers = m.cluster_centers_
    labels = getattr(m, "labels_", np.zeros(0, np.int64))  # a mini-batch fit may keep none
    settings = {
        "n_samples": len(labels),
        "spherical": False,
        "inertia": float(getattr(m, "inertia_", 0)),
        "n_iter": int(getattr(m, "n_iter_", 0)),
    }
    arrays = {"cluster_centers": centers, "sizes": np.bincount(labels, minlength=len(centers))}
    return Model("kmeans", settings, arrays, centers.dtype)


CONVERTERS: Converters = {KMeans: _kmeans, MiniBatchKMeans: _kmeans}
