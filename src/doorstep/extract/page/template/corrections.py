"""What a user says of a source's cards. Each correction describes its own slot, so it needs no template."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from doorstep.extract.page.dom.lines import Line, lines_in
from doorstep.extract.page.dom.links import link_target
from doorstep.extract.page.dom.view import View
from doorstep.extract.page.layout.slots import CardPage, Look, Place, fit, looks_of
from doorstep.extract.page.template.meanings import FIELDS, is_source, take
from doorstep.model import Listing, Page

NOTHING = "nothing"  # what a slot may be, besides a field


@dataclass(frozen=True, slots=True)
class Meaning:
    """A correction that says which field a slot gives, or that it gives none."""

    field: str
    sample: str
    places: list[Place]  # all of the card's, by which the slot is found
    index: int
    mistaken: list[tuple[int, str]]  # the places that the reader took for fields which they are not

    def __str__(self) -> str:
        return f'The line like "{self.sample}" is {FIELDS.get(self.field, "not to be read")}.'


@dataclass(frozen=True, slots=True)
class NotAProperty:
    """A correction that rules out one advert, the cards with links of one shape, or those with some words."""

    by: Literal["listing", "link", "words"]
    value: str
    sample: str

    def __str__(self) -> str:
        return {
            "listing": f'"{self.sample}" is not a home.',
            "link": f'"{self.sample}" is not a home, nor is any card with such a link.',
            "words": f'A card that says "{self.sample}" is not a home.',
        }[self.by]


Correction = Meaning | NotAProperty


def changed_fields(before: Sequence[Correction], after: Sequence[Correction]) -> frozenset[str]:
    """The fields that are read differently once a source's corrections have changed."""
    changed = [
        one for one in (*before, *after) if isinstance(one, Meaning) and (one in before) != (one in after)
    ]
    named = {one.field for one in changed} - {NOTHING}
    return frozenset(named | {field for one in changed for _, field in one.mistaken})


def correct(page: Page, corrections: Sequence[Correction]) -> None:
    """Apply a user's corrections to the page, in place. Of two that disagree, the later counts."""
    texts: dict[int, set[str]] = {}
    if corrections and isinstance(page, CardPage):
        meanings = [one for one in corrections if isinstance(one, Meaning)]
        for listing, box in page.cards:
            lines = lines_in(page.view, page.view.screen.pieces(box))
            texts[id(listing)], looks = {line.text for line in lines}, looks_of(page.view, box, lines)
            for meaning in meanings:
                _apply(meaning, page.view, listing, dict(_placed(meaning.places, lines, looks)))
    rules = [rule for rule in corrections if isinstance(rule, NotAProperty) and page.kind == "search"]
    out = [
        one
        for one in page.listings
        if any(_rules_out(rule, one, texts.get(id(one), set())) for rule in rules)
    ]
    left_out = set(map(id, out))
    page.listings = [listing for listing in page.listings if id(listing) not in left_out]
    page.left_out += out


def _rules_out(rule: NotAProperty, listing: Listing, texts: set[str]) -> bool:
    if rule.by == "words":
        return rule.value in texts
    return rule.value == (link_target(listing.url or "").shape if rule.by == "link" else listing.external_id)


def _apply(meaning: Meaning, view: View, listing: Listing, texts: dict[int, str]) -> None:
    for index, field in meaning.mistaken:
        if index in texts and is_source(view, texts[index], listing, field):
            setattr(listing, field, None)
    if meaning.field != NOTHING and meaning.index in texts:
        take(view, texts[meaning.index], listing, meaning.field, "correction")


def _placed(places: list[Place], lines: list[Line], looks: Sequence[Look]) -> Iterator[tuple[int, str]]:
    """A card's text in each place, and none for a card of another design.

    Classes may all be renamed. But a line that has another place's class or label has only moved here.
    """
    fitted = [(row, index) for row, index in enumerate(fit(places, looks)) if index is not None]
    for row, index in fitted if len(fitted) * 3 >= len(looks) * 2 else ():
        look, place = looks[row], places[index]
        if all(other.likeness(look) <= place.likeness(look) for other in places):
            yield index, lines[row].text


def found_on(page: Page, meaning: Meaning) -> tuple[str | None, ...]:
    """The text that a correction's slot has in each of the page's cards."""
    if not isinstance(page, CardPage):
        return ()
    texts = []
    for _, box in page.cards:
        lines = lines_in(page.view, page.view.screen.pieces(box))
        texts.append(dict(_placed(meaning.places, lines, looks_of(page.view, box, lines))).get(meaning.index))
    return tuple(texts)
