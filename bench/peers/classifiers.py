"""The classifiers that judge a reduction, at scikit-learn's default settings."""

import os
import warnings
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from bench.peers import Trial


def fit_or_predict(trial: Trial, model: Any, x: Any) -> Any:
    """Fits the model, times that or its probabilities, and returns the labels."""
    rows, classes = x.shape[0], trial.args["classes"]
    y = np.arange(rows) * classes // rows if classes else trial.labels()
    if trial.args["predict"]:
        model.fit(x, y)
        trial.time(lambda: model.predict_proba(x))
    else:
        trial.time(lambda: model.fit(x, y))
    return y


def logistic(trial: Trial) -> object:
    warnings.simplefilter("ignore", ConvergenceWarning)  # its loss tells how far it got
    x, model = trial.matrix(), LogisticRegression()
    y = fit_or_predict(trial, model, x)
    fit = model.predict_log_proba(x)[np.arange(len(y)), y].sum(dtype=float)
    return [(model.coef_**2).sum(dtype=float) / 2 - fit]


def forest(trial: Trial) -> object:
    x = trial.matrix()
    # Threads slow scikit-learn's forest down on small inputs, and a short prediction too.
    large = x.shape[0] * x.shape[1] > 100_000 and not trial.args["predict"]
    jobs = int(os.environ["OMP_NUM_THREADS"]) if large else 1
    model = RandomForestClassifier(trial.k, random_state=0, n_jobs=jobs)
    fit_or_predict(trial, model, x)
    return model.feature_importances_
