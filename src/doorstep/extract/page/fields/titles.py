"""What a listing's words say besides figures: its title, its address on the web, and its badges."""

import re
from typing import Any
from urllib.parse import unquote

from doorstep.extract.page.dom.lines import Line
from doorstep.extract.page.dom.screen import CONTROL, HIDDEN, MENU
from doorstep.extract.page.dom.view import MONEY, View
from doorstep.extract.page.fields.addresses import place_in_title
from doorstep.extract.page.fields.claims import Claims
from doorstep.extract.page.fields.visible import claim_sizes
from doorstep.normalise import (
    Locale,
    field_for_label,
    read_availability,
    read_bills_included,
    read_furnished,
    read_property_type,
    read_transaction,
)

LONGEST_BADGE = 36

_FIGURES = re.compile(r"\d+")


def claim_title(reading: View, title: str, claims: Claims, weight: float, origin: str) -> None:
    """What a headline says in passing: `Bright 2 bed flat to rent in Leith`."""
    locale = reading.locale
    claims.add("transaction", read_transaction(title, locale), 1.2 * weight, origin)
    claims.add("property_type", read_property_type(title, locale), 1.5 * weight, origin)
    claims.add("furnished", read_furnished(title, locale), weight, origin)
    claims.add("locality", place_in_title(reading, title), weight, origin)
    if rooms := reading.words.room_counts.find(title):
        claims.add("rooms", int(rooms), 0.8 * weight, origin)
    claim_sizes(reading, title, reading.kinds_in(title), claims, 0.8 * weight, origin)


def claim_address_words(reading: View, url: str, claims: Claims, weight: float, origin: str) -> None:
    """A URL spells out much: `/to-rent/flat-leith-123`."""
    path = _FIGURES.sub("9", unquote(url.partition("://")[2].partition("/")[2][:300]))
    claims.add("transaction", reading.remembered(read_transaction, path), 1.3 * weight, origin)
    claims.add("property_type", reading.remembered(read_property_type, path), 0.6 * weight, origin)


def claim_badges(reading: View, lines: list[Line], claims: Claims) -> None:
    """Short texts that stand alone: `Sold`, `For rent`, `Apartment`, `Furnished`, `Price on request`."""
    screen, has_digit = reading.screen, reading.has_digit
    for line in lines:
        for piece in range(line.first, line.stop):
            text = screen.texts[piece]
            is_silent = screen.marks[screen.holders[piece]] & (HIDDEN | CONTROL | MENU)
            if 2 <= len(text) <= LONGEST_BADGE and not has_digit[piece] and not is_silent:
                for field, value, weight in reading.remembered(_badge, text):
                    if value == "room" and any(
                        map(str.isdecimal, screen.texts[max(piece - 1, 0) : piece + 2])
                    ):
                        continue  # the label of a count
                    # A building lists its flats from the cheapest, whose price is the one that is taken.
                    leads = field == "bedrooms" and any(
                        kinds & MONEY for kinds in reading.figures[piece + 1 : piece + 2]
                    )
                    claims.add(field, value, weight * (1.5 if leads else 1), f"badge: {text}")


def _badge(text: str, locale: Locale) -> list[tuple[str, Any, float]]:
    words = locale.words
    if not words.notable.find(text):
        return []
    kind = words.property_types.exact(text)
    named = read_property_type(text, locale)
    # Parking is also a feature, and "Plot" is also the label of an area.
    is_label = named == "land" and field_for_label(text, locale) == "plot_m2"
    transaction = read_transaction(text, locale)
    # "Flat for sale" says what the home is, while "Near the shops" may only mention a kind.
    certainty = 1.6 if kind and not is_label else 0.9 if transaction else 0.5
    said = [
        ("availability", read_availability(text, locale) if words.badges.exact(text) else None, 2),
        ("on_request", words.on_request.find(text), 1),
        ("transaction", transaction, 0.7),
        ("property_type", named, 0.2 if named == "parking" else certainty),
        ("bedrooms", 0 if kind == "studio" else None, 1.5),
        ("furnished", read_furnished(text, locale), 1.5),
        ("bills_included", read_bills_included(text, locale), 1.5),
    ]
    return [claim for claim in said if claim[1] is not None]
