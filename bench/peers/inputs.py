"""Makes the benchmark's inputs, from Debian packages and seeded generators.

usage: python -m bench.peers.inputs NAME...
"""

import gzip
import string
import subprocess
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import scipy.sparse
from sklearn import datasets
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer

from bench.peers import DATA
from bench.peers.samples import SAMPLES

SHARE = Path("/usr/share")
BASE64 = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"


def write_lines(documents: Iterable[bytes], out: BinaryIO) -> None:
    """Writes a document a line, with white space collapsed and invalid UTF-8 replaced."""
    for document in documents:
        out.write(" ".join(document.decode(errors="replace").split()).encode() + b"\n")


def index_number(digits: str) -> int:
    """Decodes an offset or a length of a dictd index, which is in base 64."""
    return sum(BASE64.index(digit) * 64**place for place, digit in enumerate(reversed(digits)))


def dictionary(name: str, out: BinaryIO) -> None:
    """A document for each distinct entry of a dictd dictionary, in file order."""
    index = (SHARE / f"dictd/{name}.index").read_text(encoding="utf-8", errors="replace")
    entries = (line.split("\t") for line in index.splitlines())
    spans = sorted({(index_number(entry[1]), index_number(entry[2])) for entry in entries})
    body = gzip.decompress((SHARE / f"dictd/{name}.dict.dz").read_bytes())
    write_lines((body[offset : offset + length] for offset, length in spans), out)


def wordnet(out: BinaryIO) -> None:
    """WordNet's glosses: many very short documents."""
    files = sorted((SHARE / "wordnet").glob("data.*"))
    lines = (line for file in files for line in file.read_bytes().splitlines())
    write_lines((line.split(b"|", 1)[1] for line in lines if b"|" in line), out)


def chinese(out: BinaryIO) -> None:
    """The Chinese manual pages: few long documents without spaces between words."""
    pages = sorted(page for page in (SHARE / "man").glob("zh_*/man*/*.gz") if not page.is_symlink())
    write_lines((gzip.decompress(page.read_bytes()) for page in pages), out)


def linux_doc(out: BinaryIO) -> None:
    """The Linux kernel's manual: long documents full of identifiers, in several languages."""
    pages = sorted((SHARE / "doc/linux-doc/Documentation").resolve().rglob("*.rst.gz"))
    write_lines((gzip.decompress(page.read_bytes()) for page in pages), out)


def varied_copies(corpus: str, copies: int, out: BinaryIO) -> None:
    """Shuffled copies of a corpus, each with a tenth of its words replaced by others of it."""
    rng, documents = (
        np.random.default_rng(0),
        [line.split() for line in made(corpus).read_bytes().splitlines()],
    )
    words = np.array([word for document in documents for word in document], dtype=object)
    bounds = np.cumsum([0, *map(len, documents)])
    for _ in range(copies):
        varied, replaced = words.copy(), rng.random(len(words)) < 0.1
        varied[replaced] = rng.choice(words, replaced.sum())
        out.writelines(
            b" ".join(varied[bounds[i] : bounds[i + 1]]) + b"\n"
            for i in rng.permutation(len(documents))
        )


def tfidf(corpus: str, out: BinaryIO) -> None:
    with made(corpus).open(encoding="utf-8") as documents:
        x = TfidfVectorizer().fit_transform(documents)
    x.sort_indices()
    scipy.sparse.save_npz(out, x, compressed=False)


def lsa_rows(matrix: str, out: BinaryIO) -> None:
    x = scipy.sparse.load_npz(made(matrix))
    np.save(out, TruncatedSVD(100, random_state=0).fit_transform(x))


def embeddings(corpus: str, out: BinaryIO) -> None:
    """all-MiniLM-L6-v2 of each line, in the environment that has onnxruntime. It takes minutes."""
    prefix = subprocess.check_output(["scripts/environment.sh", "search"], text=True).strip()
    with made(corpus).open("rb") as lines:
        command = [f"{prefix}/bin/python", "-m", "bench.peers.embed"]
        subprocess.run(command, stdin=lines, stdout=out, check=True)


def isotropic(out: BinaryIO) -> None:
    """Random directions in the shape of the embeddings: a flat spectrum, which helps no bound."""
    x = np.random.default_rng(0).standard_normal((117_659, 384), dtype=np.float32)
    x[1:2000:2] = x[:2000:2] + 0.3 * x[1:2000:2]  # a thousand close pairs for a join to find
    np.save(out, x / np.linalg.norm(x, axis=1, keepdims=True))


def movielens(out: BinaryIO) -> None:
    """GroupLens's MovieLens 100k, from R's rsparse, with a random fifth negated to hold it out."""
    prefix = subprocess.check_output(["scripts/environment.sh", "ratings"], text=True).strip()
    script = (
        'library(Matrix); data(movielens100k, package="rsparse");'
        "write.table(summary(movielens100k), row.names=FALSE, col.names=FALSE)"
    )
    lines = subprocess.check_output([f"{prefix}/bin/Rscript", "-e", script], text=True)
    users, films, ratings = np.loadtxt(lines.splitlines(), dtype=int).T
    x = scipy.sparse.csr_matrix((ratings.astype(float), (users - 1, films - 1)))
    x.data[np.random.default_rng(0).random(x.nnz) < 0.2] *= -1
    scipy.sparse.save_npz(out, x, compressed=False)


def fashion_bytes(name: str, header: int) -> np.ndarray:
    idx = gzip.decompress((SHARE / f"datasets/fashion-mnist/train-{name}-ubyte.gz").read_bytes())
    return np.frombuffer(idx, np.uint8, offset=header)


