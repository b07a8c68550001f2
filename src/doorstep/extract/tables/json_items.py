"""The records in a JSON document, whatever its layout."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from doorstep.extract.tables.rows import Exact
from doorstep.model import DoorstepError

Place = tuple[str, ...]  # the keys that lead to an array

WHOLE: Place = ("the whole document",)
DECODER = json.JSONDecoder(parse_float=Exact, parse_int=Exact, parse_constant=lambda _: None, strict=False)
BLOCK = 1 << 20
LARGEST_RECORD = 32 * BLOCK

_NOT_SPACE = re.compile(r"[^\s\ufeff]")


def document_items(file: TextIO) -> Iterator[tuple[Place, int, Any]]:
    """Arrays are read an item at a time, so a large file is never held whole."""
    stream, has_records = _Stream(file), False
    while stream.peek():
        for place, number, record in _walk(stream, ()):
            has_records = has_records or isinstance(record, dict)
            yield place, number, record
    if not has_records:
        file.seek(0)
        for number, record in enumerate(records_in(_Stream(file).value()), 1):
            yield WHOLE, number, record


def _walk(stream: "_Stream", place: Place) -> Iterator[tuple[Place, int, Any]]:
    """The items of every array that is not inside another."""
    if stream.take("["):
        number = 0
        while not stream.take("]"):
            number += 1
            yield place, number, stream.value()
            stream.take(",")
    elif stream.take("{"):
        while not stream.take("}"):
            key = str(stream.value())
            stream.take(":")
            yield from _walk(stream, (*place, key))
            stream.take(",")
    else:
        stream.value()


def records_in(document: Any) -> list[Any]:
    """The other layouts: rows as arrays, pandas' `split` and `columns`, records by id, or one record."""
    match document:
        case {"columns": list(names), "data": list(rows)} | [list(names), *rows]:
            return [
                dict(zip(map(str, names), row, strict=False)) if isinstance(row, list) else row
                for row in rows
            ]
        case dict() if not all(isinstance(value, dict) for value in document.values()):
            return [document]
        case dict():
            numbers = dict.fromkeys(key for column in document.values() for key in column)
            if all(key.isdigit() for key in numbers):
                return [{name: column.get(key) for name, column in document.items()} for key in numbers]
            return list(document.values())
    return []


class _Stream:
    def __init__(self, file: TextIO) -> None:
        self._file, self._text, self._at, self._lines_gone = file, "", 0, 0

    def peek(self) -> str:
        while not (found := _NOT_SPACE.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_more():
                return ""
        self._at = found.start()
        return found[0]

    def take(self, char: str) -> bool:
        is_next = self.peek() == char
        self._at += is_next
        return is_next

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                line = self._lines_gone + error.lineno
                if len(self._text) - self._at > LARGEST_RECORD:
                    raise DoorstepError(
                        f"Line {line}: this is not valid JSON ({error.msg}), "
                        f"or one record is over the limit of {LARGEST_RECORD:,} characters."
                    ) from error
                if not self._read_more():
                    raise DoorstepError(f"Line {line}: this is not valid JSON ({error.msg}).") from error
            else:
                # A number near the end of the block may go on in the next one.
                if end + 2 < len(self._text) or not self._read_more():
                    self._at = end
                    return value

    def _read_more(self) -> bool:
        if block := self._file.read(BLOCK):
            self._lines_gone += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + block, 0
        return bool(block)
