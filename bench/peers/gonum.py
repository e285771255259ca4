"""numpy's side of what gonum's package mat does. scipy stands in where it is faster."""

from typing import Any

import numpy as np
import scipy.linalg

from bench.peers import Trial


def tall(trial: Trial) -> Any:
    return np.ascontiguousarray(trial.matrix()[:, : trial.k])


def product(trial: Trial) -> object:
    a, b = np.vsplit(tall(trial), 2)
    return trial.time(lambda: a @ b)[0]


def lu(trial: Trial) -> object:
    a, b = np.vsplit(tall(trial), 2)
    return trial.time(lambda: np.linalg.solve(a, b[:, 0]))


def qr(trial: Trial) -> object:
    """Like gonum this applies Q without forming it, which numpy's own qr and lstsq cannot."""
    x = tall(trial)
    b = x[:, 0] ** 2

    def solve() -> Any:
        projected, r = scipy.linalg.qr_multiply(x, b)
        return scipy.linalg.solve_triangular(r, projected, check_finite=False)

    return trial.time(solve)


def cholesky(trial: Trial) -> object:
    x = tall(trial)
    a = x.T @ x
    return [2 * np.log(np.diag(trial.time(lambda: np.linalg.cholesky(a)))).sum()]


def eigensym(trial: Trial) -> object:
    x = tall(trial)
    a = x.T @ x
    return trial.time(lambda: np.linalg.eigh(a))[0]


def svd(trial: Trial) -> object:
    a = tall(trial)[: trial.k]
    return trial.time(lambda: np.linalg.svd(a, full_matrices=False))[1]
