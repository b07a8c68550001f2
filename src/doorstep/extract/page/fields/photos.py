"""A listing's photos, without the logos, icons and portraits around them."""

import re
from collections.abc import Iterable
from typing import Any

from doorstep.extract.page.dom.document import Document
from doorstep.extract.page.dom.view import View
from doorstep.extract.page.fields.claims import Claims
from doorstep.extract.page.fields.evidence import Evidence, Origin

MOST = 60

_SOURCES = ("data-src", "data-lazy-src", "data-lazy", "data-original", "src", "data-srcset", "srcset")
_DECORATION = re.compile(
    r"\.svg|\.gif|logo|icon|avatar|sprite|placeholder|no[-_]?(?:image|photo|picture)|blank|pixel|badge|banner"
    r"|/flags?/|staticmap|maps\.|profile|/agents?/|spinner|loading|\{|\}"
)
_LARGEST_FIRST = ("original", "full", "fullUrl", "large", "contentUrl", "url", "src", "href", "uri", "medium")


def claim_gallery(reading: View, stretches: list[range], claims: Claims) -> None:
    """Claim an advert's photos.

    An advert's photos are served from one place, and outnumber the page's other pictures.
    """
    screen, document = reading.screen, reading.document
    own = {
        piece
        for stretch in stretches
        for piece in range(stretch.start, stretch.stop + (stretch.stop == len(screen.texts)))
    }
    photos = photos_in_boxes(reading, [box for box in screen.boxes("img") if screen.firsts[box] in own])
    folders = ["/".join(url.split("/")[2:4]) for url in photos]
    usual = max(folders, key=folders.count, default=None)
    gallery = [url for url, folder in zip(photos, folders, strict=True) if folder == usual]
    cover = photos_in_json(document, document.meta.get("og:image"))
    if len(gallery) > 2 or not cover:
        claims.add("photos", gallery or None, Evidence(Origin.IMAGES).times(1 + len(gallery) / 100))
    claims.add("photos", cover or None, Evidence(Origin.META, "og:image").of("meta.cover"))


def photos_in_boxes(reading: View, boxes: Iterable[int]) -> list[str]:
    """The URLs of the photos in `img` boxes, lazily loaded ones included."""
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
    is_decoration = written.startswith("data:") or _DECORATION.search(written.lower())
    return None if is_decoration else document.absolute(written)