def fashion(out: BinaryIO) -> None:
    np.save(out, fashion_bytes("images-idx3", 16).reshape(-1, 784).astype(np.float64))


def shifted_fashion(out: BinaryIO) -> None:
    """Ten copies of the images, each shifted by another number of pixels."""
    images = fashion_bytes("images-idx3", 16).reshape(-1, 784)
    np.save(out, np.concatenate([np.roll(images, shift, axis=1) for shift in range(-5, 5)]))


def fashion_labels(copies: int, out: BinaryIO) -> None:
    np.save(out, np.tile(fashion_bytes("labels-idx1", 8), copies).astype(np.float64)[:, None])


def bundled(name: str, out: BinaryIO) -> None:
    np.save(out, getattr(datasets, f"load_{name}")().data)


def bundled_labels(name: str, out: BinaryIO) -> None:
    np.save(out, getattr(datasets, f"load_{name}")().target.astype(np.float64)[:, None])


def decaying(rows: int, cols: int, out: BinaryIO) -> None:
    """Positive entries whose columns are correlated, with a slowly decaying spectrum."""
    rng, rank = np.random.default_rng(0), min(rows, cols)
    x = (rng.normal(size=(rows, rank)) / np.arange(1, rank + 1)) @ rng.normal(size=(rank, cols))
    np.save(out, x - x.min())


def normal(out: BinaryIO) -> None:
    np.save(out, np.random.default_rng(0).normal(size=(3_000, 1_500)))


def grid_laplacian(out: BinaryIO) -> None:
    """The Laplacian of a 300 by 200 grid, whose smallest eigenvalues lie close together."""
    paths = [scipy.sparse.eye(n, k=1) + scipy.sparse.eye(n, k=-1) for n in (200, 300)]
    edges = scipy.sparse.kronsum(*paths)
    x = scipy.sparse.csr_matrix(scipy.sparse.diags(np.ravel(edges.sum(axis=1))) - edges)
    scipy.sparse.save_npz(out, x, compressed=False)


def very_sparse(out: BinaryIO) -> None:
    """Two entries a row on average, with many empty rows and columns."""
    rng, rows, cols = np.random.default_rng(0), 200_003, 300_007
    positions = rng.integers(rows, size=2 * rows), (cols * rng.random(2 * rows) ** 4).astype(int)
    x = scipy.sparse.csr_matrix((rng.random(2 * rows), positions), shape=(rows, cols))
    scipy.sparse.save_npz(out, x, compressed=False)


def as_csv(matrix: str, rows: int, number: str, out: BinaryIO) -> None:
    x = np.load(made(matrix), mmap_mode="r")[:rows]
    header = ",".join(f"x{j}" for j in range(x.shape[1]))
    np.savetxt(out, x, fmt=number, delimiter=",", header=header, comments="")


def million_embeddings(out: BinaryIO) -> None:
    """Ids and a list column of normal values, as pandas writes them by default."""
    x = np.random.default_rng(0).standard_normal((1_000_000, 384), dtype=np.float32)
    pd.DataFrame({"id": np.arange(len(x)), "embedding": list(x)}).to_parquet(out)


BUNDLED = ("iris", "wine", "digits")
WEIGHTED = ("gcide", "gcide-10", "foldoc", "wordnet", "linux-doc")
INPUTS: dict[str, Callable[[BinaryIO], None]] = {
    "gcide.txt": partial(dictionary, "gcide"),
    "foldoc.txt": partial(dictionary, "foldoc"),
    "wordnet.txt": wordnet,
    "chinese.txt": chinese,
    "linux-doc.txt": linux_doc,
    **{f"gcide-{copies}.txt": partial(varied_copies, "gcide.txt", copies) for copies in (10, 30)},
    **{f"{name}.npz": partial(tfidf, f"{name}.txt") for name in WEIGHTED},
    "vectors.npy": partial(lsa_rows, "gcide.npz"),
    "embeddings.npy": partial(embeddings, "wordnet.txt"),
    "isotropic.npy": isotropic,
    "movielens.npz": movielens,
    "fashion.npy": fashion,
    "fashion-labels.npy": partial(fashion_labels, 1),
    "fashion-10.npy": shifted_fashion,
    "fashion-10-labels.npy": partial(fashion_labels, 10),
    **{f"{name}.npy": partial(bundled, name) for name in BUNDLED},
    **{f"{name}-labels.npy": partial(bundled_labels, name) for name in BUNDLED},
    "tall.npy": partial(decaying, 1_000_003, 17),
    "wide.npy": partial(decaying, 301, 50_021),
    "square.npy": partial(decaying, 1_999, 2_003),
    "normal.npy": normal,
    "grid.npz": grid_laplacian,
    "very-sparse.npz": very_sparse,
    "embeddings-1m.parquet": million_embeddings,
    "fashion.csv": partial(as_csv, "fashion.npy", 60_000, "%d"),
    "vectors.csv": partial(as_csv, "vectors.npy", 50_000, "%.17g"),
}


def made(name: str) -> Path:
    """Returns the path of an input, and makes the file first if it is missing."""
    path = DATA / name
    if not path.exists():
        print("making", name, file=sys.stderr)
        DATA.mkdir(parents=True, exist_ok=True)
        unfinished = DATA / f"{name}.part"
        with unfinished.open("wb") as out:
            INPUTS[name](out)
        unfinished.rename(path)
    return path


INPUTS.update({name: partial(make, made) for name, make in SAMPLES.items()})

if __name__ == "__main__":
    for argument in sys.argv[1:]:
        if (labels := f"{Path(argument).stem}-labels.npy") in INPUTS:
            made(labels)
        made(argument)
