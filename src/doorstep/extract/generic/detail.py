"""Reading a page that is about one advert."""

import re
from bisect import bisect_right

from doorstep.extract.embedded import types_of
from doorstep.extract.generic.addresses import address_in_title, claim_address
from doorstep.extract.generic.cards import Card
from doorstep.extract.generic.claims import Claims
from doorstep.extract.generic.lines import Line
from doorstep.extract.generic.links import address_of, tokens_of
from doorstep.extract.generic.photos import photos_in_boxes, photos_in_json
from doorstep.extract.generic.positions import claim_positions
from doorstep.extract.generic.reading import AREA, COUNT, MONEY, Reading
from doorstep.extract.generic.records import Record, address_in
from doorstep.extract.generic.structured import WEIGHT, claim_record
from doorstep.extract.generic.visible import claim_sizes, claim_visible
from doorstep.extract.generic.wording import claim_address_words, claim_badges, claim_title
from doorstep.extract.screen import HIDDEN, LINK
from doorstep.normalise import find_prices, read_field

MOST_RECORDS = 8

_HOME_TYPES = re.compile(
    "RealEstate(?!Agent)|Residence|House|Apartment|Accommodation|Product|Offer|Room|Place$"
)


def own_stretches(reading: Reading, cards: list[Card], suggested: list[range]) -> list[range]:
    """The page without its suggestions, its forms and its footer."""
    screen, heading = reading.screen, reading.heading
    total = len(screen.texts)
    boxes = [card.box for card in cards]
    boxes += [box for tag in ("footer", "form") for box in screen.boxes(tag) if screen.size(box) * 2 < total]
    foreign = [screen.pieces(box) for box in boxes if heading is None or not screen.holds(box, heading)]
    stretches, start = [], 0
    for gap in sorted([*foreign, *suggested], key=lambda gap: gap.start):
        stretches.append(range(start, gap.start))
        start = max(start, gap.stop)
    return [stretch for stretch in (*stretches, range(start, total)) if stretch]


def own_records(reading: Reading, records: list[Record]) -> list[Record]:
    """Those that carry this page's address or the id in it."""
    document = reading.document
    own, tokens = address_of(document.url).advert, tokens_of(document.url)
    last = document.url.partition("?")[0].rstrip("/").rpartition("/")[2]

    def is_own(record: Record) -> bool:
        if not tokens.isdisjoint(record.ids):
            return True
        urls = (
            document.absolute(link) for link in record.links if last in link or any(t in link for t in tokens)
        )
        return any(url and address_of(url).advert == own for url in urls)

    return [record for record in records if is_own(record)]


def claim_page(reading: Reading, stretches: list[range], records: list[Record], own: list[Record]) -> Claims:
    claims, screen, document = Claims(), reading.screen, reading.document
    anchor = (
        screen.firsts[reading.heading] if reading.heading is not None else _first_price(reading, stretches)
    )

    def prominence(piece: int) -> float:
        distance = piece - anchor if piece >= anchor else (anchor - piece) * 1.5
        return max(0.4, 1 - distance / 200)

    lines = [line for stretch in stretches for line in claim_visible(reading, stretch, claims, prominence)]
    middle = bisect_right(lines, anchor, key=lambda line: line.first)
    near = lines[max(0, middle - 8) : middle + 16]
    claim_badges(reading, [line for line in near if not line.marks & LINK], claims)
    claim_address(reading, lines[max(0, middle - 16) : middle + 24], claims, document.url)
    claim_address_words(reading, document.url, claims, 1, "URL")
    _claim_head(reading, claims)
    for record, weight in _records_to_read(reading, records, own, claims):
        claim_record(reading, record, claims, weight)
    claim_positions(document, claims)
    _claim_prose(reading, lines, claims)
    _claim_photos(reading, stretches, claims)
    return claims


def _first_price(reading: Reading, stretches: list[range]) -> int:
    return next((piece for stretch in stretches for piece in stretch if reading.figures[piece] & MONEY), 0)


def _records_to_read(
    reading: Reading, records: list[Record], own: list[Record], claims: Claims
) -> list[tuple[Record, float]]:
    """Besides its own, a record with no address counts if it is the only one of its kind or has the price shown."""
    chosen = dict.fromkeys(sorted(own, key=lambda record: -len(record.fields))[:MOST_RECORDS], WEIGHT)
    unaddressed = [
        record
        for record in records
        if record.parent is None and record not in chosen and record.source in ("JSON-LD", "microdata")
        if (not (types := types_of(record.value)) or any(map(_HOME_TYPES.search, types)))
        and not ((address := address_in(reading.document, record)) and address.has_id)
    ]
    kinds = [str(record.value.get("@type")) for record in unaddressed]
    chosen |= {
        record: WEIGHT * 0.9
        for record, kind in zip(unaddressed, kinds, strict=True)
        if kinds.count(kind) == 1
    }
    if not any(len(record.fields) > 3 for record in own):
        lone = [
            record
            for record in records
            if record.is_lone and record not in chosen and _is_about(record, claims)
        ]
        lone = [
            record
            for record in lone
            if not ((address := address_in(reading.document, record)) and address.has_id)
        ]
        chosen |= dict.fromkeys(lone[:3], WEIGHT * 0.7)
    return list(chosen.items())


