"""The next page of a search, with the user's filters kept, and how many results there are in all."""

import re
from collections.abc import Iterator
from urllib.parse import unquote_plus, urlsplit

from doorstep.extract.generic.cards import Card
from doorstep.extract.generic.reading import Reading
from doorstep.extract.screen import HIDDEN
from doorstep.normalise import flatten, source_of

_PAGE_WORD = r"(?:current_?)?(?:page|pagina|seite|sida|side|sivu|strona|strana|oldal|sayfa|pag|pg|pn|p)(?:_?(?:no|nr|num|number|index))?"
_PAGE_PARAMETER = re.compile(
    rf"{_PAGE_WORD}|paged|.*\[(?:current)?page\]|offset|start|index|skip|o", re.IGNORECASE
)
_PAGE_IN_PATH = re.compile(
    rf"(?<![a-z]){_PAGE_WORD}[-/:_=]?(\d{{1,4}})(?![\da-z])|/(\d{{1,3}})_p\b", re.IGNORECASE
)
_ARROWS = frozenset(["›", ">", "→", "❯", "»", ">>", "▶", "⟩", "＞"])
_NAMED_NEXT = re.compile(r"(?<![a-z])next(?![a-z])|nextpage|next(?:btn|link)")
_STATED_NEXT = re.compile(
    r'"next_?(?:[pP]age)?_?(?:[uU]rl|[lL]ink|[hH]ref)?"\s*:\s*"((?:https?:|\\?/|\?)[^"]{2,600})"'
)
_COUNT = re.compile(r"(?<![\d.,])(\d{1,3}(?:[.,' ]\d{3})+|\d{1,7})\+? ?(?=[^\W\d])")


def find_next(reading: Reading, cards: list[Card]) -> str | None:
    """Of the likely links, the one that keeps most of this page's address. A card's photos have arrows too."""
    document, taken = reading.document, {link.address.url for card in cards for link in card.links}
    votes: dict[str, float] = {}
    for href, weight in _candidates(reading):
        link = document.absolute(href)
        if (
            link
            and link not in taken
            and (url := _with_filters(document.url, link))
            and _goes_forward(document.url, url)
        ):
            votes[url] = votes.get(url, 0) + weight
    kept = set(re.split(r"[/?&]", document.url))
    return max(
        votes,
        key=lambda url: (votes[url] >= 2, len(kept.intersection(re.split(r"[/?&]", url))), votes[url]),
        default=None,
    )


def _candidates(reading: Reading) -> Iterator[tuple[str, float]]:
    screen, document, words = reading.screen, reading.document, reading.words
    numbered: dict[int, str] = {}
    for box in screen.boxes("a"):
        if screen.size(box) > 2:
            continue
        text = " ".join(screen.texts[screen.firsts[box] : screen.stops[box]])
        if len(text) > 30:
            continue
        attributes = screen.nodes[box].attributes
        href = attributes.get("href") or ""
        if not any(map(str.isdigit, href)) and "cursor" not in href:
            continue
        label = attributes.get("aria-label") or attributes.get("title") or ""
        if "next" in (attributes.get("rel") or "").split():
            yield href, 3
        elif (number := text.rpartition(" ")[2]).isdecimal() and len(number) < 5 and len(text) < 14:
            if _is_in_row_of_numbers(reading, box):
                numbered.setdefault(int(number), href)
        elif words.next_page.exact(text.strip("".join(_ARROWS) + " ")) or (
            len(text) < 3 and words.next_page.find(label)
        ):
            yield href, 2.5
        elif len(text) < 3 and _NAMED_NEXT.search(reading.naming(box, 1)):
            yield href, 2
        elif text in _ARROWS and page_number(href) is not None:
            yield href, 1 if text in ("»", ">>") else 1.5
    if following := _following_number(reading, numbered):
        yield following, 2
    for link in document.tree.tags("link"):
        if link.attrs.sget("rel") == "next":
            yield link.attrs.sget("href"), 2
    if not numbered and (stated := _STATED_NEXT.search(document.source)):
        yield stated[1].replace("\\/", "/").replace("\\u0026", "&").replace("\\u002F", "/"), 1


def _is_in_row_of_numbers(reading: Reading, box: int) -> bool:
    screen = reading.screen
    beside = screen.texts[max(0, screen.firsts[box] - 2) : screen.stops[box] + 2]
    numbers = sorted(int(text) for text in beside if text.isdecimal() and len(text) < 5)
    return any(number + 1 in numbers for number in numbers)


def _following_number(reading: Reading, numbered: dict[int, str]) -> str | None:
    """Some portals count pages from zero and some count results, so addresses are compared, not labels."""
    current = page_number(reading.document.url)
    if current is None:
        path = urlsplit(reading.document.url).path
        own = next((n for n, href in numbered.items() if href in (path, reading.document.url)), None)
        unlinked = next(
            (n for n in range(1, max(numbered, default=0) + 2) if n not in numbered and n - 1 in numbered),
            None,
        )
        return numbered.get(
            (
                own
                or (
                    unlinked
                    if 1 in numbered and unlinked and unlinked + 1 in numbered and unlinked < 4
                    else 1
                )
            )
            + 1
        )
    later = {number: href for href in numbered.values() if (number := page_number(href)) and number > current}
    return later[min(later)] if later else None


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
    """None for a link to another site or to this same page. Parameters stay encoded as they were."""
    if source_of(link) != source_of(current):
        return None
    here, there = urlsplit(current), urlsplit(link)
    pairs = [pair for pair in there.query.split("&") if pair]
    own = [pair for pair in here.query.split("&") if pair]
    named = {unquote_plus(pair.partition("=")[0]) for pair in pairs}
    turned = page_number(link) is not None
    dropped = [
        pair
        for pair in own
        if (name := unquote_plus(pair.partition("=")[0])) not in named
        and not (turned and page_number(f"?{pair}") is not None)
    ]
    if there.path.rstrip("/") == here.path.rstrip("/") and {*dropped, *pairs} == set(own):
        return None
    return there._replace(query="&".join(dropped + pairs), fragment="").geturl()


def find_total(reading: Reading, before: int, shown: int) -> int | None:
    """`1,234 homes for sale`, in the heading or elsewhere above the first card."""
    screen = reading.screen
    heading = [] if reading.heading is None else [screen.text_of(reading.heading)]
    above = [
        " ".join(screen.texts[piece : piece + 2])
        for piece in range(before - 1, max(before - 60, -1), -1)
        if reading.has_digit[piece] and not screen.marks[screen.holders[piece]] & HIDDEN
    ]
    for text in (*heading, *above, reading.document.title):
        flat = flatten(text[:200])
        for count in _COUNT.finditer(flat):
            hit = reading.words.results.at(flat, count.end())
            if hit and (total := int(re.sub(r"\D", "", count[1]))) >= shown * 0.7:
                return total
    return None
