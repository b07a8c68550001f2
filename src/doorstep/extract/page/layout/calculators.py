"""Mortgage calculators on an advert's page, whose sums are not the advert's own."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from doorstep.extract.page.dom.screen import HIDDEN, LINK, MENU
from doorstep.extract.page.dom.view import AREA, COUNT, LONGEST_FACT, MONEY, View
from doorstep.model import Transaction
from doorstep.normalise import Locale, Price, field_for_label, flatten, read_transaction
from doorstep.normalise.prices import find_prices_or_number, likely_transaction

MOST_SLIDERS = 12
LARGEST = 60  # pieces
REACH = 5  # pieces from one row of a calculator to the next, or to its result
LONGEST_LABEL = 48
MEDIA = frozenset(["img", "video", "audio"])  # a gallery and a player have sliders too

_SLIDERS = 'input[type="range"],[role="slider"]'
_PERCENTAGE = re.compile(r"\d ?%|% ?\d|\(%\)")


class _Sum(NamedTuple):
    price: Price
    pieces: range  # with its label
    # What it is called: the price, a rent or charge of the home's, a part of a loan, or nothing known.
    name: Literal["price", "cost", "loan", None]

    @property
    def piece(self) -> int:
        return self.pieces[-1]


def calculator_stretches(reading: View, stretches: list[range]) -> list[range]:
    """The parts of an advert's text that belong to a calculator, which is known by its sliders or words."""
    found = _around_sliders(reading)
    for rows in _loan_rows(reading, stretches):
        found += [one.pieces for one in _sums_of_loan(reading, rows, stretches)]
    return found


def _around_sliders(reading: View) -> list[range]:
    """Around each slider, the smallest box with a sum, and the box that it shares with the next slider."""
    screen = reading.screen
    wanted = {node.mem_id for node in screen.nodes[0].css(_SLIDERS)[:MOST_SLIDERS]}
    sliders = [box for box, node in enumerate(screen.nodes) if node.mem_id in wanted] if wanted else []
    boxes = [next(filter(reading.has_money, screen.ancestors(slider)), 0) for slider in sliders]
    boxes += [screen.common_box(one, other) for one, other in pairwise(boxes)]
    return [screen.pieces(box) for box in boxes if _holds_nothing_else(reading, box)]


def _holds_nothing_else(reading: View, box: int) -> bool:
    screen = reading.screen
    if screen.sizes[box] > LARGEST or reading.has_size(box):
        return False
    is_headed = reading.heading is not None and screen.holds(box, reading.heading)
    return not is_headed and MEDIA.isdisjoint(screen.tags[box : screen.ends[box]])


def _loan_rows(reading: View, stretches: list[range]) -> Iterator[range]:
    """Yield each run of pieces that names a term of a loan, and a second term, a deposit or a percentage."""
    screen, runs = reading.screen, list[list[int]]()
    texts, has_digit = screen.texts, reading.has_digit
    short = [
        piece
        for stretch in stretches
        for piece in stretch
        if len(texts[piece]) <= (LONGEST_FACT if has_digit[piece] else LONGEST_LABEL)
        if not screen.marks[screen.holders[piece]] & (LINK | MENU)
    ]
    for piece, _ in reading.phrases_in(short, reading.words.loan):
        if runs and piece - runs[-1][-1] <= REACH:
            runs[-1].append(piece)
        else:
            runs.append([piece])
    for run in runs:
        terms = {term for piece in run for term in reading.remembered(_loan_terms, screen.texts[piece])}
        rows = range(run[0], run[-1] + 1)
        near = " | ".join(screen.texts[piece][:LONGEST_FACT] for piece in _with_margins(reading, rows))
        if (
            len(terms) > 1
            or _PERCENTAGE.search(near)
            or "deposit" in reading.words.price_roles.meanings(near)
        ):
            yield rows


def _loan_terms(text: str, locale: Locale) -> list[str]:
    """The words in a text that name a loan, its rate, its term or its payments."""
    flat = flatten(text)
    return [flat[hit.start : hit.end] for hit in locale.words.loan.scan(flat)]


def _with_margins(reading: View, rows: range) -> range:
    """Widen a run of pieces by a few on each side, up to the advert's heading, sizes or prose."""
    screen = reading.screen

    def is_free(piece: int) -> bool:
        if not 0 <= piece < len(screen.texts) or len(screen.texts[piece]) > LONGEST_FACT:
            return False
        is_heading = reading.heading is not None and screen.holds(reading.heading, screen.holders[piece])
        return not (is_heading or reading.figures[piece] & (AREA | COUNT))

    start, stop = rows.start, rows.stop
    while start > rows.start - REACH and is_free(start - 1):
        start -= 1
    while stop < rows.stop + REACH and is_free(stop):
        stop += 1
    return range(start, stop)


