"""What a listing's words say besides figures: its title, its badges and its prose."""

from urllib.parse import unquote

from doorstep.extract.generic.addresses import place_in_title
from doorstep.extract.generic.claims import Claims
from doorstep.extract.generic.lines import Line
from doorstep.extract.generic.reading import DIGIT, Reading
from doorstep.extract.generic.visible import claim_sizes
from doorstep.extract.screen import CONTROL, HIDDEN, MENU
from doorstep.normalise import (
    flatten,
    read_availability,
    read_bills_included,
    read_furnished,
    read_property_type,
    read_transaction,
)

LONGEST_BADGE = 36


def claim_title(reading: Reading, title: str, claims: Claims, weight: float, origin: str) -> None:
    """What a headline says in passing: `Bright 2 bed flat to rent in Leith`."""
    locale = reading.locale
    claims.add("transaction", read_transaction(title, locale), 1.2 * weight, origin)
    claims.add("property_type", read_property_type(title, locale), 1.5 * weight, origin)
    claims.add("furnished", read_furnished(title, locale), weight, origin)
    claims.add("locality", place_in_title(reading, title), weight, origin)
    if DIGIT.search(title):
        claim_sizes(reading, title, reading.kinds_in(title), claims, 0.8 * weight, origin)


def claim_address_words(reading: Reading, url: str, claims: Claims, weight: float, origin: str) -> None:
    """A URL spells out much: `/to-rent/flat-leith-123`."""
    path = unquote(url.partition("://")[2].partition("/")[2])
    claims.add("transaction", read_transaction(path, reading.locale), 1.3 * weight, origin)
    claims.add("property_type", read_property_type(path, reading.locale), 0.6 * weight, origin)


def claim_badges(reading: Reading, lines: list[Line], claims: Claims) -> None:
    """Short texts that stand alone: `Sold`, `For rent`, `Apartment`, `Furnished`, `Price on request`."""
    screen, locale, words = reading.screen, reading.locale, reading.words
    for piece in (piece for line in lines for piece in range(line.first, line.stop)):
        text = screen.texts[piece]
        if not 2 <= len(text) <= LONGEST_BADGE or screen.marks[screen.holders[piece]] & (
            HIDDEN | CONTROL | MENU
        ):
            continue
        if reading.has_digit[piece] or not words.notable.occurs(flatten(text)):
            continue
        origin = f"badge: {text}"
        if words.badges.exact(text):
            claims.add("availability", read_availability(text, locale), 2, origin)
        if words.on_request.find(text):
            claims.add("on_request", True, 1, origin)
        claims.add("transaction", read_transaction(text, locale), 0.7, origin)
        claims.add(
            "property_type",
            read_property_type(text, locale),
            1.6 if words.property_types.exact(text) else 0.5,
            origin,
        )
        claims.add("bedrooms", 0 if words.property_types.exact(text) == "studio" else None, 1.5, origin)
        claims.add("furnished", read_furnished(text, locale), 1.5, origin)
        claims.add("bills_included", read_bills_included(text, locale), 1.5, origin)
