"""The parts of a page that are about its own subject: not its filters, forms or other listings."""

import re
from collections import Counter

from doorstep.extract.page.data.records import Record, address_in
from doorstep.extract.page.data.schema_org import types_of
from doorstep.extract.page.dom.links import Card, link_target, tokens_of
from doorstep.extract.page.dom.view import View
from doorstep.extract.page.fields.claims import Claims
from doorstep.extract.page.fields.evidence import Origin
from doorstep.extract.page.layout.calculators import MEDIA
from doorstep.extract.page.layout.cards import MANY_CARDS

LARGEST_CONTROL = 200  # pieces

_CONTROLS = re.compile(
    r"(?<!backdrop-)filter(?![-_]?(?:item|result|able|ed))|facet|refine|search[-_]?(?:form|bar|box)"
    r"|(?:range|price|ui)[-_]?slider|calculat|(?<![a-z])calc(?![a-z(])|rechner|simulat|mortgage|hypothe"
)

MOST_RECORDS = 8

_PROPERTY_TYPES = re.compile(
    "RealEstate(?!Agent)|Residence|House|Apartment|Accommodation|Product|Offer|Room|Place$"
)


def control_stretches(reading: View, stretches: list[range]) -> list[range]:
    """The parts of the screen that are named as filters or calculators, whose figures read like a home's."""
    screen, figures, found = reading.screen, reading.figures_before, list[range]()
    seen: set[int] = set()
    for piece in (piece for stretch in stretches for piece in stretch if reading.figures[piece]):
        box = screen.holders[piece]
        while box > 0 and box not in seen and screen.sizes[box] <= LARGEST_CONTROL:
            seen.add(box)
            attributes = screen.nodes[box].attrs
            if _CONTROLS.search(f"{attributes.sget('class')} {attributes.sget('id')}".lower()):
                inside = set(screen.tags[box : screen.ends[box]])
                is_operated = not inside.isdisjoint(("input", "label", "button"))
                is_a_scale = figures[screen.stops[box]] - figures[screen.firsts[box]] > 1
                if (is_operated or is_a_scale) and inside.isdisjoint(("h1", "table", *MEDIA)):
                    found.append(screen.pieces(box))
            box = screen.parents[box]
    return found


def own_stretches(reading: View, cards: list[Card], suggested: list[range]) -> list[range]:
    """The page without its cards, its suggestions, its forms and its footer."""
    screen, heading = reading.screen, reading.heading
    total = len(screen.texts)
    boxes = [card.box for card in cards]
    boxes += [box for tag in ("footer", "form") for box in screen.boxes(tag) if screen.sizes[box] * 2 < total]
    foreign = [screen.pieces(box) for box in boxes if heading is None or not screen.holds(box, heading)]
    stretches = without([range(total)], [*foreign, *suggested])
    is_in_doubt = len(cards) < MANY_CARDS
    return without(stretches, control_stretches(reading, stretches)) if is_in_doubt else stretches


def without(stretches: list[range], gaps: list[range]) -> list[range]:
    gaps, left = sorted(gaps, key=lambda gap: gap.start), []
    for stretch in stretches:
        start = stretch.start
        for gap in gaps:
            left.append(range(start, min(gap.start, stretch.stop)))
            start = max(start, gap.stop)
        left.append(range(start, stretch.stop))
    return [stretch for stretch in left if stretch]


def own_records(reading: View, records: list[Record]) -> list[Record]:
    """The records that carry this page's address or the id in it, the fullest first."""
    document = reading.document
    own, tokens = link_target(document.url).listing, tokens_of(document.url)
    hint = max(tokens, key=lambda token: (len(token), token), default="/")

    def is_own(record: Record) -> bool:
        if not tokens.isdisjoint(record.ids):
            return True
        for link in record.links:
            if hint in link and (url := document.absolute(link)) and link_target(url).listing == own:
                return True
        return False

    return sorted(filter(is_own, records), key=lambda record: -len(record.fields))[:MOST_RECORDS]


def sole_descriptions(reading: View, records: list[Record]) -> list[Record]:
    """Schema.org nodes for a home that name no other advert. Several of one type are suggestions."""
    nodes = [
        record
        for record in records
        if record.parent is None and record.origin in (Origin.JSON_LD, Origin.MICRODATA)
        if not (types := types_of(record.value)) or any(map(_PROPERTY_TYPES.search, types))
        if not _names_other_listing(reading, record)
    ]
    uses = Counter(tuple(types_of(record.value)) for record in nodes)
    return [record for record in nodes if uses[tuple(types_of(record.value))] == 1]


def agreeing_records(reading: View, records: list[Record], claims: Claims) -> list[Record]:
    """The records that have the price that the page shows, or that are all about one home.

    They stand in where no record has the page's id.
    """
    shown = claims.winner("price")
    written = {f"{shown.value}", f"{shown.value:.0f}", f"{shown.value:.1f}"} if shown else set()

    def agrees(record: Record) -> bool:
        if "price" not in record.fields:
            return record.holder is None and record.describes_property and len(record.fields) > 2
        if shown is None:
            return record.describes_property
        values = list(record.value.values())
        values += [inner for value in values if type(value) is dict for inner in value.values()]
        return any(str(value) in written for value in values if type(value) in (str, int, float))

    lone = (record for record in records if record.is_lone and agrees(record))
    return [record for record in lone if not _names_other_listing(reading, record)][:3]


def _names_other_listing(reading: View, record: Record) -> bool:
    address = address_in(reading.document, record)
    return address is not None and address.has_id
