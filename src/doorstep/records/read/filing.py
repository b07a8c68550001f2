"""One filing as a signal for each property that it names, with its kind, date, amount, case and parties."""

import re
import unicodedata
from dataclasses import replace
from datetime import date
from decimal import Decimal
from itertools import chain

from doorstep.model import DoorstepError, Reject
from doorstep.model.signal import Party, Signal, SignalKind, kind_in
from doorstep.normalise import locale_for, read_date
from doorstep.records.read.filing_text import filing_text
from doorstep.records.read.premises import Premises, find_premises

_CAPTION = re.compile(
    r"(?P<plaintiff>.{3,500}?)[\s,]*\b(?:plaintiff|petitioner)(?:s|\(s\))?[\s,.]*-*\s*(?:vs?|versus|against)\b[\s.-]*"
    r"(?P<defendant>.{3,900}?)[\s,]*\b(?:defendant|respondent)",
    re.I | re.S,
)
_BARE_CAPTION = re.compile(
    r"^(?P<plaintiff>[^\n]{3,150}?)\s+(?:vs\.?|v\.)\s+(?P<defendant>[^\n]{3,150})$", re.I | re.M
)
# The heading, and the right-hand side of a caption, which a text layer runs into the left.
_HEADING = re.compile(
    r"\A.*(?:-{5,} ?[xX]?|(?i:county of) (?i:new |st\.? |san |los )?\w+|(?i:county, )\w+)", re.S
)
_HEADING_LINE = re.compile(r"^.*\b(?:court|notice of)\b.*\n", re.I | re.M)
_BESIDE = re.compile(
    r"(?:index|case|docket) (?:no\b|number|#).*|notice of (?:sale|pendency)|[\w ]*foreclosure of:(?s:.*?)\)",
    re.I,
)
_AND_OTHERS = re.compile(r",?\s*\bet\.?\s?al\b\.?", re.I)
_AFTER_A_NAME = re.compile(r", (?:\d+ \w|an? (?:single|married|unmarried)\b|husband and wife).*", re.I)
_LABELS = {
    "owner": r"(?:property |record )?owners?(?: of record| name)?",
    "debtor": r"debtor|borrower|mortgagor|trustor|grantor|taxpayer",
    "creditor": r"creditor|lender|mortgagee|beneficiary|claimant|lienor",
    "decedent": r"decedent",
    "plaintiff": r"plaintiff",
    "defendant": r"defendant",
}
_NAME = r"\b[A-Z][\w.'-]{0,40}(?: [A-Z][\w.'-]{0,40}){1,3}"
_SIGNED = {
    "referee": rf"({_NAME}),? (?i:esq\.?,?\s+referee)\b",
    "debtor": rf"(?i:(?:mortgage|deed|trust) (?:given|made|executed) by)\s+({_NAME}(?: and {_NAME})?)",
    "decedent": r"(?i:estate of):?\s+([^\n,]{3,60}?),?\s+(?i:deceased)",
    "attorney": r"^([^\n,]{3,60}(?:, ?| )(?:LLP|PLLC|P\.?C\.?))(?=[^$]{0,140}?(?i:attorney(?:s|\(s\))? for))",
}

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

LONGEST = 1_000_000  # characters


def find_parties(lines: str) -> list[Party]:
    top = lines[:4000]
    parties = []
    if caption := (
        re.search("plaintiff|petitioner", top, re.I) and _CAPTION.match(top)
    ) or _BARE_CAPTION.search(top):
        plaintiff = _BESIDE.sub("", caption["plaintiff"])
        sides = {
            "plaintiff": _HEADING_LINE.sub("", _HEADING.sub("", plaintiff)),
            "defendant": _BESIDE.sub("", caption["defendant"]),
        }
        parties += [Party(role, name) for role, names in sides.items() for name in names.split(";")]
    for role, label in _LABELS.items():
        found = re.findall(rf"^(?:{label})(?:\(s\))? ?: *(\S[^\n]{{2,120}})", lines, re.I | re.M)
        parties += [Party(role, _AFTER_A_NAME.sub("", name)) for name in found]
    for role, pattern in _SIGNED.items():
        parties += [Party(role, name) for name in re.findall(pattern, lines, re.M)]
    tidy = (
        Party(role, " ".join(_AND_OTHERS.sub("", name).split()).strip(" ,-")[:300]) for role, name in parties
    )
    return [party for party in dict.fromkeys(tidy) if len(party.name) > 2]


def find_status(lines: str) -> str | None:
    top = lines[: 3 * _TITLE]
    titled = (
        status
        for status, words in _ENDINGS.items()
        if re.search(_ENDING_TITLE.format(words), top, re.I | re.M)
    )
    return next(titled, None)


def find_date(lines: str) -> date | None:
    """The day a filing was filed or issued; failing that, that of its sale, or the one at a letter's head."""
    text = _DAY_OF.sub(r"\2 \1, ", lines.replace("\n", " "))
    stated = (one for pattern in _DATES for one in re.finditer(pattern, text, re.I))
    found = chain(stated, _LETTERS_DATE.finditer(lines[:_TITLE]))
    return next(filter(None, (read_date(one[1], locale_for("en", "US")) for one in found)), None)


def find_amount(text: str) -> Decimal | None:
    found = _AMOUNT.search(text)
    return Decimal(found[1].replace(",", "") + (found[2] or "")) if found else None


def find_case_number(text: str) -> str | None:
    """A filing's first case number, in its fullest spelling: 151668/22 is also written 151668/2022."""
    for labels in _CASE_LABELS:
        if numbers := [one for one in re.findall(_CASE.format(labels), text, re.I) if 4 <= len(one) <= 40]:
            return str(max((one for one in numbers if one[:4] == numbers[0][:4]), key=len))
    return None


def find_ended_case(text: str) -> str | None:
    """The number of the record that a release ends, as opposed to the release's own."""
    named = _ENDED_RECORD.search(text)
    return find_case_number(text[named.start() :][:100]) if named else None


def read_filing(content: bytes, kind: SignalKind | None = None) -> list[Signal | Reject]:
    """Read a filing as a signal for each property that it names.

    `kind` is for when the user knows better than the filing's title.
    """
    if len(written := filing_text(content)) > LONGEST:
        raise DoorstepError(
            f"This filing has {len(written):,} characters. One may have {LONGEST:,}. "
            "Load each filing as a file of its own."
        )
    written = unicodedata.normalize("NFKC", written).replace("’", "'").replace("\0", "")
    lines = "\n".join(
        filter(None, (" ".join(line.split()) for line in re.sub("[–—]", "-", written).splitlines()))
    )
    text = lines.replace("\n", " ")
    status = find_status(lines)
    common = Signal(
        kind=kind or kind_in(text[:_TITLE]) or kind_in(text) or "other",
        status=status,
        date=find_date(lines),
        amount=find_amount(text),
        case_number=(status and find_ended_case(text)) or find_case_number(text),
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
