"""Whether a page is about one advert or lists many. Both have cards, prices and a heading."""

import re
from decimal import Decimal
from functools import cached_property

from doorstep.extract.page.data.records import Record
from doorstep.extract.page.data.schema_org import types_of
from doorstep.extract.page.dom.links import Card, link_target
from doorstep.extract.page.dom.view import AREA, COUNT, MONEY, View
from doorstep.extract.page.fields.claims import Claims
from doorstep.extract.page.fields.pairs import pairs_in
from doorstep.extract.page.layout.cards import is_whole
from doorstep.extract.page.layout.pagination import page_number
from doorstep.extract.page.layout.results import count_in
from doorstep.extract.page.layout.units import unit_of
from doorstep.extract.page.weights import WEIGHTS, Signs, weigh
from doorstep.model import Listing
from doorstep.normalise import find_prices

_FACTS = ("price", "area_m2", "plot_m2", "bedrooms", "rooms", "bathrooms", "year_built", "floor", "deposit")
_MOST_FACTS = 4
_LEAST_RENT = 50  # in any currency
_LONG_TEXT = 250
_MANY_FILTERS = 12
_MOST_ABOVE_RESULTS = 25  # pieces


class ListingEvidence:
    """How strongly the page, its cards aside, is about one advert.

    Labelled facts are costly to look for, so they are counted only when the rest leaves the answer open.
    """

    def __init__(
        self,
        reading: View,
        cards: list[Card],
        stretches: list[range],
        own: list[Record],
        *,
        is_headed_as_list: bool,
    ):
        self._reading = reading
        self._for = _listing_signs(reading, cards, stretches, own)
        self._against = {**_search_signs(reading), "list.headed": is_headed_as_list}
        self._labelled = stretches if weigh(self._against) < 3 or len(cards) < 10 else []
        self._least = weigh(self._for) - weigh(self._against)

    @cached_property
    def _facts(self) -> int:
        return _labelled_facts(self._reading, self._labelled)

    @property
    def signs(self) -> Signs:
        return {**self._for, **self._against, "advert.labelled_fact": self._facts}

    def reaches(self, weight: float) -> bool:
        short, each = weight - self._least, WEIGHTS["advert.labelled_fact"]
        return short <= 0 or (short <= each * _MOST_FACTS and short <= each * self._facts)


def _listing_signs(reading: View, cards: list[Card], stretches: list[range], own: list[Record]) -> Signs:
    document = reading.document
    address = link_target(document.url)
    is_like_cards = any(card.address.shape == address.shape for card in cards)
    properties = [
        node for node in document.json_ld if "RealEstateListing" in types_of(node) or "floorSize" in node
    ]
    return {
        "advert.id": address.has_id,
        "advert.id_like_the_cards" if address.has_id else "advert.address_like_the_cards": is_like_cards,
        "advert.own_record": _is_described(reading, own),
        "advert.one_in_schema": len(properties) == 1,
        "advert.headline_price": _has_headline(reading, stretches, MONEY),
        "advert.headline_size": _has_headline(reading, stretches, AREA | COUNT),
        "advert.prose_before_cards": _has_prose_before(reading, cards, stretches),
        "advert.headed_as_a_home": address.has_id and not cards and _is_headed_as_property(reading),
    }


def _is_described(reading: View, own: list[Record]) -> bool:
    """Whether one of the page's own records fills in several facts of a home.

    A search tells its analytics of the same fields as an advert, with nothing in them.
    """

    def filled(record: Record) -> set[str]:
        named = (reading.keys[name].field for name, value in record.value.items() if value not in (None, ""))
        return record.fields.intersection(named)

    return any(record.describes_property and len(filled(record)) > 3 for record in own)


def heads_results(reading: View, cards: list[Card], rest: list[range], own: list[Record]) -> bool:
    """Whether the page's heading introduces a list of results.

    `Flats in Leeds`, and then cards. An id in such a page's address is a place's or a saved search's.
    """
    screen, heading = reading.screen, reading.heading_text[:200]
    if reading.heading is None or not cards or not cards[0].address.has_id or _is_described(reading, own):
        return False
    if not _is_plural(reading, heading) or reading.kinds_in(heading) & AREA:
        return False
    if not 0 <= screen.firsts[cards[0].box] - screen.stops[reading.heading] <= _MOST_ABOVE_RESULTS:
        return False
    if len(cards) < 3:  # an advert's own box of facts can pass for a card, and its description follows
        return all(len(screen.texts[piece]) < _LONG_TEXT / 2 for stretch in rest for piece in stretch)
    return not _has_prose_before(reading, cards, rest)


def _is_plural(reading: View, headline: str) -> bool:
    return bool(reading.words.results.find(" ".join(headline.split()[:3])))


def is_one_listing(as_listing: ListingEvidence, as_list: Signs) -> bool:
    return as_listing.reaches(weigh(as_list))


