"""What a listing's words say besides figures: its title, its address on the web, and its badges."""

import re
from typing import Any
from urllib.parse import unquote

from doorstep.extract.page.dom.lines import Line
from doorstep.extract.page.dom.screen import CONTROL, HIDDEN, MENU
from doorstep.extract.page.dom.view import MONEY, View
from doorstep.extract.page.fields.addresses import place_in_title
from doorstep.extract.page.fields.claims import Claims
from doorstep.extract.page.fields.evidence import Evidence, Origin
from doorstep.extract.page.fields.visible import claim_sizes
from doorstep.normalise import (
    Locale,
    field_for_label,
    flatten,
    read_availability,
    read_bills_included,
    read_furnished,
    read_property_type,
    read_transaction,
)

LONGEST_BADGE = 36

_FIGURES = re.compile(r"\d+")
_ENDS_A_PART = re.compile(r"(?:^|[*|(\[!+:]| [–—-]) ?$")
_STARTS_A_PART = re.compile(r" ?(?:$|[*|)\]!+:]|[–—-] )")

Said = list[tuple[str, Any, str]]  # a field, its value and a feature


def claim_title(reading: View, title: str, claims: Claims, evidence: Evidence) -> None:
    """Claim what a headline says in passing: `Bright 2 bed flat to rent in Leith`."""
    for field, value, feature in reading.remembered(_headline, title):
        claims.add(field, value, evidence.of(feature))
    claims.add("locality", place_in_title(reading, title), evidence)
    if kinds := reading.kinds_in(title):
        claim_sizes(reading, title, kinds, claims, evidence.of("title.size"))


def _headline(title: str, locale: Locale) -> Said:
    rooms = locale.words.room_counts.find(title)
    offer = locale.words.badges.quote(title)  # "for sale", as opposed to a word in passing
    is_offered = offer and read_transaction(offer, locale)
    said = [
        (
            "transaction",
            read_transaction(title, locale),
            "title.offer" if is_offered else "title.transaction",
        ),
        ("availability", _status_in(title, locale), "title.status"),
        ("property_type", read_property_type(title, locale), "title.kind"),
        ("furnished", read_furnished(title, locale), "title.furnished"),
        ("rooms", rooms and int(rooms), "title.size"),
    ]
    return [claim for claim in said if claim[1] is not None]


def _status_in(title: str, locale: Locale) -> str | None:
    """The availability that a title sets apart from its other words.

    `SOLD - 12 Mill Lane` and `Flat in Leith (let agreed)`, but not `Sold with its furniture`.
    """
    for hit in locale.words.badges.scan(flatten(title)):
        written, before, after = title[hit.start : hit.end], title[: hit.start], title[hit.end :]
        is_set_off = _ENDS_A_PART.search(before) and _STARTS_A_PART.match(after)
        is_shouted = written.isupper() and not title.isupper() and not (before.strip() and after.strip())
        if hit.meaning != "available" and (is_set_off or is_shouted):
            return read_availability(written, locale)
    return None


def claim_address_words(reading: View, url: str, claims: Claims, evidence: Evidence) -> None:
    """Claim the transaction and the type that a URL spells out: `/to-rent/flat-leith-123`."""
    path = _FIGURES.sub("9", unquote(url.partition("://")[2].partition("/")[2][:300]))
    claims.add("transaction", reading.remembered(read_transaction, path), evidence.of("url.transaction"))
    claims.add("property_type", reading.remembered(read_property_type, path), evidence.of("url.kind"))


def claim_badges(reading: View, lines: list[Line], claims: Claims) -> None:
    """Claim what short texts on their own say: `Sold`, `For rent`, `Furnished`, `Price on request`."""
    screen, has_digit = reading.screen, reading.has_digit
    for line in lines:
        for piece in range(line.first, line.stop):
            text = screen.texts[piece]
            is_silent = screen.marks[screen.holders[piece]] & (HIDDEN | CONTROL | MENU)
            if 2 <= len(text) <= LONGEST_BADGE and not has_digit[piece] and not is_silent:
                for field, value, feature in reading.remembered(_badge, text):
                    if value == "room" and any(
                        map(str.isdecimal, screen.texts[max(piece - 1, 0) : piece + 2])
                    ):
                        continue  # the label of a count
                    # A building lists its flats from the cheapest, whose price is the one that is taken.
                    leads = field == "bedrooms" and any(
                        kinds & MONEY for kinds in reading.figures[piece + 1 : piece + 2]
                    )
                    evidence = Evidence(Origin.BADGE, text, piece).of(feature)
                    claims.add(field, value, evidence.of("badge.before_a_price", leads))


def _badge(text: str, locale: Locale) -> Said:
    words = locale.words
    if not words.notable.find(text):
        return []
    kind = words.property_types.exact(text)
    named = read_property_type(text, locale)
    # Parking is also a feature, and "Plot" is also the label of an area.
    is_label = named == "land" and field_for_label(text, locale) == "plot_m2"
    transaction = read_transaction(text, locale)
    # "Flat for sale" says what the home is, while "Near the shops" may only mention a kind.
    certainty = "alone" if kind and not is_label else "offered" if transaction else "mentioned"
    said = [
        (
            "availability",
            read_availability(text, locale) if words.badges.exact(text) else None,
            "badge.availability",
        ),
        ("on_request", words.on_request.find(text), "badge.on_request"),
        ("transaction", transaction, "badge.transaction"),
        ("property_type", named, "badge.parking" if named == "parking" else f"badge.kind_{certainty}"),
        ("bedrooms", 0 if kind == "studio" else None, "badge.fact"),
        ("furnished", read_furnished(text, locale), "badge.fact"),
        ("bills_included", read_bills_included(text, locale), "badge.fact"),
    ]
    return [claim for claim in said if claim[1] is not None]
