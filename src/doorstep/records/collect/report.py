"""Open a file of records, and say how it reads: for a preview, and beside its load."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, NotRequired, TypedDict, cast

from doorstep.model import DoorstepError, Reject
from doorstep.model.names import Name, blotted, is_named
from doorstep.model.signal import Parcel, Signal, SignalKind
from doorstep.records.collect.files import ANY_KIND, ROLL
from doorstep.records.read import columns
from doorstep.records.read.filing import read_filing
from doorstep.records.read.filing_text import is_prose
from doorstep.records.read.roll import open_roll, read_parcels
from doorstep.records.read.sheet import Sheet, UnreadCell, open_sheet
from doorstep.records.read.signals import open_signals, read_signals
from doorstep.records.read.summary import summarise

SAMPLES = 5
PREVIEWED = 5000  # rows

Record = Parcel | Signal | Reject


class Age(TypedDict):
    """What a table's contents show of when it was made."""

    older_than: list[int]  # the load that it counts just before, after those that this one counts before
    tax_year: int | None
    last_sale: str | None  # the latest on a roll, as an ISO date


class Report(TypedDict):
    unused: list[str]  # headers
    warnings: list[str]
    samples: list[dict[str, str]]  # the first rows as they were understood, by label
    age: NotRequired[Age]


@dataclass
class Reading:
    """One pass over a file. A filing has no sheet."""

    sheet: Sheet | None
    found: Iterable[Record]
    samples: list[dict[str, str]] = field(default_factory=list)

    def __iter__(self) -> Iterator[Record]:
        for record in self.found:
            if len(self.samples) < SAMPLES and not isinstance(record, Reject):
                self.samples.append(_sample(record))
            yield record

    def report(self) -> Report:
        """The unused columns, warnings and samples of the rows read so far."""
        if self.sheet is None:
            return Report(unused=[], warnings=[], samples=self.samples)
        summary = summarise(self.sheet)
        return Report(unused=summary["unused"], warnings=summary["warnings"], samples=self.samples)


class Preview(NamedTuple):
    name: str
    columns: dict[str, str]  # the field of each header that has one
    cells: dict[str, list[str]]  # each header's first few
    report: Report
    rows: int = 0  # at most PREVIEWED
    rejects: tuple[Reject, ...] = ()
    fault: DoorstepError | None = None  # why it can't be loaded


def without_erased(report: Report, names: Sequence[Name]) -> Report:
    samples = [one for one in report["samples"] if not is_named(names, one)]
    return {**report, "warnings": blotted(names, report["warnings"]), "samples": samples}


def stored_age(report: Mapping[str, Any] | None) -> Age:
    """The age in a load's report. A filing, or a file that is not read yet, shows none."""
    return cast(Age, (report or {}).get("age") or Age(older_than=[], tax_year=None, last_sale=None))


def kind_of(holds: str) -> SignalKind | None:
    return None if holds in (ROLL, ANY_KIND) else cast(SignalKind, holds)


def fields_of(holds: str) -> columns.Fields:
    return columns.ROLL if holds == ROLL else columns.SIGNALS


def open_records(content: bytes, name: str, holds: str, corrections: Mapping[str, str]) -> Reading:
    if holds == ROLL:
        sheet = open_roll(content, name, corrections)
        return Reading(sheet, read_parcels(sheet))
    if is_prose(content, name):
        return Reading(None, read_filing(content, kind_of(holds)))
    sheet = open_signals(content, name, corrections, kind_of(holds))
    return Reading(sheet, read_signals(sheet, kind_of(holds)))


def preview(content: bytes, name: str, holds: str, corrections: Mapping[str, str]) -> Preview:
    """Read a file's first rows without storing anything.

    A table that can't be loaded still shows its columns, so that they can be corrected.
    """
    records: list[Record] = []
    reading, fault = Reading(None, ()), None
    try:
        reading = open_records(content, name, holds, corrections)
        records = list(islice(reading, PREVIEWED))
    except DoorstepError as error:
        fault = error
        with suppress(DoorstepError):
            if not is_prose(content, name):
                reading = Reading(open_sheet(content, name, fields_of(holds), corrections), ())
    samples = reading.sheet.samples if reading.sheet else {}
    return Preview(
        name,
        reading.sheet.columns if reading.sheet else {},
        {one: [text[:60] for text in dict.fromkeys(texts) if text][:3] for one, texts in samples.items()},
        reading.report(),
        sum(not isinstance(one, UnreadCell) for one in records),
        tuple(one for one in records if isinstance(one, Reject)),
        fault,
    )


def _sample(record: Parcel | Signal) -> dict[str, str]:
    shown: dict[str, tuple[object, ...]]
    if isinstance(record, Parcel):
        shown = {
            "Parcel": (record.parcel_id,),
            "Owner": (record.owner,),
            "Address": (record.address, record.town, record.postcode),
            "Post goes to": (record.mail_address, record.mail_town, record.mail_state, record.mail_postcode),
            "Value": (record.value and f"{record.value:,.0f}",),
        }
    else:
        shown = {
            "Parcel": (record.stated_parcel_id,),
            "Address": (record.address, record.town, record.postcode),
            "Date": (record.date,),
            "Amount": (record.amount and f"{record.amount:,.2f}",),
            "Number": (record.case_number or record.external_id,),
            "Status": (record.status,),
        }
    return {
        label: ", ".join(str(one) for one in parts if one is not None)[:120] for label, parts in shown.items()
    }
