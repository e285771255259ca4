"""Inputs for the rows on files and commands: other inputs in the forms that users have them."""

import gzip
import json
import pickle
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
from scipy import io, sparse
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

Made = Callable[[str], Path]  # returns an input's path, once it has been made


def first_rows(source: str, rows: int, made: Made, out: BinaryIO) -> None:
    np.save(out, np.load(made(source), mmap_mode="r")[:rows])


def wordnet_as(write: Callable[[BinaryIO, Any], None], made: Made, out: BinaryIO) -> None:
    write(out, sparse.load_npz(made("wordnet.npz")))


def short_floats(made: Made, out: BinaryIO) -> None:
    x = np.load(made("vectors.npy"))[:20_003].astype(np.float32)
    out.write(gzip.compress(pd.DataFrame(x).add_prefix("x").to_csv(index=False).encode(), 6))


def narrow_table(made: Made, out: BinaryIO) -> None:
    table = pd.DataFrame(np.load(made("tall.npy"))[:300_007, :3].round(4)).add_prefix("x")
    table.insert(0, "id", [f"r{i}" for i in range(len(table))])
    table.to_csv(out, index=False)


def json_lines(made: Made, out: BinaryIO) -> None:
    with made("chinese.txt").open(encoding="utf-8") as lines:
        for i, line in enumerate(lines):
            out.write(
                json.dumps({"id": i, "text": line.strip(), "tags": ["manual"]}).encode() + b"\n"
            )


def fashion_table(made: Made, out: BinaryIO) -> None:
    table = pd.DataFrame(np.load(made("fashion-part.npy")).astype(int)).add_prefix("x")
    table.assign(kind=np.load(made("fashion-labels.npy"))[: len(table), 0]).to_csv(out, index=False)


def command_model(arguments: list[str | Path], out: BinaryIO) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model")
        subprocess.run(
            ["bin/lowrank", *arguments, "--model", path], check=True, stdout=subprocess.DEVNULL
        )
        out.write(path.read_bytes())


def pca_models(made: Made, out: BinaryIO) -> None:
    """Writes lowrank's model, and beside it scikit-learn's and the scores."""
    path, model = made("fashion-part.npy"), PCA(50)
    np.save(path.with_name("fashion-scores.npy"), model.fit_transform(np.load(path)))
    path.with_name("fashion-pca.pickle").write_bytes(pickle.dumps(model, 5))
    command_model(["pca", path, "-k", "50"], out)


def lsa_models(made: Made, out: BinaryIO) -> None:
    """Writes lowrank's model, and beside it scikit-learn's."""
    path, vectorizer, svd = (
        made("wordnet.txt"),
        TfidfVectorizer(),
        TruncatedSVD(100, random_state=0),
    )
    with path.open(encoding="utf-8") as lines:
        vectors = normalize(svd.fit_transform(vectorizer.fit_transform(lines)))
    path.with_name("wordnet-lsa.pickle").write_bytes(pickle.dumps((vectorizer, svd, vectors), 5))
    command_model(["lsa", path, "-k", "100", "--solver", "randomized"], out)


SAMPLES: dict[str, Callable[[Made, BinaryIO], None]] = {
    "fashion-part.npy": partial(first_rows, "fashion.npy", 10_007),
    "fashion-part.csv": fashion_table,
    "fashion-pca.lowrank": pca_models,
    "vectors-4k.npy": partial(first_rows, "vectors.npy", 4_001),
    "vectors-16k.npy": partial(first_rows, "vectors.npy", 16_001),
    "vectors-part.csv.gz": short_floats,
    "narrow.csv": narrow_table,
    "chinese.jsonl": json_lines,
    "wordnet-compressed.npz": partial(wordnet_as, sparse.save_npz),
    "wordnet-csc.npz": partial(
        wordnet_as, lambda out, x: sparse.save_npz(out, x.tocsc(), compressed=False)
    ),
    "wordnet-by-columns.mtx": partial(wordnet_as, lambda out, x: io.mmwrite(out, x.tocsc())),
    "wordnet-lsa.lowrank": lsa_models,
}
