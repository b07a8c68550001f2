"""What a user says of a source's cards. Each correction describes its own slot, so it needs no template."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from doorstep.extract.page.dom.lines import Line, lines_in
from doorstep.extract.page.dom.links import link_target
from doorstep.extract.page.dom.view import View
from doorstep.extract.page.layout.slots import CardPage, Look, Place, Slot, align_slots, fit, looks_of
from doorstep.extract.page.template.meanings import FIELDS, is_source, read_as, take, value_in
from doorstep.model import Listing, Page, UsageError

NOTHING, NOT_A_HOME = "nothing", "not-a-home"  # what a slot may be, besides a field
LONGEST_SAMPLE = 60


@dataclass(frozen=True, slots=True)
class Meaning:
    """This slot is that field, or nothing."""

    field: str
    sample: str
    places: list[Place]  # all of the card's, by which the slot is found
    index: int
    mistaken: list[tuple[int, str]]  # the places that the reader took for fields which they are not

    def __str__(self) -> str:
        return f'The line like "{self.sample}" is {FIELDS.get(self.field, "not to be read")}.'


@dataclass(frozen=True, slots=True)
class NotAHome:
    """One advert, the cards with links of one shape, or those that show some words."""

    by: Literal["advert", "link", "words"]
    value: str
    sample: str

    def __str__(self) -> str:
        return {
            "advert": f'"{self.sample}" is not a home.',
            "link": f'"{self.sample}" is not a home, nor is any card with such a link.',
            "words": f'A card that says "{self.sample}" is not a home.',
        }[self.by]


Correction = Meaning | NotAHome


@dataclass(frozen=True, slots=True)
class Column:
    """A slot as the user sees it."""

    name: str  # short, for typing
    slot: Slot
    fields: list[str]  # that it is read as
    view: View

    @property
    def texts(self) -> list[str]:
        return list(dict.fromkeys(filter(None, self.slot.values)))

    @property
    def is_badge(self) -> bool:
        """The same words, on some cards only."""
        return len(self.texts) == 1 and None in self.slot.lines

    @property
    def choices(self) -> dict[str, str]:
        """The fields that its values can be read as, and what else it can be said to be."""
        readable = {
            field: name
            for field, name in FIELDS.items()
            if any(value_in(self.view, text, field) is not None for text in self.texts)
        }
        badge = {NOT_A_HOME: "a sign that it is not a home"} if self.is_badge else {}
        return readable | {NOTHING: "not to be read"} | badge

    @property
    def is_furniture(self) -> bool:
        """The same words on every card, of several, with no figure in them."""
        is_fixed = len(self.texts) == 1 and len(self.slot.lines) > 2 and not self.is_badge
        return is_fixed and self.slot.place.holds == ["text"]


def columns_of(page: Page) -> list[Column]:
    """No columns unless the generic reader read the page from its cards."""
    if not (isinstance(page, CardPage) and page.cards):
        return []
    listings = [listing for listing, _ in page.cards]
    slots = align_slots(page.view, [box for _, box in page.cards])
    taken, names = Counter[str](), {}
    for slot in sorted(slots, key=lambda slot: slot.lines.count(None)):  # a rare badge renames nothing
        taken[holds := slot.path.split(":")[1]] += 1
        names[slot] = f"{holds}{taken[holds]}"
    return [Column(names[slot], slot, read_as(page.view, slot, listings), page.view) for slot in slots]


def name_slot(page: Page, name: str, field: str) -> Correction:
    """`page` is as the reader has it with no correction, so that this one stands by itself."""
    columns = columns_of(page)
    index = next((n for n, column in enumerate(columns) if name in (column.name, column.slot.path)), None)
    if index is None or not isinstance(page, CardPage):
        known = f"It has: {', '.join(column.name for column in columns)}." if columns else "It has none."
        raise UsageError(f"The page has no slot '{name}'. {known}")
    column, sample = columns[index], columns[index].texts[0][:LONGEST_SAMPLE]
    if field not in column.choices:
        raise UsageError(
            f"The slot with '{sample}' can't be '{field}'. It can be: {', '.join(column.choices)}."
        )
    if field == NOT_A_HOME:
        return NotAHome("words", column.texts[0], sample)
    others = [other for other in column.fields if other != field]
    mistaken = [(index, other) for other in others if not _stated_together(page.view, sample, field, other)]
    mistaken += [
        (number, field)
        for number, other in enumerate(columns)
        if field in other.fields and _are_rivals(page.view, field, column.slot.values, other.slot.values)
    ]
    return Meaning(field, sample, [one.slot.place for one in columns], index, mistaken)


def _are_rivals(view: View, field: str, one: Sequence[str | None], other: Sequence[str | None]) -> bool:
    """Whether two slots differ on a card. A slot that repeats another, or stands in for it, is as right."""
    shared = ((first, second) for first, second in zip(one, other, strict=True) if first and second)
    return any(value_in(view, first, field) != value_in(view, second, field) for first, second in shared)


def rule_out(page: Page, advert: str) -> NotAHome:
    """By its id or URL. A tile whose link is unlike the homes' stands for all such tiles."""
    found = [one for one in page.listings if one.external_id == advert]
    found = found or [one for one in page.listings if one.url == advert]
    if len(found) != 1:
        raise UsageError(f"No one card on the page has the id or link '{advert}'.")
    [listing] = found
    sample = (listing.title or listing.address or listing.url or advert)[:LONGEST_SAMPLE]
    shapes = Counter(link_target(one.url or "").shape for one in page.listings)
    shape, (usual, count) = link_target(listing.url or "").shape, shapes.most_common(1)[0]
    # Shapes that differ only in their last part are homes whose ids happen to have no digit.
    if shape[:-1] != usual[:-1] and shapes[shape] * 3 <= count:
        return NotAHome("link", shape, sample)
    return NotAHome("advert", listing.external_id or "", sample)


