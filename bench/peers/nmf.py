"""Non-negative matrix factorisation."""

import warnings

from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning

from bench.peers import Trial


def factorise(trial: Trial) -> object:
    warnings.simplefilter("ignore", ConvergenceWarning)
    x, args = trial.matrix(), trial.args
    if args["unit_pixels"]:
        x *= 1 / 255
    model = NMF(trial.k, random_state=0)
    if args["iterations"]:
        model.set_params(solver=args["solver"], beta_loss=args["loss"])
        model.set_params(max_iter=args["iterations"], tol=0)
    trial.time(lambda: model.fit_transform(x))
    return [model.reconstruction_err_]
