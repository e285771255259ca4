"""Save a fitted scikit-learn estimator as a lowrank model file, for Go to serve.

    from lowrank_export import save

    save(make_pipeline(StandardScaler(), PCA(2)).fit(x), "model.lowrank")

This file stands alone: copy it beside your script. It is tested with scikit-learn 1.9.1.
"""

import contextlib
import json
import os
import re
import secrets
import shutil
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from sklearn.cluster import FeatureAgglomeration
from sklearn.decomposition import NMF, PCA, IncrementalPCA, KernelPCA, TruncatedSVD
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.random_projection import GaussianRandomProjection, SparseRandomProjection

__all__ = ["ExportError", "save"]

FORMAT_VERSION = 1
MAX_NGRAM = 32
MAX_REPEAT = 1000  # of Go's regular expressions


class ExportError(ValueError):
    """The estimator has a type or a setting that lowrank cannot reproduce."""


def save(estimator: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator, or a Pipeline of them, to path.

    On any error the file that was there stays whole.
    """
    model = _convert(estimator)
    target = Path(path).resolve()
    temporary = target.with_name(f".lowrank-{secrets.token_hex(6)}.tmp")
    try:
        with temporary.open("xb") as file:
            if target.exists():
                _keep_access(target, temporary)
            with zipfile.ZipFile(file, "w") as archive:
                manifest = {"format": "lowrank", "version": FORMAT_VERSION, **model.manifest()}
                text = json.dumps(manifest, indent=1, allow_nan=False, default=np.generic.item)
                archive.writestr(zipfile.ZipInfo("manifest.json"), text)
                model.write(archive, "")
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def _keep_access(old: Path, new: Path) -> None:
    """Give the new file the old one's owner, group and permissions, as far as this user may."""
    want = old.stat()
    if hasattr(os, "chown"):
        for owner in (-1, want.st_uid):  # only root may give a file away
            with contextlib.suppress(OSError):
                os.chown(new, owner, want.st_gid)
    if new.stat().st_gid != want.st_gid and want.st_mode >> 3 & 7 != want.st_mode & 7:
        raise PermissionError(f"replacing {old} would lock out its group, which you are not in")
    shutil.copystat(old, new)  # with its access control list; writing renews the time


@dataclass
class _Model:
    """One model of the file. docs/model-file.md lists what each kind holds."""

    kind: str
    settings: dict[str, Any]
    arrays: dict[str, Any] = field(default_factory=dict)
    dtype: Any = np.float64
    parts: dict[str, "_Model"] = field(default_factory=dict)

    def manifest(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "precision": "float32" if self.dtype == np.float32 else "float64",
            "settings": self.settings,
            "arrays": list(self.arrays),
            "parts": [{"name": name, **part.manifest()} for name, part in self.parts.items()],
        }

    def write(self, archive: zipfile.ZipFile, folder: str) -> None:
        for name, values in self.arrays.items():
            array = np.ascontiguousarray(values)
            _require(np.isfinite(array).all(), f"the {self.kind} model's {name} is not finite")
            entry = zipfile.ZipInfo(f"{folder}{name}.npy")
            with archive.open(entry, "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)
        for name, part in self.parts.items():
            part.write(archive, f"{folder}{name}/")


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise ExportError(problem)


def _allow(estimator: Any, **choices: tuple[Any, ...]) -> None:
    """Refuse a setting that has none of the given values."""
    for name, allowed in choices.items():
        value = getattr(estimator, name)
        where = f"{type(estimator).__name__}({name}={value!r})"
        _require(value in allowed, f"{where} cannot be carried over; want one of {allowed}")


def _strings(name: str, values: Iterable[str]) -> dict[str, Any]:
    encoded = [value.encode() for value in values]
    return {
        f"{name}.offsets": np.cumsum([0, *map(len, encoded)], dtype=np.int64),
        f"{name}.utf8": np.frombuffer(b"".join(encoded), np.uint8),
    }


def _csr(name: str, x: Any) -> dict[str, Any]:
    x = scipy.sparse.csr_array(x).sorted_indices()
    return {f"{name}.{part}": getattr(x, part) for part in ("shape", "indptr", "indices", "data")}


def _classes(estimator: Any) -> dict[str, Any]:
    def spell(label: object) -> str:
        is_float = isinstance(label, float | np.floating)
        return np.format_float_positional(label, trim="-") if is_float else str(label)

    return _strings("classes", map(spell, estimator.classes_))


def _steps(estimator: Any) -> Iterator[Any]:
    if type(estimator) is Pipeline:
        for _, step in estimator.steps:
            yield from _steps(step)
    elif estimator not in (None, "passthrough"):
        yield estimator


def _convert(estimator: Any) -> _Model:
    steps = list(_steps(estimator))
    _require(steps, "there is no step to save")
    for step in steps:
        if type(step) not in _CONVERTERS:  # a subclass may transform differently
            known = ", ".join(kind.__name__ for kind in _CONVERTERS)
            raise ExportError(f"{type(step).__name__} cannot be saved; lowrank has {known}")
        if not hasattr(step, "vocabulary_") and not hasattr(step, "n_features_in_"):
            raise NotFittedError(f"fit the {type(step).__name__} before saving it")

    if list(map(type, steps[:2])) == [CountVectorizer, TfidfTransformer]:
        models = [_vectorizer(*steps[:2]), *(_CONVERTERS[type(s)](s) for s in steps[2:])]
    else:
        models = [_CONVERTERS[type(step)](step) for step in steps]
    _require(all(m.kind != "tfidf" for m in models[1:]), "tf-idf can only be the first step")

    columns = getattr(steps[0], "feature_names_in_", None)
    if columns is None and type(estimator) is not Pipeline:
        return models[0]
    arrays = {} if columns is None else _strings("columns", columns)
    parts = {f"step{number}": model for number, model in enumerate(models, 1)}
    return _Model("pipeline", {}, arrays, models[-1].dtype, parts)


def _vectorizer(counter: Any, weigher: Any = None) -> _Model:
    _allow(
        counter,
        input=("content",),
        preprocessor=(None,),
        analyzer=("word", "char", "char_wb"),
        strip_accents=(None, "unicode", "ascii"),
    )
    shortest, longest = counter.ngram_range
    _require(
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
        _allow(counter, tokenizer=(None,))
        text["stop_words"] = sorted(counter.get_stop_words() or ())
        if counter.token_pattern != CountVectorizer().token_pattern:
            text["pattern"] = _pattern(counter.token_pattern)

    terms = counter.get_feature_names_out()
    settings = {"text": text, "n_features": len(terms), "binary": bool(counter.binary)}
    model = _Model("tfidf", settings, _strings("terms", terms), counter.dtype)
    if weigher is None:
        settings |= {"no_idf": True, "norm": "none"}
        return model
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


def _lone_weigher(_: Any) -> _Model:
    raise ExportError("a TfidfTransformer can only be saved directly after a CountVectorizer")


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

    _require(not tree.state.flags & ~(re.UNICODE | re.VERBOSE), f"{problem}: it sets a flag")
    groups = [value[3] for op, value in tree if str(op) == "SUBPATTERN" and value[0]]
    tokens = groups if tree.state.groups > 1 else [tree]
    _require(tokens and tokens[0].getwidth()[0] > 0, f"{problem}: a token may be empty")
    return spell(tree)


def _scaler(m: Any) -> _Model:
    zeros = np.zeros(m.n_features_in_)
    settings = {"no_mean": not m.with_mean, "no_std": not m.with_std}
    arrays = {
        "mean": zeros if m.mean_ is None else m.mean_,
        "deviation": zeros if m.var_ is None else np.sqrt(m.var_),
        "scale": zeros + 1 if m.scale_ is None else m.scale_,
    }
    return _Model("scale", settings | {"n_samples": int(np.max(m.n_samples_seen_))}, arrays)


def _normalizer(m: Any) -> _Model:
    return _Model("normalize", {"n_features": m.n_features_in_, "norm": m.norm})


def _total_deviation(variance: float, ratio: float) -> float:
    """The root of the data's total variance, from one component's part and share of it."""
    return float(np.sqrt(variance / ratio)) if ratio > 0 else 0.0


def _solver(name: str) -> str:
    return {"arpack": "lanczos", "covariance_eigh": "covariance", "dense": "full"}.get(name, name)


def _has_null_component(m: Any, solver: str, rows: int) -> bool:
    """Whether a component is within the rounding of the columns that it is made of."""
    eps = float(np.finfo(m.components_.dtype).eps)
    axes = np.abs(m.components_, dtype=np.float64)
    deviations = m.singular_values_.astype(np.float64) / np.sqrt(rows)
    sizes = np.hypot(np.hypot.reduce(deviations[:, None] * axes), m.mean_)  # of each column
    sizes[m.mean_ == 0] = deviations[0]  # a column of zeros gets the others' rounding
    if solver == "covariance":  # which squares the columns before it centres them
        noise = np.sqrt(8 * eps) * np.hypot.reduce(axes * sizes, axis=1)
    else:
        noise = 8 * eps * (axes @ sizes)
    return len(axes) >= rows or bool(np.any(deviations <= noise))


def _pca(m: Any) -> _Model:
    is_incremental = type(m) is IncrementalPCA
    rows, values = int(m.n_samples_seen_ if is_incremental else m.n_samples_), m.singular_values_
    _require(rows > 1 and len(values) > 0, "a PCA needs two rows and one component")
    solver = "incremental" if is_incremental else _solver(m._fit_svd_solver)
    _require(
        not (m.whiten and _has_null_component(m, solver, rows)),
        "PCA(whiten=True) has a component with no variance, whose scores are noise; keep fewer",
    )
    settings = {
        "whiten": bool(m.whiten),
        "solver": solver,
        "n_samples": rows,
        "total_deviation": _total_deviation(values[0] ** 2 / rows, m.explained_variance_ratio_[0]),
        "noise_deviation": float(np.sqrt(max(m.noise_variance_, 0))),
    }
    arrays = {"weights": m.components_.T, "singular_values": values, "mean": m.mean_}
    return _Model("pca", settings, arrays, m.components_.dtype)


def _truncated_svd(m: Any) -> _Model:
    total = _total_deviation(m.explained_variance_.sum(), m.explained_variance_ratio_.sum())
    arrays = {
        "weights": m.components_.T,
        "singular_values": m.singular_values_,
        "deviations": np.sqrt(m.explained_variance_),
    }
    settings = {"solver": _solver(m.algorithm), "total_deviation": total}
    return _Model("tsvd", settings, arrays, m.components_.dtype)


def _lda(m: Any) -> _Model:
    _allow(m, solver=("svd", "eigen"))
    _require(m.priors_.min() > 0, "a prior of 0 cannot be carried over")
    weights = m.scalings_[:, : m._max_components]
    mean = m.xbar_ if m.solver == "svd" else m.priors_ @ m.means_
    coefficients, intercepts = m.coef_.T, m.intercept_
    if len(m.classes_) == 2:  # scikit-learn keeps only the second class's lead over the first
        coefficients, intercepts = np.pad(coefficients, ((0, 0), (1, 0))), np.r_[0, intercepts]
    priors = m.priors_.astype(np.float64)
    priors /= priors.sum()
    arrays = {
        **_classes(m),
        "weights": weights,
        "mean": mean,
        "explained_variance_ratio": m.explained_variance_ratio_[: weights.shape[1]],
        "priors": priors,
        "means": m.means_,
        "coefficients": coefficients,
        "offsets": intercepts + mean @ coefficients - np.log(priors),
    }
    return _Model("lda", {"solver": m.solver}, arrays, weights.dtype)


def _kernel(m: Any) -> dict[str, Any]:
    kinds = ("linear", "poly", "polynomial", "rbf", "sigmoid", "laplacian", "cosine", "precomputed")
    _allow(m, kernel=kinds)
    kind = {"polynomial": "poly", "precomputed": "linear"}.get(m.kernel, m.kernel)
    kernel = {"kind": kind}
    if kind not in ("linear", "cosine"):
        _require(m.gamma_ > 0, "KernelPCA(gamma=0) cannot be carried over")
        kernel["gamma"] = m.gamma_
    if kind in ("poly", "sigmoid"):
        kernel["coef0"] = m.coef0
    if kind == "poly":
        _require(m.degree >= 1 and m.degree % 1 == 0, "KernelPCA's degree must be a whole number")
        kernel["degree"] = int(m.degree)
    return kernel


def _kernel_pca(m: Any) -> _Model:
    settings = {
        "kernel": _kernel(m),
        "precomputed": m.kernel == "precomputed",
        "solver": _solver(m.eigen_solver),
    }
    values = m.eigenvalues_
    weights = m.eigenvectors_ / np.sqrt(np.where(values > 0, values, np.inf))
    arrays = {
        "eigenvalues": values,
        "weights": weights - weights.mean(axis=0),  # which takes each kernel row's own mean from it
        "mean": m._centerer.K_fit_rows_,
    }
    if m.kernel != "precomputed":
        is_sparse = scipy.sparse.issparse(m.X_fit_)
        arrays |= _csr("sparse_basis", m.X_fit_) if is_sparse else {"basis": m.X_fit_}
    if m.fit_inverse_transform:
        _require(m.alpha > 0, "KernelPCA(fit_inverse_transform=True) needs an alpha above 0")
        settings["alpha"] = m.alpha
        arrays["inverse_basis"], arrays["inverse_weights"] = m.X_transformed_fit_, m.dual_coef_
        arrays["inverse_mean"] = np.zeros(m.n_features_in_)
    return _Model("kpca", settings, arrays, weights.dtype)


def _nmf(m: Any) -> _Model:
    losses = {2: "frobenius", 1: "kullback-leibler", 0: "itakura-saito"}
    _allow(m, beta_loss=(*losses, *losses.values()))
    settings = {
        "solver": m.solver,
        "loss": losses.get(m.beta_loss, m.beta_loss),
        "n_iter": m.n_iter_,
        "hit_limit": m.n_iter_ >= m.max_iter,
        "reconstruction_err": m.reconstruction_err_,
        "scale": 1,
    }
    strength = np.full(len(m.components_), float(m.n_features_in_ * m.alpha_W))
    arrays = {
        "basis": m.components_.T,
        "linear_penalty": strength * m.l1_ratio,
        "ridge_penalty": strength * (1 - m.l1_ratio),
    }
    return _Model("nmf", settings, arrays, m.components_.dtype)


def _projection(m: Any) -> _Model:
    weights = m.components_.T
    if type(m) is GaussianRandomProjection:
        return _Model("randproj", {"distribution": "gaussian"}, {"weights": weights}, weights.dtype)
    settings = {"distribution": "sparse", "density": m.density_}
    return _Model("randproj", settings, _csr("sparse_weights", weights), weights.dtype)


def _agglomeration(m: Any) -> _Model:
    poolings = {np.mean: "mean", np.median: "median", np.max: "max", np.amax: "max"}
    aliases = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan"}
    metrics = ("euclidean", "sqeuclidean", "manhattan", "cosine", "chebyshev", *aliases)
    _require(m.pooling_func in poolings, "pooling_func must be numpy's mean, median or max")
    _allow(m, metric=metrics)
    settings = {
        "linkage": m.linkage,
        "metric": aliases.get(m.metric, m.metric),
        "pooling": poolings[m.pooling_func],
    }
    heights = getattr(m, "distances_", np.zeros(0))  # without them the tree is left out
    children = m.children_[: len(heights)].ravel()
    return _Model(
        "agglo", settings, {"labels": m.labels_, "children": children, "heights": heights}
    )


def _logistic(m: Any) -> _Model:
    weights = m.coef_.T.toarray() if scipy.sparse.issparse(m.coef_) else m.coef_.T
    arrays = {
        **_classes(m),
        "weights": weights,
        "mean": np.zeros(len(weights)),
        "bias": np.broadcast_to(m.intercept_, weights.shape[1]),
    }
    return _Model("logistic", {"n_iter": np.max(m.n_iter_)}, arrays, weights.dtype)


_CONVERTERS: dict[type, Callable[[Any], _Model]] = {
    TfidfVectorizer: lambda m: _vectorizer(m, m._tfidf),  # set_params does not reach its _tfidf
    CountVectorizer: _vectorizer,
    TfidfTransformer: _lone_weigher,
    StandardScaler: _scaler,
    Normalizer: _normalizer,
    PCA: _pca,
    IncrementalPCA: _pca,
    TruncatedSVD: _truncated_svd,
    LinearDiscriminantAnalysis: _lda,
    KernelPCA: _kernel_pca,
    NMF: _nmf,
    GaussianRandomProjection: _projection,
    SparseRandomProjection: _projection,
    FeatureAgglomeration: _agglomeration,
    LogisticRegression: _logistic,
}
