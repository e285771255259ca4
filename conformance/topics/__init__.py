"""A module for each topic, whose cases() yields (name, {key: value}) pairs."""

from collections.abc import Iterator

Cases = Iterator[tuple[str, dict[str, object]]]
