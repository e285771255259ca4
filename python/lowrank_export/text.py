"""Vectorisers."""

import re
from typing import Any

from sklearn.feature_extraction.text import (
    CountVectorizer,
    HashingVectorizer,
    TfidfTransformer,
    TfidfVectorizer,
)

from .model import Converters, ExportError, Model, allow, require, strings

MAX_NGRAM = 32
MAX_REPEAT = 1000  # of Go's regular expressions


def vectorizer(counter: Any, weigher: Any = None) -> Model:
    allow(
        counter,
        input=("content",),
        preprocessor=(None,),
        analyzer=("word", "char", "char_wb"),
        strip_accents=(None, "unicode", "ascii"),
    )
    shortest, longest = counter.ngram_range
    require(
        1 <= shortest <= longest <= MAX_NGRAM,
        f"ngram_range={counter.ngram_range} cannot be carried over; want 1 to {MAX_NGRAM} units",
    )
    text = {
        "tokenizer": "sklearn",
        "unit": counter.analyzer,
        "ngrams": counter.ngram_range,
        "keep_case": not counter.lowercase,
        "accents": counter.strip_accents or "keep",
    }
    if counter.analyzer == "word":
        allow(counter, tokenizer=(None,))
        text["stop_words"] = sorted(counter.get_stop_words() or ())
        if counter.token_pattern != CountVectorizer().token_pattern:
            text["pattern"] = _pattern(counter.token_pattern)

    settings: dict[str, Any] = {"text": text, "binary": bool(counter.binary)}
    model = Model("tfidf", settings, {}, counter.dtype)
    norm = None
    if type(counter) is HashingVectorizer:
        width, norm = counter.n_features, counter.norm
        settings |= {"n_features": width, "hash": width, "unsigned": not counter.alternate_sign}
    else:
        terms = counter.get_feature_names_out()
        settings["n_features"], model.arrays = len(terms), strings("terms", terms)
    if weigher is None:
        settings |= {"no_idf": True, "norm": norm or "none"}
        return model
    require(  # a second norm cancels the first
        norm is None or (weigher.norm and not weigher.sublinear_tf),
        "before this TfidfTransformer, a HashingVectorizer needs norm=None",
    )
    has_idf = hasattr(weigher, "idf_")  # transform goes by this, whatever use_idf is now
    settings |= {
        "sublinear": bool(weigher.sublinear_tf),
        "no_idf": not has_idf,
        "no_smoothing": has_idf and not weigher.smooth_idf,
        "norm": weigher.norm or "none",
    }
    if has_idf:
        model.arrays["idf"] = weigher.idf_
    return model


def _lone_weigher(_: Any) -> Model:
    raise ExportError("a TfidfTransformer must follow a CountVectorizer or a HashingVectorizer")


def _pattern(source: str) -> str:
    """Respell a token pattern from its parse tree, so that it cannot mean something else in Go."""
    tree = re._parser.parse(source)  # type: ignore[attr-defined]
    problem = f"token_pattern={source!r} cannot be carried over"
    names = {"AT_BOUNDARY": r"\b", "AT_NON_BOUNDARY": r"\B", "AT_END_STRING": r"\z"}
    names |= {"AT_BEGINNING": r"\A", "AT_BEGINNING_STRING": r"\A"}
    for name, letter in {"WORD": "w", "DIGIT": "d", "SPACE": "s"}.items():
        names |= {f"CATEGORY_{name}": "\\" + letter, f"CATEGORY_NOT_{name}": "\\" + letter.upper()}

    def letter_of(code: int) -> str:
        return chr(code) if code < 128 and chr(code).isalnum() else f"\\x{{{code:x}}}"

    def spell(items: Any) -> str:
        return "".join(spell_item(str(op), value) for op, value in items)

    def spell_item(op: str, value: Any) -> str:
        match op, value:
            case "LITERAL", _:
                return letter_of(value)
            case "NOT_LITERAL", _:
                return f"[^{letter_of(value)}]"
            case "RANGE", (first, last):
                return f"{letter_of(first)}-{letter_of(last)}"
            case "IN", _:
                return f"[{spell(value)}]"
            case "NEGATE" | "ANY", _:
                return "^" if op == "NEGATE" else "."
            case "AT" | "CATEGORY", _ if str(value) in names:
                return names[str(value)]
            case "BRANCH", (_, choices):
                return f"(?:{'|'.join(map(spell, choices))})"
            case "SUBPATTERN", (group, 0, 0, items):
                return f"({'' if group else '?:'}{spell(items)})"
            case "MAX_REPEAT" | "MIN_REPEAT", (least, most, items) if items.getwidth()[0] > 0:
                limit = "" if str(most) == "MAXREPEAT" else most
                if max(least, limit or 0) <= MAX_REPEAT:
                    return f"(?:{spell(items)}){{{least},{limit}}}{'?' * (op == 'MIN_REPEAT')}"
        raise ExportError(f"{problem}: it uses {op} {value if op == 'AT' else ''}".rstrip())

    require(not tree.state.flags & ~(re.UNICODE | re.VERBOSE), f"{problem}: it sets a flag")
    groups = [value[3] for op, value in tree if str(op) == "SUBPATTERN" and value[0]]
    tokens = groups if tree.state.groups > 1 else [tree]
    require(tokens and tokens[0].getwidth()[0] > 0, f"{problem}: a token may be empty")
    return spell(tree)


CONVERTERS: Converters = {
    TfidfVectorizer: lambda m: vectorizer(m, m._tfidf),  # set_params does not reach its _tfidf
    CountVectorizer: vectorizer,
    HashingVectorizer: vectorizer,
    TfidfTransformer: _lone_weigher,
}
