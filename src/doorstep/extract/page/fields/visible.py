"""The facts that a stretch of the screen shows: labelled values first, then figures that name themselves."""

import re
from collections.abc import Callable
from decimal import Decimal
from itertools import compress

from doorstep.extract.page.dom.lines import Line, caption_of, lines_in
from doorstep.extract.page.dom.screen import CONTROL, HEADING, HIDDEN, MENU, STRUCK
from doorstep.extract.page.dom.view import AREA, COUNT, LONGEST_FACT, MONEY, STOREY, View
from doorstep.extract.page.fields.claims import Claims
from doorstep.extract.page.fields.evidence import Evidence, Origin
from doorstep.extract.page.fields.icons import pictured_by
from doorstep.extract.page.fields.pairs import (
    Pair,
    claim_pair,
    heads_a_series,
    is_about_something_else,
    pairs_in,
)
from doorstep.normalise import Price, find_areas, find_counts, find_floor, find_prices, read_field
from doorstep.normalise.prices import likely_transaction

Prominence = Callable[[int], float]  # how likely a piece is to be about the listing, from 0 to 1

# By how many characters stand beside a price.
_STANDINGS = ((12, "price.alone"), (24, "price.beside_words"), (70, "price.mentioned"))
_SUMS = ("price", "deposit", "service_charge", "description")  # the fields that may hold one
_MOST_REDUCED = Decimal("1.3")
_SEPARATOR = re.compile(" [|·•–-] ")


def claim_visible(
    reading: View, pieces: range, claims: Claims, prominence: Prominence, *, is_card: bool = False
) -> list[Line]:
    """Add what a stretch of the screen shows to the claims, and return the lines with no label."""
    taken: set[int] = set()
    doubted: set[int] = set()  # beside a label that names no field
    for pair in pairs_in(reading, pieces):
        if not is_card and heads_a_series(reading, pair):
            doubted.update(pair.pieces)
        elif claim_pair(reading, pair, claims, prominence(pair.pieces.start)):
            # A value may run on into a sum that its label says nothing about.
            is_of_money = pair.names and pair.names.field in _SUMS
            later = (piece for piece in pair.pieces[1:] if is_of_money or not reading.figures[piece] & MONEY)
            taken.update(pair.pieces[:1], later)
        elif is_about_something_else(reading, pair) and not (is_card and _is_only_sum(reading, pair, pieces)):
            doubted.update(pair.pieces)
            if not pair.is_below and pair.label[-1:].isdigit():  # "Bedroom 2" counts nothing
                taken.add(pair.pieces.start - 1)
    lines, has_digit = lines_in(reading, pieces), reading.has_digit
    for index, line in enumerate(lines):
        first, stop, marks = line.first, line.stop, line.marks
        if True not in has_digit[first:stop] or len(line.text) > LONGEST_FACT or marks & MENU:
            continue
        if digits := set(compress(range(first, stop), has_digit[first:stop])) - taken:
            evidence = Evidence(Origin.TEXT, line.text[:60], first).times(prominence(first))
            evidence = evidence.of("text.hidden", marks & (HIDDEN | CONTROL))
            _claim_line(
                reading, lines, index, claims, evidence.of("text.under_another_label", digits <= doubted)
            )
    return [line for line in lines if line.stop - 1 not in taken] if taken else lines


def _is_only_sum(reading: View, pair: Pair, card: range) -> bool:
    """Whether a value is a card's only sum and would buy a home.

    Then it is the price, whatever the portal calls it.
    """
    if not reading.sums_in(card) == reading.sums_in(pair.pieces) == 1:
        return False
    return any(
        likely_transaction(price.amount, price.currency, yearly_rents=False)[0] == "sale"
        for price in reading.remembered(find_prices, pair.value)
    )


