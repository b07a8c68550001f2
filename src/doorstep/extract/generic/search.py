"""The listings of a results page: its cards, joined with the records that its data holds for them."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from doorstep.extract.generic.card import claim_card
from doorstep.extract.generic.cards import Card
from doorstep.extract.generic.claims import Claims
from doorstep.extract.generic.conclusion import conclude
from doorstep.extract.generic.links import Address, address_of
from doorstep.extract.generic.reading import Reading
from doorstep.extract.generic.records import Record
from doorstep.extract.generic.structured import claim_record
from doorstep.extract.generic.wording import claim_address_words, claim_title
from doorstep.model import Listing
from doorstep.normalise import read_property_type, read_transaction

MOST_RECORDS_AN_ADVERT = 4

_TOKEN = re.compile(r"[A-Za-z\d]*\d[A-Za-z\d]*")
_MEDIA = re.compile(r"\.(?:jpe?g|png|webp|svg|gif|pdf)\b|schema\.org", re.IGNORECASE)


@dataclass(slots=True)
class Result:
    address: Address | None
    card: Card | None = None
    records: list[Record] = field(default_factory=list)


def tokens_of(url: str) -> set[str]:
    """What a record's id may be, if it is the advert at this address."""
    path = url.partition("://")[2].partition("/")[2]
    tokens = {token for token in _TOKEN.findall(path) if len(token) >= 5}
    tokens |= {digits for token in tokens for digits in re.findall(r"\d{6,}", token)}
    last = path.partition("?")[0].rstrip("/").rpartition("/")[2].removesuffix(".html")
    return tokens | {last} if len(last) >= 4 or (last.isdigit() and len(last) >= 3) else tokens


def address_in(reading: Reading, record: Record) -> Address | None:
    """A record's own link, which is neither a picture nor this page."""
    own = address_of(reading.document.url).advert
    urls = (reading.document.absolute(link) for link in record.links if not _MEDIA.search(link))
    return next((address for url in urls if url and (address := address_of(url)).advert != own), None)


def gather_results(
    reading: Reading, cards: list[Card], results: list[Card], records: list[Record]
) -> list[Result]:
    """`cards` holds suggestions too, so that their records are not taken for results that lack a card."""
    by_advert = {card.address.advert: Result(card.address, card) for card in cards}
    tokens = Counter(token for card in cards for token in tokens_of(card.address.url))
    by_token = {
        token: by_advert[card.address.advert]
        for card in cards
        for token in tokens_of(card.address.url)
        if tokens[token] == 1
    }
    lists: dict[int, list[tuple[Record, Result | None]]] = defaultdict(list)
    matched: set[Record] = set()
    for record in records:
        if record.parent in matched:
            matched.add(record)
            continue
        if not record.fields and "@type" not in record.value and len(record.value) > 12:
            continue
        result = next((by_token[token] for token in record.ids if token in by_token), None)
        if result is None and record.links and (address := address_in(reading, record)):
            result = by_advert.get(address.advert)
        if result is not None:
            result.records.append(record)
            if isinstance(record.holder, list) or len(record.fields) > 3:
                matched.add(record)
        lists[record.row_of].append((record, result))
    chosen = [by_advert[card.address.advert] for card in results]
    return _with_cardless(reading, chosen, list(lists.values()))


def _with_cardless(
    reading: Reading, chosen: list[Result], lists: list[list[tuple[Record, Result | None]]]
) -> list[Result]:
    """A portal may draw only the first cards, or none, and leave the rest to its scripts."""
    wanted = {id(result) for result in chosen}
    if chosen:
        overlap = max(lists, key=lambda rows: len({id(result) for _, result in rows} & wanted), default=[])
        shared = len({id(result) for _, result in overlap} & wanted)
        if shared * 2 >= len(chosen) and shared:
            return chosen + _cardless(reading, overlap, chosen)
    best = max((_advert_list(reading, rows) for rows in lists), key=len, default=[])
    return best if len(best) >= max(1, len(chosen)) and (not chosen or len(best) > 2) else chosen


