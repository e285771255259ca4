"""Exported pipelines that start from a raw CSV file with gaps and categories."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.compose import make_column_selector as select
from sklearn.compose import make_column_transformer as by_columns
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, RobustScaler, StandardScaler

from conformance.topics.exported import Case, exported

NUMBERS, TEXTS = ["age", "fare"], ["port", "job", "veneer"]


def raw_csv(rows: int, seed: int, more_ports: tuple[str, ...] = ()) -> str:
    """pandas keeps the spaces and takes ? for a category and None for a gap."""
    rng = np.random.default_rng(seed)
    choices = {
        "name": [f"Passenger {i}" for i in range(99)],
        "port": ["Cobh", "Cherbourg", "São Tomé", "", *more_ports],
        "age": [*map(str, range(2, 60, 7)), "NA", ""],
        "deck": ["1", "2", "10", ""],
        "job": [" Private", " ?", " State"],
        "fare": [*map(str, rng.lognormal(3, 1, 9).round(2)), ""],
        "veneer": ["Brick", "None", "Stone"],
        "alone": ["True", "False"],
        "ship": ["Olympic"],
        "unknown": [""],
    }
    columns = [rng.choice(values, rows) for values in choices.values()]
    return "".join(",".join(row) + "\n" for row in [choices, *zip(*columns, strict=True)])


def estimators() -> dict[str, Any]:
    def one_hot(**settings: Any) -> Any:
        return OneHotEncoder(handle_unknown="ignore", **settings)

    def usual() -> Any:
        return by_columns(
            (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), NUMBERS),
            (make_pipeline(SimpleImputer(strategy="most_frequent"), one_hot()), [*TEXTS, "deck"]),
        )

    word = SimpleImputer(strategy="constant", fill_value="missing")
    return {
        "logistic": make_pipeline(usual(), LogisticRegression()),
        "search": GridSearchCV(
            make_pipeline(usual(), PCA(), LogisticRegression()), {"pca__n_components": [2, 5]}, cv=2
        ),
        "alone": by_columns(
            (one_hot(drop="first"), [*TEXTS, "deck", "ship"]),
            (one_hot(drop="if_binary"), ["alone"]),
            (SimpleImputer(add_indicator=True), ["unknown", *NUMBERS]),
            (make_pipeline(SimpleImputer(), MinMaxScaler((-1, 2)), PCA(1)), NUMBERS),
            ("drop", ["name"]),
        ),
        "sparse": make_pipeline(
            by_columns((make_pipeline(word, one_hot()), TEXTS), sparse_threshold=1),
            TruncatedSVD(3, random_state=0),
        ),
        "forest-with-gaps": make_pipeline(
            by_columns(
                (one_hot(), TEXTS), ("drop", ["name", "ship", "unknown"]), remainder="passthrough"
            ),
            RandomForestClassifier(5, max_leaf_nodes=12, class_weight="balanced", random_state=0),
        ),
        "in-two-stages": make_pipeline(
            by_columns((word, TEXTS), (RobustScaler(), NUMBERS)),
            by_columns((one_hot(), slice(0, 3)), remainder=SimpleImputer()),
            PCA(3),
        ),
        "selectors": by_columns(
            (SimpleImputer(strategy="constant", fill_value=-1), select(dtype_include="number")),
            (one_hot(), [-4]),
            (StandardScaler(), []),
        ),
    }


def cases() -> Iterator[tuple[str, Case]]:
    train, csv = pd.read_csv(io.StringIO(raw_csv(80, 0))), raw_csv(24, 1, ("Belfast",))
    y = np.where(train["age"].isna(), "lost", np.where(train["port"] == "Cobh", "yes", "no"))
    new = pd.read_csv(io.StringIO(csv))
    for name, estimator in estimators().items():
        found: Case = {"model": exported(estimator.fit(train, y)), "csv": csv, "tolerance": 1e-10}
        if is_classifier(estimator):
            found["probabilities"] = estimator.predict_proba(new)
            found["predictions"] = estimator.predict(new)
        else:
            found["transform"] = estimator.transform(new)
        yield name, found