def list_signs(
    reading: View, cards: list[Card], results: int, next_url: str | None, total: int | None
) -> Signs:
    """The signs for and against a page of cards being a list of results.

    `results` counts those that only the data holds, too.
    """
    own = link_target(reading.document.url)
    path = own.url.partition("?")[0].rstrip("/")
    whole = [card for card in cards[:3] if reading.has_money(card.box) and reading.has_size(card.box)]
    leads_on = [card for card in whole if card.address.has_id and not own.has_id]
    return {
        "list.any": 1,
        "list.result": min(results, 20),
        "list.next_page": bool(next_url),
        "list.total": bool(total),
        "list.total_is_shown": total == results,
        "list.no_id": not own.has_id,
        "list.only_cards_have_ids": bool(leads_on),
        "list.cards_lie_below": any(card.address.url.startswith(f"{path}/") for card in leads_on),
    }


def outrank_cards(reading: View, rows: list[Card], cards: list[Card]) -> bool:
    """Whether rows with no links, rather than the page's cards, are what it lists."""
    screen = reading.screen
    if len(rows) < 2:  # one row is a list only in a table, under a heading that speaks of several
        is_headed = _is_plural(reading, reading.heading_text[:200]) or count_in(reading, reading.heading_text)
        is_listed = rows and not cards and screen.tags[rows[0].box] == "tr" and is_headed
        return bool(is_listed) and not link_target(reading.document.url).has_id
    if len(cards) < 3 and not any(is_whole(reading, card) for card in cards) and len(rows) > 2 * len(cards):
        return True  # a filter or a link to an agent, or the one form that all rows lead to
    if holders := {card for card in cards for row in rows if screen.holds(card.box, row.box)}:
        return len(rows) >= 2 * len(holders) and not any(card.address.has_id for card in holders)
    is_first = not cards or rows[0].box < cards[0].box
    return is_first and (len(rows) > len(cards) or not any(card.address.has_id for card in cards))


def row_signs(
    reading: View, rows: list[Card], rest: list[range], next_url: str | None, total: int | None
) -> Signs:
    """The signs for and against a page of rows being a list of homes.

    A building's page repeats its lowest price above its rows. An advert's page has one of its own.
    """
    screen = reading.screen

    def asked(stretches: list[range]) -> set[Decimal]:
        pieces = (piece for stretch in stretches for piece in stretch if reading.figures[piece] & MONEY)
        texts = (screen.texts[piece] for piece in pieces if len(screen.texts[piece]) < 40)
        prices = (price for text in texts for price in reading.remembered(find_prices, text))
        return {price.amount for price in prices if price.role == "asking"}

    listed, top = asked([row.pieces(screen) for row in rows]), rows[0].pieces(screen).start
    above = asked([range(stretch.start, min(stretch.stop, top)) for stretch in rest])
    path = reading.document.url.partition("?")[0].rstrip("/")
    name = f"{reading.heading_text[:200]} {path.rpartition('/')[2]}"
    holds_every_price = listed >= {amount for amount in above if amount * 2 > min(listed, default=0)}
    return {
        **list_signs(reading, [], len(rows), next_url, total),
        "list.rows_hold_every_price": holds_every_price,
        "list.rows_are_units": unit_of(reading, rows[0]) is not None,
        "list.named_for_vacancies": bool(
            reading.words.on_offer.find(name) or reading.words.results.find(name)
        ),
    }


def is_page_of_vacancies(reading: View) -> bool:
    """Whether the URL is like `/available-flats`, which is a list even when it shows one home."""
    url, words = reading.document.url, reading.words
    names = re.split("[-_ .]", url.partition("?")[0].removesuffix(".html").rstrip("/").rpartition("/")[2])
    nouns = [name for name in names if words.results.exact(name) or words.on_offer.exact(name)]
    others = (name for name in names if name not in nouns and len(name) > 3)
    is_named = nouns and all(words.at_present.find(name) or words.transactions.find(name) for name in others)
    return bool(is_named) and "?" not in url and not any(map(str.isdigit, "".join(names)))


def is_substantial(listing: Listing, claims: Claims, evidence: ListingEvidence) -> bool:
    """Whether enough was read to call the page an advert. Any page may quote a sum."""
    sizes = (listing.area_m2 or listing.plot_m2, listing.bedrooms, listing.rooms, listing.bathrooms)
    known = sum(fact is not None for fact in (*sizes, listing.latitude))
    prices = {claim.value for claim in claims.by_field.get("price", []) if claim.weight >= 0.6}
    if len(prices) >= 8 and not evidence.reaches(4):
        return False  # a list whose cards lead nowhere
    if listing.price is None:
        return known >= 2 and evidence.reaches(2)
    is_dwelling = bool(known or listing.property_type or listing.address)
    return is_dwelling and evidence.reaches(2.5 - min(known, 2) * 0.5)