def _is_about(record: Record, claims: Claims) -> bool:
    """Whether a record has the price that the page shows, or else is the whole of some data about a home."""
    if "price" not in record.fields:
        return record.holder is None and record.describes_home and len(record.fields) > 2
    shown = claims.winner("price")
    if shown is None:
        return record.describes_home
    written = {str(shown.value), f"{shown.value:.0f}", f"{shown.value:.1f}"}
    values = [
        inner
        for value in record.value.values()
        for inner in (value.values() if type(value) is dict else [value])
    ]
    return any(str(value) in written for value in values if type(value) in (str, int, float))


def _claim_head(reading: Reading, claims: Claims) -> None:
    """The heading, and what the page tells search engines and chat apps about itself."""
    document, meta = reading.document, reading.document.meta
    if reading.heading is not None and (heading := reading.screen.text_of(reading.heading)):
        claims.add("title", heading[:300], 2.5, "text: heading")
        claim_title(reading, heading[:300], claims, 1, "title")
    claims.add("title", meta.get("og:title") or document.title or None, 0.6, "meta: title")
    claims.add("description", meta.get("og:description") or meta.get("description"), 0.5, "meta: description")
    for name, text in (
        ("og:title", meta.get("og:title")),
        ("title", document.title),
        ("description", meta.get("description")),
    ):
        if text:
            weight = 0.35 if name == "description" else 0.7
            claim_title(reading, text[:300], claims, weight, f"meta: {name}")
            claims.add("address", address_in_title(reading, text[:300]), weight * 1.7, f"meta: {name}")
            for price in find_prices(text[:300], reading.locale)[:1]:
                values = {"price": price.amount, "currency": price.currency, "price_period": price.period}
                claims.add_all(values if price.role == "asking" else {}, weight * 1.3, f"meta: {name}")
    for prefix in ("product:price", "og:price"):
        values = read_field(
            "price", meta.get(f"{prefix}:amount"), reading.locale, meta.get(f"{prefix}:currency", "")
        )
        claims.add_all(values, 1.2, f"meta: {prefix}")
    for name, field in (
        ("og:street-address", "address"),
        ("og:locality", "city"),
        ("og:postal-code", "postcode"),
    ):
        claims.add(field, meta.get(name), 1, f"meta: {name}")


def _claim_prose(reading: Reading, lines: list[Line], claims: Claims) -> None:
    """The description is the box with the most running text. Its figures count only where nothing else speaks."""
    screen = reading.screen
    lengths: dict[int, int] = {}
    for line in lines:
        if (
            len(line.text) > 80
            and not line.marks & (HIDDEN | LINK)
            and not reading.words.consent.find(line.text[:300])
        ):
            box = screen.holders[line.first]
            box = screen.parents[box] if screen.tags[box] in ("p", "span") and box else box
            lengths[box] = lengths.get(box, 0) + len(line.text)
    if lengths:
        box = max(lengths, key=lengths.__getitem__)
        if screen.size(box) > 150 or (reading.heading is not None and screen.holds(box, reading.heading)):
            prose = "\n".join(
                line.text for line in lines if len(line.text) > 80 and line.first in screen.pieces(box)
            )
        else:
            prose = screen.text_of(box, "\n")
        claims.add("description", prose, 1.5, "text: prose")
    if described := claims.by_field.get("description"):
        best = max(described, key=lambda claim: claim.weight * min(len(claim.value), 1500))
        claims.by_field["description"] = [best]
        kinds = AREA * ("area_m2" not in claims) | COUNT * (
            "bedrooms" not in claims and "rooms" not in claims
        )
        claim_sizes(reading, best.value[:600], kinds, claims, 0.5, "description")


def _claim_photos(reading: Reading, stretches: list[range], claims: Claims) -> None:
    """Pictures served from the same place as the one that the page shares are the gallery."""
    screen = reading.screen
    cover = photos_in_json(reading.document, reading.document.meta.get("og:image"))
    boxes = [
        box
        for box in screen.boxes("img")
        if any(stretch.start <= screen.firsts[box] < stretch.stop for stretch in stretches)
    ]
    photos = photos_in_boxes(reading, boxes)
    folders = ["/".join(url.split("/")[2:4]) for url in photos]
    gallery = max(folders, key=folders.count, default=None)
    photos = [url for url, folder in zip(photos, folders, strict=True) if folder == gallery]
    if len(photos) > 2 or not cover:
        claims.add("photos", photos or None, 1 + len(photos) / 100, "images")
    claims.add("photos", cover or None, 0.7, "meta: og:image")
