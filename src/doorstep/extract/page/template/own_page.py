"""An advert's own page, checked against its card. The card shows the template where the price stands."""

from collections.abc import Collection
from dataclasses import dataclass

from doorstep.extract.page.dom.lines import Line, lines_in
from doorstep.extract.page.dom.screen import CONTROL, HIDDEN, MENU, STRUCK
from doorstep.extract.page.dom.view import LONGEST_FACT, View
from doorstep.extract.page.layout.slots import Look, looks_of
from doorstep.extract.page.template.meanings import take, value_in
from doorstep.model import Listing
from doorstep.normalise import field_for_label

LONGEST_LABEL = 40


@dataclass(frozen=True, slots=True)
class Known:
    """What is known of the advert whose page is being read."""

    listing: Listing
    is_fresh: bool  # its card has just been seen, so a page that differs has hardly changed since


@dataclass(frozen=True, slots=True)
class Spot:
    """One line of a page's design."""

    look: Look
    label: str  # the line before it, if that is a label


def check_page(
    view: View, own: Listing, known: Known, spot: Spot | None, corrected: Collection[str]
) -> Spot | None:
    """Mends `own`, and returns where such pages have their price.

    The page counts, except for a price that it lacks and for the fields that were corrected on the cards.
    """
    card = known.listing
    for field in corrected:
        if field != "price" and getattr(card, field) is not None:
            setattr(own, field, getattr(card, field))
    if own.price is not None and ("price" not in corrected or own.price == card.price):
        return spot
    sums = _sums(view)
    text = _text_at(view, sums, spot)
    if known.is_fresh and (text is None or value_in(view, text, "price") != card.price):
        showing = (one for one, line in sums if value_in(view, line.text, "price") == card.price)
        spot = next((one for one in showing if _text_at(view, sums, one)), spot)
        text = _text_at(view, sums, spot)
    if text is not None:
        take(view, text, own, "price", f"template: {text[:60]}")
    elif card.price is not None:
        own.price = None
    return spot


def _sums(view: View) -> list[tuple[Spot, Line]]:
    """The lines that could state the price."""
    lines, sums = lines_in(view, range(len(view.screen.texts))), []
    for index, line in enumerate(lines):
        is_stated = not line.marks & (CONTROL | HIDDEN | MENU | STRUCK) and len(line.text) <= LONGEST_FACT
        if is_stated and any(view.has_digit[line.first : line.stop]) and value_in(view, line.text, "price"):
            before = lines[index - 1].text if index else ""
            is_short = len(before) <= LONGEST_LABEL and not any(map(str.isdigit, before))
            names = field_for_label(before, view.locale) if is_short else None
            if names in (None, "price"):
                label = before if names or (is_short and before.endswith(":")) else ""
                sums.append((Spot(looks_of(view, 0, [line])[0], label), line))
    return sums


def _text_at(view: View, sums: list[tuple[Spot, Line]], spot: Spot | None) -> str | None:
    """The text of the one sum at a spot, or None if the page has none or several there."""
    texts = {value_in(view, line.text, "price"): line.text for one, line in sums if one == spot}
    return texts.popitem()[1] if len(texts) == 1 else None
