"""Classifiers."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV

from .model import Converters, Model, classes, require


def _logistic(m: Any) -> Model:
    weights = m.coef_.T.toarray() if scipy.sparse.issparse(m.coef_) else m.coef_.T
    arrays = {
        **classes(m),
        "weights": weights,
        "mean": np.zeros(len(weights)),
        "bias": np.broadcast_to(m.intercept_, weights.shape[1]),
    }
    return Model("logistic", {"n_iter": np.max(m.n_iter_)}, arrays, weights.dtype)


def _depth_first(tree: Any) -> Iterator[int]:
    """A tree that was grown best first stores its nodes in another order."""
    left, right, pending = tree.children_left.tolist(), tree.children_right.tolist(), [0]
    while pending:
        yield (node := pending.pop())
        if left[node] >= 0:
            pending += right[node], left[node]


def _nodes(tree: Any) -> dict[str, Any]:
    """A node for each cut, and one for each class that has a share of a leaf."""
    order = np.fromiter(_depth_first(tree), np.int64)
    is_cut, shares = tree.children_left[order] >= 0, tree.value[order, 0]
    slots = np.c_[is_cut, (shares > 0) & ~is_cut[:, None]]
    place, slot = np.nonzero(slots)
    node, is_vote = order[place], slot > 0
    start = np.empty(tree.node_count, np.int64)
    start[order] = np.searchsorted(place, np.arange(len(order)))
    has_more = np.r_[place[1:] == place[:-1], False]
    # A cut that parts the missing values from all others is at infinity.
    threshold = np.minimum(tree.threshold[node], np.finfo(np.float64).max)
    return {
        "node_columns": np.where(is_vote, -slot, tree.feature[node]).astype(np.int32),
        "node_skips": np.where(
            is_vote, has_more, start[tree.children_right[node]] - start[node]
        ).astype(np.int32),
        "node_values": np.where(is_vote, shares[place, slot - 1], threshold),
        "node_gaps": (tree.missing_go_to_left[node] == 0).astype(np.uint8),
    }


def _forest(m: Any) -> Model:
    require(m.n_outputs_ == 1, f"{type(m).__name__} predicts several targets; want one")
    trees = [_nodes(member.tree_) for member in m.estimators_]
    arrays = {
        **classes(m),
        "importances": m.feature_importances_,
        "tree_sizes": [len(tree["node_columns"]) for tree in trees],
        **{name: np.concatenate([tree[name] for tree in trees]) for name in trees[0]},
    }
    return Model("forest", {"n_components": m.n_features_in_}, arrays)


CONVERTERS: Converters = {
    LogisticRegression: _logistic,
    LogisticRegressionCV: _logistic,
    RandomForestClassifier: _forest,
    ExtraTreesClassifier: _forest,
}
