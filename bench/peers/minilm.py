"""Ranks a judged collection by the cosines of all-MiniLM-L6-v2, and prints the ids as JSON.

usage: python -m bench.peers.minilm FOLDER DEPTH
"""

import json
import sys
from pathlib import Path

import numpy as np

from bench.peers.embed import Embedder


def main() -> None:
    documents, queries = (
        [json.loads(line) for line in Path(sys.argv[1], name).read_bytes().splitlines()]
        for name in ("documents.jsonl", "queries.jsonl")
    )
    vectors = Embedder()([record["text"] for record in documents + queries])
    cosines = vectors[len(documents) :] @ vectors[: len(documents)].T
    best = np.argsort(-cosines, kind="stable")[:, : int(sys.argv[2])]
    print(json.dumps([[documents[i]["id"] for i in row] for row in best]))


main()
