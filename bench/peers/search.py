"""tantivy's BM25, on the queries of search.go. The answer is the share that find their entry."""

import math
import re
import time
from pathlib import Path
from typing import Any

from tantivy import Document, Filter, Index, SchemaBuilder, TextAnalyzerBuilder, Tokenizer

from bench.peers import Trial

STOP_WORDS = Path("text/stopwords/english.txt").read_text(encoding="utf-8").split()


def sample_queries(entries: list[str]) -> list[tuple[str, int]]:
    queries: list[tuple[str, int]] = []
    for number in range(0, len(entries), 100):
        words = [w for w in re.findall("[a-z]{3,}", entries[number].lower()) if w not in STOP_WORDS]
        if len(words) >= 16:
            queries.append((" ".join(words[len(words) // 2 :][: 1 + len(queries) % 8]), number))
    return queries


def build(entries: list[str]) -> Any:
    """One segment in memory, with counts and no positions, and lowrank's stop words."""
    schema = SchemaBuilder()
    schema.add_text_field("text", tokenizer_name="english", index_option="freq")
    index = Index(schema.build())
    analyzer = TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.lowercase())
    analyzer = analyzer.filter(Filter.custom_stopword(STOP_WORDS)).filter(Filter.stemmer("english"))
    index.register_tokenizer("english", analyzer.build())
    writer = index.writer(heap_size=1 << 30, num_threads=1)
    for entry in entries:
        writer.add_document(Document(text=entry))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    return index


def by_terms(trial: Trial) -> object:
    entries = trial.lines()
    index, queries = build(entries), sample_queries(entries)
    searcher = index.searcher()
    seconds, found = [math.inf] * len(queries), set()
    for _ in range(trial.batches):
        for i, (text, number) in enumerate(queries):
            began = time.perf_counter()
            # Counting the matches would turn its pruning off.
            result = searcher.search(index.parse_query(text, ["text"]), 10, count=False)
            seconds[i] = min(seconds[i], time.perf_counter() - began)
            if any(address.doc == number for _, address in result.hits):
                found.add(i)
    trial.seconds = sum(seconds) / len(queries)
    return len(found) / len(queries)
