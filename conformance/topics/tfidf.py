"""Term weights of small corpora, under each of the vectorizers' options."""

from typing import Any

from sklearn.feature_extraction.text import (
    ENGLISH_STOP_WORDS,
    HashingVectorizer,
    TfidfTransformer,
    TfidfVectorizer,
)

from conformance.topics import Cases

CORPUS = [
    "The cat sat on the mat, and the cat ate the fish.",
    "Dogs bark; don't they?  A dog_house costs 3.14 or x² by e-mail in C++.",
    "",
    "The ship sailed\tinto the harbour, and the sailors left the ship.",
    "Café, CAFÉ and cafe\u0301s serve crème brûlée in İSTANBUL.",
    "ΟΔΟΣ οδός Σ ΑΣ'Α Straße ™ab ﬁsh Корабль и корабль",
    "主成分分析，降維 和 PCA方法 किताब पानी 한국어 が",
    "internationalisation internationalization a b c the the the cat\u2003\u00a0fish\x1cship",
]
UNSEEN = ["the fish and the unknown ship", "nothing known", "CAFÉ корабль"]
VOCABULARY = ["ship", "cat", "zebra", "the cat", "café"]

# A name, scikit-learn's settings, and those of text.Config and tfidf.Config.
Variant = tuple[str, dict[str, Any], dict[str, Any], dict[str, Any]]

VARIANTS: list[Variant] = [
    ("default", {}, {}, {}),
    ("case", {"lowercase": False}, {"keep_case": True}, {}),
    ("accents-unicode", {"strip_accents": "unicode"}, {"accents": "unicode"}, {}),
    ("accents-ascii", {"strip_accents": "ascii"}, {"accents": "ascii"}, {}),
    ("ngrams", {"ngram_range": (1, 3)}, {"ngrams": [1, 3]}, {}),
    (
        "stop-words",
        {"stop_words": "english", "ngram_range": (2, 2)},
        {"stop_words": sorted(ENGLISH_STOP_WORDS), "ngrams": [2, 2]},
        {},
    ),
    ("chars", {"analyzer": "char", "ngram_range": (1, 3)}, {"unit": "char", "ngrams": [1, 3]}, {}),
    (
        "chars-in-words",
        {"analyzer": "char_wb", "ngram_range": (4, 6)},
        {"unit": "char_wb", "ngrams": [4, 6]},
        {},
    ),
    ("counts", {"min_df": 2, "max_df": 2}, {}, {"min_df": 2, "max_df": 2}),
    ("shares", {"min_df": 0.25, "max_df": 0.3}, {}, {"min_share": 0.25, "max_share": 0.3}),
    ("max-features", {"max_features": 4}, {}, {"max_features": 4}),
    ("vocabulary", {"vocabulary": VOCABULARY, "ngram_range": (1, 2)}, {"ngrams": [1, 2]}, {}),
    ("binary", {"binary": True}, {}, {"binary": True}),
    ("sublinear", {"sublinear_tf": True, "norm": "l1"}, {}, {"sublinear": True, "norm": "l1"}),
    ("unsmoothed", {"smooth_idf": False, "norm": None}, {}, {"no_smoothing": True, "norm": "none"}),
    ("no-idf", {"use_idf": False, "norm": None}, {}, {"no_idf": True, "norm": "none"}),
]
PATTERNS = [
    r"(?u)\b\w+\b",
    r"\b[a-z]{3,}\b",
    r"\S+",
    r"[^\W\d_]+(?:'\w+)?",
    r"the\s(\w+)",
    r"\d+\.\d+|\w\w\B",
]
HASHINGS: list[tuple[str, dict[str, Any], dict[str, Any]]] = [
    ("wide", {"n_features": 5003}, {}),
    ("colliding", {"n_features": 7}, {}),
    ("unsigned", {"n_features": 7, "alternate_sign": False}, {"unsigned": True}),
    ("binary", {"n_features": 7, "binary": True}, {"binary": True}),
]


def cases() -> Cases:
    patterns: list[Variant] = [
        (f"pattern-{i}", {"token_pattern": p}, {"pattern": p}, {}) for i, p in enumerate(PATTERNS)
    ]
    common: dict[str, Any] = {"corpus": CORPUS, "unseen": UNSEEN}
    for name, theirs, text, ours in VARIANTS + patterns:
        model = TfidfVectorizer(**theirs)
        case = common | {
            "config": ours | {"text": text | {"tokenizer": "sklearn"}},
            "fitted": model.fit_transform(CORPUS),
        }
        case |= {
            "terms": model.get_feature_names_out().tolist(),
            "transformed": model.transform(UNSEEN),
        }
        if model.use_idf:
            case["idf"] = model.idf_
        if "vocabulary" in theirs:
            case["vocabulary"] = VOCABULARY
        yield f"text/{name}", case
    for name, theirs, ours in HASHINGS:
        hasher = HashingVectorizer(**theirs)
        config = ours | {
            "hash": theirs["n_features"],
            "no_idf": True,
            "text": {"tokenizer": "sklearn"},
        }
        yield (
            f"text/hash-{name}",
            common
            | {
                "config": config,
                "fitted": hasher.transform(CORPUS),
                "transformed": hasher.transform(UNSEEN),
            },
        )

    hasher = HashingVectorizer(n_features=64, alternate_sign=False, norm=None)
    counts = hasher.transform(CORPUS)
    weights = TfidfTransformer(sublinear_tf=True).fit(counts)
    result = {"fitted": weights.transform(counts), "idf": weights.idf_}
    yield "counts/sublinear", result | {"config": {"sublinear": True}, "counts": counts}
    config = {"hash": 64, "unsigned": True, "sublinear": True, "text": {"tokenizer": "sklearn"}}
    yield (
        "text/hash-idf",
        common
        | result
        | {"config": config, "transformed": weights.transform(hasher.transform(UNSEEN))},
    )
