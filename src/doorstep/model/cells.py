"""Values as the cells of Doorstep's own tables, and back again. Nothing here guesses at other people's."""

import json
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any, Literal

from doorstep.model.plain import plain

# A `number` may be a Decimal; a `list` holds text; a `mapping` holds plain JSON values.
Kind = Literal["text", "integer", "number", "boolean", "date", "time", "list", "mapping"]

# A spreadsheet that splits at another mark than the comma doesn't see our quotes, so a cell may start after
# any such mark. Text with apostrophes there gets one more, so that taking one off is always right.
_CELL_START = r"(?<![^;|\t\r\n])"
_FORMULA = r"""(?:['"]|[^\S\t\r\n])*+[=+\-@＝＋－＠]"""
_RISKY = re.compile(rf"\A(?='*[\t\r\n])|{_CELL_START}(?={_FORMULA})")
_GUARD = re.compile(rf"(?:{_RISKY.pattern})'")
_SCALAR = re.compile(r"true|false|0|-?[1-9]\d{0,14}|-?(?:0|[1-9]\d{0,8})\.\d{0,14}[1-9]", re.ASCII)
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
# Exports have no thousands marks, so a comma is the decimal mark of a spreadsheet that saved one again.
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?(?:[eE][+-]?\d{1,2})?", re.ASCII)


def guarded(text: str) -> str:
    """Put an apostrophe before CSV text that a spreadsheet would run as a formula."""
    return _RISKY.sub("'", text)


def unguarded(text: str) -> str:
    return _GUARD.sub("", text) if "'" in text else text


def as_text(value: Any) -> str:
    """A value as a cell's text: a string as it is, and anything else as JSON."""
    value = plain(value)
    if isinstance(value, str):
        return value
    return json.dumps(value, default=plain, ensure_ascii=False, separators=(",", ":"))


def typed(value: Any) -> Any:
    """Turn text that is a JSON number or boolean into that value. `007` and `1.125` stay text."""
    is_plain = isinstance(value, str) and _SCALAR.fullmatch(value) and not _MAYBE_THOUSANDS.fullmatch(value)
    return json.loads(value) if is_plain else value


def from_csv(kind: Kind | None, text: str) -> Any:
    """Turn a CSV cell's text into the value that the other formats would hold."""
    return json.loads(text) if kind is None and _SCALAR.fullmatch(text) else unguarded(text)


def from_cell(kind: Kind | None, cell: Any) -> Any:
    """Read a cell as a value of its kind, or None if it is empty. Raises ValueError if it is of another."""
    if cell is None or cell == "":
        return None
    return plain(cell) if kind is None else _READERS[kind](cell)


def _number(cell: Any) -> Decimal:
    if not _NUMBER.fullmatch(text := as_text(cell).strip()):
        raise ValueError("not a plain number")
    return Decimal(text.replace(",", "."))


def _boolean(cell: Any) -> bool:
    if (word := as_text(cell).strip().lower()) not in ("true", "false", "1", "0"):
        raise ValueError("neither true nor false")
    return word in ("true", "1")


def _time(cell: Any) -> datetime:
    if not isinstance(cell, date):
        cell = datetime.fromisoformat(as_text(cell).strip())
    moment = cell if isinstance(cell, datetime) else datetime.combine(cell, time())
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _list(cell: Any) -> list[str]:
    items = _parsed(cell)
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise ValueError("not a list of texts")
    return items


def _mapping(cell: Any) -> dict[str, Any]:
    if not isinstance(values := _parsed(cell), dict):
        raise ValueError("not a JSON object")
    return values


def _parsed(cell: Any) -> Any:
    try:
        return json.loads(cell) if isinstance(cell, str) else cell
    except RecursionError:
        return None


_READERS: dict[Kind, Callable[[Any], Any]] = {
    "text": as_text,
    "integer": int,
    "number": _number,
    "boolean": _boolean,
    "date": lambda cell: _time(cell).date(),
    "time": _time,
    "list": _list,
    "mapping": _mapping,
}
