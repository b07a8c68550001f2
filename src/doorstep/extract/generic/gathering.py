"""Which adverts a results page lists: its cards, joined with the records that its data holds for them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from doorstep.extract.generic.claims import Claims
from doorstep.extract.generic.links import Address, Card, address_of, tokens_of
from doorstep.extract.generic.reading import Reading
from doorstep.extract.generic.records import Record, address_in
from doorstep.extract.generic.structured import claim_record
from doorstep.extract.generic.undrawn import address_finder

LONGEST_PAGE_OF_RESULTS = 200


@dataclass(slots=True, eq=False)
class Result:
    address: Address | None
    card: Card | None = None
    records: list[Record] = field(default_factory=list)


Rows = list[tuple[Record, Result | None]]  # the items of one JSON list, and the advert that each is about


def gather_results(
    reading: Reading, cards: list[Card], wanted: list[Card], records: list[Record]
) -> list[Result]:
    """A portal may draw only its first cards, or none, and leave the rest to its scripts.

    `cards` holds the suggestions too, so that their records are not taken for results that lack a card.
    """
    results = {card: Result(card.address, card) for card in cards}
    lists = _join(reading, list(results.values()), records)
    chosen = [results[card] for card in wanted]
    drawn = set(chosen)
    strangers = [rows for rows in lists if not any(result in drawn for _, result in rows)]
    # A list for the map holds the same adverts and hundreds more, so the shortest is the page's own.
    closest = max(lists, key=lambda rows: (_overlap(rows, drawn), -len(rows)), default=[])
    is_confirmed = bool(chosen) and _overlap(closest, drawn) * 2 >= len(chosen)
    # Cards may link to their building, say, while the list meant for search engines names the adverts.
    is_advert = reading.document.data is None and address_of(reading.document.url).has_id
    enough = max(len(chosen), 3) if chosen else 1 + is_advert  # a lone record there is the page's own
    rivals = [rows for rows in strangers if len(rows) >= enough]
    rivals = [rows for rows in rivals if not is_confirmed or rows[0][0].source == "JSON-LD"]
    undrawn = max((_adverts_in(reading, rows) for rows in rivals), key=len, default=[])
    if len(undrawn) >= enough:
        chosen = []
    else:
        undrawn = _undrawn(reading, closest) if is_confirmed else []
    if undrawn:
        _join(reading, undrawn, records)
    return chosen + undrawn


def _overlap(rows: Rows, drawn: set[Result]) -> int:
    return len(drawn.intersection([result for _, result in rows]))


def _join(reading: Reading, results: list[Result], records: list[Record]) -> list[Rows]:
    """Gives each result the records that carry its address or the id in it."""
    addressed = {result.address: result for result in results if result.address}
    by_advert = {address.advert: result for address, result in addressed.items()}
    uses = Counter(token for address in addressed for token in tokens_of(address.url))
    by_token = {
        token: result
        for address, result in addressed.items()
        for token in tokens_of(address.url)
        if uses[token] == 1
    }
    lists: dict[int, Rows] = defaultdict(list)
    covered: set[Record] = set()
    for record in records:
        if record.parent in covered:
            covered.add(record)
            continue
        result = None
        for token in record.ids:
            result = result or by_token.get(token)
        if result is None and record.links and by_advert:
            ends = (link.rstrip("/").rpartition("/")[2] for link in record.links)
            result = next((by_token[end] for end in ends if end in by_token), None)
            if result is None and (record.fields or "@type" in record.value):
                address = address_in(reading.document, record)
                result = by_advert.get(address.advert) if address else None
        if result is not None:
            if record not in result.records[:1]:  # the one that it was made from
                result.records.append(record)
            if len(record.fields) > 3:
                covered.add(record)
        lists[record.row_of].append((record, result))
    return list(lists.values())


def _undrawn(reading: Reading, rows: Rows) -> list[Result]:
    if len(rows) > LONGEST_PAGE_OF_RESULTS:
        return []
    # A cache holds the answers to other queries too, which are of other types.
    types = [record.value.get("__typename") for record, result in rows if result]
    cardless = [
        record for record, result in rows if result is None and record.value.get("__typename") in types
    ]
    if not cardless:
        return []
    drawn = [(record, result.address) for record, result in rows if result and result.address]
    depths = {address.shape.count("/") for _, address in drawn}
    find = address_finder(reading.document, [(record, address.url) for record, address in drawn])
    found: dict[str, Result] = {}
    for record in cardless:
        if (address := find(record)) and address.shape.count("/") in depths:
            found.setdefault(address.advert, Result(address, records=[record]))
    return list(found.values())


def _adverts_in(reading: Reading, rows: Rows) -> list[Result]:
    """The rows as results, if they read as adverts for homes with no card to vouch for them."""
    records = [record for record, result in rows if result is None and (record.links or record.ids)]
    if not any(_reads_as_advert(reading, record) for record in records[:3]):
        return []
    linked, unlinked = dict[str, Result](), dict[str, Result]()
    for record in records:
        if address := address_in(reading.document, record):
            linked.setdefault(address.advert, Result(address, records=[record]))
        elif record.ids:
            unlinked.setdefault(record.ids[0], Result(None, records=[record]))
    return list((linked or (unlinked if reading.document.data is not None else {})).values())


def _reads_as_advert(reading: Reading, record: Record) -> bool:
    if not record.fields and "@type" not in record.value and len(record.value) < 3:
        return False
    claims = Claims()
    claim_record(reading, record, claims)
    has_price = "price" in claims
    has_size = any(field in claims for field in ("area_m2", "bedrooms", "rooms"))
    has_place = any(field in claims for field in ("address", "position", "city", "neighbourhood"))
    return has_price + has_size + (has_place or (has_price and "property_type" in claims)) >= 2
