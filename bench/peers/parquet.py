"""Reading a list column of Parquet into a matrix, with pyarrow."""

from typing import Any

import pyarrow.parquet as pq

from bench.peers import Trial


def read_embeddings(trial: Trial) -> object:
    def matrix() -> Any:
        lists = pq.read_table(trial.path)["embedding"].combine_chunks()
        return lists.flatten().to_numpy().reshape(len(lists), -1)

    return trial.time(matrix)[:2]
