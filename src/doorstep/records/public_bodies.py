"""Owners that are a government, one of its agencies, or a mortgage enterprise that it sponsors."""

import re

_PUBLIC = re.compile(
    r"(?:^|^THE | (?=\w+ OF(?: THE)?$))(?:CITY|COUNTY|STATE|TOWN|TOWNSHIP|VILLAGE|BOROUGH|COMMONWEALTH) OF\b"
    r"|\b(?:BOARD|BD|SEC|SECY|SECRETARY|DEPT|DEPARTMENT|ADMINISTRATOR|COMMISSIONERS?) OF"
    r"\b(?! (?:TRUSTEES|TRS|DIRECTORS|MANAGERS|MGRS)\b)"
    r"|\b(?:TOWNSHIP|TWP|COUNTY)(?:$| (?:BOARD|BD|TRS|TRUSTEES|COMMISSIONERS|TREASURER|TRANSPORTATION)\b)"
    r"|\b(?:H ?U ?D|AUTHORITY|LAND ?BANK|LAND REUTILIZATION|VETERANS AFFAIRS)\b"
    r"|\b(?:FANNIE MAE|FREDDIE MAC|FNMA|FHLMC)\b"
    r"|\b(?:SCHOOL|PARK|WATER|SEWER|FIRE|SANITARY|CONSERVANCY|IMPROVEMENT|UTILITY) DIST(?:RICT)?\b"
    r"|\b(?:CITY|LOCAL|PUBLIC) SCHOOLS?\b|\bHOUSING AUTH\b|\bPOSTAL SERVICE\b"
    r"|^FED(?:ERAL)? (?:NATIONAL|NATL|HOME LOAN|DEPOSIT)\b|^(?:UNITED STATES|U ?S ?A)(?:$| OF AMERICA)"
)
_BUSINESS = re.compile(r"\b(?:L ?L ?C|INC|LTD|CHURCH|CREDIT UNION)\b")


def is_public_body(*names: str | None) -> bool | None:
    """Whether a parcel's owner is a public body.

    By the owner's name or the addressee's, as a roll may cut either short. Unknown without one.
    """
    known = [" ".join(name.upper().replace(".", "").replace(",", " ").split()) for name in {*names} if name]
    return any(_PUBLIC.search(name) and not _BUSINESS.search(name) for name in known) if known else None
