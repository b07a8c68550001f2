"""The listings of a results page."""

from itertools import groupby

from doorstep.extract.generic.card import claim_card
from doorstep.extract.generic.claims import Claims
from doorstep.extract.generic.conclusion import conclude
from doorstep.extract.generic.gathering import Result
from doorstep.extract.generic.links import Card
from doorstep.extract.generic.reading import Reading
from doorstep.extract.generic.records import Record
from doorstep.extract.generic.structured import claim_record
from doorstep.extract.generic.wording import claim_address_words, claim_title
from doorstep.model import Listing
from doorstep.normalise import external_id_of, read_property_type, read_transaction, source_of

MOST_RECORDS_AN_ADVERT = 3
LONGEST_SHARED_HEADING = 30  # pieces


def read_results(reading: Reading, results: list[Result]) -> list[Listing]:
    context = _context(reading)
    shared = _shared_headings(reading, [result.card for result in results if result.card])
    urls = _without_search_terms([result.address.url if result.address else "" for result in results])
    listings = []
    for result, url in zip(results, urls, strict=True):
        claims = Claims()
        for record in _fullest(result.records):
            claim_record(reading, record, claims)
        if result.card:
            claim_card(reading, result.card.box, url, claims, shared.get(result.card, range(0)))
        else:
            claim_address_words(reading, url, claims, 1, "URL")
            if title := claims.winner("title"):
                claim_title(reading, title.value, claims, 1, "title")
        for name, votes in context.by_field.items():
            claims.by_field.setdefault(name, []).extend(votes)
        listing = conclude(reading, claims, url or None)
        if not url:
            listing.source, listing.external_id = source_of(reading.document.url), result.records[0].ids[0]
        listings.append(listing)
    return listings


def _without_search_terms(urls: list[str]) -> list[str]:
    """A query that is the same on links to different paths is about the search, and no part of an id."""
    paths, _, queries = zip(*(url.partition("?") for url in urls), strict=True)
    is_shared = len(urls) > 1 and len(set(queries)) == 1 and len(set(paths)) == len(urls)
    return list(paths) if is_shared and "?" in external_id_of(urls[0]) else urls


def _fullest(records: list[Record]) -> list[Record]:
    """A record is read together with those inside it."""
    chosen = sorted(records, key=lambda record: -len(record.fields))[:MOST_RECORDS_AN_ADVERT]
    return [
        record
        for record in chosen
        if record.parent not in chosen or len(record.fields) > len(record.parent.fields)
    ]


def _context(reading: Reading) -> Claims:
    """What the search itself says of all its results."""
    claims, document, locale = Claims(), reading.document, reading.locale
    claim_address_words(reading, document.url, claims, 0.85, "search URL")
    heading = reading.heading_text
    transaction = read_transaction(heading, locale) or read_transaction(document.title, locale)
    claims.add("transaction", transaction, 1, "search heading")
    if len(set(reading.words.property_types.meanings(heading))) == 1:
        claims.add("property_type", read_property_type(heading, locale), 0.3, "search heading")
    return claims


def _shared_headings(reading: Reading, cards: list[Card]) -> dict[Card, range]:
    """The text above each group of cards, where a page lists the flats of several buildings."""
    screen, shared = reading.screen, dict[Card, range]()
    groups = [list(group) for _, group in groupby(cards, key=lambda card: screen.parents[card.box])]
    for index, group in enumerate(groups if len(groups) > 2 else []):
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
            shared |= dict.fromkeys(group, range(screen.firsts[box], first))
    return shared
