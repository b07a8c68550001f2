"""Who a filing names, and in what role."""

import re

from doorstep.model.signal import Party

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
