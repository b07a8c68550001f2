"""Cut a message into cards. Mail is laid out in tables with no classes, so only prices and links can tell."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from doorstep.extract.mail.links import (
    hides_its_target,
    is_fit_to_keep,
    is_housekeeping,
    is_private_business,
    unwrap,
)
from doorstep.extract.page.dom.links import link_target
from doorstep.extract.page.snippets import is_listing_url
from doorstep.normalise import Locale, find_prices
from doorstep.profiles import Profiles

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
    side_sections: frozenset[str] = frozenset()

    def cards(self, body: LexborNode) -> list[Card]:
        cutter = replace(self, side_sections=self._side_sections(body))
        return [_card(parts) for parts in cutter._cut(cutter._part(body), 0)]

    def _side_sections(self, body: LexborNode) -> frozenset[str]:
        """A card links to its agent once, and to its advert from the photo, the title and the price."""
        links = Counter(url for _, url in self._links(body) if self._listing(url) not in (_HIDDEN, _OTHER))
        most = {_section(url): count for url, count in reversed(links.most_common())}
        return frozenset(one for one, count in most.items() if count <= max(most.values()) / 2)

    def _links(self, node: LexborNode) -> Iterator[tuple[LexborNode, str]]:
        for anchor in node.css("a[href]") if node.is_element_node else ():
            if is_fit_to_keep(url := unwrap((anchor.attributes["href"] or "").strip(), self.profiles)):
                yield anchor, url

    def _cut(self, whole: _Part, depth: int) -> list[list[_Part]]:
        if not (whole.prices and whole.links) or depth > DEEPEST:
            return []
        parts = [self._part(node) for node in whole.node.iter(include_text=True)]
        inner = [card for part in parts for card in self._cut(part, depth + 1)]
        if not inner:
            return list(_runs(parts)) or [[whole]]
        if len(rows := list(_rows_of_cards(parts))) == len(inner) and any(len(one) > 1 for one in rows):
            return rows
        # A card's photo and facts may stand around the box that has its price.
        adds_nothing = len(inner) == 1 and whole.prices == sum(part.prices for part in inner[0])
        return [[whole]] if adds_nothing and len(whole.links) == 1 and not whole.has_other_links else inner

    def _part(self, node: LexborNode) -> _Part:
        text = node.text(separator=" ") or ""
        prices = len(find_prices(" ".join(text.split()), self.locale))
        links: dict[str, str] = {}
        for anchor, url in self._links(node):
            links.setdefault(_OTHER if is_housekeeping(url, anchor.text()) else self._listing(url), url)
        has_other_links = links.pop(_OTHER, None) is not None
        return _Part(node, prices, links, has_other_links)

    def _listing(self, url: str) -> str:
        if hides_its_target(url, self.profiles):
            return _HIDDEN
        known, address = is_listing_url(url, self.profiles), link_target(url)
        is_deep = address.url.rstrip("/").count("/") > 3
        is_aside = _section(url) in self.side_sections or is_private_business(url)
        could_be = address.is_page and (address.has_id or is_deep) and not is_aside
        return address.listing if (could_be if known is None else known) else _OTHER


def _section(url: str) -> str:
    """The host and the first folder."""
    return "/".join(url.partition("?")[0].split("/")[2:-1][:2])


def _rows_of_cards(parts: list[_Part]) -> Iterator[list[_Part]]:
    """A row with a linked price is only a part of its card, which begins at a row with a linked photo."""
    starts = [n for n, part in enumerate(parts) if part.links and not part.prices and _has_photo(part)]
    for start, stop in pairwise([*starts, len(parts)]):
        listing, rows = parts[start].links.keys(), parts[start:stop]
        priced = [n for n, row in enumerate(rows) if row.prices]
        if len(listing) != 1 or not priced or rows[priced[0]].links.keys() != listing:
            continue
        is_another = (n for n, row in enumerate(rows) if row.links.keys() - listing or n in priced[1:])
        if (end := next(is_another, len(rows))) > priced[0]:
            yield rows[:end]


def _has_photo(part: _Part) -> bool:
    return part.node.css_first("a img") is not None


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