def correct(page: Page, corrections: Sequence[Correction]) -> None:
    """Changes the page in place. Of two that disagree, the later counts."""
    cards = page.cards if isinstance(page, CardPage) else []
    texts: dict[int, set[str]] = {}
    for listing, box in cards if corrections else ():
        assert isinstance(page, CardPage)
        lines = lines_in(page.view, page.view.screen.pieces(box))
        texts[id(listing)], looks = {line.text for line in lines}, looks_of(page.view, box, lines)
        for meaning in corrections:
            if isinstance(meaning, Meaning):
                _apply(meaning, page.view, listing, dict(_placed(meaning.places, lines, looks)))
    rules = [rule for rule in corrections if isinstance(rule, NotAHome) and page.kind == "search"]
    out = [
        one
        for one in page.listings
        if any(_rules_out(rule, one, texts.get(id(one), set())) for rule in rules)
    ]
    left_out = set(map(id, out))
    page.listings = [listing for listing in page.listings if id(listing) not in left_out]
    page.left_out += out


def _rules_out(rule: NotAHome, listing: Listing, texts: set[str]) -> bool:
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


def supersedes(page: Page, new: Correction, old: Correction) -> bool:
    """Whether both speak of this page's design, and of one field or of one slot that can't be both."""
    if not (isinstance(new, Meaning) and isinstance(old, Meaning) and any(texts := found_on(page, old))):
        return False
    assert isinstance(page, CardPage)
    if texts != (others := found_on(page, new)):
        return old.field == new.field and _are_rivals(page.view, new.field, texts, others)
    both = _stated_together(page.view, new.sample, new.field, old.field)
    return old.field == new.field or not both


def _stated_together(view: View, text: str, field: str, other: str) -> bool:
    """As `2 beds, 50 m²` states two fields, while `2` is one or the other. Any line can be a text."""
    values = (value_in(view, text, field), value_in(view, text, other))
    are_texts = [value == text for value in values]
    if field == NOTHING or other == NOTHING or all(are_texts):
        return False
    return any(are_texts) or sum(any(map(str.isdigit, word)) for word in text.split()) > 1
