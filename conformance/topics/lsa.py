"""TfidfVectorizer followed by TruncatedSVD, and a search by cosine among the result."""

import numpy as np
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity

from conformance.topics import Cases

QUERY = "sea3 star1 unknown"


def cases() -> Cases:
    rng = np.random.default_rng(0)
    subjects = ["sea", "wood", "star", "law"]
    corpus = [
        " ".join(
            f"{subjects[i % 4] if rng.random() < 0.8 else 'any'}{rng.integers(25)}"
            for _ in range(12)
        )
        for i in range(60)
    ]
    for name, algorithm, solver in [
        ("seeded", "randomized", "randomized"),
        ("exact", "arpack", "auto"),
    ]:
        vectorizer, svd = (
            TfidfVectorizer(sublinear_tf=True, min_df=2),
            TruncatedSVD(6, algorithm=algorithm, random_state=7),
        )
        vectors = svd.fit_transform(vectorizer.fit_transform(corpus))
        query = svd.transform(vectorizer.transform([QUERY]))
        scores = cosine_similarity(query, vectors)[0]
        best = np.argsort(-scores)[:5]
        config = {
            "Components": 6,
            "TFIDF": {"sublinear": True, "min_df": 2},
            "SVD": {"Solver": solver, "Seed": 7},
        }
        case = {
            "corpus": corpus,
            "config": config,
            "query": QUERY,
            "vectors": vectors,
            "embedded": query[0],
        }
        case |= {
            "values": svd.singular_values_,
            "ratios": svd.explained_variance_ratio_,
            "inverse": svd.inverse_transform(query),
        }
        case |= {
            "top_terms": vectorizer.get_feature_names_out()[svd.components_.argmax(axis=1)].tolist()
        }
        yield name, case | {"hits": best.tolist(), "scores": scores[best]}
