"""Feature agglomeration."""

from sklearn.cluster import FeatureAgglomeration
from sklearn.feature_extraction.image import grid_to_graph

from bench.peers import Trial


def agglomerate(trial: Trial) -> object:
    x, grid = trial.matrix(), trial.args["grid"]
    connectivity = grid_to_graph(*grid) if grid else None
    model = FeatureAgglomeration(trial.k, linkage=trial.args["linkage"], connectivity=connectivity)
    return trial.time(lambda: model.fit_transform(x))[:20]
