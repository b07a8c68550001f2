"""Finding the objects in a page's JSON that stand for adverts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from doorstep.extract.page.data.keys import Keys
from doorstep.extract.page.data.literal import loose_json
from doorstep.extract.page.data.schema_org import types_of
from doorstep.extract.page.dom.document import Document
from doorstep.extract.page.dom.links import LinkTarget, link_target
from doorstep.extract.page.dom.view import View
from doorstep.extract.page.fields.evidence import Origin

DEEPEST = 40
MOST_IN_WRAPPER = 6
MOST_PAIRS, DEEPEST_PAIR = 100, 3

_NOT_LISTINGS = re.compile(
    "Organization|RealEstateAgent|LocalBusiness|Corporation|Person|WebSite|BreadcrumbList|FAQPage|Review"
    "|(?:Image|Video)Object|.*Event|.*Article|BlogPosting|SiteNavigationElement"
)
MEDIA = re.compile(r"\.(?:jpe?g|png|webp|svg|gif|pdf)\b|schema\.org", re.IGNORECASE)
_API = re.compile(r"//(?:\w+[.-])?api[.-]|/(?:\w*api|rest|wp-json|graphql)/|\.json\b", re.IGNORECASE)
_ROUTE = re.compile(r"/(?:\[[\w.]+\]|\{\w+\}|:[a-z])")  # a pattern for addresses: /homes/[slug]
_NESTED = (dict, list)
_JSON_OPENINGS = ('{"', '[{"', '{}&&{"')
_PROPERTY_FIELDS = frozenset(["area_m2", "bedrooms", "rooms", "bathrooms", "address", "latitude", "city"])


@dataclass(slots=True, eq=False)
class Record:
    value: dict[str, Any]
    origin: Origin
    state: str  # the name of the state that holds it, if one does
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
    def describes_property(self) -> bool:
        return not _PROPERTY_FIELDS.isdisjoint(self.fields)


def address_in(document: Document, record: Record) -> LinkTarget | None:
    """A record's own link, which is neither a picture nor this page. An API's is a reply's last resort."""
    own, found = link_target(document.url).listing, None
    for link in record.links:
        url = (
            _resolved(document, link)
            if "/" in link and not (_ROUTE.search(link) or MEDIA.search(link))
            else None
        )
        if url is None:
            continue
        address = link_target(url)
        is_this_search = address.url.startswith(document.url.partition("?")[0] + "?") and not address.has_id
        if address.listing != own and address.is_page and not is_this_search:
            if not _API.search(url):
                return address
            found = found or address
    return found if document.data is not None else None


def _resolved(document: Document, link: str) -> str | None:
    """The full URL of a link in a page's data.

    A path in data starts at the site's root, or where the page's own path has its first part.
    """
    if not link.startswith(("/", ".", "http")):
        root, shared, _ = document.url.partition("?")[0].partition(f"/{link.partition('/')[0]}/")
        link = f"{root if shared else ''}/{link}"
    return document.absolute(link)


def find_records(reading: View, clues: list[str]) -> list[Record]:
    """Every object with an id, a link or a price, in the data that mentions one of the clues."""
    document, finder = reading.document, _Finder(reading.keys)
    if document.data is not None:
        sources = [(Origin.JSON, "", document.data)]
    else:
        sources = [(Origin.JSON_LD, "", document.json_ld), (Origin.MICRODATA, "", document.microdata)]
        sources += [(Origin.STATE, name, value) for name, value in document.states.mentioning(clues)]
    for finder.origin, finder.state, value in sources:
        # Values of one name are the rows of one list: `markers.push({...})`, again and again.
        finder.visit(value, None, hash((finder.origin, finder.state)), None, 0)
    return finder.records