def _extent(reading: View, rows: range) -> range:
    """The pieces of the smallest box with a loan's rows and two sums, or just the rows if it holds more."""
    screen = reading.screen
    box = screen.common_box(screen.holders[rows.start], screen.holders[rows.stop - 1])
    while box > 0 and reading.sums_in(screen.pieces(box)) < 2:
        box = screen.parents[box]
    return screen.pieces(box) if _holds_nothing_else(reading, box) else range(rows.start, rows.stop + 1)


def _sums_of_loan(reading: View, rows: range, stretches: list[range]) -> list[_Sum]:
    """The sums in and around a loan's rows, without the advert's own price and charges."""
    inside, wide = _extent(reading, rows), _with_margins(reading, rows)
    wide = range(min(wide.start, inside.start), max(wide.stop, inside.stop))
    transaction = _stated_transaction(reading)
    # Beside a calculator on an advert to let, a monthly sum and a deposit are the advert's.
    sums = list(_sums_in(reading, inside if transaction == "rent" else wide))
    if not sums or (transaction != "sale" and not any(_could_buy(reading, one.price) for one in sums)):
        return []
    least = max(one.price.amount for one in sums) / 3

    def could_be_price(one: _Sum) -> bool:
        is_placed = one.name == "price" or (one.name is None and one.piece not in rows)
        return is_placed and one.price.amount >= least and one.price.period is None

    top = min(reading.top_of(stretches) - 2 * REACH, wide.start)
    near = [piece for one in stretches for piece in range(max(one.start, top), min(one.stop, wide.stop))]
    # The price that a calculator starts from counts only if the advert says nothing else of its price.
    prices = filter(could_be_price, _sums_in(reading, near))
    own = min(prices, key=lambda one: one.piece in inside, default=None)
    if own and (own.piece in inside or (own.name and own.piece in wide)):
        above = (reading.screen.texts[piece] for piece in near if piece < min(inside.start, own.pieces.start))
        own = None if any(_withholds_price(reading, text) for text in above) or transaction == "rent" else own
    if own and own.name and own.piece in wide:
        reading.starting_prices.update(own.pieces)
    return [
        one
        for one in sums
        if one.name != "cost" and one != own
        if one.name or one.piece in inside or not could_be_price(one)
    ]


def _withholds_price(reading: View, text: str) -> bool:
    """Whether a text says `Price on request` or the like. `Negotiable` may go with a price."""
    phrase = reading.words.on_request.quote(text) if len(text) <= LONGEST_LABEL else None
    return phrase is not None and not reading.words.price_roles.exact(phrase)


def _stated_transaction(reading: View) -> Transaction | None:
    """Rent or sale, as the advert's heading, URL or title says, or else a badge near its heading."""
    screen, document = reading.screen, reading.document
    top = screen.firsts[reading.heading or 0]
    badges = (text for text in screen.texts[max(top - REACH, 0) : top + 4 * REACH] if len(text) < 16)
    texts = (reading.heading_text, urlsplit(document.url).path, document.title, " | ".join(badges))
    return next(filter(None, (read_transaction(text[:300], reading.locale) for text in texts)), None)


def _could_buy(reading: View, price: Price) -> bool:
    currency = price.currency or reading.locale.currency
    return not price.period and likely_transaction(price.amount, currency, yearly_rents=False)[0] != "rent"


def _sums_in(reading: View, pieces: range | list[int]) -> Iterator[_Sum]:
    """Yield the first sum of each piece, with the label and the currency that stand before it."""
    screen, words = reading.screen, reading.words
    texts = screen.texts
    for piece in pieces:
        if piece >= len(texts) or not reading.has_digit[piece] or reading.figures[piece] & (AREA | COUNT):
            continue
        if screen.marks[screen.holders[piece]] & (HIDDEN | MENU) or reading.is_superseded(piece):
            continue
        prices = reading.remembered(find_prices_or_number, texts[piece][:LONGEST_FACT])
        if not prices or not (reading.figures[piece] & MONEY or prices[0].amount >= 100):
            continue
        price, start = prices[0], piece
        label = texts[piece][: price.span[0]]
        while len(label) < 4 and start > max(piece - 2, 0) and not reading.has_digit[start - 1]:
            if len(texts[start - 1]) > LONGEST_LABEL:
                break
            start -= 1
            label = f"{texts[start]} {label}"
        field = field_for_label(label.strip(" :"), reading.locale)
        role = words.price_roles.find(label) or price.role
        if not reading.figures[piece] & MONEY and field not in ("price", "deposit", "service_charge"):
            continue
        name: Literal["price", "cost", "loan", None] = None
        if role == "debt_free" or words.transactions.find(label) == "rent":
            name = "cost"
        elif reading.remembered(_loan_terms, label) or "deposit" in (field, role):
            name = "loan"
        elif "service_charge" in (field, role):
            name = "cost"
        elif field == "price" or (role == "asking" and words.price_roles.find(label)):
            name = "price"
        yield _Sum(price, range(start if name else piece, piece + 1), name)
