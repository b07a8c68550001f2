"""A first profile for a portal that has none, worked out from what the generic reader found."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from urllib.parse import urlsplit

from selectolax.lexbor import LexborNode

from doorstep.extract.page.dom.document import Document, open_document
from doorstep.extract.page.template.profile_rules import text_of
from doorstep.model import Listing, Page
from doorstep.normalise import Locale, external_id_of, read_field, source_of
from doorstep.profiles import Profile

_FIELDS = ("title", "price", "area_m2", "bedrooms", "rooms", "bathrooms", "address", "agent")
_NAME = re.compile(r"[A-Za-z][\w-]*", re.ASCII)
_ID_SHAPES = (r"\d{5,}", r"[0-9a-f]{8}-[0-9a-f-]{27}", r"[0-9a-f]{8,}", r"[A-Za-z]*\d[A-Za-z\d]{4,}")
_SAMPLE = 8  # cards; a selector that fits these fits the rest

Card = tuple[LexborNode, Listing]


def starter_profile(content: bytes, url: str, page: Page) -> str:
    """Draft a profile for a page.

    Valid TOML that keeps the source's name and ids. What could not be worked out is a comment.
    """
    document = open_document(content, url)
    locale, source = document.locale(), source_of(url)
    pattern = _listing_url_pattern(url, page, source)
    lines = [
        "# A starter profile, for the profiles folder of DOORSTEP_HOME. The format is in docs/profiles.md.",
        "# The generic reader fills whatever is left out, so keep only the rules that you need.",
        "",
        "# Listings are stored under this name. Another name makes every listing new again.",
        f"name = {_quoted(source)}",
        f"hosts = [{_quoted(source)}]",
        _setting("country", locale.country, "NL"),
        _setting("language", locale.language, "nl"),
        _setting("currency", locale.currency, "EUR"),
        _setting("terms", None, f"https://{source}/terms"),
        "",
        "# Matches the path of a listing's own page. The group is its id.",
        _setting("listing_urls", pattern, r"^/listing/(\d+)"),
    ]
    search = _search_lines(document, page, locale) if pattern and page.kind == "search" else None
    listing = _listing_lines(document, page, locale) if pattern and page.kind == "listing" else None
    search = search or _commented(_layout("search", "cards", ".card", {"url": "a @href"}))
    listing = listing or _commented(_layout("listing", "root", "main", {}))
    return "\n".join([*lines, "", *search, "", *listing, ""])


def _listing_url_pattern(url: str, page: Page, source: str) -> str | None:
    """The first likely pattern that gives every listing the id that it has now."""
    ids = {listing.url: listing.external_id for listing in page.listings if listing.url}
    folders = {urlsplit(link).path.rpartition("/")[0].lstrip("/").partition("/")[0] for link in ids}
    folder = re.escape(folders.pop()) if len(folders) == 1 else ""
    start = f"^/{folder}/" if folder else "^/"
    patterns = [rf"{start}(?:.*[^A-Za-z\d])?({shape})(?![A-Za-z\d])" for shape in _ID_SHAPES]
    for pattern in [*patterns, f"^/({folder}/.+?)/?$"]:
        profile = Profile(name=source, title=source, hosts=(), listing_urls=(re.compile(pattern),))
        takes_the_search = page.kind == "search" and profile.listing_id(url)
        if ids and not takes_the_search and all(profile.listing_id(link) == ids[link] for link in ids):
            return pattern
    return None


def _search_lines(document: Document, page: Page, locale: Locale) -> list[str] | None:
    cards = _cards(document, page)
    if len(cards) < len(page.listings):
        return None
    wanted = {node.mem_id for node, _ in cards}
    selectors = _selectors(cards[0][0])
    exact = (css for css in selectors if {node.mem_id for node in document.body.css(css)} == wanted)
    links = (css for node in cards[0][0].css("a[href]") for css in _selectors(node))
    root, link = next(exact, None), next((css for css in links if _links_right(css, cards, document)), None)
    if root is None or link is None:
        return None
    return _layout("search", "cards", root, {"url": f"{link} @href", **_field_rules(cards[:_SAMPLE], locale)})


def _listing_lines(document: Document, page: Page, locale: Locale) -> list[str] | None:
    rules = _field_rules([(document.body, page.listings[0])], locale)
    return _layout("listing", "root", f"body:has({rules['price']})", rules) if "price" in rules else None


def _cards(document: Document, page: Page) -> list[Card]:
    """The element of each card: the largest that links to one listing and to no other."""
    listings = {listing.external_id: listing for listing in page.listings}
    paths: dict[str, list[LexborNode]] = {}
    for link in document.body.css("a[href]"):
        if (target := _target(link, document)) in listings and target not in paths:
            paths[target] = list(_self_and_ancestors(link))
    shared = Counter(node.mem_id for path in paths.values() for node in path)
    return [
        (own[-1], listings[target])
        for target, path in paths.items()
        if (own := [node for node in path if shared[node.mem_id] == 1])
    ]


def _field_rules(cards: list[Card], locale: Locale) -> dict[str, str]:
    """For each field, a selector that gives on every card what the generic reader gave."""
    rules = {}
    for name in _FIELDS:
        known = [(node, listing) for node, listing in cards if getattr(listing, name) is not None]
        leaves = known[0][0].css("*:not(:has(* *))") if known else []
        holders = [node for node in leaves if _reads(node, name, known[0][1], locale)]
        holders.sort(key=lambda node: len(text_of(node)))
        for css in dict.fromkeys(css for node in holders for css in _selectors(node)):
            if all(_reads(node.css_first(css), name, listing, locale) for node, listing in cards):
                rules[name] = css
                break
    return rules


def _reads(node: LexborNode | None, name: str, listing: Listing, locale: Locale) -> bool:
    value = read_field(name, text_of(node), locale).get(name) if node else None
    return bool(value == getattr(listing, name))


def _links_right(css: str, cards: list[Card], document: Document) -> bool:
    return all(_target(node.css_first(css), document) == listing.external_id for node, listing in cards)


def _target(link: LexborNode | None, document: Document) -> str:
    url = document.absolute(link.attrs.sget("href")) if link else None
    return external_id_of(url) if url else ""


def _self_and_ancestors(node: LexborNode | None) -> Iterator[LexborNode]:
    while node is not None and node.tag != "body":
        yield node
        node = node.parent


def _selectors(node: LexborNode) -> list[str]:
    """The selectors that find an element, from the plainest to the most particular."""
    own = _own_selectors(node)
    above = _own_selectors(node.parent) if node.parent else []
    return [*own, *(f"{parent} > {css}" for parent in above for css in own)]


def _own_selectors(node: LexborNode) -> list[str]:
    classes = [name for name in node.attrs.sget("class").split() if _NAME.fullmatch(name)]
    tag = node.tag if _NAME.fullmatch(node.tag or "") else "*"
    return [*(f"{tag}.{name}" for name in classes[:4]), f"{tag}"]


def _layout(kind: str, root_key: str, root: str, rules: dict[str, str]) -> list[str]:
    fields = dict.fromkeys([*rules, *_FIELDS])
    return [
        f"[[{kind}]]",
        f"{root_key} = {_quoted(root)}",
        _setting("next", None, "a[rel=next] @href") if kind == "search" else _setting("facts", None, "dt"),
        "",
        f"[{kind}.fields]",
        *(_setting(name, rules.get(name), f".{name}") for name in fields),
    ]


def _commented(lines: list[str]) -> list[str]:
    return [line if line.startswith("#") else f"# {line}".strip() for line in lines]


def _setting(key: str, value: str | None, example: str) -> str:
    return f"{key} = {_quoted(value)}" if value else f"# {key} = {_quoted(example)}"


def _quoted(text: str) -> str:
    """Quote a text for TOML. A pattern reads best as a literal string. JSON's escapes are TOML's too."""
    if "\\" in text and "'" not in text and text.isprintable():
        return f"'{text}'"
    return json.dumps(text, ensure_ascii=False)
