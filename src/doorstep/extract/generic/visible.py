"""The facts that a stretch of the screen shows: labelled values first, then figures that name themselves."""

import re
from collections.abc import Callable

from doorstep.extract.generic.claims import Claims
from doorstep.extract.generic.icons import counted_by
from doorstep.extract.generic.lines import Line, caption_of, lines_in
from doorstep.extract.generic.pairs import Pair, pairs_in
from doorstep.extract.generic.reading import AREA, COUNT, LONGEST_FACT, MONEY, STOREY, Reading
from doorstep.extract.screen import CONTROL, HEADING, HIDDEN, MENU, STRUCK
from doorstep.normalise import find_areas, find_counts, find_floor, find_prices, read_field

Prominence = Callable[[int], float]  # how likely a piece is to be about the listing, from 0 to 1

LABELLED, STATED, MENTIONED = 3.0, 2.0, 1.0  # weights: beside its label, alone on its line, among other words
MOST_ATTRIBUTES = 150

_NOT_FROM_LABELS = frozenset(["url", "photos", "source", "external_id", "title", "latitude", "longitude"])
_SHORT_TEXTS = {"address": 140, "city": 50, "neighbourhood": 60, "postcode": 12, "agent": 80, "reference": 40}
_SUPERSEDED = re.compile(
    r"(?<![a-z])(?:old|prev|previous|before|was|original|strike|crossed)(?![a-z])|oldprice"
)


def claim_visible(reading: Reading, pieces: range, claims: Claims, prominence: Prominence) -> list[Line]:
    """Returns the lines that no label accounts for."""
    taken: set[int] = set()
    doubted: set[int] = set()  # beside a label that names no field
    for pair in pairs_in(reading, pieces):
        if _claim_pair(reading, pair, claims, prominence(pair.pieces.start)):
            taken.update(pair.pieces)
        elif pair.names is None and _is_labelled_as_other(reading, pair):
            doubted.update(pair.pieces)
    lines, has_digit = lines_in(reading, pieces), reading.has_digit
    for index, line in enumerate(lines):
        digits = [piece for piece in range(line.first, line.stop) if has_digit[piece] and piece not in taken]
        if digits and len(line.text) <= LONGEST_FACT and not line.marks & MENU:
            weight = prominence(line.first) * (0.3 if line.marks & (HIDDEN | CONTROL) else 1)
            _claim_line(reading, lines, index, claims, weight * (0.24 if doubted.issuperset(digits) else 1))
    return [line for line in lines if line.stop - 1 not in taken]


def _claim_pair(reading: Reading, pair: Pair, claims: Claims, prominence: float) -> bool:
    screen, field = reading.screen, pair.names.field if pair.names else ""
    marks = screen.marks[screen.holders[pair.pieces.start]]
    values = {}
    if (
        field not in _NOT_FROM_LABELS
        and len(pair.value) <= _SHORT_TEXTS.get(field, 10**5)
        and not marks & STRUCK
    ):
        values = read_field(field, pair.value, reading.locale, pair.label) if field else {}
    if not values or pair.names is None:
        if (
            pair.value
            and len(pair.value) <= 200
            and len(claims.attributes) < MOST_ATTRIBUTES
            and not marks & HIDDEN
        ):
            claims.attributes.setdefault(pair.label, pair.value)
        return False
    weight = (
        (LABELLED - min(pair.names.rank, 30) * 0.03)
        * (0.3 + 0.7 * prominence)
        * (0.7 if marks & HIDDEN else 1)
    )
    origin = f"label: {pair.label}"
    if field == "price":
        if not any(reading.figures[piece] & MONEY for piece in pair.pieces) and values["price"] < 50:
            return False
        if "total" in reading.words.price_roles.meanings(pair.label):
            claims.totals.add(values["price"])
        claims.add("transaction", reading.words.transactions.find(pair.label), 1.5 * prominence, origin)
    elif field in ("address", "city", "neighbourhood") and not _could_be_place(pair.value):
        return False
    elif field in ("deposit", "service_charge"):
        claims.other_sums.add(values[field])
    claims.add_all(values, weight, origin)
    return True


