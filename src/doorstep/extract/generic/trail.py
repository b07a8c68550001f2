"""The places in an advert's breadcrumb trail."""

import re
from urllib.parse import unquote

from doorstep.extract.generic.claims import Claims
from doorstep.extract.generic.reading import Reading
from doorstep.extract.screen import HIDDEN, LINK
from doorstep.normalise import flatten, source_of

REACH = 25  # pieces above the heading
MOST_PLACES = 3

_WORD = re.compile(r"[^\W\d_]+")


def claim_trail(reading: Reading, claims: Claims) -> None:
    """A link above the heading is a place if it is a name that the page's title or address repeats."""
    screen, document, words = reading.screen, reading.document, reading.words
    if reading.heading is None:
        return
    repeated = set(_WORD.findall(flatten(f"{document.title} {unquote(document.url)}")))
    portal, top, places = source_of(document.url), screen.firsts[reading.heading], []
    for piece in range(max(top - REACH, 0), top):
        text, marks = screen.texts[piece], screen.marks[screen.holders[piece]]
        if marks & (LINK | HIDDEN) != LINK or reading.has_digit[piece] or not text[0].isupper():
            continue
        names = _WORD.findall(flatten(text))
        is_name = len(names) <= 3 and repeated.issuperset(names) and not any(name in portal for name in names)
        if is_name and not (words.notable.find(text) or words.results.find(text) or words.contact.find(text)):
            places.append(text)
    claims.add(
        "trail", ", ".join(list(dict.fromkeys(reversed(places)))[:MOST_PLACES]) or None, 1, "breadcrumbs"
    )
