"""What the labelled values on the screen claim."""

from collections.abc import Mapping
from typing import Any

from doorstep.extract.generic.claims import Claims
from doorstep.extract.generic.pairs import Pair
from doorstep.extract.generic.reading import MONEY, Reading
from doorstep.extract.screen import HIDDEN, LINK, STRUCK

WEIGHT = 3.0
MOST_ATTRIBUTES = 150
LONGEST_ATTRIBUTE = 200

_NOT_FROM_LABELS = ("url", "photos", "source", "external_id", "title", "latitude", "longitude")
_LONGEST = {"address": 140, "city": 50, "neighbourhood": 60, "postcode": 12, "agent": 80, "reference": 40}
_TABULAR = frozenset(["dt", "th", "td"])


def claim_pair(reading: Reading, pair: Pair, claims: Claims, prominence: float) -> bool:
    """False if the pair gives no field. It is then kept as an attribute."""
    screen = reading.screen
    box = screen.holders[pair.pieces.start]
    values = {} if screen.marks[box] & STRUCK else _values_of(reading, pair)
    if not values or pair.names is None:
        if pair.names and pair.names.field == "price" and not screen.marks[box] & HIDDEN:
            claims.add("on_request", reading.words.on_request.find(pair.value), 1, f"label: {pair.label}")
        has_room = len(claims.attributes) < MOST_ATTRIBUTES
        if has_room and 0 < len(pair.value) <= LONGEST_ATTRIBUTE and not screen.marks[box] & HIDDEN:
            claims.attributes.setdefault(pair.label, pair.value)
        return False
    weight = (WEIGHT - min(pair.names.rank, 30) * 0.03) * (0.3 + 0.7 * prominence)
    weight *= 0.7 if screen.marks[box] & HIDDEN else 1
    weight *= 0.4 if pair.label[0] in "-–•*" else 1  # typed into the description by the advertiser
    origin, field = f"label: {pair.label}", pair.names.field
    if field == "address":
        weight *= prominence  # further down, it may be the agent's
        weight *= 0.5 if pair.value.isalpha() and pair.value.isascii() else 1  # one word may be a map's tab
    elif field == "price":
        if "total" in reading.words.price_roles.meanings(pair.label):
            claims.totals.add(values["price"])
        claims.add("transaction", reading.words.transactions.find(pair.label), 1.5 * prominence, origin)
    elif field in ("deposit", "service_charge"):
        claims.other_sums.add(values[field])
    claims.add_all(values, weight, origin)
    return True


def _values_of(reading: Reading, pair: Pair) -> Mapping[str, Any]:
    field = pair.names.field if pair.names else None
    if field is None or field in _NOT_FROM_LABELS or len(pair.value) > _LONGEST.get(field, 100_000):
        return {}
    if field in ("address", "city", "neighbourhood") and not _could_be_place(pair.value):
        return {}
    if field in ("agent", "address") and reading.words.contact.find(pair.value):
        return {}
    screen = reading.screen
    if (
        field == "address"
        and not pair.is_below
        and screen.marks[screen.holders[pair.pieces.start - 1]] & LINK
    ):
        return {}  # a tab named "Location"
    values = reading.field(field, pair.value, pair.label)
    is_count = values.get("price", 50) < 50 and not any(
        reading.figures[piece] & MONEY for piece in pair.pieces
    )
    return {} if is_count else values


def _could_be_place(text: str) -> bool:
    """`Location` also heads a tab or a paragraph."""
    words = text.split()
    is_name = len(words) <= 7 and sum(not word[0].islower() for word in words) * 2 > len(words)
    return ":" not in text and not text.isdigit() and ("," in text or is_name)


def is_about_something_else(reading: Reading, pair: Pair) -> bool:
    """`Balcony: 8 m²` is no floor area. A badge or a street before a figure is no label, though."""
    screen, words = reading.screen, reading.words
    label = max(pair.pieces.start - 1, 0)
    box = screen.holders[label]
    has_colon = ":" in screen.texts[label] + screen.texts[pair.pieces.start]
    if pair.names or not (has_colon or _TABULAR & {screen.tags[box], screen.tags[screen.parents[box]]}):
        return False
    return words.price_roles.find(pair.label) != "asking" and words.area_roles.find(pair.label) != "floor"
