"""The peers' side of the benchmark: a module for each topic, a function for each kind of row."""

import math
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import scipy.sparse

DATA = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lowrank/data"
R = TypeVar("R")


@dataclass
class Trial:
    """One row's settings, as the Go side sends them."""

    input: str
    rows: int
    k: int
    float32: bool
    args: dict[str, Any]
    scratch: str
    once: bool
    batch_seconds: float
    slow_seconds: float
    enough_seconds: float
    batches: int
    seconds: float = math.inf

    @property
    def path(self) -> Path:
        return DATA / self.input

    @property
    def dtype(self) -> type:
        return np.float32 if self.float32 else np.float64

    def matrix(self) -> Any:
        """The input as an array or a CSR matrix, cut to the row's size and in its precision."""
        if self.path.suffix == ".npz":
            x = scipy.sparse.load_npz(self.path)
            return (x[: self.rows] if self.rows else x).astype(self.dtype, copy=False)
        x = np.load(self.path, mmap_mode="r" if self.rows else None)
        return np.array(x[: self.rows], self.dtype) if self.rows else np.asarray(x, self.dtype)

    def labels(self) -> Any:
        return np.load(DATA / f"{self.path.stem}-labels.npy")[: self.rows or None, 0].astype(int)

    def lines(self) -> list[str]:
        with self.path.open(encoding="utf-8") as file:
            return [line.removesuffix("\n") for line in file][: self.rows or None]

    def time(self, job: Callable[[], R]) -> R:
        """Keeps the best time of job and returns its result, by the rule of timed in trial.go."""
        began, batches = time.perf_counter(), 0
        while True:
            calls, start = 0, time.perf_counter()
            while True:
                result = job()
                calls, elapsed = calls + 1, time.perf_counter() - start
                if self.once or elapsed >= self.batch_seconds:
                    break
            self.seconds, batches = min(self.seconds, elapsed / calls), batches + 1
            enough = batches > 1 and time.perf_counter() - began > self.enough_seconds
            if self.once or enough or elapsed > self.slow_seconds or batches == self.batches:
                return result
            del result
