"""An owner's name from the columns that it is spread over: one name that wraps, or several people."""

import re

from doorstep.model.text import fold

_AND = re.compile(r"^(?:AND|[&+])(?: |$)|(?: AND| ?[&+])$", re.I)
_CARE_OF = re.compile(r"C/O\b|%|ATTN\b", re.I).match
_LEADS_ON = re.compile(r"(?:\b(?:OF|THE|FOR|AS|TO|IN|ON|BY|AT|DBA|FBO|AKA|FKA|NKA)|[-,/])$", re.I).search
_FOLLOWS_ON = re.compile(
    r"\(?(?:OF|FOR|AS|TO|IN|ON|BY|AT|DBA|FBO|AKA|FKA|NKA|DATED|DTD|U/?[ADT]\w?|SUCCESSOR|CUSTODIAN"
    r"|ET ?(?:AL|UX|VIR)|TRS?|TRUSTEES?|CO.?TR\w*|JR|SR|II|III|N ?A|L ?L ?C|INC|LTD|L ?P|CO|CORP\w*"
    r"|COMPANY|ASSOC\w*|ASSN|(?:(?:REVOCABLE|IRREVOCABLE|LIVING|FAMILY) )*TRUST|LIFE EST\w*)\b",
    re.I,
).match
_BODY = re.compile(
    r"\b(?:BANK|MORTGAGE|NATIONAL|FEDERAL|FINANC\w+|LOANS?|SAVINGS|CREDIT|SERVIC\w+|TRUST|FUND\w*|CAPITAL"
    r"|PROPERT\w+|HOLDINGS?|INVEST\w+|REALTY|REAL ESTATE|DEVELOP\w+|MANAGEMENT|ENTERPRISES?|PARTNERS\w*|GROUP"
    r"|HOMES|HOUSING|COMMUNITY|CHURCH|MINISTRIES|COUNTY|CITY|BOARD|SECRETARY|DEPT|DEPARTMENT|AUTHORITY|SCHOOLS?"
    r"|ASSOC\w*|ASSN|COMPANY|CORP\w*|L ?L ?C|INC|LTD|LIMITED|L ?P|AFFAIRS|UNION|SOCIETY"
    r"|FOUNDATION|TOWNSHIP|OF)\b",
    re.I,
).search
_WHOLE = re.compile(r"\b(?:L ?L ?C|INC|LTD|L ?P|CORP|CORPORATION|COMPANY|TRUST)\W*$", re.I).search


def one_name(*lines: str | None) -> str | None:
    """Join the lines of an owner's name.

    A roll breaks `ADA AND BRAM` after the AND. One that gives only the first line leaves it dangling.
    """
    name, is_joined = "", False
    for line in filter(None, lines):
        text = _AND.sub("", line)
        if text and not (name and f" {fold(name)}".endswith(f" {fold(text)}")):
            is_joined = is_joined or bool(_AND.match(line))
            name += (_gap(name, text, is_joined) if name else "") + text
        is_joined = text != line and bool(_AND.search(line, 1))
    return name or None


def _gap(name: str, more: str, is_joined: bool) -> str:
    if _CARE_OF(more):
        return " "
    if is_joined:
        return " & "
    if _LEADS_ON(name) or _FOLLOWS_ON(more.replace(".", "")):
        return " "
    if _WHOLE(name):
        return " & "
    # A body's name that hasn't ended goes on. So does a person's, with a single word.
    return " " if _BODY(name) or (_BODY(more) and not _is_a_person(name)) or " " not in more else " & "


def _is_a_person(name: str) -> bool:
    return bool(re.search(r",|\b[A-Z]\b\.?(?: |$)|\b(?:JR|SR|TR|TRUSTEE)\b", name, re.I))
