"""The listings of a results page: its cards, joined with the records that its data holds for them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from doorstep.extract.page.data.agreement import name_keys
from doorstep.extract.page.data.claims import claim_record
from doorstep.extract.page.data.records import MEDIA, Record, address_in
from doorstep.extract.page.dom.document import Document
from doorstep.extract.page.dom.links import Card, LinkTarget, link_target, tokens_of
from doorstep.extract.page.dom.view import View
from doorstep.extract.page.fields.card import claim_card
from doorstep.extract.page.fields.claims import Claims
from doorstep.extract.page.fields.columns import CardClaims, decide_columns
from doorstep.extract.page.fields.conclusion import conclude
from doorstep.extract.page.fields.evidence import Evidence, Origin
from doorstep.extract.page.fields.titles import claim_address_words, claim_title
from doorstep.extract.page.layout.kind import find_strangers
from doorstep.extract.page.pageless import identify
from doorstep.model import Listing
from doorstep.normalise import external_id_of, read_property_type, read_transaction, source_of

DEEPEST = 5

LONGEST_PAGE_OF_RESULTS = 200

MOST_RECORDS_A_LISTING = 3
LONGEST_SHARED_HEADING = 30  # pieces


def address_finder(
    document: Document, drawn: list[tuple[Record, str]]
) -> Callable[[Record], LinkTarget | None]:
    """A function that gives the URL of a record that has no card.

    `drawn` holds the records of one list that have a card, each with its card's URL.
    """
    pattern = _pattern(drawn)
    stems = {
        url.partition("?")[0].removesuffix(path)
        for record, url in drawn[:3]
        for path in _paths_in(record, url)
    }

    def find(record: Record) -> LinkTarget | None:
        if pattern and len(record.ids) > pattern[0]:
            return link_target(pattern[1].replace("\0", record.ids[pattern[0]]))
        address = address_in(document, record)
        if address is None and len(stems) == 1 and (path := next(_paths_in(record), None)):
            return link_target(min(stems) + path)
        return address

    return find


def _pattern(drawn: list[tuple[Record, str]]) -> tuple[int, str] | None:
    """Which id of a record goes where in its address, if every card's address is the same but for that."""
    patterns = [
        {
            (index, url.replace(own, "\0"))
            for index, own in enumerate(record.ids)
            if len(own) >= 4 and own in url
        }
        for record, url in drawn
    ]
    return min(set.intersection(*patterns), default=None) if len(patterns) > 1 else None


def _paths_in(record: Record, ending: str | None = None) -> Iterator[str]:
    """Texts anywhere in the record that look like the end of its address."""
    ids = [own for own in record.ids if len(own) >= 5]
    for text in _texts_in(record.value, 0):
        path = text.partition("?")[0]
        is_path = "/" in path and " " not in path and "//" not in path and not MEDIA.search(path)
        if is_path and any(own in path for own in ids) and (ending or path).partition("?")[0].endswith(path):
            yield path


def _texts_in(value: Any, depth: int) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)) and depth <= DEEPEST:
        for item in list(value.values() if isinstance(value, dict) else value)[:80]:
            yield from _texts_in(item, depth + 1)


@dataclass(slots=True, eq=False)
class Result:
    address: LinkTarget | None
    card: Card | None = None
    records: list[Record] = field(default_factory=list)


Rows = list[tuple[Record, Result | None]]  # the items of one JSON list, and the advert that each is about


