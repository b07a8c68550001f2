"""The site's lists of homes that a page links to or embeds, judged by their labels and addresses."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote, urlsplit

from selectolax.lexbor import LexborNode

from doorstep.extract.page.dom.document import Document, open_document
from doorstep.extract.page.dom.links import link_target
from doorstep.extract.page.weights import Signs
from doorstep.model import SearchLink, Transaction
from doorstep.normalise import clean_url, source_of
from doorstep.normalise.navigation import navigation_words

MOST_LINKS = 3000
MOST_OF_A_KIND = 4  # for rent, for sale, and for both
LONGEST_LABEL = 80

# Of the signs that a link leads to a list of homes. One whose sum is above 0 is a candidate.
WEIGHTS = {
    "link": -0.5,
    "menu": 1.0,
    "body": 0.0,
    "frame": 2.0,
    "data": -1.0,
    "transaction": 2.0,
    "transaction_in_label": 1.0,
    "transaction_in_address": 1.5,
    "homes": 1.5,
    "one_type": 0.5,
    "offer": 0.75,
    "offer_of_homes": 0.5,
    "has_pages_below": 0.75,
    "other_kind": -4.5,
    "decoy_in_label": -5.0,
    "decoy_in_address": -4.5,
    "decoy_in_heading": -0.75,
    "unknown_in_label": -0.6,
    "unknown_in_address": -0.7,
    "depth": -0.2,
    "id": -3.5,
    "subdomain": -1.0,
    "other_site": -3.0,
}

_MENU = re.compile("nav|menu|header", re.IGNORECASE)
_FRONT = re.compile(r"(/[a-z]{2}([-_][a-z]{2})?){0,2}(/(index|default|home|start)(\.\w+)?)?/?", re.IGNORECASE)
_NO_HOMES_IN_FRAME = re.compile(
    r"google|youtu|vimeo|facebook|captcha|consent|cookie|chat|maps?\b|matterport|doubleclick|\bads?\b|track"
    r"|sync|pixel|re[ck]lam|banner"
)
_UNSEEN = re.compile(r'display:\s*none|visibility:\s*hidden|(?<![\w-])width(="|:\s*)[0-2](px)?[";]')
_LINK_IN_DATA = re.compile(r'"(?:href|url|link|path|to)\\?":\s*\\?"((?:https?:)?\\?/[^"\s<>{}]{2,200}?)\\?"')
_SECOND_LEVEL = ("co", "com", "org", "net", "ne", "or")


@dataclass(frozen=True, slots=True)
class _Link:
    url: str
    label: str = ""
    heading: str = ""  # of the menu that it is in
    place: str = "body"  # or menu, frame, data


def searches_in(content: bytes, url: str, content_type: str | None = None) -> list[SearchLink]:
    """The page's links that may be lists of homes, the best first. Only reading one makes sure."""
    document = open_document(content, url, content_type=content_type)
    return _ranked(list(_links(document))[:MOST_LINKS], url, document.locale().language)


def searches_among(urls: Iterable[str], site: str) -> list[SearchLink]:
    """The addresses that may be lists of homes, the best first. They are bare ones, such as a sitemap's."""
    return _ranked([_Link(url) for url in urls][:MOST_LINKS], site, None)


def is_general_page(url: str) -> bool:
    """Whether a URL is a front page or one about the firm, whose homes are only a selection."""
    parts = urlsplit(url)
    if parts.query or parts.fragment:
        return False
    words = navigation_words(unquote(parts.path), None)
    is_about_homes = any(words[kind] for kind in ("rent", "sale", "homes", "types", "offer"))
    return bool(_FRONT.fullmatch(parts.path) or (words["decoys"] and not is_about_homes))


def _links(document: Document) -> Iterator[_Link]:
    for frame in document.tree.css("iframe:not(noscript *, [hidden], [aria-hidden=true])"):
        url = document.absolute(frame.attrs.sget("data-src") or frame.attrs.sget("src"))
        if (
            url
            and not _UNSEEN.search(frame.html or "")
            and not _NO_HOMES_IN_FRAME.search(url.partition("?")[0])
        ):
            yield _Link(clean_url(url), frame.attrs.sget("title"), place="frame")
    for anchor in document.tree.css("a[href], area[href]")[:MOST_LINKS]:
        if url := document.absolute(anchor.attrs.sget("href")):
            yield _Link(clean_url(url), _label(anchor), *_surroundings(anchor))
    for written in _LINK_IN_DATA.findall(document.source):  # a menu that a script draws
        if url := document.absolute(written.replace("\\/", "/").replace("\\u0026", "&")):
            yield _Link(clean_url(url), place="data")


def _label(element: LexborNode) -> str:
    if text := element.text(separator=" ", strip=True).strip():
        return text
    elements = (one for one in element.traverse() if one.is_element_node)  # and not a comment
    named = (one.attrs.sget(name) for one in elements for name in ("aria-label", "title", "alt"))
    return next(filter(None, named), "")