def _could_be_place(text: str) -> bool:
    """`Location` also heads a tab or a paragraph."""
    words = text.split()
    return "," in text or sum(not word[0].islower() for word in words) * 2 > len(words)


def _is_labelled_as_other(reading: Reading, pair: Pair) -> bool:
    """`Balcony: 8 m²` is no floor area. A badge or a street before a figure is no label, though."""
    screen, words = reading.screen, reading.words
    label = max(pair.pieces.start - 1, 0)
    box = screen.holders[label]
    is_label = ":" in screen.texts[label] + screen.texts[pair.pieces.start] or {"dt", "th", "td"} & {
        screen.tags[box],
        screen.tags[screen.parents[box]],
    }
    return bool(is_label) and not (
        words.price_roles.find(pair.label) == "asking" or words.area_roles.find(pair.label) == "floor"
    )


def _claim_line(reading: Reading, lines: list[Line], index: int, claims: Claims, weight: float) -> None:
    line = lines[index]
    text, kinds = line.text, reading.kinds_in(line.text)
    if len(text) <= 2 and (counted := counted_by(reading, line.first)) and text.isdecimal():
        claims.add(counted, int(text), STATED * weight, "icon")
        return
    before, after = caption_of(reading, lines, index) if len(text) <= 40 and kinds != COUNT else ("", "")
    if not kinds and len(text) <= 16:
        if after and reading.kinds_in(after) and not after.endswith(":"):
            text, after = f"{text} {after}", ""
        elif before and reading.kinds_in(before):
            text, before = f"{before} {text}", ""
        kinds = reading.kinds_in(text)
    if kinds & MONEY:
        _claim_prices(reading, line, (before, text, after), claims, weight)
    if kinds & (AREA | COUNT | STOREY):
        strength = weight * (STATED if len(text) <= 40 else MENTIONED)
        with_caption = f"{before} {text} {after}" if kinds == AREA else text
        claim_sizes(reading, with_caption, kinds, claims, strength, f"text: {text[:60]}")


def claim_sizes(reading: Reading, text: str, kinds: int, claims: Claims, weight: float, origin: str) -> None:
    locale = reading.locale
    if kinds & AREA:
        for area in find_areas(text, locale):
            if area.role != "other":
                field = "plot_m2" if area.role == "plot" else "area_m2"
                earlier = len(claims.by_field.get(field, ()))
                claims.add(
                    field, area.m2, weight * (1.1 if area.role else 1) * (0.85 if earlier else 1), origin
                )
    if kinds & COUNT:
        counts = find_counts(text, locale)
        for field in ("bedrooms", "rooms", "bathrooms"):
            count = counts.get(field)
            claims.add(field, int(count) if count and field == "bedrooms" else count, weight, origin)
    if kinds & STOREY:
        claims.add("floor", find_floor(text, locale), weight, origin)


def _claim_prices(
    reading: Reading, line: Line, texts: tuple[str, str, str], claims: Claims, weight: float
) -> None:
    before, text, after = texts
    origin = f"text: {text[:60]}"
    # The caption on the line below may be a period or a label; one with a colon belongs to what follows.
    tail = "" if after.endswith(":") else after
    for price in find_prices(f"{before}\n{text} {tail}".strip(), reading.locale):
        around = len(text) - (price.span[1] - price.span[0])
        strength = weight * (STATED if around <= 24 else MENTIONED if around <= 70 else 0.45)
        if line.marks & HEADING or (
            reading.figures[line.first] & MONEY and len(reading.screen.texts[line.first]) < 24
        ):
            strength = max(strength, weight * MENTIONED)  # the rest of its line is another matter
        if "price" in claims:
            is_old = _SUPERSEDED.search(reading.naming(reading.screen.holders[line.first], 1))
            strength *= 0.3 if is_old else 0.85
        role = "old" if line.marks & STRUCK else price.role
        if role in ("asking", "debt_free", "total") and price.amount > 0:
            values = {"price": price.amount, "currency": price.currency, "price_period": price.period}
            claims.add_all(values, strength * (1.3 if role == "debt_free" else 1), origin)
            if role == "total":
                claims.totals.add(price.amount)
        else:
            claims.other_sums.add(price.amount)
            if role in ("deposit", "service_charge"):
                claims.add(role, price.amount, strength, origin)
