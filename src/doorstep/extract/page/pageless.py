"""What a home with no page of its own takes from its list: a link, an id and its building's address."""

import re
from collections import Counter
from hashlib import sha256

from doorstep.extract.page.data.claims import claim_record
from doorstep.extract.page.data.records import Record
from doorstep.extract.page.data.schema_org import types_of
from doorstep.extract.page.dom.links import Card, link_target
from doorstep.extract.page.dom.screen import CONTROL, HEADING, HIDDEN
from doorstep.extract.page.dom.view import View
from doorstep.extract.page.fields.addresses import address_in_title, is_street
from doorstep.extract.page.fields.claims import Claims
from doorstep.extract.page.fields.conclusion import conclude
from doorstep.extract.page.fields.evidence import Evidence, Origin
from doorstep.extract.page.layout.pagination import without_page
from doorstep.extract.page.layout.units import unit_of
from doorstep.model import Listing
from doorstep.model.text import fold
from doorstep.normalise import clean_url, external_id_of, field_for_label

LONGEST_NAME = 60

_PLACE = ("address", "postcode", "neighbourhood", "city", "latitude", "longitude")
_BUILDING = re.compile("Apartment|Residence")
_CODE = re.compile(r"(?:\D+ )?[A-Z]{1,2}-?\d{1,3}[A-Za-z]?")  # of a floor plan: "The Elm B2"
_PASSING = re.compile("badge|ribbon|special|promo|status|avail|(?<![a-z])(?:new|tag|flag)(?![a-z])")


def identify(reading: View, homes: list[tuple[Listing, Card | str]]) -> None:
    """Give each home the list's URL and an id, made from its row or from its id in the page's data.

    An id rests on its own row alone, so it outlasts a new price, another order and other homes' leaving.
    Only rows that nothing tells apart are numbered, in the page's order.
    """
    url = clean_url(reading.document.url)
    building = external_id_of(url) if link_target(url).has_id else without_page(url)
    seen, titles = Counter[str](), Counter(listing.title for listing, _ in homes)
    for listing, row in homes:
        facts = [row] if isinstance(row, str) else _lasting_facts(reading, listing, row)
        key = sha256(fold(repr([building, *facts])).encode(errors="replace")).hexdigest()[:16]
        seen[key] += 1
        if not isinstance(row, str):
            listing.title = _title_of(
                reading, listing, row, is_shared=len(homes) > 1 and titles[listing.title] > 1
            )
        listing.url, listing.has_page = url, False
        listing.external_id = f"unit-{key}" if seen[key] == 1 else f"unit-{key}-{seen[key]}"


def place_in_building(reading: View, listings: list[Listing], records: list[Record]) -> None:
    """Where no row has an address, give all that of the building, from the page's title or its data."""
    if any(listing.address and is_street(reading, listing.address) for listing in listings):
        return
    claims = Claims()
    for record in records:
        if record.is_lone and any(map(_BUILDING.search, types_of(record.value))):
            claim_record(reading, record, claims)
    for text in (reading.document.title, reading.heading_text):
        claims.add("address", address_in_title(reading, text[:300]), Evidence(Origin.TITLE))
    building = conclude(reading, claims, None)
    is_boilerplate = len(listings) > 1 and len({listing.address for listing in listings}) == 1
    for listing in listings:
        if building.address or is_boilerplate:
            listing.address = None
        for field in _PLACE:
            setattr(listing, field, getattr(listing, field) or getattr(building, field))
        listing.origins |= {field: at for field, at in building.origins.items() if field in _PLACE}


def _title_of(reading: View, listing: Listing, row: Card, *, is_shared: bool) -> str | None:
    """A row's title: its own heading, else its unit, street or name.

    A heading that other rows have too is of a part of the row, such as `Details`.
    """
    if listing.title and (not is_shared or reading.words.property_types.find(listing.title)):
        return listing.title
    unit = unit_of(reading, row)
    return f"#{unit}" if unit else _street_of(reading, row) or _name_of(reading, row)


def _lasting_facts(reading: View, listing: Listing, row: Card) -> list[object]:
    if unit := unit_of(reading, row):
        listing.attributes.setdefault("Unit", unit)
        return [unit, _street_of(reading, row)]
    if listing.reference:
        return [listing.reference]
    name = _street_of(reading, row) or _name_of(reading, row)
    return [name, listing.bedrooms, listing.rooms, listing.area_m2, listing.plot_m2, listing.floor]


def _street_of(reading: View, row: Card) -> str | None:
    texts = (
        reading.screen.texts[piece] for piece in row.pieces(reading.screen) if not reading.figures[piece]
    )
    return next(
        (text for text in texts if len(text) <= LONGEST_NAME and reading.words.streets.find(text)), None
    )


def _name_of(reading: View, row: Card) -> str | None:
    """A row's heading, or its first plain text. Badges, dates and sums come and go."""
    screen, words, names = reading.screen, reading.words, []
    for piece in row.pieces(screen):
        text, marks = screen.texts[piece], screen.marks[screen.holders[piece]]
        is_plain = not reading.has_digit[piece] or _CODE.fullmatch(text)
        if is_plain and len(text) <= LONGEST_NAME and text[0].isalpha() and not marks & (CONTROL | HIDDEN):
            is_passing = (
                words.badges.find(text) or words.price_roles.find(text) or words.on_request.find(text)
            )
            is_passing = is_passing or field_for_label(text, reading.locale)
            if not (is_passing or _PASSING.search(reading.naming(screen.holders[piece], 1))):
                names.append((not marks & HEADING, piece, text))
    return min(names)[2] if names else None
