"""JSON, JSON Lines and GeoJSON as rows: which of a file's records are the table's."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TextIO

from doorstep.extract.tables.json_flat import cell_text, flattened
from doorstep.extract.tables.json_items import (
    BLOCK,
    DECODER,
    LARGEST_RECORD,
    WHOLE,
    Place,
    document_items,
    records_in,
)
from doorstep.extract.tables.rows import Cells, Content, CountKnown, Row, open_text, undecodable
from doorstep.model import DoorstepError

Records = Callable[[], Iterator[tuple[Place, int, Any]]]

_MOST_COLUMNS = 5000
_DETAILS = re.compile(
    r"photo|foto|image|picture|bilder|media|gallery|history|amenit|plan|school|station|agent|contact"
    r"|similar|related|nearby",
    re.IGNORECASE,
)


def json_cells(content: Content, encoding: str, name: str, count_known: CountKnown) -> Cells:
    """Of a document with several arrays of objects, the one that holds most values."""
    read = _lines if _is_lines(content, encoding, name) else document_items

    def records() -> Iterator[tuple[Place, int, Any]]:
        try:
            with open_text(content, encoding) as file:
                yield from read(file)
        except UnicodeError as error:
            raise undecodable(error) from error
        except RecursionError as error:
            raise DoorstepError("This JSON is nested too deeply to be a table.") from error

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
                    f"This JSON has over {_MOST_COLUMNS:,} different keys, so it is no table."
                )
    best = max(sizes, key=sizes.__getitem__, default=())
    return best, list(keys[best])


def _unwrapped(headers: list[str], count_known: CountKnown) -> list[str]:
    """Without a key that is only an envelope around each listing, such as `_source`."""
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
