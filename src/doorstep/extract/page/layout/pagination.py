"""The next page of a search, with the user's filters kept."""

import re
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import unquote_plus, urlsplit

from doorstep.extract.page.data.literal import unquote
from doorstep.extract.page.dom.links import Card
from doorstep.extract.page.dom.screen import Screen
from doorstep.extract.page.dom.view import DIGIT, View
from doorstep.normalise import Locale, source_of
from doorstep.normalise.labels import split_words

SURE = 2  # the weight of a link that says that it is the next page

_PAGE = (
    "page|pagina|seite|sida|side|sivu|strona|strana|oldal|sayfa|puslapis|stranica|halaman|trang|pag|pg|pn|p"
)
_PAGE_WORD = rf"(?:current_?)?(?:{_PAGE})(?:_?(?:no|nr|num|number|index))?"
_PAGE_PARAMETER = re.compile(rf"(?i){_PAGE_WORD}|paged|.*\[(?:current)?page\]|offset|start|index|skip|o")
_PAGE_IN_PATH = re.compile(rf"(?i)(?<![a-z]){_PAGE_WORD}[-/:_=]?(\d{{1,4}})(?![\da-z])|/(\d{{1,3}})_p\b")
_PAGE_IN_QUERY = re.compile(rf"(?i)[?&](?:{_PAGE_WORD}|pagination)=(\d{{1,4}})(?![^&#])")
_CURSOR = re.compile("cursor|[tT]oken=|after=")
_DISABLED = re.compile(r"(?<![\w:-])(?:\w+-+)*disabled(?![\w:=\]-])")
_WORD = re.compile(r"[^\W\d_]{3,}")
_HOW_MANY = re.compile(r" \d+(?: \w+)?$")  # "Next 20 results"
_ARROWS = "›>→❯▶⟩＞»"
_NAMED_NEXT = re.compile(r"(?<![a-z])next(?![a-z])|nextpage|next(?:btn|link)|pag\w*[-_ ]forward")
_STATED_NEXT = re.compile(
    r'next(?<=[".]next)_?(?i:page)?_?(?i:url|link|href)?"\s*:\s*(?:\{\s*"(?:href|url)"\s*:\s*)?'
    r'("(?:https?:|\\?/|\?)[^"]{2,600}")'
)


def find_next(reading: View, cards: list[Card]) -> str | None:
    """The next page's URL: of the likely links, the one that keeps most of this page's address."""
    document, taken = reading.document, {link.address.url for card in cards for link in card.links}
    votes: dict[str, float] = defaultdict(float)
    for href, weight in _candidates(reading):
        link = document.absolute(href)
        url = _with_filters(document.url, link) if link and link not in taken else None
        if url and _goes_forward(document.url, url):
            votes[url] += weight
    own = set(re.split("[/?&]", document.url))

    def merit(url: str) -> tuple[bool, int, float]:
        return votes[url] >= SURE, len(own.intersection(re.split("[/?&]", url))), votes[url]

    return max(votes, key=merit) if votes else _one_page_on(reading)


def _one_page_on(reading: View) -> str | None:
    """A link to this same search with its page number one higher, whatever it says or shows."""
    screen, url = reading.screen, reading.document.url
    number = page_number(url)
    following, search = str(2 if number is None else number + 1), without_page(url)
    for box in (*screen.boxes("a"), *screen.boxes("button")):
        for href in screen.nodes[box].attributes.values() if screen.sizes[box] <= 2 else ():
            if not href or following not in href or not (href[0] == "?" or search in href):
                continue
            found = _PAGE_IN_QUERY.search(href) or _PAGE_IN_PATH.search(href)
            link = reading.document.absolute(href) if found and found[1] == following else None
            if link and without_page(link) == search and not _is_disabled(reading, box):
                return _with_filters(url, link)
    return None


def without_page(url: str) -> str:
    return _PAGE_IN_PATH.sub("", urlsplit(url).path).removesuffix(".html").rstrip("/-_")


def _candidates(reading: View) -> Iterator[tuple[str, float]]:
    screen, document = reading.screen, reading.document
    numbered: dict[int, str] = {}
    for box in screen.boxes("a"):
        texts = screen.texts[screen.firsts[box] : screen.stops[box]]
        if len(texts) > 2 or len(text := " ".join(texts)) > 30:
            continue
        href = screen.nodes[box].attrs.sget("href")
        if not (DIGIT.search(href) or ("?" in href and _CURSOR.search(href))):
            continue
        if weight := _says_next(reading, box, text, href):
            if not _is_disabled(reading, box):
                yield href, weight
        elif _is_page_label(text) and _is_in_a_row(reading, box) and not _counts_rooms(reading, href):
            numbered.setdefault(int(text.rpartition(" ")[2]), href)
    if following := _following_number(document.url, numbered):
        yield following, SURE
    for link in document.elements["link"]:
        if link.attrs.sget("rel") == "next":
            yield link.attrs.sget("href"), SURE
    if not numbered and (counted := _counted_on(document.url)) and _has_next_button(reading):
        yield counted, 0.5
    if not numbered and (stated := _STATED_NEXT.search(document.source)):
        yield unquote(stated[1]), 1


def _is_page_label(text: str) -> bool:
    return len(text) < 14 and text.rpartition(" ")[2].isdecimal()


