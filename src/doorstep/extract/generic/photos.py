"""A listing's photos, without the logos, icons and portraits around them."""

import re
from collections.abc import Iterable
from typing import Any

from doorstep.extract.document import Document
from doorstep.extract.generic.reading import Reading

MOST = 60

_SOURCES = ("data-src", "data-lazy-src", "data-lazy", "data-original", "src", "data-srcset", "srcset")
_DECORATION = re.compile(
    r"\.svg|\.gif|logo|icon|avatar|sprite|placeholder|no[-_]?(?:image|photo|picture)|blank|pixel|badge|banner"
    r"|/flags?/|staticmap|maps\.|profile|/agents?/|spinner|loading|[{}]"
)
_LARGEST_FIRST = ("original", "full", "fullUrl", "large", "contentUrl", "url", "src", "href", "uri", "medium")


def photos_in_boxes(reading: Reading, boxes: Iterable[int]) -> list[str]:
    """From `img` boxes, lazily loaded ones included."""
    photos: dict[str, None] = {}
    for box in boxes:
        attributes = reading.screen.nodes[box].attributes
        width = attributes.get("width") or ""
        if (width.isdecimal() and len(width) < 3) or "logo" in (attributes.get("alt") or "").lower():
            continue
        for name in _SOURCES:
            written = (attributes.get(name) or "").strip()
            if written and (
                url := _photo(reading.document, written.split()[0] if "set" in name else written)
            ):
                photos[url] = None
                break
        if len(photos) == MOST:
            break
    return list(photos)


def photos_in_json(document: Document, value: Any, depth: int = 0) -> list[str]:
    if isinstance(value, str):
        url = _photo(document, value) if value.startswith(("http", "/")) else None
        return [url] if url else []
    if depth < 4 and isinstance(value, list):
        return [url for item in value[:MOST] for url in photos_in_json(document, item, depth + 1)][:MOST]
    if depth < 4 and isinstance(value, dict):
        for item in (*(value[name] for name in _LARGEST_FIRST if name in value), *value.values()):
            if item and (urls := photos_in_json(document, item, depth + 1)):
                return urls
    return []


def _photo(document: Document, written: str) -> str | None:
    return (
        None
        if written.startswith("data:") or _DECORATION.search(written.lower())
        else document.absolute(written)
    )
