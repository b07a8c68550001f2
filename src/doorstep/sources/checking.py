"""Takes typed values out of a TOML table, and names the file and key of whatever is wrong."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, TypeVar

from doorstep.model import UsageError

T = TypeVar("T")

_KINDS = {str: "text in quotes", bool: "true or false", int: "a whole number", dict: "a table"}


@dataclass(frozen=True, slots=True)
class Table:
    values: dict[str, Any]
    file: str
    path: str = ""

    def error(self, key: str, problem: str) -> UsageError:
        return UsageError(f"{self.file}: {f'{self.path}.{key}'.strip('.')}: {problem}")

    def allow(self, keys: Collection[str]) -> None:
        for key in self.values:
            if key not in keys:
                raise self.error(key, f"unknown key. {suggestion(key, keys)}")

    def get(self, key: str, kind: type[T]) -> T | None:
        value = self.values.get(key)
        if value is not None and type(value) is not kind:
            raise self.error(key, f"must be {_KINDS[kind]}.")
        return value

    def require(self, key: str, kind: type[T]) -> T:
        value = self.get(key, kind)
        if value is None:
            raise self.error(key, "is missing.")
        return value

    def shaped(self, key: str, shape: str, wording: str) -> str | None:
        text = self.get(key, str)
        if text is not None and not re.fullmatch(shape, text):
            raise self.error(key, f"must be {wording}.")
        return text

    def each(self, key: str) -> Iterator[tuple[str, Any]]:
        """A list's items with their keys. One item needs no brackets."""
        value = self.values.get(key, [])
        if isinstance(value, list):
            yield from ((f"{key}[{number}]", item) for number, item in enumerate(value, 1))
        else:
            yield key, value

    def texts(self, key: str) -> tuple[str, ...]:
        return tuple(Table({at: item}, self.file, self.path).require(at, str) for at, item in self.each(key))

    def nested(self, key: str, value: Any) -> "Table":
        if not isinstance(value, dict):
            raise self.error(key, "must be a table.")
        return Table(value, self.file, f"{self.path}.{key}".strip("."))

    def table(self, key: str) -> "Table":
        return self.nested(key, self.values.get(key, {}))

    def tables(self, key: str) -> list["Table"]:
        return [self.nested(at, item) for at, item in self.each(key)]

    def pattern(self, key: str, text: str) -> re.Pattern[str]:
        try:
            return re.compile(text)
        except re.error as error:
            raise self.error(key, f"not a regular expression: {error}.") from None


def suggestion(word: str, known: Collection[str]) -> str:
    close = get_close_matches(word, known, n=1)
    return f"Did you mean {close[0]}?" if close else f"Use one of: {', '.join(sorted(known))}."