def _surroundings(anchor: LexborNode) -> tuple[str, str]:
    """The label of the menu's item that the link opens under, and whether it is in a menu at all."""
    heading, place, inner = "", "body", anchor
    while (outer := inner.parent) is not None and outer.tag != "body":
        if outer.tag == "li" and not heading:
            first = next((one for one in outer.iter() if one.is_element_node), inner)
            heading = _label(first)[:LONGEST_LABEL] if first.mem_id != inner.mem_id else ""
        if outer.tag in ("nav", "header") or _MENU.search(outer.attrs.sget("class") + outer.attrs.sget("id")):
            place = "menu"
        inner = outer
    return heading, place


def _ranked(links: list[_Link], page_url: str, language: str | None) -> list[SearchLink]:
    below = Counter(folder for url in {link.url for link in links} for folder in _folders(url))
    best: dict[str, tuple[float, SearchLink]] = {}
    for link in dict.fromkeys(links):
        if judged := _judge(link, page_url, language):
            signs, search = judged
            signs = {**signs, "has_pages_below": below[link.url.rstrip("/")] > 1}
            worth = sum(WEIGHTS[name] * degree for name, degree in signs.items())
            if worth > best.get(link.url.rstrip("/"), (0, None))[0]:
                best[link.url.rstrip("/")] = worth, search
    taken: Counter[Transaction | None] = Counter()
    found = []
    for _, search in sorted(best.values(), key=lambda pair: -pair[0]):
        taken[search.transaction] += 1
        if taken[search.transaction] <= MOST_OF_A_KIND:
            found.append(search)
    return found


def _folders(url: str) -> list[str]:
    parts = url.partition("?")[0].rstrip("/").split("/")
    return ["/".join(parts[:end]) for end in range(4, len(parts))]


def _judge(link: _Link, page_url: str, language: str | None) -> tuple[Signs, SearchLink] | None:
    try:
        parts = urlsplit(link.url)
    except ValueError:
        return None
    host, own_host, is_frame = source_of(link.url), source_of(page_url), link.place == "frame"
    is_own, target = _site(host) == _site(own_host), link_target(link.url)
    is_front = _FRONT.fullmatch(parts.path) and not (parts.query or parts.fragment)
    if len(link.label) > LONGEST_LABEL or (host == own_host if is_front else not target.is_page):
        return None
    chosen = [name if value in ("1", "true") else value for name, value in parse_qsl(parts.query)]
    subdomain = host.removesuffix(_site(host)) if host != own_host else ""
    address = navigation_words(unquote(" ".join([subdomain, parts.path, parts.fragment])), language)
    query = navigation_words(" ".join(chosen), language)
    del query["decoys"]  # a query also holds the names of the site's software
    address += query & Counter(dict.fromkeys(query, 1))
    label, heading = navigation_words(link.label, language), navigation_words(link.heading, language)
    words = address + label
    is_list = words["homes"] or words["types"]
    transaction = _transaction(label) or _transaction(address) or (_transaction(heading) if is_list else None)
    if (label["rent"] and label["sale"]) or (address["rent"] and address["sale"] and not _transaction(label)):
        transaction = None
    if not (is_list or is_frame or words["rent"] or words["sale"] or words["offer"]):
        return None
    signs = {
        "link": 1,
        link.place: 1,
        "transaction": transaction is not None,
        "transaction_in_label": bool(label["rent"] or label["sale"]),
        "transaction_in_address": bool(address["rent"] or address["sale"]),
        "homes": bool(words["homes"]),
        "one_type": bool(words["types"] and not words["homes"]),
        "offer": bool(words["offer"]),
        "offer_of_homes": bool(words["offer"] and is_list),
        "other_kind": bool(words["others"] or heading["others"] > heading["homes"]),
        "decoy_in_label": bool(label["decoys"]),
        "decoy_in_address": bool(address["decoys"]),
        "decoy_in_heading": bool(heading["decoys"]),
        "unknown_in_label": min(label["unknown"], 4),
        "unknown_in_address": 0 if is_frame else min(address["unknown"] + address["number"], 8),
        "depth": parts.path.rstrip("/").count("/") + min(len(chosen), 3),
        "id": target.has_id and not is_frame,
        "subdomain": host != own_host and is_own and not is_frame,
        "other_site": not (is_own or is_frame),
    }
    search = SearchLink(
        url=link.url,
        transaction=transaction,
        is_frame=is_frame,
        is_one_type=bool(words["types"]),
        names_homes=bool(is_list or transaction),
    )
    return signs, search


def _transaction(words: Counter[str]) -> Transaction | None:
    return None if bool(words["rent"]) == bool(words["sale"]) else "rent" if words["rent"] else "sale"


def _site(host: str) -> str:
    """A host's registered domain: `shop.example.co.uk` gives `example.co.uk`."""
    labels = host.split(".")
    return ".".join(labels[-3 if len(labels) > 2 and labels[-2] in _SECOND_LEVEL else -2 :])
