"""One-hot encoding of a CSV table, followed by imputing, scaling and PCA."""

import io

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from conformance.topics import Cases


def cases() -> Cases:
    rng = np.random.default_rng(0)
    rows, training = 40, 30
    table = pd.DataFrame(
        {
            "island": rng.choice(["Dream", "Biscoe", "île Longue", "anvers"], rows),
            "sex": rng.choice(["male", "female", ""], rows),
            "age": rng.choice([2, 10, 7], rows),
            "length": np.round(rng.normal(40, 5, rows), 1),
            "mass": np.round(rng.normal(4000, 600, rows)),
        }
    )
    table.loc[rng.random(rows) < 0.2, "length"] = np.nan
    table.loc[training, ["island", "age"]] = ["Torgersen", 3]  # which the fit never sees
    texts = table[:training].to_csv(index=False), table[training:].to_csv(index=False)
    x, new = (pd.read_csv(io.StringIO(text)) for text in texts)
    categorical = ["island", "sex", "age"]
    for strategy in ("mean", "median"):
        prepare = make_column_transformer(
            (OneHotEncoder(handle_unknown="ignore", sparse_output=False), categorical),
            (SimpleImputer(strategy=strategy), ["length", "mass"]),
            verbose_feature_names_out=False,
        )
        model = make_pipeline(prepare, StandardScaler(), PCA(3, svd_solver="full")).fit(x)
        yield (
            strategy,
            {
                "csv": texts[0],
                "new_csv": texts[1],
                "categorical": categorical,
                "strategy": strategy,
                "names": list(prepare.get_feature_names_out()),
                "prepared": prepare.transform(new),
                "z": model.transform(new),
            },
        )
