"""The parts of an advert's page that are about that advert: its own text and its own records."""

import re
from collections import Counter

from doorstep.extract.embedded import types_of
from doorstep.extract.generic.claims import Claims
from doorstep.extract.generic.links import Card, address_of, tokens_of
from doorstep.extract.generic.reading import Reading
from doorstep.extract.generic.records import Record, address_in

MOST_RECORDS = 8

_HOME_TYPES = re.compile(
    "RealEstate(?!Agent)|Residence|House|Apartment|Accommodation|Product|Offer|Room|Place$"
)


def own_stretches(reading: Reading, cards: list[Card], suggested: list[range]) -> list[range]:
    """The page without its cards, its suggestions, its forms and its footer."""
    screen, heading = reading.screen, reading.heading
    total = len(screen.texts)
    boxes = [card.box for card in cards]
    boxes += [box for tag in ("footer", "form") for box in screen.boxes(tag) if screen.sizes[box] * 2 < total]
    foreign = [screen.pieces(box) for box in boxes if heading is None or not screen.holds(box, heading)]
    return without([range(total)], [*foreign, *suggested])


def without(stretches: list[range], gaps: list[range]) -> list[range]:
    gaps, left = sorted(gaps, key=lambda gap: gap.start), []
    for stretch in stretches:
        start = stretch.start
        for gap in gaps:
            left.append(range(start, min(gap.start, stretch.stop)))
            start = max(start, gap.stop)
        left.append(range(start, stretch.stop))
    return [stretch for stretch in left if stretch]


def own_records(reading: Reading, records: list[Record]) -> list[Record]:
    """Those that carry this page's address or the id in it, the fullest first."""
    document = reading.document
    own, tokens = address_of(document.url).advert, tokens_of(document.url)
    hint = max(tokens, key=lambda token: (len(token), token), default="/")

    def is_own(record: Record) -> bool:
        if not tokens.isdisjoint(record.ids):
            return True
        for link in record.links:
            if hint in link and (url := document.absolute(link)) and address_of(url).advert == own:
                return True
        return False

    return sorted(filter(is_own, records), key=lambda record: -len(record.fields))[:MOST_RECORDS]


def sole_descriptions(reading: Reading, records: list[Record]) -> list[Record]:
    """Schema.org nodes for a home that name no other advert. Several of one type are suggestions."""
    nodes = [
        record
        for record in records
        if record.parent is None and record.source in ("JSON-LD", "microdata")
        if not (types := types_of(record.value)) or any(map(_HOME_TYPES.search, types))
        if not _names_other_advert(reading, record)
    ]
    uses = Counter(tuple(types_of(record.value)) for record in nodes)
    return [record for record in nodes if uses[tuple(types_of(record.value))] == 1]


def agreeing_records(reading: Reading, records: list[Record], claims: Claims) -> list[Record]:
    """With no id to go by: records with the price that the page shows, or that are all about one home."""
    shown = claims.winner("price")
    written = {f"{shown.value}", f"{shown.value:.0f}", f"{shown.value:.1f}"} if shown else set()

    def agrees(record: Record) -> bool:
        if "price" not in record.fields:
            return record.holder is None and record.describes_home and len(record.fields) > 2
        if shown is None:
            return record.describes_home
        values = list(record.value.values())
        values += [inner for value in values if type(value) is dict for inner in value.values()]
        return any(str(value) in written for value in values if type(value) in (str, int, float))

    lone = (record for record in records if record.is_lone and agrees(record))
    return [record for record in lone if not _names_other_advert(reading, record)][:3]


def _names_other_advert(reading: Reading, record: Record) -> bool:
    address = address_in(reading.document, record)
    return address is not None and address.has_id
