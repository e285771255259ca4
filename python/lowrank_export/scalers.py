"""Steps that scale columns or rows."""

from typing import Any

import numpy as np
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    Normalizer,
    RobustScaler,
    StandardScaler,
)

from .model import Converters, Model, allow


def _scaler(m: Any) -> Model:
    zeros = np.zeros(m.n_features_in_)
    settings = {"no_mean": not m.with_mean, "no_std": not m.with_std}
    arrays = {
        "mean": zeros if m.mean_ is None else m.mean_,
        "deviation": zeros if m.var_ is None else np.sqrt(m.var_),
        "scale": zeros + 1 if m.scale_ is None else m.scale_,
    }
    return Model("scale", settings | {"n_samples": int(np.max(m.n_samples_seen_))}, arrays)


def _affine(width: int, centre: Any, scale: Any) -> Model:
    """The map (x - centre) / scale, either of which may be None."""
    zeros = np.zeros(width)
    arrays = {
        "mean": zeros if centre is None else centre,
        "deviation": zeros,
        "scale": zeros + 1 if scale is None else scale,
    }
    return Model("scale", {"no_mean": centre is None, "no_std": scale is None}, arrays)


def _min_max(m: Any) -> Model:
    allow(m, clip=(False,))
    scale = 1 / m.scale_.astype(np.float64)
    return _affine(m.n_features_in_, m.data_min_ - m.feature_range[0] * scale, scale)


def _max_abs(m: Any) -> Model:
    allow(m, clip=(False,))
    return _affine(m.n_features_in_, None, m.scale_)


def _normalizer(m: Any) -> Model:
    return Model("normalize", {"n_features": m.n_features_in_, "norm": m.norm})


CONVERTERS: Converters = {
    StandardScaler: _scaler,
    MinMaxScaler: _min_max,
    MaxAbsScaler: _max_abs,
    RobustScaler: lambda m: _affine(m.n_features_in_, m.center_, m.scale_),
    Normalizer: _normalizer,
}
