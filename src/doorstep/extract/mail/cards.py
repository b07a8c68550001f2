"""Cut a message into cards. Mail is laid out in tables with no classes, so only prices and links can tell."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from doorstep.extract.generic.links import address_of
from doorstep.extract.mail.links import hides_its_target, is_fit_to_keep, is_housekeeping, unwrap
from doorstep.extract.snippets import is_listing_url
from doorstep.normalise import Locale, find_prices
from doorstep.sources import Profiles

DEEPEST = 80
_HIDDEN = "hidden"  # stands for every link whose target is unknown, as each has its own token
_OTHER = "other"


class Card(NamedTuple):
    markup: str
    url: str


@dataclass(frozen=True)
class _Part:
    node: LexborNode
    prices: int
    links: dict[str, str]  # the first URL of each advert
    has_other_links: bool


@dataclass(frozen=True)
class Cutter:
    locale: Locale
    profiles: Profiles | None

    def cards(self, body: LexborNode) -> list[Card]:
        return [_card(parts) for parts in self._cut(self._part(body), 0)]

    def _cut(self, whole: _Part, depth: int) -> list[list[_Part]]:
        if not (whole.prices and whole.links) or depth > DEEPEST:
            return []
        parts = [self._part(node) for node in whole.node.iter(include_text=True)]
        inner = [card for part in parts for card in self._cut(part, depth + 1)]
        if not inner:
            return list(_runs(parts)) or [[whole]]
        # A card's photo and facts may stand around the box that has its price.
        adds_nothing = len(inner) == 1 and whole.prices == sum(part.prices for part in inner[0])
        return [[whole]] if adds_nothing and len(whole.links) == 1 and not whole.has_other_links else inner

    def _part(self, node: LexborNode) -> _Part:
        text = node.text(separator=" ") or ""
        prices = len(find_prices(" ".join(text.split()), self.locale))
        anchors = node.css("a[href]") if node.is_element_node else []
        links: dict[str, str] = {}
        for anchor in anchors:
            url = unwrap((anchor.attributes["href"] or "").strip(), self.profiles)
            if is_fit_to_keep(url):
                links.setdefault(_OTHER if is_housekeeping(url, anchor.text()) else self._advert(url), url)
        has_other_links = links.pop(_OTHER, None) is not None
        return _Part(node, prices, links, has_other_links)

    def _advert(self, url: str) -> str:
        if hides_its_target(url, self.profiles):
            return _HIDDEN
        known, address = is_listing_url(url, self.profiles), address_of(url)
        is_deep = address.url.rstrip("/").count("/") > 3
        could_be = address.is_page and (address.has_id or is_deep) if known is None else known
        return address.advert if could_be else _OTHER


def _runs(parts: list[_Part]) -> Iterator[list[_Part]]:
    """Cards that have no box of their own, but are runs of rows or lines."""
    linked = [n for n, part in enumerate(parts) if part.links]
    priced = [n for n, part in enumerate(parts) if part.prices]
    if not linked or not priced:
        return
    # One card ends and the next begins where, with a price between or around them, the link changes.
    turns = [
        (one, other)
        for one, other in pairwise(linked)
        if parts[one].links.keys() != parts[other].links.keys()
        or (_HIDDEN in parts[one].links and any(one < n < other for n in priced))
    ]
    ends_with_its_link = priced[0] < linked[0] and priced[-1] < linked[-1]
    cuts = [one + 1 if ends_with_its_link else other for one, other in turns]
    first, last = (0, linked[-1] + 1) if ends_with_its_link else (linked[0] if turns else 0, len(parts))
    for start, stop in pairwise([first, *cuts, last]):
        if any(part.prices for part in parts[start:stop]):
            yield parts[start:stop]


def _card(parts: list[_Part]) -> Card:
    markup = "".join(part.node.html or "" for part in parts)
    tags = {part.node.tag for part in parts}
    if tags & {"tr", "td", "tbody"}:  # which a parser drops outside a table
        markup = f"<table>{markup}</table>"
    return Card(markup, next(url for part in parts for url in part.links.values()))
