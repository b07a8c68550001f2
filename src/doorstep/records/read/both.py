"""Tables that are two things at once: a roll that marks unpaid taxes, and a list that names owners."""

from collections.abc import Mapping
from decimal import Decimal

from doorstep.model.signal import Parcel, Signal, SignalKind
from doorstep.records.read.arrears import arrears_reader
from doorstep.records.read.columns import IGNORE, ROLL, map_columns
from doorstep.records.read.details import settle_columns
from doorstep.records.read.headers import bare, readings
from doorstep.records.read.notation import Unfit
from doorstep.records.read.sheet import Sheet


def delinquencies(sheet: Sheet, parcels: list[Parcel]) -> list[Signal]:
    """A signal for each of a roll's parcels that owes a sum, or is marked as owing."""
    if not (headers := sheet.headers_of("delinquency")):
        return []
    read, found = arrears_reader(sheet), []
    for parcel in parcels:
        try:
            owed = read((parcel.other_columns or {}).get(headers[0], ""))
        except Unfit:  # the load warns of it
            owed = True
        if owed:
            found.append(
                Signal(
                    kind="tax_delinquency",
                    external_id=parcel.parcel_id,
                    stated_parcel_id=parcel.parcel_id,
                    address=parcel.address,
                    amount=owed if isinstance(owed, Decimal) else None,
                )
            )
    return found


def owners_sheet(sheet: Sheet, corrections: Mapping[str, str], kind: SignalKind | None) -> Sheet | None:
    """A table of signals as a roll, if it says enough of the owners to write to them."""
    as_signals = dict(corrections) | {bare(header): field for header, field in sheet.columns.items()}
    settled = {header: field if field in ROLL else IGNORE for header, field in as_signals.items()}
    columns = map_columns(sheet.samples, ROLL, settled)
    # Its sale is the one to come, and its arrears are its own signals.
    columns = {one: field for one, field in columns.items() if not field.startswith(("last_sale", "delinq"))}
    owners = Sheet(sheet.cells, sheet.first_rows, sheet.samples, columns)
    settle_columns(owners, set())
    fields = {field for header, field in columns.items() if any(sheet.samples[header])}
    has_names = not fields.isdisjoint({"owner", "owner_last_name", "mail_name"}) or any(
        {"name", "address"} <= readings(header)[0].words for header in owners.headers_of("mail_address")
    )
    is_tax_list = kind == "tax_delinquency" and not fields.isdisjoint({"address", "street"})
    has_mailing = not fields.isdisjoint({"mail_address", "mail_street"})
    return owners if has_names and (has_mailing or is_tax_list) else None
