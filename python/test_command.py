"""The lowrank command gives scikit-learn's numbers from a raw CSV file. It needs bin/lowrank."""

import base64
import io
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from conformance.topics.exported_tables import cases

LOWRANK = Path(__file__).parent.parent / "bin" / "lowrank"


class CommandTest(unittest.TestCase):
    def run_on(self, case: dict[str, Any], command: str, *flags: str) -> Any:
        model = Path(self.enterContext(tempfile.TemporaryDirectory()), "model.lowrank")
        model.write_bytes(base64.b64decode(case["model"]))
        words = [str(LOWRANK), command, str(model), "-", *flags]
        done = subprocess.run(words, input=case["csv"], capture_output=True, encoding="utf-8")
        self.assertEqual(done.returncode, 0, done.stderr)
        return pd.read_csv(io.StringIO(done.stdout))

    def test_raw_csv(self) -> None:
        for name, case in cases():
            with self.subTest(name):
                if "transform" in case:
                    got, want = self.run_on(case, "transform"), case["transform"]
                else:
                    got = self.run_on(case, "predict", "--probabilities")
                    np.testing.assert_array_equal(got.pop("prediction"), case["predictions"])
                    want = case["probabilities"]
                np.testing.assert_allclose(got, want, rtol=0, atol=1e-10)
                if name == "alone":
                    self.assertIn("onehotencoder-1__port_Cobh", got.columns)
