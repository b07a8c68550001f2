"""How a table was read, as plain data for a preview, a page or the terminal."""

from typing import TypedDict

from doorstep.records.read.sheet import Sheet

_NEEDED = {
    "address": "an address",
    "owner": "an owner",
    "mail_address": "a mailing address",
    "value": "a value",
    "date": "a date",
    "amount": "an amount",
}


class Summary(TypedDict):
    columns: dict[str, str]  # the field of each header that has one
    unused: list[str]
    warnings: list[str]


def summarise(sheet: Sheet) -> Summary:
    """How a sheet's columns were read, with warnings.

    The warnings are about the rows read so far, so call it after `read_parcels` or `read_signals`.
    """
    tally = sheet.tally
    warnings = [f"No row has {_NEEDED[field]}." for field in tally.lacking if tally.rows]
    for field, (number, reason) in tally.first_unread.items():
        count = tally.unread[field]
        others = f" The same goes for {count - 1:,} more." if count > 1 else ""
        warnings.append(f"In row {number}, {reason}, so it is left unknown.{others}")
    unused = [header for header in sheet.cells.headers if header not in sheet.columns]
    return Summary(columns=dict(sheet.columns), unused=unused, warnings=warnings)
