"""The models of a file, and the parts that their converters share."""

import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy.sparse


class ExportError(ValueError):
    """The estimator has a type or a setting that lowrank cannot reproduce."""


@dataclass
class Model:
    """One model of the file. docs/model-file.md lists what each kind holds."""

    kind: str
    settings: dict[str, Any]
    arrays: dict[str, Any] = field(default_factory=dict)
    dtype: Any = np.float64
    parts: dict[str, "Model"] = field(default_factory=dict)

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
            require(np.isfinite(array).all(), f"the {self.kind} model's {name} is not finite")
            entry = zipfile.ZipInfo(f"{folder}{name}.npy")
            with archive.open(entry, "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)
        for name, part in self.parts.items():
            part.write(archive, f"{folder}{name}/")


def require(condition: object, problem: str) -> None:
    if not condition:
        raise ExportError(problem)


def allow(estimator: Any, **choices: tuple[Any, ...]) -> None:
    """Refuse a setting that has none of the given values."""
    for name, allowed in choices.items():
        value = getattr(estimator, name)
        where = f"{type(estimator).__name__}({name}={value!r})"
        require(value in allowed, f"{where} cannot be carried over; want one of {allowed}")


def strings(name: str, values: Iterable[str]) -> dict[str, Any]:
    encoded = [value.encode() for value in values]
    return {
        f"{name}.offsets": np.cumsum([0, *map(len, encoded)], dtype=np.int64),
        f"{name}.utf8": np.frombuffer(b"".join(encoded), np.uint8),
    }


def csr(name: str, x: Any) -> dict[str, Any]:
    x = scipy.sparse.csr_array(x).sorted_indices()
    return {f"{name}.{part}": getattr(x, part) for part in ("shape", "indptr", "indices", "data")}


def classes(estimator: Any) -> dict[str, Any]:
    def spell(label: object) -> str:
        is_float = isinstance(label, float | np.floating)
        return np.format_float_positional(label, trim="-") if is_float else str(label)

    return strings("classes", map(spell, estimator.classes_))


Converters = dict[type, Callable[[Any], Model]]


def chain(models: list[Model], arrays: dict[str, Any] | None = None) -> Model:
    parts = {f"step{number}": model for number, model in enumerate(models, 1)}
    return Model("pipeline", {}, arrays or {}, models[-1].dtype, parts)
