"""From an estimator, through the steps that it is made of, to a model."""

from collections.abc import Iterator
from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfTransformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection._search import BaseSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from . import classifiers, cluster, reducers, scalers, tables, text
from .model import Converters, ExportError, Model, chain, require, strings
from .tables import Branch, Source, Sources

CONVERTERS: Converters = {
    **text.CONVERTERS,
    **scalers.CONVERTERS,
    **reducers.CONVERTERS,
    **classifiers.CONVERTERS,
    **cluster.CONVERTERS,
}


def convert(estimator: Any) -> Model:
    steps = list(_steps(estimator))
    require(steps, "there is no step to save")
    names = getattr(steps[0], "feature_names_in_", None)
    if type(steps[0]) in text.CONVERTERS:
        counts = type(steps[0]) in (CountVectorizer, HashingVectorizer)
        if counts and [type(step) for step in steps[1:2]] == [TfidfTransformer]:
            first, steps = text.vectorizer(*steps[:2]), steps[2:]
        else:
            first, steps = CONVERTERS[type(steps[0])](steps[0]), steps[1:]
        models = [first, *_models(steps, [None] * first.settings["n_features"])[0]]
    else:
        models, names = _table(steps, names)
    if names is None and len(models) == 1 and type(estimator) is not Pipeline:
        return models[0]
    return chain(models, None if names is None else strings("columns", names))


def _steps(estimator: Any) -> Iterator[Any]:
    kind = type(estimator)
    if kind is Pipeline:
        for _, step in estimator.steps:
            yield from _steps(step)
    elif isinstance(estimator, BaseSearchCV):
        require(estimator.refit, f"{kind.__name__}(refit=False) keeps no estimator")
        if not hasattr(estimator, "best_estimator_"):
            raise NotFittedError(f"fit the {kind.__name__} before saving it")
        yield from _steps(estimator.best_estimator_)
    elif estimator in (None, "passthrough") or (kind is FunctionTransformer and not estimator.func):
        return
    elif kind not in CONVERTERS and kind not in TABLE_STEPS:  # a subclass may transform differently
        known = ", ".join(each.__name__ for each in [*CONVERTERS, *TABLE_STEPS])
        raise ExportError(f"{kind.__name__} cannot be saved; lowrank has {known}")
    elif kind is HashingVectorizer or {"vocabulary_", "n_features_in_"} & set(vars(estimator)):
        yield estimator
    else:
        raise NotFittedError(f"fit the {kind.__name__} before saving it")


def _models(steps: list[Any], sources: Sources) -> tuple[list[Model], Sources]:
    """Convert steps that take rows. The sources of the last one's outputs come too."""
    models = []
    for step in steps:
        if type(step) in TABLE_STEPS:
            width = step.n_features_in_
            model, sources = TABLE_STEPS[type(step)](step, sources or [None] * width)
        else:
            model, sources = CONVERTERS[type(step)](step), []
        require(model.kind != "tfidf", "a vectoriser must be the first step of the whole")
        models.append(model)
    return models, sources


def _column_transformer(m: Any, sources: Sources) -> tuple[Model, Sources]:
    require(not m.transformer_weights, "transformer_weights cannot be carried over")
    branches: list[Branch] = []
    outputs: Sources = []
    for name, transformer, _ in m.transformers_:
        columns = [int(j) % len(sources) for j in m._transformer_to_input_indices[name]]
        place = m.output_indices_[name]
        if transformer == "drop" or place.start == place.stop:
            continue
        models, found = _models(list(_steps(transformer)), [sources[j] for j in columns])
        branches.append((columns, chain(models) if models else None))
        outputs += found or [None] * (place.stop - place.start)
    return tables.side_by_side(len(sources), branches), outputs


TABLE_STEPS = {
    ColumnTransformer: _column_transformer,
    SimpleImputer: tables.imputer,
    OneHotEncoder: tables.one_hot,
}


def _table(steps: list[Any], names: Any) -> tuple[list[Model], Any]:
    """Convert steps that start from rows, and return the names of the columns that they need.

    All steps up to the last that deals with gaps or text become one, which tells lowrank how to
    read a file.
    """
    sources = [Source() for _ in range(steps[0].n_features_in_)]
    models, _ = _models(steps, list(sources))
    count = max((i for i, step in enumerate(steps, 1) if type(step) in TABLE_STEPS), default=0)
    has_text = any(source.codes for source in sources)
    if count == 0 or (count == 1 and models[0].kind == "impute" and not has_text):
        return models, names

    first = models[0]
    if first.kind != "columns":
        first = tables.side_by_side(len(sources), [(list(range(len(sources))), first)])
    if names is not None:  # a file then need not have the dropped columns, nor numbers in them
        branches = first.settings["branches"]
        used = {j: place for place, j in enumerate(sorted({j for b in branches for j in b}))}
        branches = [[used[j] for j in branch] for branch in branches]
        first.settings |= {"n_features": len(used), "branches": branches}
        names, sources = [names[j] for j in used], [sources[j] for j in used]
    if count > 1:
        everything = list(range(len(sources)))
        first = tables.side_by_side(len(sources), [(everything, chain([first, *models[1:count]]))])
    tables.name_categories(first, sources)

    outputs = None
    for step in steps[:count]:
        given = None if hasattr(step, "feature_names_in_") else outputs
        outputs = _output_names(step, given)
    if outputs is not None:
        first.arrays |= strings("names", outputs)
    return [first, *models[count:]], names


def _output_names(step: Any, inputs: Any) -> Any:
    try:
        return step.get_feature_names_out(inputs)
    except (AttributeError, ValueError):  # a FunctionTransformer gives none, and some may repeat
        return None
