"""One filing as a signal for each property that it names."""

import re
import unicodedata
from dataclasses import replace

from doorstep.extract.filings import particulars
from doorstep.extract.filings.parties import find_parties
from doorstep.extract.filings.premises import Premises, find_premises
from doorstep.extract.filings.text import filing_text
from doorstep.model import Reject
from doorstep.model.signal import Signal, SignalKind

LONGEST = 500_000  # characters


def read_filing(content: bytes, kind: SignalKind | None = None) -> list[Signal | Reject]:
    """`kind` is for when the user knows better than the filing's title."""
    written = (
        unicodedata.normalize("NFKC", filing_text(content)[:LONGEST]).replace("’", "'").replace("\0", "")
    )
    lines = "\n".join(
        filter(None, (" ".join(line.split()) for line in re.sub("[–—]", "-", written).splitlines()))
    )
    text = lines.replace("\n", " ")
    status = particulars.find_status(lines)
    common = Signal(
        kind=kind or particulars.find_kind(text) or "other",
        status=status,
        date=particulars.find_date(lines),
        amount=particulars.find_amount(text),
        case_number=(status and particulars.find_ended_case(text)) or particulars.find_case_number(text),
        parties=find_parties(lines),
    )
    signals = [
        replace(common, address=one.address, stated_parcel_id=one.parcel_id)
        for one in find_premises(lines) or [Premises(None, None)]
    ]
    return [
        Reject(row=None, reason=fault, values={"text": text[:1000]}) if (fault := signal.fault()) else signal
        for signal in signals
    ]
