"""A filing's kind, status, date, amount and case number."""

import re
from datetime import date
from decimal import Decimal
from itertools import chain

from doorstep.model.signal import SignalKind, kind_in
from doorstep.normalise import locale_for, read_date

_TITLE = 700  # characters at the top, where a filing says what it is
_ENDINGS = {
    "released": "release|discharge|satisfaction",
    "cancelled": "cancel+ation|withdrawal|rescission|discontinuance|dismissal|(?:cancel+ing|dismissing)",
}
# Only in a title: a notice's body may well say how to get a release.
_ENDING_TITLE = (
    r"^[^\w\n]*(?-i:(?=[A-Z]))"
    r"(?:(?:notice|order|certificate|stipulation|affidavit)(?: of| for)? )?"
    r"(?:full |voluntary )?(?:\w+ (?:and|or) )?"
    r"(?:{})\b(?: of(?: [\w']+){{1,5}}| (?:notice|lis|action|sale)[^\n]{{0,40}})?[^\w\n]*$"
)
_DAY = r"((?:[A-Z][a-z]{2,8}\.? \d{1,2}(?:st|nd|rd|th)?,? ?\d{4})|\d{1,2}/\d{1,2}/\d{2,4}|\d{4}-\d\d-\d\d)"
_DATES = (
    rf"\b(?-i:FILED|RECORDED)\b[A-Z :]{{0,50}}{_DAY}",
    rf"\b(?:filed|recorded|issued|filing date|date of (?:notice|filing)|date issued) ?: ?{_DAY}",
    rf"\b(?:will (?:sell|be sold|offer)|sale date|date of sale).{{0,250}}?{_DAY}",
    rf"\bwill,? on (?:\w+day,? )?{_DAY}",
    rf"\b(?:date|dated|filed|issued|recorded)(?: on| this)?:? {_DAY}",
)
_DAY_OF = re.compile(r"\b(?:the )?(\d{1,2})(?:st|nd|rd|th)? day of ([a-z]{3,9}),? (?=\d{4})", re.I)
_LETTERS_DATE = re.compile(rf"^{_DAY}$", re.M)
_ENDED_RECORD = re.compile(r"\b(?:as|under|in|at) (?:instrument|document|reception) ", re.I)
_AMOUNT = re.compile(
    r"(?<!original principal )(?<!original )\b(?:amount|amt|sum|balance|total due|judgment)\b[^$]{0,50}"
    r"\$ ?(\d{1,3}(?:,\d{3}){1,3}|\d{1,12})(\.\d\d)?",
    re.I,
)
_CASE_LABELS = (
    "index|case|docket|cause|civil action",
    r"notice|violation|citation|instrument|document|reception|lien|estate|t\.?s\.?|trustee'?s? sale",
)
_CASE = (
    r"\b(?:{}) ?(?:no\b|number|#|:)[ .:#]*"
    r"(?-i:((?:\d{{2,4}} [A-Z]{{1,4}} |[A-Z]{{1,4}}[ -]?)?\d[\dA-Z]*(?:[-/:][\dA-Z]+)*))"
)


def find_kind(text: str) -> SignalKind | None:
    return kind_in(text[:_TITLE]) or kind_in(text)


def find_status(lines: str) -> str | None:
    top = lines[: 3 * _TITLE]
    titled = (
        status
        for status, words in _ENDINGS.items()
        if re.search(_ENDING_TITLE.format(words), top, re.I | re.M)
    )
    return next(titled, None)


def find_date(lines: str) -> date | None:
    """When it was filed or issued; failing that, the day of the sale, or the date at a letter's head."""
    text = _DAY_OF.sub(r"\2 \1, ", lines.replace("\n", " "))
    stated = (one for pattern in _DATES for one in re.finditer(pattern, text, re.I))
    found = chain(stated, _LETTERS_DATE.finditer(lines[:_TITLE]))
    return next(filter(None, (read_date(one[1], locale_for("en", "US")) for one in found)), None)


def find_amount(text: str) -> Decimal | None:
    found = _AMOUNT.search(text)
    return Decimal(found[1].replace(",", "") + (found[2] or "")) if found else None


def find_case_number(text: str) -> str | None:
    """The first, in its fullest spelling: 151668/22 is also written 151668/2022."""
    for labels in _CASE_LABELS:
        if numbers := [one for one in re.findall(_CASE.format(labels), text, re.I) if 4 <= len(one) <= 40]:
            return str(max((one for one in numbers if one[:4] == numbers[0][:4]), key=len))
    return None


def find_ended_case(text: str) -> str | None:
    """A release is stamped with a number of its own, and names the one that it ends."""
    named = _ENDED_RECORD.search(text)
    return find_case_number(text[named.start() :][:100]) if named else None