def _cardless(
    reading: Reading, rows: list[tuple[Record, Result | None]], chosen: list[Result]
) -> list[Result]:
    shapes = {result.address.shape.count("/") for result in chosen if result.address}
    pattern = _address_pattern(rows)
    found: dict[str, Result] = {}
    for record, result in rows:
        if result is None:
            address = address_in(reading, record)
            if address is None and pattern and len(record.ids) > pattern[0]:
                address = address_of(pattern[1].replace("\0", record.ids[pattern[0]]))
            if address and address.shape.count("/") in shapes:
                found.setdefault(address.advert, Result(address)).records.append(record)
    return list(found.values())


def _address_pattern(rows: list[tuple[Record, Result | None]]) -> tuple[int, str] | None:
    """Which id of a record goes where in its address, if every card's address is the same but for that."""
    patterns = [
        {
            (index, result.address.url.replace(own, "\0"))
            for index, own in enumerate(record.ids)
            if len(own) >= 4
        }
        for record, result in rows
        if result and result.address
    ]
    return next(iter(set.intersection(*patterns)), None) if len(patterns) > 1 else None


def _advert_list(reading: Reading, rows: list[tuple[Record, Result | None]]) -> list[Result]:
    """The rows as results, if they read as adverts for homes with no card to vouch for them."""
    rows = [(record, result) for record, result in rows if result is None and (record.links or record.ids)]
    sample = [record for record, _ in rows[:3] if len(record.fields) >= 2 or "@type" in record.value]
    if not any(_reads_as_advert(reading, record) for record in sample):
        return []
    found: dict[str, Result] = {}
    for record, _ in rows:
        address = address_in(reading, record)
        if address or (record.ids and record.fields):
            found.setdefault(address.advert if address else record.ids[0], Result(address)).records.append(
                record
            )
    linked = [result for result in found.values() if result.address]
    return linked or (list(found.values()) if reading.document.data is not None else [])


def _reads_as_advert(reading: Reading, record: Record) -> bool:
    claims = Claims()
    claim_record(reading, record, claims)
    sizes = sum(field in claims for field in ("area_m2", "bedrooms", "rooms"))
    is_placed = any(field in claims for field in ("address", "position", "city", "neighbourhood"))
    return ("price" in claims) + bool(sizes) + is_placed + (
        "price" in claims and "property_type" in claims
    ) >= 2 and ("price" in claims or bool(sizes))


def read_results(reading: Reading, results: list[Result]) -> list[Listing]:
    context = _context(reading)
    shared = _shared_headings(reading, [result.card for result in results if result.card])
    listings = []
    for result in results:
        claims, url = Claims(), result.address.url if result.address else None
        for record in sorted(result.records, key=lambda record: -len(record.fields))[:MOST_RECORDS_AN_ADVERT]:
            claim_record(reading, record, claims)
        if result.card:
            claim_card(reading, result.card.box, url or "", claims, shared.get(result.card.box, range(0)))
        else:
            claim_address_words(reading, url or "", claims, 1, "URL")
            if title := claims.winner("title"):
                claim_title(reading, title.value, claims, 1, "title")
        for name, votes in context.by_field.items():
            claims.by_field.setdefault(name, []).extend(votes)
        listing = conclude(reading, claims, url)
        if url is None:
            listing.source, listing.external_id = (
                address_of(reading.document.url).advert.split()[0],
                result.records[0].ids[0],
            )
        listings.append(listing)
    return listings


def _context(reading: Reading) -> Claims:
    """What the search itself says of all its results."""
    claims, document = Claims(), reading.document
    claim_address_words(reading, document.url, claims, 0.85, "search URL")
    heading = "" if reading.heading is None else reading.screen.text_of(reading.heading)
    transaction = read_transaction(heading, reading.locale) or read_transaction(
        document.title, reading.locale
    )
    claims.add("transaction", transaction, 1, "search heading")
    if len(set(reading.words.property_types.meanings(heading))) == 1:
        claims.add("property_type", read_property_type(heading, reading.locale), 0.3, "search heading")
    return claims


def _shared_headings(reading: Reading, cards: list[Card]) -> dict[int, range]:
    screen, shared = reading.screen, {}
    if len(cards) > 2:
        whole = screen.common_box(cards[0].box, cards[-1].box)
        openers: dict[int, range] = {}
        for card in cards:
            group = next((box for box in screen.ancestors(card.box) if screen.parents[box] <= whole), whole)
            if screen.holds(whole, group) and group != whole:
                opening = openers.setdefault(group, range(screen.firsts[group], screen.firsts[card.box]))
                shared[card.box] = opening if len(opening) <= 30 else range(0)
    return shared
