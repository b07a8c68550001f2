"""A previewed page's slots with sample values, as its source's corrections leave them."""

from dataclasses import dataclass

from doorstep.collect.collector import Collector, Fetched
from doorstep.collect.templates import StoredCorrection, find_corrections, template_of
from doorstep.extract.page.dom.document import open_document
from doorstep.extract.page.reader import read_uncorrected
from doorstep.extract.page.template.amendments import columns_of
from doorstep.extract.page.template.corrections import Meaning, correct, found_on
from doorstep.extract.page.template.meanings import FIELDS
from doorstep.model import Hints, Page

SAMPLES = 3


@dataclass(frozen=True)
class SlotPreview:
    name: str
    path: str
    cards: int  # how many fill it
    samples: list[str]
    fields: list[str]  # that it is read as
    choices: dict[str, str]  # what it could be said to be, each with its name for people

    @property
    def read_as(self) -> str:
        return ", ".join(FIELDS[field] for field in self.fields)


@dataclass(frozen=True)
class CorrectionPreview:
    id: int
    says: str
    is_lost: bool  # its slot is on none of this page's cards


def uncorrected(collector: Collector, content: bytes, fetched: Fetched, source: str, hints: Hints) -> Page:
    document = open_document(content, fetched.url, content_type=fetched.document["content_type"])
    with collector.installation.db.read() as connection:
        template = template_of(connection, source)
    return read_uncorrected(document, template, hints=hints, profiles=collector.profiles).page


def preview_slots(
    collector: Collector, page: Page, source: str
) -> tuple[list[SlotPreview], list[CorrectionPreview]]:
    """Apply a source's corrections to an uncorrected page, and return previews of its slots and of them.

    A slot that is the same on every card, such as a button, is left out.
    """
    with collector.installation.db.read() as connection:
        stored = find_corrections(connection, source)
    correct(page, [one.correction for one in stored])
    slots = [
        SlotPreview(
            column.name,
            column.slot.path,
            len(column.slot.lines) - column.slot.lines.count(None),
            column.texts[:SAMPLES],
            column.fields,
            column.choices,
        )
        for column in columns_of(page)
        if column.fields or not column.is_furniture
    ]
    return slots, [CorrectionPreview(one.id, str(one.correction), _is_lost(page, one)) for one in stored]


def _is_lost(page: Page, stored: StoredCorrection) -> bool:
    return isinstance(stored.correction, Meaning) and not any(found_on(page, stored.correction))