def is_sole(reading: View, listing: Listing, stretches: list[range]) -> bool:
    """Whether a page asks one price, for a home with a size and an address. Filters offer several."""
    has_size = listing.area_m2 or listing.rooms or listing.bedrooms is not None
    texts = (reading.screen.texts[n] for stretch in stretches for n in stretch if reading.has_digit[n])
    prices = (price for text in texts for price in reading.remembered(find_prices, text))
    return (
        bool(has_size and listing.address)
        and len({one.amount for one in prices if one.role == "asking"}) == 1
    )


def find_strangers(listings: list[Listing], quote_sums: list[bool]) -> set[int]:
    """The positions of the cards that are not homes.

    Menu links and people's wanted ads have no price, and another kind of link than the homes.
    """
    shapes = [link_target(listing.url).shape if listing.url else "" for listing in listings]
    usual = {shape for shape, listing in zip(shapes, listings, strict=True) if listing.price}

    def is_stranger(listing: Listing, shape: str, quotes_a_sum: bool) -> bool:
        has_size = listing.area_m2 or listing.plot_m2 or listing.rooms or listing.bedrooms is not None
        is_a_property = listing.availability or ((has_size or listing.address) and not quotes_a_sum)
        return bool(usual) and shape not in usual and not is_a_property

    rows = zip(listings, shapes, quote_sums, strict=True)
    return {number for number, row in enumerate(rows) if is_stranger(*row)}


def holds_listings(listings: list[Listing]) -> bool:
    """Whether enough cards describe homes. Area guides and a portal's products are laid out as cards too."""

    def is_dwelling(listing: Listing) -> bool:
        has_size = listing.area_m2 or listing.plot_m2 or listing.rooms or listing.bedrooms
        is_dear = (listing.price or 0) >= _LEAST_RENT
        return bool(has_size or (is_dear and (listing.property_type or listing.address or len(listings) > 4)))

    return sum(map(is_dwelling, listings)) * 4 >= len(listings)


def _search_signs(reading: View) -> Signs:
    """What marks a search even when it found one home or none."""
    document, screen = reading.document, reading.screen
    has_id = link_target(document.url).has_id
    heading = reading.heading_text[:200]
    is_plural = _is_plural(reading, heading) or _is_plural(reading, document.title)
    has_schema = any({"SearchResultsPage", "CollectionPage"} & {*types_of(node)} for node in document.json_ld)
    has_next = any(link.attrs.sget("rel") in ("next", "prev") for link in document.elements["link"])
    filters = sum(
        screen.nodes[box].attrs.sget("type") in ("checkbox", "radio") for box in screen.boxes("input")
    )
    return {
        "list.counted_heading": count_in(reading, heading) is not None,
        "list.plural_with_id" if has_id else "list.plural": is_plural,
        "list.in_schema": has_schema,
        "list.rel_next": has_next,
        "list.page_number": page_number(document.url) is not None,
        "list.filters": filters >= _MANY_FILTERS and not has_id,
    }


def _labelled_facts(reading: View, stretches: list[range]) -> int:
    facts: set[str] = set()
    for pair in (pair for stretch in stretches for pair in pairs_in(reading, stretch)):
        if pair.names and (field := pair.names.field) in _FACTS:
            if reading.is_stated(pair.pieces.start) and reading.field(field, pair.value):
                facts.add(field)
            if len(facts) == _MOST_FACTS:
                break
    return len(facts)


def _has_headline(reading: View, stretches: list[range], kinds: int) -> bool:
    """Whether a figure of these kinds stands on its own near the heading, or in it."""
    screen = reading.screen
    anchor = 0 if reading.heading is None else screen.firsts[reading.heading]
    reach = len(screen.texts) if reading.heading is None else anchor + 50
    return any(
        reading.figures[piece] & kinds
        and (len(screen.texts[piece]) < 40 or piece == anchor)
        and reading.is_stated(piece)
        for stretch in stretches
        for piece in range(max(stretch.start, anchor - 25), min(stretch.stop, reach))
    )


def _is_headed_as_property(reading: View) -> bool:
    heading = reading.heading_text[:200]
    return bool(reading.words.property_types.find(heading)) and "?" not in heading


def _has_prose_before(reading: View, cards: list[Card], stretches: list[range]) -> bool:
    """Whether a long text stands between the heading and the first card.

    An advert's description comes before any other adverts. A search keeps its prose for the bottom.
    """
    screen = reading.screen
    if not cards:
        return False
    start = 0 if reading.heading is None else screen.firsts[reading.heading]
    between = (range(max(one.start, start), min(one.stop, screen.firsts[cards[0].box])) for one in stretches)
    lengths = (len(screen.texts[piece]) for stretch in between for piece in stretch)
    return sum(length for length in lengths if length > 60) > _LONG_TEXT
