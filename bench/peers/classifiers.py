"""The classifiers that judge a reduction, at scikit-learn's default settings."""

import os
import warnings

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from bench.peers import Trial


def logistic(trial: Trial) -> object:
    warnings.simplefilter("ignore", ConvergenceWarning)  # its loss tells how far it got
    x = trial.matrix()
    rows = np.arange(x.shape[0])
    y = rows * trial.args["classes"] // len(rows) if "classes" in trial.args else trial.labels()
    model = trial.time(lambda: LogisticRegression().fit(x, y))
    return [(model.coef_**2).sum() / 2 - model.predict_log_proba(x)[rows, y].sum()]


def forest(trial: Trial) -> object:
    x, y = trial.matrix(), trial.labels()
    # Threads slow scikit-learn's forest down on small inputs.
    jobs = int(os.environ["OMP_NUM_THREADS"]) if x.size > 100_000 else 1
    model = RandomForestClassifier(random_state=0, n_jobs=jobs)
    return trial.time(lambda: model.fit(x, y)).feature_importances_
