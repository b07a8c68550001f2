"""From what a user says of a page's slots and cards to a correction."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from doorstep.extract.page.dom.links import link_target
from doorstep.extract.page.dom.view import View
from doorstep.extract.page.layout.slots import CardPage, Slot, align_slots
from doorstep.extract.page.template.corrections import NOTHING, Correction, Meaning, NotAProperty, found_on
from doorstep.extract.page.template.meanings import FIELDS, read_as, value_in
from doorstep.model import Page, UsageError

NOT_A_HOME = "not-a-home"  # what a badge's slot may be said to be
LONGEST_SAMPLE = 60

_MAY_HEAD_A_CARD = ({"title", "address"}, {"title", "neighbourhood"}, {"title", "city"})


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
        """Whether the slot has the same words on some cards, and none on the others."""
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
        """Whether the slot has the same words, with no figure, on every one of several cards."""
        is_fixed = len(self.texts) == 1 and len(self.slot.lines) > 2 and not self.is_badge
        return is_fixed and self.slot.place.holds == ["text"]


def columns_of(page: Page) -> list[Column]:
    """The page's slots, with their names and meanings. Empty unless the generic reader read its cards."""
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
    """Make the correction that says what a slot is.

    `page` is as the reader has it with no correction, so that this one stands by itself.
    """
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
        return NotAProperty("words", column.texts[0], sample)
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


def rule_out(page: Page, name: str) -> NotAProperty:
    """Make the correction that an advert, named by its id or URL, is not a home.

    A tile whose link is unlike the homes' stands for all such tiles.
    """
    found = [one for one in page.listings if one.external_id == name]
    found = found or [one for one in page.listings if one.url == name]
    if len(found) != 1:
        raise UsageError(
            f"No one card on the page has the id or link '{name}'. "
            "Look at the page again, and choose one of its cards."
        )
    [listing] = found
    sample = (listing.title or listing.address or listing.url or name)[:LONGEST_SAMPLE]
    shapes = Counter(link_target(one.url or "").shape for one in page.listings)
    shape, (usual, count) = link_target(listing.url or "").shape, shapes.most_common(1)[0]
    # Shapes that differ only in their last part are homes whose ids happen to have no digit.
    if shape[:-1] != usual[:-1] and shapes[shape] * 3 <= count:
        return NotAProperty("link", shape, sample)
    return NotAProperty("listing", listing.external_id or "", sample)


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
    """Whether one line can state both fields.

    `2 beds, 50 m²` states two, while `2` is one or the other. Any line can be a text.
    """
    values = (value_in(view, text, field), value_in(view, text, other))
    are_texts = [value == text for value in values]
    if field == NOTHING or other == NOTHING or all(are_texts):
        return {field, other} in _MAY_HEAD_A_CARD
    return any(are_texts) or sum(any(map(str.isdigit, word)) for word in text.split()) > 1
