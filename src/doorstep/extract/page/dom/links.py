"""The links that may lead to an advert, and what their addresses look like."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from doorstep.extract.page.dom.screen import MENU, Screen
from doorstep.extract.page.dom.view import View
from doorstep.normalise import clean_url, external_id_of, is_web_url, source_of
from doorstep.normalise.identity import ROUND_NUMBER

MOST_PIECES_IN_CARD = 160
MOST_PARAMETERS = 40

_FILE = re.compile(
    r"\.(?:jpe?g|png|webp|gif|pdf|mp4)(?:$|/)|(?:^|/)(?:log-?in|sign-?in|register)\b", re.IGNORECASE
)
_ELSEWHERE = re.compile(
    r"(?:^|\.)(?:wa\.me|t\.me|doubleclick\.net"
    r"|(?:whatsapp|facebook|twitter|x|youtube|instagram|linkedin|pinterest|google|apple)\.com)$"
)
_WRAPPED = re.compile(r"[?&](\w+)=((?:https?(?:%3A|:)|%2F|/)[^&]+)", re.IGNORECASE)
_ONWARD = re.compile("url|redirect|return|target|next|dest|link|goto", re.IGNORECASE)
_BACKWARD = re.compile("back|return|ref|from|source|search|img|image|photo", re.IGNORECASE)
_ID = re.compile(
    rf"(?<!\d)(?=\d{{4}})(?!{ROUND_NUMBER.pattern})\d"
    r"|(?<![a-zA-Z\d])(?=[a-zA-Z]*\d)(?=\d*[a-zA-Z])[a-zA-Z\d]{5,}(?![a-zA-Z\d])"
)
_DETAIL_SCRIPT = re.compile(r"(?i)(?:detail|dettagl|detal[lh]|expose|fich[ae]|scheda)[^/?]{0,20}\?.*\d")
_FILTER = re.compile(  # whose number is a bound or a place
    r"(?i)(?<=[?&])[^=&]*(?:min|max|from|price|preis|prix|prijs|rent|size|area|surface|radius|location|region"
    r"|city|zip|postcode|types?|version)[^=&]*(?<!id)=[^&]*"
)
_PRICE_RANGE = re.compile(r"^\d{1,8}-\d{1,7}00$")
_TOKEN = re.compile(r"[A-Za-z\d]+")
_LONG_NUMBER = re.compile(r"\d{6,}")
_ADDRESS_ATTRIBUTE = re.compile(
    r' (data-(?:[a-z]+-){0,2}(?!src|image|img|lazy|original)[a-z]+)="(?:/|https?:)'
)
_QUOTED_ADDRESS = re.compile(r"""['"]((?:https?:/)?/[^'"]+|[\w/-]+\.\w{3,4}\?[^'"]+)['"]""")


class LinkTarget(NamedTuple):
    url: str
    listing: str  # the same for every address of one advert
    shape: str  # the same for the adverts of one portal
    has_id: bool
    is_page: bool  # rather than a file, a social network, a login or a front page

    @property
    def may_have_id(self) -> bool:
        """Whether the URL has an id, or ends in a round number that may be one.

        A round number at the end is more often a price, but only its company or its page can tell.
        """
        return self.has_id or bool(ROUND_NUMBER.search(self.url.rstrip("/").rpartition("/")[2]))


NOWHERE = LinkTarget("", "", "", has_id=False, is_page=False)


class Link(NamedTuple):
    box: int
    around: int  # the smallest box around it that shows a price or a size
    address: LinkTarget


@dataclass(slots=True, eq=False)
class Card:
    box: int
    address: LinkTarget
    links: list[Link]
    slots: set[int]  # where its links sit in the markup
    worth: float = 0  # how much it looks like an advert
    part: range | None = None  # of the box's pieces, where it shares the box with other cards

    @staticmethod
    def unlinked(box: int, part: range | None = None) -> "Card":
        return Card(box, NOWHERE, [], set(), part=part)

    def pieces(self, screen: Screen) -> range:
        return self.part or screen.pieces(self.box)


@lru_cache(maxsize=4096)
def link_target(url: str) -> LinkTarget:
    url = clean_url(url)
    host = source_of(url)
    if host and "?" in url and not _ELSEWHERE.search(host) and (inner := _wrapped_in(url, host)):
        return inner
    path, _, query = url.partition("://")[2].partition("/")[2].partition("?")
    segments = ["range" if _PRICE_RANGE.match(segment) else segment for segment in path.split("/") if segment]
    kinds = ["i" if _ID.search(segment) else "9" if segment.isdigit() else "w" for segment in segments]
    identifier = external_id_of(url)
    is_in_query = query and "/" not in identifier and _ID.search(_FILTER.sub("", identifier))
    has_id = "9" in kinds[-2:] or "i" in kinds or bool(is_in_query)
    has_id = has_id or bool(query and _DETAIL_SCRIPT.search(identifier))
    if len(segments) > 1 and kinds[0] == "w":
        kinds[0] = segments[0]
    elif query and len(segments) == 1 and kinds[0] == "w":
        kinds[0] = f"{segments[0]}?"
    is_page = bool(segments or query or "#" in url) and not (_FILE.search(path) or _ELSEWHERE.search(host))
    return LinkTarget(url, f"{host} {identifier}", f"{host}/{'/'.join(kinds)}", has_id, is_page)


def _wrapped_in(url: str, host: str) -> LinkTarget | None:
    """Where a link leads by way of a login, a payment or a click counter."""
    if url.count("=") >= MOST_PARAMETERS or _ID.search(url.partition("?")[0].partition(host)[2]):
        return None
    for name, written in _WRAPPED.findall(url):
        is_absolute = is_web_url(inner := unquote(written))
        inner = inner if is_absolute else "/".join(url.split("/")[:3]) + inner
        if len(inner) >= len(url) or not (is_absolute or _ONWARD.search(name)):
            continue
        address = link_target(inner)
        if (
            _BACKWARD.search(name)
            and not address.has_id
            and _ID.search(url.replace(written, "").partition("?")[2])
        ):
            continue  # an advert's own address, with the way back to the search
        if _ONWARD.search(name) or (address.is_page and (address.has_id or source_of(inner) != host)):
            return address
    return None


@lru_cache(maxsize=4096)
def tokens_of(url: str) -> frozenset[str]:
    """What a record's id may be, if it is the advert at this address."""
    path = url.partition("://")[2].partition("/")[2]
    tokens = {token for token in _TOKEN.findall(path) if len(token) >= 5 and not token.isalpha()}
    tokens.update(_LONG_NUMBER.findall(path))
    last = path.partition("?")[0].rstrip("/").rpartition("/")[2]
    if len(last) >= (3 if last.isdigit() else 4):
        tokens |= {last, last.removesuffix(".html")}
    return frozenset(tokens)


def anchors(reading: View) -> list[Link]:
    screen = reading.screen
    return _links(reading, [(box, "href") for box in screen.boxes("a") if not screen.marks[box] & MENU])


def anchors_outside(reading: View, within: int, taken: set[int]) -> list[Link]:
    """The links in a box that are not yet taken, whatever stands around them."""
    screen = reading.screen
    boxes = [box for box in screen.boxes("a", within) if box not in taken]
    urls = (reading.document.absolute(screen.nodes[box].attrs.sget("href")) for box in boxes)
    return [Link(box, box, link_target(url)) for box, url in zip(boxes, urls, strict=True) if url]


def scripted_links(reading: View) -> list[Link]:
    """Boxes that a script turns into links: they hold an address in `onclick` or in a data attribute."""
    screen = reading.screen
    if reading.figures_before[-1] < 2:
        return []
    names = ["onclick", *list(dict.fromkeys(_ADDRESS_ATTRIBUTE.findall(reading.document.source)))[:8]]
    selectors = [f"[{name}]" for name in names] + ['[href^="javascript:"][href*="/"]']
    names.append("href")
    wanted = {node.mem_id for node in screen.nodes[0].css(",".join(selectors))}
    boxes = [box for box, node in enumerate(screen.nodes) if node.mem_id in wanted] if wanted else []
    return _links(
        reading, [(box, name) for box in boxes for name in names if name in screen.nodes[box].attrs]
    )


def _links(reading: View, candidates: list[tuple[int, str]]) -> list[Link]:
    screen, links = reading.screen, []
    own = link_target(reading.document.url).listing
    figures, firsts, stops, parents = reading.figures_before, screen.firsts, screen.stops, screen.parents
    for box, attribute in candidates:
        around = box
        while around >= 0 and figures[stops[around]] == figures[firsts[around]]:
            around = parents[around]
        if around < 0 or screen.sizes[around] > MOST_PIECES_IN_CARD:
            continue
        written = screen.nodes[box].attrs.sget(attribute)
        if attribute == "onclick" or written.startswith("javascript:"):
            written = quoted[1] if (quoted := _QUOTED_ADDRESS.search(written)) else ""
        elif attribute != "href" and "/" not in written and "?" not in written:
            continue  # the attribute holds an address only on other elements
        url = reading.document.absolute(written)
        if url and (address := link_target(url)).is_page and address.listing != own:
            links.append(Link(box, around, address))
    return links
