"""Runs one peer function on the trial given as JSON, and leaves the result in its scratch folder.

usage: python -m bench.peers MODULE.FUNCTION TRIAL
"""

import importlib
import json
import math
import sys
from pathlib import Path

import numpy as np

from bench.peers import Trial

LIBRARIES = ("sklearn", "scipy", "numpy", "pandas", "faiss", "gensim", "implicit", "pyspark")


def main() -> None:
    module, function = sys.argv[1].split(".")
    trial = Trial(**json.loads(sys.argv[2]))
    answer = getattr(importlib.import_module(f"bench.peers.{module}"), function)(trial)
    loaded = (name for name in LIBRARIES if name in sys.modules)
    result = {
        "seconds": trial.seconds if math.isfinite(trial.seconds) else 0,
        "answer": np.asarray(answer, np.float64).ravel().tolist(),
        "versions": {name: sys.modules[name].__version__ for name in loaded},
    }
    Path(trial.scratch, "result.json").write_text(json.dumps(result, allow_nan=False))


main()