def _claim_line(reading: View, lines: list[Line], index: int, claims: Claims, evidence: Evidence) -> None:
    line = lines[index]
    text, kinds = line.text, reading.kinds_in(line.text)
    if not kinds and len(text) > 16:
        return
    if len(text) < 14 and not kinds & MONEY and (pictured := pictured_by(reading, line, kinds)):
        claims.add_all(pictured, evidence.at("", Origin.ICON).of("size.beside_an_icon"))
        return
    before, after = caption_of(reading, lines, index) if len(text) <= 40 and kinds != COUNT else ("", "")
    if not kinds:
        if after and reading.kinds_in(after) and not after.endswith(":"):
            text, after = f"{text} {after}", ""
        elif before and reading.kinds_in(before):
            text, before = f"{before} {text}", ""
        elif line.stop - line.first == 1 and reading.is_bare_price(line.first):
            claims.add_all(read_field("price", text, reading.locale), evidence.of("price.bare"))
        kinds, evidence = reading.kinds_in(text), evidence.at(text[:60])
    if kinds & MONEY:
        # The caption on the line below may be a period or a label; one with a colon belongs to what follows.
        if (
            before
            and reading.words.price_roles.find(before) in ("other", "discount")
            and not _is_tied(reading, lines, index)
        ):
            before = ""  # "Save" or "Price cut" above a price is a badge
        whole = f"{before}\n{text} {'' if after.endswith(':') else after}".strip()
        earlier = _bare_sum_above(reading, lines, index) if "price" in claims else None
        for price in reading.remembered(find_prices, whole):
            standing = _standing(reading, line, price, evidence).of("price.later", "price" in claims)
            _claim_price(line, price, claims, standing.of("price.undercuts", _undercuts(price, earlier)))
            earlier = price if len(text) <= 40 and "(" not in text else None
    if kinds & (AREA | COUNT | STOREY):
        evidence = evidence.of("size.alone" if len(text) <= 40 else "size.mentioned")
        claim_sizes(reading, f"{before} {text} {after}" if kinds == AREA else text, kinds, claims, evidence)


def _bare_sum_above(reading: View, lines: list[Line], index: int) -> Price | None:
    above = lines[index - 1]
    if (
        not (index and reading.figures[above.stop - 1] & MONEY)
        or len(above.text) > len(lines[index].text) + 2
    ):
        return None
    prices = reading.remembered(find_prices, above.text)
    return prices[0] if len(prices) == 1 and prices[0].span[0] == 0 else None


def _undercuts(price: Price, earlier: Price | None) -> bool:
    """Whether a price is slightly below the sum just before it.

    That one is then the old price, struck out by a linked style sheet.
    """
    if earlier is None or (earlier.currency, earlier.role) != (price.currency, price.role):
        return False
    return price.amount < earlier.amount < price.amount * _MOST_REDUCED


def _is_tied(reading: View, lines: list[Line], index: int) -> bool:
    """Whether a line and the one before it stand together as a label and its value."""
    ties, earlier, line = reading.screen.ties, lines[index - 1], lines[index]
    onward = ties[line.stop] if line.stop < len(ties) else -1
    return earlier.text.endswith(":") or ties[line.first] > max(ties[earlier.first], onward)


def claim_sizes(reading: View, text: str, kinds: int, claims: Claims, evidence: Evidence) -> None:
    if kinds & AREA:
        for area in reading.remembered(find_areas, text):
            if area.role != "other":
                field = "plot_m2" if area.role == "plot" else "area_m2"
                standing = evidence.of("size.named_area", area.role).of("size.later_area", field in claims)
                claims.add(field, area.m2, standing)
    if kinds & COUNT:
        for field, count in reading.remembered(find_counts, text).items():
            if field in ("bedrooms", "rooms", "bathrooms"):
                claims.add(field, int(count) if field == "bedrooms" else count, evidence)
    if kinds & STOREY:
        claims.add("floor", reading.remembered(find_floor, text), evidence)


def _standing(reading: View, line: Line, price: Price, evidence: Evidence) -> Evidence:
    """Weigh a price by how few other words share its line, and by whether it is an old one."""
    screen = reading.screen
    other_words = len(line.text) - (price.span[1] - price.span[0])
    standing = next((feature for most, feature in _STANDINGS if other_words <= most), None)
    if standing is None:
        is_in_list = len(_SEPARATOR.findall(line.text)) > 2  # of facts, on one line
        leads = reading.figures[line.first] & MONEY and len(screen.texts[line.first]) < 24
        standing = "price.mentioned" if is_in_list or leads or line.marks & HEADING else "price.buried"
    return evidence.of(standing).of("price.superseded", reading.is_superseded(line.first))


def _claim_price(line: Line, price: Price, claims: Claims, evidence: Evidence) -> None:
    role = "old" if line.marks & STRUCK else price.role
    if role in ("asking", "debt_free", "total") and price.amount > 0:
        values = {"price": price.amount, "currency": price.currency, "price_period": price.period}
        claims.add_all(values, evidence.of("price.debt_free", role == "debt_free"))
        if role == "total":
            claims.totals.add(price.amount)
    else:
        claims.other_sums.add(price.amount)
        if role in ("deposit", "service_charge"):
            claims.add(role, price.amount, evidence)
