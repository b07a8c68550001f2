"""What each slot of a page's cards means, decided once from all its values."""

from typing import NamedTuple

from doorstep.extract.page.dom.lines import Line
from doorstep.extract.page.dom.screen import CONTROL, HIDDEN, STRUCK
from doorstep.extract.page.dom.view import View
from doorstep.extract.page.fields.addresses import as_place, is_street, words_in, words_in_path
from doorstep.extract.page.fields.claims import Claim, Claims
from doorstep.extract.page.fields.evidence import Evidence, Origin
from doorstep.extract.page.layout.slots import align_slots

FEWEST_CARDS = 3
MOSTLY, SELDOM = 0.6, 0.35  # shares of a slot's values
LONGEST_SUM, LONGEST_PLACE = 20, 40  # characters


class CardClaims(NamedTuple):
    box: int
    url: str
    lines: list[Line]
    claims: Claims


class _Cell(NamedTuple):
    card: CardClaims
    line: Line

    def claims_to(self, field: str) -> list[Claim]:
        first, stop = self.line.first, self.line.stop
        return [one for one in self.card.claims.by_field.get(field, ()) if first <= one.evidence.piece < stop]


def decide_columns(reading: View, cards: list[CardClaims]) -> None:
    """Adjust the cards' claims by comparing each slot across them.

    What most cards have in a slot is read in the others too, and what few have there is doubted.
    """
    if len(cards) < FEWEST_CARDS or all(map(_is_clear, cards)):
        return
    slots = align_slots(reading, [card.box for card in cards], [card.lines for card in cards])
    columns = [
        [_Cell(card, line) for card, line in zip(cards, slot.lines, strict=True) if line] for slot in slots
    ]
    columns = [cells for cells in columns if len(cells) >= max(FEWEST_CARDS, len(cards) / 2)]
    _doubt_stray_sums(columns)
    columns = [cells for cells in columns if not cells[0].line.marks & (CONTROL | HIDDEN | STRUCK)]
    _read_places(reading, [cells for cells in columns if len({cell.line.text for cell in cells}) > 1])


def _is_clear(card: CardClaims) -> bool:
    """Whether a card shows one price and a whole address, which leaves its neighbours nothing to add."""
    by_field = card.claims.by_field
    prices = {claim.value for claim in by_field.get("price", ()) if claim.evidence.piece >= 0}
    is_placed = any("," in claim.value or "city" in by_field for claim in by_field.get("address", ()))
    return len(prices) == 1 and is_placed


def _share(cells: list[_Cell], field: str) -> float:
    return sum(bool(cell.claims_to(field)) for cell in cells) / len(cells)


def _doubt_stray_sums(columns: list[list[_Cell]]) -> None:
    """Weaken the sums in titles and teasers, where prices have a slot of their own."""
    shares = [_share(cells, "price") for cells in columns]
    usual = (cells for cells, share in zip(columns, shares, strict=True) if share > MOSTLY)
    has_own_slot = {cell.card.box for cells in usual for cell in cells}
    for cells, share in zip(columns, shares, strict=True):
        for cell in cells if 0 < share < SELDOM else ():
            strays, claims = cell.claims_to("price"), cell.card.claims.by_field
            if strays and len(cell.line.text) > LONGEST_SUM and cell.card.box in has_own_slot:
                claims["price"] = [
                    one.of("column.stray_sum") if one in strays else one for one in claims["price"]
                ]


def _read_places(reading: View, columns: list[list[_Cell]]) -> None:
    """Claim every card's address from the slot that most often reads as one.

    A neighbouring slot may complete it.
    """
    shares = [_share(cells, "address") for cells in columns]
    if max(shares, default=0) >= SELDOM:
        main = shares.index(max(shares))
        for cell, place in _places_in(reading, columns[main]):
            if not cell.claims_to("address"):
                _claim_place(cell, "address", place)
        nearby = [*columns[main + 1 : main + 2], *columns[max(main - 1, 0) : main]]
    else:
        nearby = columns
    for cells in nearby:
        is_short = all(len(cell.line.text) <= LONGEST_PLACE for cell in cells[:4])
        places = _places_in(reading, cells) if is_short else []
        if places and (_are_linked(places) or (nearby is not columns and _are_towns(places))):
            for cell, place in places:
                _claim_place(cell, "street" if is_street(reading, place) else "town", place)
            return


def _places_in(reading: View, cells: list[_Cell]) -> list[tuple[_Cell, str]]:
    places = [(cell, place) for cell in cells if (place := as_place(reading, cell.line))]
    return places if len(places) > len(cells) * MOSTLY else []


def _are_linked(places: list[tuple[_Cell, str]]) -> bool:
    """Whether the cards' links spell them out."""
    named = [(words_in(place), words_in_path(cell.card.url)) for cell, place in places]
    return sum(bool(own) and own <= linked for own, linked in named) > len(places) * MOSTLY


def _are_towns(places: list[tuple[_Cell, str]]) -> bool:
    """Whether a slot beside bare streets holds their towns.

    Towns vary more than badges, and less than homes.
    """
    streets = (
        claim.value for cell, _ in places for claim in cell.card.claims.by_field.get("address", ())[:1]
    )
    lack_towns = sum("," not in street for street in streets) > len(places) * MOSTLY
    return lack_towns and 3 < len({place for _, place in places}) < len(places)


def _claim_place(cell: _Cell, field: str, place: str) -> None:
    cell.card.claims.add(field, place, Evidence(Origin.COLUMN, field).of("column.place"))