def _says_next(reading: View, box: int, text: str, href: str) -> float:
    attributes = reading.screen.nodes[box].attributes
    if "next" in (attributes.get("rel") or "").split():
        return SURE + 1
    if words := text.strip(f"{_ARROWS} "):
        # "Show more" also ends a card or a paragraph, so it must stay within the search.
        is_next = reading.remembered(_is_next_phrase, words) and _is_same_search(reading.document.url, href)
        return SURE + 0.5 if is_next else 0
    label = attributes.get("aria-label") or attributes.get("title") or _picture_in(reading.screen, box)
    if reading.remembered(_holds_next_phrase, label) or reading.remembered(
        _names_next, reading.naming(box, 1)
    ):
        return SURE
    return 0 if not text or page_number(href) is None else 1 if text in ("»", ">>") else 1.5


def _picture_in(screen: Screen, box: int) -> str:
    """What a link's picture says, if that is short enough to be a control's name."""
    has_picture = box + 1 < screen.ends[box] and screen.tags[box + 1] == "img"
    said = screen.nodes[box + 1].attrs.sget("alt") if has_picture else ""
    return said if len(said) < 16 else ""


def _is_disabled(reading: View, box: int) -> bool:
    """Whether a pager's link is marked as disabled. The last page may still link onward."""
    screen, parent = reading.screen, reading.screen.parents[box]
    boxes = (box, parent) if screen.sizes[parent] == screen.sizes[box] > 0 else (box,)
    return any(
        attributes.sget("aria-disabled") == "true" or _DISABLED.search(attributes.sget("class"))
        for attributes in (screen.nodes[one].attrs for one in boxes)
    )


def _counts_rooms(reading: View, href: str) -> bool:
    """Whether a numbered link filters by rooms, and so is no page of a pager."""
    if page_number(href) is not None:
        return False
    added = (word for word in _WORD.findall(split_words(href)) if word not in reading.document.url)
    return any(map(reading.words.counts.exact, added))


def _counted_on(url: str) -> str | None:
    """The address with its page parameter one higher."""
    found = _PAGE_IN_QUERY.search(url)
    return f"{url[: found.start(1)]}{int(found[1]) + 1}{url[found.end(1) :]}" if found else None


def _has_next_button(reading: View) -> bool:
    screen = reading.screen
    for box in screen.boxes("button"):
        attributes = screen.nodes[box].attributes
        is_enabled = "disabled" not in attributes and attributes.get("aria-disabled") != "true"
        label = screen.text_of(box) or attributes.get("aria-label") or ""
        if is_enabled and _is_next_phrase(label, reading.locale) and _is_beside_number(screen, box):
            return True
    return False


def _is_beside_number(screen: Screen, box: int) -> bool:
    """Whether a number stands just before a link.

    A carousel has a `Next` too, but no page numbers before it.
    """
    return any(text.isdecimal() for text in screen.texts[max(0, screen.firsts[box] - 2) : screen.firsts[box]])


def _is_next_phrase(text: str, locale: Locale) -> bool:
    return locale.words.next_page.exact(_HOW_MANY.sub("", text)) is not None


def _holds_next_phrase(label: str, locale: Locale) -> bool:
    return locale.words.next_page.find(label) is not None


def _names_next(naming: str, _locale: Locale) -> bool:
    return ("next" in naming or "forward" in naming) and _NAMED_NEXT.search(naming) is not None


def _is_same_search(current: str, href: str) -> bool:
    stem = current.partition("://")[2].partition("/")[2].partition("?")[0][:10]
    return page_number(href) is not None or not href.startswith(("/", "http")) or stem in href


def _is_in_a_row(reading: View, box: int) -> bool:
    """Whether a number stands among its neighbours, as in `1 2 3`."""
    screen = reading.screen
    beside = screen.texts[max(0, screen.firsts[box] - 2) : screen.stops[box] + 2]
    numbers = {int(text) for text in beside if text.isdecimal() and len(text) < 5}
    return any(number + 1 in numbers for number in numbers)


def _following_number(url: str, numbered: dict[int, str]) -> str | None:
    """The numbered link to the page after this one.

    Some portals count pages from zero and some count results, so addresses are compared, not labels.
    """
    current = page_number(url)
    if current is not None:
        later = {number: href for href in numbered.values() if (number := page_number(href) or 0) > current}
        return later[min(later)] if later else None
    own = next((number for number, href in numbered.items() if href and url.endswith(href)), None)
    # The page that one is on has no link.
    gaps = (
        number + 1 for number in sorted(numbered) if number + 1 not in numbered and number + 2 in numbered
    )
    return numbered.get((own or next(gaps, 1)) + 1)


def page_number(url: str) -> int | None:
    path, _, query = url.partition("?")
    for pair in query.split("&"):
        name, _, value = pair.partition("=")
        if value.isdecimal() and len(value) < 7 and _PAGE_PARAMETER.fullmatch(unquote_plus(name)):
            return int(value)
    found = _PAGE_IN_PATH.findall(path)
    return int(found[-1][0] or found[-1][1]) if found else None


def _goes_forward(current: str, url: str) -> bool:
    now, then = page_number(current), page_number(url)
    return now is None or then is None or then > now


def _with_filters(current: str, link: str) -> str | None:
    """A pager's link with the search's parameters that it dropped put back.

    None for a link to another site or to this same page. Parameters stay encoded as they were.
    """
    if not source_of(link) or source_of(link) != source_of(current):
        return None
    here, there = urlsplit(current), urlsplit(link)
    own, pairs = ([pair for pair in parts.query.split("&") if pair] for parts in (here, there))
    named = {unquote_plus(pair.partition("=")[0]) for pair in pairs}
    dropped = [pair for pair in own if unquote_plus(pair.partition("=")[0]) not in named]
    if page_number(link) is not None:
        dropped = [pair for pair in dropped if page_number(f"?{pair}") is None]
    if there.path.rstrip("/") == here.path.rstrip("/") and {*dropped, *pairs} == set(own):
        return None
    return there._replace(query="&".join(dropped + pairs), fragment="").geturl()
