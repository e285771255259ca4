"""Writes testdata/TOPIC.json.gz from the cases() of each module in topics/.

usage: python -m conformance.generate [TOPIC...]
"""

import gzip
import importlib
import json
import math
import sys
from pathlib import Path

import numpy as np
import scipy.sparse
import sklearn

HERE = Path(__file__).parent
VERSION = "1.9.1"


def plain(value: object) -> object:
    """Returns value in JSON's types. NaN and the infinities become strings."""
    match value:
        case np.ndarray() | np.generic():
            return plain(value.tolist())
        case scipy.sparse.sparray() | scipy.sparse.spmatrix():
            csr = scipy.sparse.csr_array(value).sorted_indices()
            parts = {"offsets": csr.indptr, "indices": csr.indices, "values": csr.data}
            return plain({"shape": csr.shape, **parts})
        case dict():
            return {key: plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
        case float() if not math.isfinite(value):
            return str(value)
    return value


def write(topic: str) -> None:
    """Stores each distinct value once, so cases share their inputs at no cost."""
    positions: dict[str, int] = {}

    def position(value: object) -> int:
        return positions.setdefault(json.dumps(plain(value), separators=(",", ":")), len(positions))

    cases = {
        name: {key: position(value) for key, value in case.items()}
        for name, case in importlib.import_module(f"conformance.topics.{topic}").cases()
    }
    text = f'{{"cases":{json.dumps(cases)},"values":[{",".join(positions)}]}}'
    size = (HERE / f"testdata/{topic}.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
    print(f"{topic}: {len(cases)} cases, {size / 1024:.0f} KiB")


def main() -> None:
    if sklearn.__version__ != VERSION:
        sys.exit(f"the fixtures come from scikit-learn {VERSION}, not {sklearn.__version__}")
    for topic in sys.argv[1:] or sorted(path.stem for path in HERE.glob("topics/[a-z]*.py")):
        write(topic)


if __name__ == "__main__":
    main()