def gather_results(
    reading: View, cards: list[Card], wanted: list[Card], records: list[Record]
) -> list[Result]:
    """Gather a page's results from its cards and from its data.

    A portal may draw only its first cards, or none, and leave the rest to its scripts.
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
    is_listing = reading.document.data is None and link_target(reading.document.url).has_id
    enough = max(len(chosen), 3) if chosen else 1 + is_listing  # a lone record there is the page's own
    rivals = [rows for rows in strangers if len(rows) >= enough]
    rivals = [rows for rows in rivals if not is_confirmed or rows[0][0].origin is Origin.JSON_LD]
    undrawn = max(
        (_listings_in(reading, rows, needs_links=reading.document.data is None) for rows in rivals),
        key=len,
        default=[],
    )
    if len(undrawn) >= enough:
        chosen = []
    else:
        undrawn = _undrawn(reading, closest) if is_confirmed else []
    if undrawn:
        _join(reading, undrawn, records)
    return chosen + undrawn


def _overlap(rows: Rows, drawn: set[Result]) -> int:
    return len(drawn.intersection([result for _, result in rows]))


def _join(reading: View, results: list[Result], records: list[Record]) -> list[Rows]:
    """Gives each result the records that carry its address or the id in it."""
    addressed = {result.address: result for result in results if result.address}
    by_listing = {address.listing: result for address, result in addressed.items()}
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
        if result is None and record.links and by_listing:
            ends = (link.rstrip("/").rpartition("/")[2] for link in record.links)
            result = next((by_token[end] for end in ends if end in by_token), None)
            if result is None and (record.fields or "@type" in record.value):
                address = address_in(reading.document, record)
                result = by_listing.get(address.listing) if address else None
        if result is not None:
            if record not in result.records[:1]:  # the one that it was made from
                result.records.append(record)
            if len(record.fields) > 3:
                covered.add(record)
        lists[record.row_of].append((record, result))
    return list(lists.values())


def _undrawn(reading: View, rows: Rows) -> list[Result]:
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
            found.setdefault(address.listing, Result(address, records=[record]))
    return list(found.values())


def unlinked_results(reading: View, records: list[Record]) -> list[Result]:
    """The longest list of records that read as homes, and have an id but no link."""
    lists = (_listings_in(reading, rows, needs_links=False) for rows in _join(reading, [], records))
    return max((results for results in lists if not any(one.address for one in results)), key=len, default=[])


def _listings_in(reading: View, rows: Rows, *, needs_links: bool) -> list[Result]:
    """The rows as results, if they read as adverts for homes with no card to vouch for them."""
    records = [record for record, result in rows if result is None and (record.links or record.ids)]
    if not any(_reads_as_listing(reading, record) for record in records[:3]):
        return []
    linked, unlinked = dict[str, Result](), dict[str, Result]()
    for record in records:
        if address := address_in(reading.document, record):
            linked.setdefault(address.listing, Result(address, records=[record]))
        elif record.ids:
            unlinked.setdefault(record.ids[0], Result(None, records=[record]))
    return list((linked or ({} if needs_links else unlinked)).values())


def _reads_as_listing(reading: View, record: Record) -> bool:
    if not record.fields and "@type" not in record.value and len(record.value) < 3:
        return False
    claims = Claims()
    claim_record(reading, record, claims)
    has_price = "price" in claims
    has_size = any(field in claims for field in ("area_m2", "bedrooms", "rooms"))
    has_place = any(field in claims for field in ("address", "position", "city", "neighbourhood"))
    return has_price + has_size + (has_place or (has_price and "property_type" in claims)) >= 2


def read_results(reading: View, results: list[Result]) -> list[tuple[Listing, Result]]:
    cards = [result.card for result in results if result.card]
    shared = _shared_headings(reading, cards)
    urls = _without_search_terms([result.address.url if result.address else "" for result in results])
    claimed, drawn = [Claims() for _ in results], list[CardClaims]()
    for result, url, claims in zip(results, urls, claimed, strict=True):
        for record in _fullest(result.records):
            claim_record(reading, record, claims)
        if card := result.card:
            lines = claim_card(reading, card.box, url, claims, shared.get(card, range(0)), card.part)
            drawn.append(CardClaims(card.box, url, lines, claims))
        else:
            claim_address_words(reading, url, claims, Evidence(Origin.URL))
            if title := claims.winner("title"):
                claim_title(reading, title.value, claims, Evidence(Origin.TITLE))
    decide_columns(reading, drawn)
    name_keys([(_fullest(result.records), claims) for result, claims in zip(results, claimed, strict=True)])
    context, listings, pageless = _context(reading), [], list[tuple[Listing, Card | str]]()
    for result, url, claims in zip(results, urls, claimed, strict=True):
        for name, votes in context.by_field.items():
            claims.by_field.setdefault(name, []).extend(votes)
        listings.append(listing := conclude(reading, claims, url or None))
        if not url:
            listing.source = source_of(reading.document.url)
            if reading.document.data is None:
                pageless.append((listing, result.card or result.records[0].ids[0]))
            else:  # a reply's address is no link for a person
                listing.external_id = result.records[0].ids[0]
    identify(reading, pageless)
    quote_sums = [bool(claims.other_sums) and "on_request" not in claims for claims in claimed]
    strangers = find_strangers(listings, quote_sums)
    return [row for number, row in enumerate(zip(listings, results, strict=True)) if number not in strangers]


def _without_search_terms(urls: list[str]) -> list[str]:
    """Strip the URLs of a query that they all share. It is about the search, and no part of an id."""
    paths, _, queries = zip(*(url.partition("?") for url in urls), strict=True)
    is_shared = len(urls) > 1 and len(set(queries)) == 1 and len(set(paths)) == len(urls)
    return list(paths) if is_shared and "?" in external_id_of(urls[0]) else urls


def _fullest(records: list[Record]) -> list[Record]:
    """The records with the most fields, without those that are read as part of their parent."""
    chosen = sorted(records, key=lambda record: -len(record.fields))[:MOST_RECORDS_A_LISTING]
    return [
        record
        for record in chosen
        if record.parent not in chosen or len(record.fields) > len(record.parent.fields)
    ]


def _context(reading: View) -> Claims:
    """What the search itself says of all its results."""
    claims, document, locale = Claims(), reading.document, reading.locale
    claim_address_words(reading, document.url, claims, Evidence(Origin.SEARCH_URL).of("search.url"))
    heading, evidence = reading.heading_text, Evidence(Origin.SEARCH_HEADING)
    transaction = read_transaction(heading, locale) or read_transaction(document.title, locale)
    claims.add("transaction", transaction, evidence.of("search.transaction"))
    if len(set(reading.words.property_types.meanings(heading))) == 1:
        claims.add("property_type", read_property_type(heading, locale), evidence.of("search.kind"))
    return claims


def _shared_headings(reading: View, cards: list[Card]) -> dict[Card, range]:
    """The text above each group of cards, where a page lists the flats of several buildings."""
    screen, shared = reading.screen, dict[Card, range]()
    groups = [list(group) for _, group in groupby(cards, key=lambda card: screen.parents[card.box])]
    lack_sizes = not any(card.links or reading.has_size(card.box) for card in cards)  # units under their plan
    below_heading = 0 if reading.heading is None else screen.stops[reading.heading]
    for index, group in enumerate(groups if len(groups) > 2 or lack_sizes else []):
        before = groups[index - 1][-1].box if index else -1
        after = groups[index + 1][0].box if index + 1 < len(groups) else len(screen.tags)
        first = screen.firsts[group[0].box]
        for box in screen.ancestors(group[0].box):
            if (
                box <= before
                or screen.ends[box] > after
                or first - screen.firsts[box] > LONGEST_SHARED_HEADING
            ):
                break
            shared |= dict.fromkeys(group, range(max(screen.firsts[box], min(below_heading, first)), first))
    return shared
