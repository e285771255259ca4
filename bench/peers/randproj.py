"""Random projections."""

import scipy.sparse
from sklearn.random_projection import GaussianRandomProjection, SparseRandomProjection

from bench.peers import Trial


def gaussian(trial: Trial) -> object:
    x, model = trial.matrix(), GaussianRandomProjection(trial.k, random_state=0)
    return trial.time(lambda: model.fit_transform(x))[:20]


def sparse(trial: Trial) -> object:
    x = trial.matrix()
    z = trial.time(lambda: SparseRandomProjection(trial.k, random_state=0).fit_transform(x))
    return scipy.sparse.csr_array(z[:20]).toarray()