class _Finder:
    def __init__(self, keys: Keys) -> None:
        self.keys, self.origin, self.state = keys, Origin.JSON, ""
        self.records: list[Record] = []
        self.seen: set[int] = set()
        self.layouts: dict[tuple[str, ...], _Layout] = {}

    def visit(self, value: Any, holder: Any, row_of: int, parent: Record | None, depth: int) -> None:
        if (identity := id(value)) in self.seen or depth > DEEPEST:
            return
        self.seen.add(identity)
        depth += 1
        if type(value) is list:
            for item in value:
                if type(item) in _NESTED and item:
                    self.visit(item, value, identity, parent, depth)
            return
        names = tuple(value)
        layout = self.layouts.get(names) or self.layouts.setdefault(names, _Layout(names, self.keys))
        if "@type" in value and (types := types_of(value)) and all(map(_NOT_LISTINGS.fullmatch, types)):
            return
        if layout.is_feature and type(value["properties"]) is dict:
            value["properties"].setdefault("geometry", value["geometry"])
        if layout.is_record:
            links = layout.links and [link for name in layout.links if (link := _link_in(value[name]))]
            ids = layout.ids and [
                str(found) for name in layout.ids if type(found := value[name]) in (str, int)
            ]
            if links and ids and all(map(_API.search, links)):
                links = [*self.linked_in_pairs(value, 0), *links]
            parent = Record(value, self.origin, self.state, holder, row_of, parent, links, ids, layout.fields)
            self.records.append(parent)
            if layout.is_listing and (links or ids) and type(holder) is list and len(holder) > 3:
                return  # one result among many: there are no more inside it
        for name in layout.branches:
            branch = value[name]
            if type(branch) is str:
                if len(branch) <= 200 or not branch.startswith(_JSON_OPENINGS):
                    continue
                branch = value[name] = loose_json(branch) or branch
            if branch and type(branch) in _NESTED:
                is_table = not layout.is_record and (":" in name or name[-1:].isdigit())  # keyed by id
                self.visit(branch, value, identity if is_table else hash((row_of, name)), parent, depth)

    def linked_in_pairs(self, value: Any, depth: int) -> Iterator[str]:
        """Yield a record's links from pairs such as `{"name": "SEO_URL", "values": ["homes/12"]}`."""
        members = list(value.values() if type(value) is dict else value)[:MOST_PAIRS]
        if type(value) is dict and any(type(name) is str and self.keys[name].is_link for name in members[:1]):
            texts = (one[0] if type(one) is list and one else one for one in members[1:])
            yield from (text for text in texts if type(text) is str)
        for member in members if depth < DEEPEST_PAIR else ():
            if type(member) in _NESTED:
                yield from self.linked_in_pairs(member, depth + 1)


def _link_in(value: Any) -> str | None:
    """The link in a value, which may be wrapped: `{"href": "/homes/12"}`."""
    if type(value) is dict and 0 < len(value) <= MOST_IN_WRAPPER:
        return next(
            (item for item in value.values() if type(item) is str and item.startswith(("/", "http"))), None
        )
    return value if type(value) is str else None


class _Layout:
    """What one set of keys offers. The items of a list share theirs, so it is worked out once."""

    def __init__(self, names: tuple[str, ...], keys: Keys) -> None:
        self.fields: set[str] = set()
        self.links: list[str] = []
        self.ids: list[str] = []
        self.branches: list[str] = []
        for name in names:
            key = keys[name]
            if key.is_elsewhere or key.is_advertiser:
                continue
            if key.field:
                self.fields.add(key.field)
            if key.is_identifier:
                self.ids.append(name)
            if key.field != "photos":
                self.branches.append(name)
                if key.is_link:
                    self.links.append(name)
        self.is_feature = "geometry" in names and "properties" in names  # GeoJSON keeps its point apart
        self.is_listing = "price" in self.fields and len(self.fields) > 4
        says_much = "price" in self.fields or len(self.fields) > 2 or ("@type" in names and "offers" in names)
        self.is_record = len(names) > 1 and bool(self.links or self.ids or says_much)
