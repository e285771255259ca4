"""Kernel PCA, exact and through landmarks."""

from sklearn.decomposition import PCA, KernelPCA
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline

from bench.peers import Trial
from bench.peers.pairwise import load_pairs


def arpack(trial: Trial) -> object:
    return exact(trial, "arpack")


def dense(trial: Trial) -> object:
    return exact(trial, "dense")


def exact(trial: Trial, solver: str) -> object:
    x, _ = load_pairs(trial)
    model = KernelPCA(trial.k, eigen_solver=solver, random_state=0)
    if trial.args["gamma"]:
        model.set_params(kernel="rbf", gamma=trial.args["gamma"])
    trial.time(lambda: model.fit_transform(x))
    return model.eigenvalues_


def nystroem(trial: Trial) -> object:
    x, _ = load_pairs(trial)
    features = Nystroem(
        gamma=trial.args["gamma"], n_components=trial.args["landmarks"], random_state=0
    )
    model = make_pipeline(features, PCA(trial.k))
    trial.time(lambda: model.fit_transform(x))
    return model[-1].singular_values_ ** 2
