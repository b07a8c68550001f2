"""JSON, JSON Lines and GeoJSON as rows. A nested key becomes a column such as `address.city`."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TextIO

from doorstep.extract.tables.rows import Cells, Content, CountKnown, Exact, Row, open_text, undecodable
from doorstep.model import DoorstepError

Place = tuple[str, ...]  # the keys that lead to an array

WHOLE: Place = ("the whole document",)
DECODER = json.JSONDecoder(parse_float=Exact, parse_int=Exact, parse_constant=lambda _: None, strict=False)
BLOCK = 1 << 20
LARGEST_RECORD = 32 * BLOCK

_NOT_SPACE = re.compile(r"[^\s\ufeff]")

Records = Callable[[], Iterator[tuple[Place, int, Any]]]

_MOST_COLUMNS = 5000
_DETAILS = re.compile(
    r"photo|foto|image|picture|bilder|media|gallery|history|amenit|plan|school|station|agent|contact"
    r"|similar|related|nearby",
    re.IGNORECASE,
)


def flattened(record: dict[str, Any], prefix: str = "") -> dict[str, str]:
    if not prefix and "properties" in record and ("geometry" in record or record.get("type") == "Feature"):
        return _feature(record)
    flat: dict[str, str] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= flattened(value, f"{prefix}{key}.")
        elif isinstance(value, list) and (facts := _labelled(value)):
            flat |= flattened(facts, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value if isinstance(value, str) else cell_text(value)
    return flat


def _labelled(items: list[Any]) -> dict[str, Any]:
    """Turn `[{"name": "Rooms", "value": 2}]` into `{"Rooms": 2}`. Empty for any other list."""
    facts = {}
    for item in items:
        match item:
            case {"label": str(name), "value": value} | {"name": str(name), "value": value}:
                facts[name] = value.get("label", value) if isinstance(value, dict) else value
            case _:
                return {}
    return facts if len(facts) == len(items) else {}


def _feature(feature: dict[str, Any]) -> dict[str, str]:
    flat = flattened(feature["properties"]) if isinstance(feature["properties"], dict) else {}
    if feature.get("id") is not None:
        flat.setdefault("id", cell_text(feature["id"]))
    match feature.get("geometry"):
        case {"coordinates": [str(longitude), str(latitude), *_]}:  # a point; other shapes nest their numbers
            flat |= {"latitude": latitude, "longitude": longitude}
    return flat


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], Exact):
        return value[0]
    if isinstance(value, bool):
        return Exact("true" if value else "false")
    return json.dumps(value, ensure_ascii=False) if value else ""


def document_items(file: TextIO) -> Iterator[tuple[Place, int, Any]]:
    """Yield a JSON document's records. Arrays are read an item at a time, so no large file is held whole."""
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
    """The records of other JSON layouts: rows as arrays, pandas' `split` and `columns`, by id, or one."""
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
                        f"or one record is over the limit of {LARGEST_RECORD:,} characters. "
                        "Correct that line, or export the file again."
                    ) from error
                if not self._read_more():
                    raise DoorstepError(
                        f"Line {line}: this is not valid JSON ({error.msg}). "
                        "Correct that line, or export the file again."
                    ) from error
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


def json_cells(content: Content, encoding: str, name: str, count_known: CountKnown) -> Cells:
    """Read JSON as a table. Of several arrays of objects, the one that holds most values is taken."""
    read = _lines if _is_lines(content, encoding, name) else document_items

    def records() -> Iterator[tuple[Place, int, Any]]:
        try:
            with open_text(content, encoding) as file:
                yield from read(file)
        except UnicodeError as error:
            raise undecodable(error) from error
        except RecursionError as error:
            raise DoorstepError(
                "This JSON is nested too deeply to be a table. Give a list of records, one for each row."
            ) from error

    place, headers = _fullest(records)
    rows: Records = records
    if inner := _listings_inside(rows, place, count_known(_unwrapped(headers, count_known)), count_known):
        rows = partial(_items_of, records, place, inner)
        place, headers = _fullest(rows)
    elif place not in ((), WHOLE) and (owners := _owners(content, encoding, place, headers, count_known)):
        rows = [(WHOLE, number, owner) for number, owner in enumerate(owners, 1)].__iter__
        place, headers = _fullest(rows)
    return Cells(_unwrapped(headers, count_known), partial(_rows, rows, place, headers))


