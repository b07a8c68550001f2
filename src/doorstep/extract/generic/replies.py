"""JSON replies that hold no records: an empty list of results, or cards ready drawn."""

import re
from collections.abc import Iterator

DEEPEST = 3

_COUNT_KEY = re.compile("(?i)total|count|found|hits")


def markup_in(data: object) -> str | None:
    """A `Load more` button is often answered with `{"html": "<div>..."}`."""
    members = _members(data, DEEPEST) if isinstance(data, dict) else ()
    return max(
        (value for _, value in members if type(value) is str and "<a " in value), key=len, default=None
    )


def is_empty_reply(data: object) -> bool:
    """`[]`, or `{"results": [], "total": 0}`. An error has an empty list too, but no count of zero."""
    if not isinstance(data, dict):
        return data == []
    members = list(_members(data, DEEPEST))
    counts = [
        value
        for key, value in members
        if _COUNT_KEY.search(key) and "page" not in key.lower() and type(value) is int
    ]
    has_error = any(value for key, value in members if "error" in key.lower())
    return any(value == [] for _, value in members) and set(counts) == {0} and not has_error


def _members(data: dict[str, object], depth: int) -> Iterator[tuple[str, object]]:
    """With those of the objects inside it, where a `value` goes by the key above it."""
    for key, value in data.items():
        yield key, value
        if depth and isinstance(value, dict):
            inside = _members(value, depth - 1)
            yield from ((key if name == "value" else name, item) for name, item in inside)
