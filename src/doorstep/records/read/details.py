"""What a roll says of the property itself: its use, age, size and last sale."""

import re

from doorstep.model.signal import PARCEL_DETAILS
from doorstep.normalise.dates import read_year
from doorstep.records.read.sheet import Stated, money
from doorstep.records.read.signals import _date

_USES = {
    "land": "vacant",
    "condo": "condo",
    "multi_family": "duplex|multi|apartment|(?:two|three) family",
    "house": "(?:single|one) family",
    "commercial": "commercial|industrial",
}


def read_detail(stated: Stated, name: str) -> object:
    text = stated[name]
    match PARCEL_DETAILS[name]:
        case "choice":
            return next((use for use, words in _USES.items() if re.search(words, text, re.I)), None)
        case "year":
            return read_year(text)
        case "date":
            return _date(text, "mdy")
        case "money":
            return money(stated, name) or None
        case "area":
            return round(money(stated, name) or 0) or None
