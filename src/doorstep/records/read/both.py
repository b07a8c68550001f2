"""Tables that are two things at once: a roll that marks unpaid taxes, and a list that names owners."""

import re
from collections.abc import Mapping
from contextlib import suppress

from doorstep.model.signal import Parcel, Signal, SignalKind
from doorstep.records.read.columns import IGNORE, ROLL, map_columns
from doorstep.records.read.headers import bare
from doorstep.records.read.sheet import Sheet, Unfit, money

_NO_SUM = re.compile(r"year|yr|flag|status|ind|since|^is")
_YES = re.compile(r"y|yes|t|true|x|d|delinq\w*|delq|unpaid|past due|[1-9][\d ,;/-]*", re.I)


def delinquencies(sheet: Sheet, parcels: list[Parcel]) -> list[Signal]:
    """A signal for each of a roll's parcels that owes a sum, or is marked as owing."""
    header = next((header for header, field in sheet.columns.items() if field == "delinquency"), None)
    if header is None:
        return []
    has_sums = not _NO_SUM.search(bare(header)) and set(sheet.samples[header]) - {"0"} != {"1"}
    found = []
    for parcel in parcels:
        text, amount = (parcel.other_columns or {}).get(header, ""), None
        with suppress(Unfit):
            amount = money({"amount": text}, "amount") if has_sums else None
        if amount or _YES.fullmatch(text):
            found.append(
                Signal(
                    kind="tax_delinquency",
                    external_id=parcel.parcel_id,
                    stated_parcel_id=parcel.parcel_id,
                    address=parcel.address,
                    amount=amount,
                )
            )
    return found


def owners_sheet(sheet: Sheet, corrections: Mapping[str, str], kind: SignalKind | None) -> Sheet | None:
    """A table of signals as a roll, if it says enough of the owners to write to them."""
    as_signals = dict(corrections) | {bare(header): field for header, field in sheet.columns.items()}
    settled = {header: field if field in ROLL else IGNORE for header, field in as_signals.items()}
    columns = map_columns(sheet.samples, ROLL, settled)
    fields = set(columns.values())
    is_tax_list = kind == "tax_delinquency" and not fields.isdisjoint({"address", "street"})
    if "owner" in fields and ("mail_address" in fields or is_tax_list):
        return Sheet(sheet.cells, sheet.samples, columns)
    return None
