"""Finding the objects in a page's JSON that stand for adverts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from doorstep.extract.document import Document
from doorstep.extract.embedded import loose_json, types_of
from doorstep.extract.generic.keys import meaning_of
from doorstep.extract.generic.links import Address, address_of
from doorstep.normalise import Locale

DEEPEST = 40
MOST_OBJECTS = 200_000

_NOT_ADVERTS = frozenset(
    "Organization RealEstateAgent LocalBusiness Corporation Person WebSite BreadcrumbList FAQPage ImageObject "  # noqa: SIM905
    "VideoObject Event Article NewsArticle BlogPosting SiteNavigationElement Review".split()
)
_MEDIA = re.compile(r"\.(?:jpe?g|png|webp|svg|gif|pdf)\b|schema\.org", re.IGNORECASE)
_HOME_FIELDS = frozenset(["area_m2", "bedrooms", "rooms", "bathrooms", "address", "latitude", "city"])


@dataclass(slots=True, eq=False)
class Record:
    value: dict[str, Any]
    source: str  # JSON-LD, microdata, or the name of a state
    holder: Any  # the list or object that it sits in
    row_of: int  # the same for the items of one list, also where each is wrapped: [{"item": {...}}]
    parent: "Record | None"  # the nearest record around it
    links: list[str]  # as written
    ids: list[str]
    fields: set[str]  # that its own keys name

    @property
    def is_lone(self) -> bool:
        return not isinstance(self.holder, list) or len(self.holder) == 1

    @property
    def describes_home(self) -> bool:
        return not _HOME_FIELDS.isdisjoint(self.fields)


def address_in(document: Document, record: Record) -> Address | None:
    """A record's own link, which is neither a picture nor this page."""
    own = address_of(document.url).advert
    urls = (document.absolute(link) for link in record.links if "/" in link and not _MEDIA.search(link))
    return next((address for url in urls if url and (address := address_of(url)).advert != own), None)


def sources_of(document: Document) -> Iterator[tuple[str, Any]]:
    if document.data is not None:
        yield "JSON", document.data
        return
    yield "JSON-LD", document.json_ld
    yield "microdata", document.microdata
    for name, value in document.states.items():
        yield f"state: {name}", value


def find_records(document: Document, locale: Locale) -> list[Record]:
    """Every object that has an id, a link or a price, outside the branches that are about other things."""
    records: list[Record] = []
    seen: set[int] = set()
    layouts: dict[tuple[str, ...], _Layout] = {}

    def visit(value: Any, source: str, holder: Any, row_of: int, parent: Record | None, depth: int) -> None:
        if id(value) in seen or depth > DEEPEST or len(seen) > MOST_OBJECTS:
            return
        seen.add(id(value))
        if type(value) is list:
            for item in value:
                if type(item) is dict or type(item) is list:
                    visit(item, source, value, id(value), parent, depth + 1)
            return
        keys = tuple(value)
        layout = layouts.get(keys) or layouts.setdefault(keys, _Layout(keys, locale))
        if "@type" in value and (types := types_of(value)) and _NOT_ADVERTS.issuperset(types):
            return
        if layout.is_record:
            links = [link for key in layout.links if type(link := value[key]) is str and link]
            ids = [str(found) for key in layout.ids if type(found := value[key]) in (str, int)]
            parent = Record(value, source, holder, row_of, parent, links, ids, layout.fields)
            records.append(parent)
        for key in layout.branches:
            branch = value[key]
            if type(branch) is str and len(branch) > 200 and branch.startswith(('{"', '[{"')):
                branch = value[key] = loose_json(branch) or branch
            if type(branch) is dict or type(branch) is list:
                is_table = len(keys) > 8 and not layout.is_record and (":" in key or key[-1:].isdigit())
                visit(
                    branch, source, value, id(value) if is_table else hash((row_of, key)), parent, depth + 1
                )

    for source, value in sources_of(document):
        if isinstance(value, dict | list):
            visit(value, source, None, id(value), None, 0)
    return records


class _Layout:
    """What one set of keys offers. The items of a list share theirs, so it is worked out once."""

    def __init__(self, keys: tuple[str, ...], locale: Locale) -> None:
        meanings = {key: meaning_of(key, locale) for key in keys}
        own = {key: meaning for key, meaning in meanings.items() if not meaning.is_elsewhere}
        own = {key: meaning for key, meaning in own.items() if not meaning.is_advertiser}
        self.links = [key for key, meaning in own.items() if meaning.is_link and meaning.field != "photos"]
        self.ids = [key for key, meaning in own.items() if meaning.is_identifier]
        self.fields = {meaning.field for meaning in own.values() if meaning.field}
        self.branches = [key for key, meaning in own.items() if meaning.field != "photos"]
        is_schema = "@type" in meanings and "offers" in meanings
        self.is_record = len(keys) > 1 and bool(
            self.links or self.ids or "price" in self.fields or len(self.fields) > 2 or is_schema
        )
