"""The addresses of results that a page's data lists but that have no card yet, learnt from those that do."""

from collections.abc import Callable, Iterator
from typing import Any

from doorstep.extract.document import Document
from doorstep.extract.generic.links import Address, address_of
from doorstep.extract.generic.records import MEDIA, Record, address_in

DEEPEST = 5


def address_finder(document: Document, drawn: list[tuple[Record, str]]) -> Callable[[Record], Address | None]:
    """`drawn` holds the records of one list that have a card, each with its card's URL."""
    pattern = _pattern(drawn)
    stems = {
        url.partition("?")[0].removesuffix(path)
        for record, url in drawn[:3]
        for path in _paths_in(record, url)
    }

    def find(record: Record) -> Address | None:
        if pattern and len(record.ids) > pattern[0]:
            return address_of(pattern[1].replace("\0", record.ids[pattern[0]]))
        address = address_in(document, record)
        if address is None and len(stems) == 1 and (path := next(_paths_in(record), None)):
            return address_of(min(stems) + path)
        return address

    return find


def _pattern(drawn: list[tuple[Record, str]]) -> tuple[int, str] | None:
    """Which id of a record goes where in its address, if every card's address is the same but for that."""
    patterns = [
        {
            (index, url.replace(own, "\0"))
            for index, own in enumerate(record.ids)
            if len(own) >= 4 and own in url
        }
        for record, url in drawn
    ]
    return min(set.intersection(*patterns), default=None) if len(patterns) > 1 else None


def _paths_in(record: Record, ending: str | None = None) -> Iterator[str]:
    """Texts anywhere in the record that look like the end of its address."""
    ids = [own for own in record.ids if len(own) >= 5]
    for text in _texts_in(record.value, 0):
        path = text.partition("?")[0]
        is_path = "/" in path and " " not in path and "//" not in path and not MEDIA.search(path)
        if is_path and any(own in path for own in ids) and (ending or path).partition("?")[0].endswith(path):
            yield path


def _texts_in(value: Any, depth: int) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)) and depth <= DEEPEST:
        for item in list(value.values() if isinstance(value, dict) else value)[:80]:
            yield from _texts_in(item, depth + 1)
