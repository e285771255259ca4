"""gensim's streamed LsiModel, on the same terms and weights. The answer is the singular values."""

import math
import re
from collections.abc import Iterator

from gensim.corpora import Dictionary
from gensim.models import LsiModel, TfidfModel

from bench.peers import Trial

TOKEN = re.compile(r"\b\w\w+\b")


def fit(trial: Trial) -> object:
    def tokens() -> Iterator[list[str]]:
        with trial.path.open(encoding="utf-8") as documents:
            yield from (TOKEN.findall(document.lower()) for document in documents)

    def run() -> object:
        terms = Dictionary(tokens(), prune_at=None)
        tfidf = TfidfModel(dictionary=terms, wglobal=lambda df, n: math.log((n + 1) / (df + 1)) + 1)
        rows = (tfidf[terms.doc2bow(document)] for document in tokens())
        return LsiModel(rows, num_topics=trial.k, id2word=terms, random_seed=0).projection.s

    return trial.time(run)
