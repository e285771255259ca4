"""Steps for tables with gaps and categories.

lowrank's rows hold numbers, so a column of text holds codes. Each step therefore takes, for
each of its columns, the input column that it still is, and returns the like for its outputs.
"""

import numbers
import unicodedata
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .model import Model, require, strings


@dataclass(frozen=True)
class Source:
    """A column of the input, as it was read or with its gaps filled."""

    codes: dict[str, int] = field(default_factory=dict)  # empty if it holds numbers
    is_filled: bool = False


Sources = list[Source | None]  # None for a column that has been computed
Branch = tuple[list[int], Model | None]


def _is_gap(value: object) -> bool:
    return value is None or (str(value) in ("<NA>", "nan") and not isinstance(value, str))


def _number(value: object, source: Source | None) -> float:
    """The number that stands for a value in lowrank's rows."""
    if isinstance(value, numbers.Real | np.bool_):
        require(float(value) == value, f"the value {value} has too many digits for a float64")
        return float(value)
    require(isinstance(value, str), f"the value {value!r} is neither a number nor text")
    require(source, f"the text {value!r} is not that of an input column")
    assert source is not None
    return source.codes.setdefault(str(value), len(source.codes))


def side_by_side(width: int, branches: list[Branch]) -> Model:
    require(branches, "every column is dropped")
    settings = {"n_features": width, "branches": [columns for columns, _ in branches]}
    parts = {f"branch{number}": model for number, (_, model) in enumerate(branches, 1) if model}
    return Model("columns", settings, parts=parts)


def name_categories(model: Model, sources: list[Source]) -> None:
    """Tell the first step which of its columns hold text, and the name of each code."""
    model.settings["text"] = [j for j, source in enumerate(sources) if source.codes]
    for j in model.settings["text"]:
        read = {unicodedata.normalize("NFC", name.strip()) for name in sources[j].codes}
        require(
            len(read) == len(sources[j].codes),
            f"categories of column {j} differ only by outer spaces or Unicode form; unify them",
        )
        model.arrays |= strings(f"categories{j}", sources[j].codes)


def _indicators(columns: list[tuple[list[float], bool]]) -> Model:
    """For each column, an output for each of some values, and perhaps one for a gap."""
    layout = [{"index": j, "missing": gap} for j, (_, gap) in enumerate(columns)]
    arrays = {f"values{j}": np.array(values, np.float64) for j, (values, _) in enumerate(columns)}
    return Model("onehot", {"n_features": len(columns), "columns": layout}, arrays)


def imputer(m: Any, sources: Sources) -> tuple[Model, Sources]:
    require(
        _is_gap(m.missing_values),
        f"SimpleImputer(missing_values={m.missing_values!r}) cannot be carried over; "
        "read such values as NaN, and give lowrank --na",
    )
    kept = [j for j, value in enumerate(m.statistics_) if not _is_gap(value)]
    values = [_number(m.statistics_[j], sources[j]) for j in kept]
    strategy = m.strategy if m.strategy in ("mean", "median") else "given"
    model = Model("impute", {"strategy": strategy}, {"statistics": values})
    outputs = [(source := sources[j]) and replace(source, is_filled=True) for j in kept]
    marked = m.indicator_.features_.tolist() if m.add_indicator else []
    if len(kept) == len(sources) and not marked:
        return model, outputs
    branches: list[Branch] = [(kept, model), (marked, _indicators([([], True)] * len(marked)))]
    model = side_by_side(len(sources), [branch for branch in branches if branch[0]])
    return model, outputs + [None] * len(marked)


def one_hot(m: Any, sources: Sources) -> tuple[Model, Sources]:
    require(
        all(rare is None for rare in getattr(m, "infrequent_categories_", ())),
        "OneHotEncoder's infrequent categories cannot be carried over",
    )
    columns = {}
    for j, (categories, source) in enumerate(zip(m.categories_, sources, strict=True)):
        gaps = [place for place, value in enumerate(categories) if _is_gap(value)]
        require(
            gaps in ([], [len(categories) - 1]) and not (gaps and source and source.is_filled),
            f"OneHotEncoder's column {j} has both None and NaN for a gap; use NaN alone",
        )
        dropped = None if m.drop_idx_ is None else m.drop_idx_[j]
        values = [_number(value, source) for value in categories[: len(categories) - len(gaps)]]
        values = [value for place, value in enumerate(values) if place != dropped]
        has_gap = bool(gaps) and dropped not in gaps
        if values or has_gap:
            columns[j] = values, has_gap
    model = _indicators(list(columns.values()))
    if len(columns) < len(sources):  # one that had a single category, which is dropped
        model = side_by_side(len(sources), [(list(columns), model)] if columns else [])
    return model, [None] * sum(len(values) + has_gap for values, has_gap in columns.values())
