"""Sentence embeddings by all-MiniLM-L6-v2, from its ONNX copy. Needs the "search" environment.

usage: python -m bench.peers.embed < LINES > FILE.npy
"""

import sys
from collections.abc import Sequence

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer, Truncation

MODEL = "Xenova/all-MiniLM-L6-v2"
COLUMNS = 384
MAX_TOKENS = 256  # where sentence-transformers cuts a text for this model
BATCH_TOKENS = 512  # more would leave the cache


class Embedder:
    """The mean of the model's token vectors at length 1, as sentence-transformers gives it."""

    def __init__(self, threads: int = 1) -> None:
        tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
        tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_TOKENS)
        self.tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(
            hf_hub_download(MODEL, "onnx/model.onnx"), options, ["CPUExecutionProvider"]
        )

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """A float32 row for each text. Texts of one length share a batch, so none is padded."""
        tokens = [self.tokenizer.encode(text).ids for text in texts]
        lengths = np.array([len(ids) for ids in tokens])
        vectors = np.empty((len(texts), COLUMNS), np.float32)
        for length in np.unique(lengths):
            rows, step = np.flatnonzero(lengths == length), BATCH_TOKENS // length
            for batch in np.split(rows, range(step, len(rows), step)):
                ids = np.array([tokens[row] for row in batch], np.int64)
                inputs = {
                    "input_ids": ids,
                    "attention_mask": np.ones_like(ids),
                    "token_type_ids": np.zeros_like(ids),
                }
                vectors[batch] = self.session.run(None, inputs)[0].mean(axis=1)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def main() -> None:
    texts, out = [line.decode().strip() for line in sys.stdin.buffer], sys.stdout.buffer
    header = {"descr": "<f4", "fortran_order": False, "shape": (len(texts), COLUMNS)}
    np.lib.format.write_array_header_1_0(out, header)
    embed, step = Embedder(), 8192
    for first in range(0, len(texts), step):
        out.write(embed(texts[first : first + step]).tobytes())


if __name__ == "__main__":
    main()