def _fullest(records: Records) -> tuple[Place, list[str]]:
    keys: defaultdict[Place, dict[str, str]] = defaultdict(dict)
    sizes: Counter[Place] = Counter()
    for place, _, record in records():
        if isinstance(record, dict):
            flat = flattened(record)
            keys[place] |= flat
            sizes[place] += len(flat)
            if len(keys[place]) > _MOST_COLUMNS:
                raise DoorstepError(
                    f"This JSON has over {_MOST_COLUMNS:,} different keys, so it is no table. "
                    "Give a list of records, one for each row."
                )
    best = max(sizes, key=sizes.__getitem__, default=())
    return best, list(keys[best])


def _unwrapped(headers: list[str], count_known: CountKnown) -> list[str]:
    """The headers without a key that is only an envelope around each listing, such as `_source`."""
    while groups := Counter(f"{name.partition('.')[0]}." for name in headers if "." in name):
        [(envelope, size)] = groups.most_common(1)
        bare = [name.removeprefix(envelope) for name in headers]
        is_clash = len(set(bare)) < len(bare) or "" in bare
        outside = [name for name in headers if not name.startswith(envelope)]
        if size <= len(headers) / 2 or is_clash or count_known(outside) > 1 or _DETAILS.search(envelope):
            break
        headers = bare
    return headers


def _listings_inside(records: Records, at: Place, known: int, count_known: CountKnown) -> Place | None:
    """Where each record is a page of results, the keys that lead to its listings."""
    first = next((record for place, _, record in records() if place == at), None)
    found = {
        keys: count_known(_unwrapped(list(flattened(items[0])), count_known))
        for keys, items in _arrays_in(first, ())
        if not _DETAILS.search(keys[-1])
    }
    best = max(found, key=found.__getitem__, default=None)
    return best if best and known <= 2 and found[best] > max(known, 1) else None


def _arrays_in(value: Any, keys: Place) -> Iterator[tuple[Place, list[Any]]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _arrays_in(inner, (*keys, key))
    elif keys and isinstance(value, list) and value and isinstance(value[0], dict):
        yield keys, value


def _items_of(records: Records, at: Place, inner: Place) -> Iterator[tuple[Place, int, Any]]:
    for place, number, record in records():
        if place == at:
            items = dict(_arrays_in(record, ())).get(inner, []) if isinstance(record, dict) else [record]
            yield from ((at, number, item) for item in items)


def _owners(
    content: Content, encoding: str, place: Place, headers: list[str], count_known: CountKnown
) -> list[dict[str, Any]]:
    """The records around an array that is only a detail of one of them, such as its photos."""
    if count_known(_unwrapped(headers, count_known)) > 1 and not _DETAILS.search(place[-1]):
        return []
    with open_text(content, encoding) as file:
        text = file.read(LARGEST_RECORD).removeprefix("\ufeff")
    try:
        owners = [record for record in records_in(DECODER.decode(text)) if isinstance(record, dict)]
    except ValueError:  # too large for one record, or several documents
        return []
    return owners if owners and count_known(list(flattened(owners[0]))) > 2 else []


def _rows(records: Records, at: Place, headers: list[str]) -> Iterator[Row]:
    for place, number, record in records():
        if place != at or record is None:
            continue
        if not isinstance(record, dict):
            yield Row(number, [cell_text(record), *[""] * (len(headers) - 1)], "this is not a JSON object")
        elif any((flat := flattened(record)).values()):
            yield Row(number, [flat.get(header, "") for header in headers])


def _is_lines(content: Content, encoding: str, name: str) -> bool:
    with open_text(content, encoding) as file:
        head = file.read(BLOCK).lstrip()
    if name.lower().endswith((".jsonl", ".ndjson")):
        return head.startswith("{") and not re.match(r"\{\s*[\r\n]", head)
    return bool(re.match(r"\{[^\r\n]*\},?[ \t]*[\r\n]\s*\{", head))


def _lines(file: TextIO) -> Iterator[tuple[Place, int, Any]]:
    for number, line in enumerate(file, 1):
        if text := line.strip().removeprefix("\ufeff").removesuffix(","):
            try:
                yield (), number, DECODER.decode(text)
            except ValueError:
                yield (), number, text
